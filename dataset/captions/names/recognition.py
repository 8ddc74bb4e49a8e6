"""The names in English sentences: people by the evidence for them, and then places and organisations.

spaCy's entity recogniser is by far the dearest witness, so it is asked only where it can change the verdict.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING

from ..lexicon import Dictionary
from .candidates import Candidate
from .evidence import THRESHOLD, weigh
from .kinds import KINDS, Kind, Name, is_doubtful, name_of
from .phrases import phrases
from .runs import capitalised_runs

if TYPE_CHECKING:
    from spacy.language import Language

NER_PERSON = 2.0  # added when spaCy calls the candidate a person
NER_THING = -0.5  # added when it calls it a place, a building, an event or a work
CONTEXT_WORDS = 5  # the recogniser's encoder sees four tokens to each side
SHORT_CONTEXT_WORDS = 2  # enough to tell a place from an organisation

_THING_LABELS = frozenset({"GPE", "LOC", "FAC", "EVENT", "WORK_OF_ART", "PRODUCT", "NORP", "LAW"})
_NICKNAME_OR_COMMA = re.compile(r" [\"“‘'][^\"”]+?[\"”’'](?= )|,")


def find_names(
    captions: Sequence[Sequence[str]], nlp: "Language", dictionary: Dictionary
) -> list[list[Name]]:
    """The names in each sentence of each caption, in order: a list for each sentence."""
    sentences = list(chain.from_iterable(captions))
    runs = [list(capitalised_runs(sentence)) for sentence in sentences]
    weighed = [weigh(*pair, dictionary) for pair in zip(sentences, runs, strict=True)]
    recogniser = _Recogniser(nlp, sentences)
    doubts = [
        (row, candidate)
        for row, scores in enumerate(weighed)
        for candidate, score in scores.items()
        if score + NER_THING < THRESHOLD <= score + NER_PERSON
    ]
    for (row, candidate), label in zip(doubts, recogniser.labels(doubts, CONTEXT_WORDS), strict=True):
        weighed[row][candidate] += (
            NER_PERSON if KINDS.get(label) == "person" else NER_THING * (label in _THING_LABELS)
        )

    names = []
    for sentence, its_runs, scores in zip(sentences, runs, weighed, strict=True):
        people = [_person(sentence, one) for one, score in scores.items() if score >= THRESHOLD]
        others = [
            name_of(sentence, one, dictionary) for one in phrases(sentence, its_runs, people, dictionary)
        ]
        names.append(sorted([*people, *filter(None, others)], key=lambda name: name.start))

    unknown = []
    for first, end in pairwise(accumulate(map(len, captions), initial=0)):
        known = _known_kinds(list(chain.from_iterable(names[first:end])))
        for row in range(first, end):
            names[row] = [
                replace(one, kind=known[one.spelling])
                if one.kind == "unknown" and one.spelling in known
                else one
                for one in names[row]
            ]
            unknown += [(row, name) for name in names[row] if is_doubtful(name, sentences[row])]
    for (row, name), label in zip(unknown, recogniser.labels(unknown, SHORT_CONTEXT_WORDS), strict=True):
        if (kind := KINDS.get(label)) in ("place", "organisation"):
            names[row][names[row].index(name)] = replace(name, kind=kind)
    return names


def _known_kinds(names: list[Name]) -> dict[str, Kind]:
    """What a caption says of a name once holds throughout. A word of a person's name is no place."""
    parts = (part for name in names if name.kind == "person" for part in name.spelling.split())
    kinds: dict[str, Kind] = {name.spelling: name.kind for name in names if name.kind != "unknown"}
    kinds.update((part, "other") for part in parts)
    return kinds


def _person(sentence: str, candidate: Candidate) -> Name:
    written = sentence[candidate.start : candidate.end]
    return Name(candidate.start, written, _NICKNAME_OR_COMMA.sub("", written), "person")


class _Recogniser:
    """spaCy's labels for spans of numbered sentences. It reads each span once, with the words around it."""

    def __init__(self, nlp: "Language", sentences: Sequence[str]) -> None:
        self._nlp, self._sentences = nlp, sentences
        self._labels: dict[tuple[int, int], str] = {}  # by sentence and end

    def labels(self, spans: Sequence[tuple[int, Candidate | Name]], context: int) -> list[str]:
        new = [(row, span) for row, span in spans if (row, span.end) not in self._labels]
        excerpts = (_excerpt(self._sentences[row], span.start, span.end, context) for row, span in new)
        for (row, span), (doc, at) in zip(
            new, self._nlp.pipe(excerpts, as_tuples=True, batch_size=128), strict=True
        ):
            found = (entity.label_ for entity in doc.ents if entity.start_char <= at < entity.end_char)
            self._labels[row, span.end] = next(found, "")
        return [self._labels[row, span.end] for row, span in spans]


def _excerpt(sentence: str, start: int, end: int, context: int) -> tuple[str, int]:
    """The span with the words around it, and where its last letter is in that."""
    before = " ".join(sentence[:start].rsplit(" ", context + 1)[-context - 1 :])
    after = " ".join(sentence[end:].split(" ", context)[:context])
    return (before + sentence[start:end] + after).replace("’", "'"), len(before) + end - start - 1
