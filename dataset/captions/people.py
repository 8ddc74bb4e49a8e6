"""The people in English sentences.

Each candidate name is weighed: by its own words, by the words around it, and by spaCy's entity recogniser.
The recogniser is by far the dearest witness, so it is asked only where its answer can change the verdict.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .candidates import Candidate, candidates
from .lexicon import (
    GIVEN_NAMES,
    PERSON_VERBS,
    PLACE_PREFIXES,
    PLACES,
    ROLES,
    THINGS,
    THINGS_OR_SURNAMES,
    TITLES,
    Dictionary,
)
from .names import SUFFIXES, FullNames, fold
from .positions import MARK

if TYPE_CHECKING:
    from spacy.language import Language

PERSON_LABELS = frozenset({"PERSON", "PER", "persName", "PRS", "PS"})

THRESHOLD = 3.0
NER_PERSON = 2.0  # added when spaCy calls the candidate a person
NER_OTHER = -1.0  # added when it calls it a place, a building, an event or a work
CONTEXT_WORDS = 5  # the recogniser's encoder sees four tokens to each side

_NER_THINGS = frozenset({"GPE", "LOC", "FAC", "EVENT", "WORK_OF_ART", "PRODUCT", "NORP", "LAW"})
_AGE_OR_NUMBER = re.compile(
    r", (?:aged? )?\d\d?[,.]| \(\d\d?\)| #\d|,? \(?[DRI](?:-|\., )[A-Z]| \([A-Z]{3}\) [a-z]"
)
_WHO = re.compile(r",? (?:who|whose|whom|and (?:his|her))\b")
_APPOSITION = re.compile(
    r", (?:(?!(?:in|on|at|near|where|during|as|with|after|and)\b)[\w'’.-]+ ){0,4}?([a-z-]+)\b(?= of| at| for| and| from| who| with| in|[,.])"
)
_NEXT_WORDS = re.compile(r"(?:['’]s?)? ([a-z]+)(?: ([a-z]+))?")
_NEXT_NAME = re.compile(r", ([A-Z][\w.]*(?: [A-Z][\w.]*){0,2})(?=[,.]|$| [a-z])")
_POSSESSOR = re.compile(r"(?:\w['’´]s|s['’]) $")
_PLACE_PREPOSITIONS = frozenset("in at near outside inside across into throughout around via".split())
_DETERMINERS = frozenset("the a an this its their".split())
_COMPANY = frozenset("with by alongside".split())
_NICKNAME = re.compile(r" [\"“‘'][^\"”]+?[\"”’'](?= )|,(?= [JS]r)")


def find_people(sentences: Sequence[str], nlp: "Language", dictionary: Dictionary) -> list[list[str]]:
    """The names in each sentence, in order, as they are written there."""
    weighed = [_weigh(sentence, dictionary) for sentence in sentences]
    doubts = [
        (index, candidate)
        for index, scores in enumerate(weighed)
        for candidate, score in scores.items()
        if score + NER_OTHER < THRESHOLD <= score + NER_PERSON
    ]
    excerpts = [_excerpt(sentences[index], candidate) for index, candidate in doubts]
    docs = nlp.pipe((text for text, _ in excerpts), batch_size=128)
    for (index, candidate), (_, last_letter), doc in zip(doubts, excerpts, docs, strict=True):
        label = next((ent.label_ for ent in doc.ents if ent.start_char <= last_letter < ent.end_char), "")
        weighed[index][candidate] += NER_PERSON * (label in PERSON_LABELS) + NER_OTHER * (
            label in _NER_THINGS
        )
    return [
        [
            _NICKNAME.sub("", sentence[one.start : one.end])
            for one, score in scores.items()
            if score >= THRESHOLD
        ]
        for sentence, scores in zip(sentences, weighed, strict=True)
    ]


def distinct_people(sentences: list[list[str]]) -> tuple[list[str], list[str]]:
    """The people of a caption and of its first sentence, each once, from the names in each sentence."""
    spelled: dict[str, str] = {}
    for names in sentences:
        for name in names:
            spelled.setdefault(fold(name), name)
    if len(spelled) < 2:
        people = list(spelled.values())
        return people, people if people and sentences[0] else []
    full_names = FullNames(spelled)
    person = {}
    for key in spelled:
        # A part of one name in the caption is that person. A part of several adds nobody new.
        holders = [other for other in spelled if other != key and f" {key} " in f" {other} "]
        is_part = " " not in key or not any(other.split()[-1] in SUFFIXES for other in holders)
        full = full_names.resolve(key)
        if full != key or not holders or not is_part:
            person[key] = spelled[full]
        elif len(holders) == 1:
            person[key] = spelled[full_names.resolve(holders[0])]
    first = [person[key] for key in map(fold, sentences[0]) if key in person]
    return list(dict.fromkeys(person.values())), list(dict.fromkeys(first))


def _excerpt(sentence: str, candidate: Candidate) -> tuple[str, int]:
    """The candidate with the words around it, and where its last letter is in that."""
    before = " ".join(sentence[: candidate.start].rsplit(" ", CONTEXT_WORDS + 1)[-CONTEXT_WORDS - 1 :])
    after = " ".join(sentence[candidate.end :].split(" ", CONTEXT_WORDS)[:CONTEXT_WORDS])
    name = sentence[candidate.start : candidate.end]
    return (before + name + after).replace("’", "'"), len(before + name) - 1


def _weigh(sentence: str, dictionary: Dictionary) -> dict[Candidate, float]:
    scores: dict[Candidate, float] = {}
    previous = None
    for candidate in candidates(sentence, dictionary):
        score = sum(_own_words(candidate, dictionary)) + sum(_before(candidate, sentence))
        score += sum(_after(candidate, sentence, dictionary))
        if previous and scores[previous] >= THRESHOLD + 1:
            gap = MARK.sub("", sentence[previous.end : candidate.start] + "x")
            score += 1.0 * (gap in (" and x", ", and x") or (gap == ", x" and len(candidate.keys) > 1))
        scores[previous := candidate] = score
    return scores


def _own_words(candidate: Candidate, dictionary: Dictionary) -> Iterator[float]:
    keys = [key for key in candidate.keys if key not in SUFFIXES]
    first_name = keys[0] in GIVEN_NAMES or keys[0].partition(" ")[0] in GIVEN_NAMES
    unknown = sum(not all(part in dictionary for part in key.split()) for key in keys)
    if " ".join(keys) in PLACES:
        yield -1.5 if len(keys) == 1 else -5
    if len(keys) == 1:
        yield 1 if first_name else 0.5 if unknown else -1
        return
    yield 1
    if first_name:
        yield 2.5
    elif keys[0] in PLACE_PREFIXES or keys[0] in PLACES:
        yield -2
    else:
        yield (-1.5, 0, 0.5)[min(unknown, 2)]
    if any(len(key) == 1 for key in keys[:-1]) or len(keys) < len(candidate.keys):
        yield 1.5
    if keys[-1] in THINGS_OR_SURNAMES and keys[-1] not in TITLES:
        yield -1 if len(keys) == 2 else -3


def _before(candidate: Candidate, sentence: str) -> Iterator[float]:
    before = sentence[max(0, candidate.lead_start - 60) : candidate.lead_start]
    word = before[:-1].rpartition(" ")[2].lower() if before.endswith(" ") else ""
    if candidate.lead and candidate.lead[-1] in ROLES:
        yield 4
    elif not TITLES.isdisjoint(candidate.lead):
        yield 2
    elif candidate.lead:
        yield -2 * (word in _DETERMINERS or word in _PLACE_PREPOSITIONS)
    elif _is_role(word.removesuffix(",")):
        yield 1.5 if word.endswith(",") else 2.5
    elif word in _PLACE_PREPOSITIONS:
        yield -2.5 if word != "at" else -2
    elif word in _DETERMINERS:
        yield -3
    elif _POSSESSOR.search(before):
        yield 0.5
    elif word in _COMPANY:
        yield 0.5
    elif (
        word.endswith(",")
        and len(candidate.keys) == 1
        and word[:-1].isalpha()
        and not before.split()[-1].islower()
    ):
        yield -1
    if before.endswith(("“", '"', "‘")) and re.match(
        r"[,.!?]?[”\"’]", sentence[candidate.end : candidate.end + 2]
    ):
        yield -3


def _after(candidate: Candidate, sentence: str, dictionary: Dictionary) -> Iterator[float]:
    end = candidate.end
    if MARK.match(sentence, end) or _AGE_OR_NUMBER.match(sentence, end):
        yield 2.5
    elif _WHO.match(sentence, end):
        yield 2
    elif (aside := _APPOSITION.match(sentence, end)) and _is_role(aside[1]):
        yield 2
    elif (name := _NEXT_NAME.match(sentence, end)) and fold(name[1]) in PLACES:
        yield -2
    elif (words := _NEXT_WORDS.match(sentence, end)) and sentence[end] == " ":
        if words[1] in PERSON_VERBS:
            yield 2
        elif (
            words[1] in THINGS
            or words[1] in THINGS_OR_SURNAMES
            or _is_role(words[1])
            or words[2] in THINGS
            and words[1] in ("national", "international")
        ):
            yield -2
        elif words[1].endswith(("s", "ed")) and dictionary.is_a("verb", words[1]):
            yield 1 if len(candidate.keys) > 1 else 0.5


def _is_role(word: str) -> bool:
    last = word.rpartition("-")[2]
    return last in ROLES or last.removesuffix("s") in ROLES or word.removesuffix("-elect") in ROLES
