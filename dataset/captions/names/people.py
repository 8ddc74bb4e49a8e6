"""The people in English sentences: the candidates for which the evidence and spaCy together speak.

spaCy's entity recogniser is by far the dearest witness, so it is asked only where it can change the verdict.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..lexicon import Dictionary
from .candidates import Candidate
from .evidence import THRESHOLD, weigh

if TYPE_CHECKING:
    from spacy.language import Language

PERSON_LABELS = frozenset({"PERSON", "PER", "persName", "PRS", "PS"})

NER_PERSON = 2.0  # added when spaCy calls the candidate a person
NER_THING = -0.5  # added when it calls it a place, a building, an event or a work
CONTEXT_WORDS = 5  # the recogniser's encoder sees four tokens to each side

_THING_LABELS = frozenset({"GPE", "LOC", "FAC", "EVENT", "WORK_OF_ART", "PRODUCT", "NORP", "LAW"})
_NICKNAME_OR_COMMA = re.compile(r" [\"“‘'][^\"”]+?[\"”’'](?= )|,")


def find_people(sentences: Sequence[str], nlp: "Language", dictionary: Dictionary) -> list[list[str]]:
    """The names in each sentence, in order."""
    weighed = [weigh(sentence, dictionary) for sentence in sentences]
    doubts = [
        (scores, candidate, *_excerpt(sentence, candidate))
        for sentence, scores in zip(sentences, weighed, strict=True)
        for candidate, score in scores.items()
        if score + NER_THING < THRESHOLD <= score + NER_PERSON
    ]
    docs = nlp.pipe((excerpt for _, _, excerpt, _ in doubts), batch_size=128)
    for (scores, candidate, _, last_letter), doc in zip(doubts, docs, strict=True):
        label = next((ent.label_ for ent in doc.ents if ent.start_char <= last_letter < ent.end_char), "")
        scores[candidate] += NER_PERSON * (label in PERSON_LABELS) + NER_THING * (label in _THING_LABELS)
    return [
        [_name(sentence, candidate) for candidate, score in scores.items() if score >= THRESHOLD]
        for sentence, scores in zip(sentences, weighed, strict=True)
    ]


def _name(sentence: str, candidate: Candidate) -> str:
    return _NICKNAME_OR_COMMA.sub("", sentence[candidate.start : candidate.end])


def _excerpt(sentence: str, candidate: Candidate) -> tuple[str, int]:
    """The candidate with the words around it, and where its last letter is in that."""
    before = " ".join(sentence[: candidate.start].rsplit(" ", CONTEXT_WORDS + 1)[-CONTEXT_WORDS - 1 :])
    after = " ".join(sentence[candidate.end :].split(" ", CONTEXT_WORDS)[:CONTEXT_WORDS])
    name = sentence[candidate.start : candidate.end]
    return (before + name + after).replace("’", "'"), len(before + name) - 1
