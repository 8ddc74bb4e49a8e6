"""How much a candidate's own words, and the words around it, say that it names a person.

Weights add up, and `THRESHOLD` is enough: a title is, and so is a common first name with a surname.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..lexicon import (
    GIVEN_NAMES,
    KNOWN_ALONE,
    PERSON_VERBS,
    PLACE_PREFIXES,
    PLACES,
    PLACES_OR_SURNAMES,
    ROLES,
    SPEAKER_VERBS,
    THINGS,
    THINGS_OR_SURNAMES,
    TITLES,
    WEAK_TITLES,
    WORD_NAMES,
    Dictionary,
    is_role,
)
from ..text.positions import MARK
from .candidates import Candidate, candidates
from .runs import Word
from .spellings import SUFFIXES, fold

THRESHOLD = 3.0

_DETERMINERS = frozenset({"the", "a", "an", "this", "its", "their"})
_PLACE_PREPOSITIONS = frozenset({"in", "at", "near", "outside", "inside", "across", "into", "around", "via"})
_COMPANY = frozenset({"with", "by", "alongside", "against", "past"})
_POSSESSOR = re.compile(r"(?:\w['’´]s|s['’]) $")
_INTRODUCTION = re.compile(
    r"(?i)\b(?:(?:photo|portrait|headshot|statue|death|funeral|son|daughter|wife|trial) of"
    r"|(?:running|defensive|tight) (?:back|end)) $"
)
_KIND_OF_THING = re.compile(
    r"\b(?:(?:town|city|village|district|neighbou?rhood|island|province|state|suburb|port|region|capital) of"
    r"|group|band|company|firm|region|restaurant|newspaper|magazine|ship|film|movie|album) $"
)
_AFTER_NAME = re.compile(r"[A-Z]\w+, $")

_AGE = r", ?(?:aged? )?\d\d?[,.:]"
_SHIRT_PARTY_OR_COUNTRY = r" \(\d\d?\)| #\d|,? \(?[DRI](?:-|\., )[A-Z]| \([A-Z]{3}\) [a-z]"
_PERSONAL_DETAIL = re.compile(f"{_AGE}|{_SHIRT_PARTY_OR_COUNTRY}")
_WHO = re.compile(r",? (?:who|whose|whom|and (?:his|her))\b")
_APPOSITION = re.compile(
    r", (?:(?!(?:in|on|at|near|where|during|as|with|after|and)\b)[\w'’.-]+ ){0,4}?"
    r"([\w-]+)(?= (?:of|at|for|and|from|who|with|in)\b|[,.])"
)
_NEXT_NAME = re.compile(r"(,|,? of(?: the)?) ([A-Z][\w.]*(?: [A-Z][\w.]*){0,2})")
_OWNS_NAME = re.compile(r"['’´]s? [A-ZÀ-Þ]")
_NEXT_WORD = re.compile(r" (?:(?:inter)?national )?([a-z]+)")
_PRONOUN = re.compile(r"\b(?:he|she|his|her|him|himself|herself)\b")
_QUOTED = re.compile(r"[“\"‘][^“\"‘”’]+[”\"’]")


def weigh(sentence: str, runs: list[list[Word]], dictionary: Dictionary) -> dict[Candidate, float]:
    """Each candidate of `sentence`, in order, with the sum of the evidence for it."""
    scores = {
        one: sum(_own_words(one, dictionary))
        + sum(_before(one, sentence))
        + sum(_after(one, sentence, dictionary))
        for one in candidates(runs, dictionary)
    }
    # People are listed with people.
    for first, second in pairwise(scores):
        gap = MARK.sub("", sentence[first.end : second.start] + "x")
        if gap in (" and x", ", and x") or (gap == ", x" and min(len(first.keys), len(second.keys)) > 1):
            weaker, stronger = sorted((first, second), key=scores.__getitem__)
            scores[weaker] += 1.5 * (scores[stronger] > THRESHOLD)
    return scores


def _has_first_name(candidate: Candidate) -> bool:
    return candidate.keys[0].partition(" ")[0] in GIVEN_NAMES


def _own_words(candidate: Candidate, dictionary: Dictionary) -> Iterator[float]:
    keys = [key for key in candidate.keys if key not in SUFFIXES]
    unknown = sum(not all(part in dictionary for part in key.split()) for key in keys)
    if " ".join(keys) in PLACES:
        yield -2.5 if len(keys) == 1 else -5
    if len(keys) == 1:
        yield 4 if keys[0] in KNOWN_ALONE else 1 if _has_first_name(candidate) else 0.5 if unknown else -1
        return
    if _has_first_name(candidate):
        yield 3.5
    elif keys[0] in PLACE_PREFIXES or keys[0] in PLACES:
        yield -1
    elif keys[0] in WORD_NAMES:
        yield 2.5 if not dictionary.is_common(keys[-1]) else 1.5 if len(keys) == 2 else 0
    else:
        yield (0, 1, 1.5)[min(unknown, 2)]
    has_initials = any(len(key.split()[0]) == 1 for key in keys[:-1])
    if has_initials or len(keys) < len(candidate.keys):
        yield 1.5
    if keys[-1] in THINGS_OR_SURNAMES and keys[-1] not in TITLES:
        # spaCy takes Elliott Bay for a man too, so its word must not be enough.
        yield -4.5 if len(keys) > 2 else -3.75 if keys[-1] in PLACES_OR_SURNAMES else -1


def _before(candidate: Candidate, sentence: str) -> Iterator[float]:
    before = sentence[max(0, candidate.lead_start - 60) : candidate.lead_start]
    word = before[:-1].rpartition(" ")[2].lower() if before.endswith(" ") else ""
    alone = len(candidate.keys) == 1
    if candidate.lead:
        last = candidate.lead[-1]
        if last in WEAK_TITLES and alone:
            yield 2.5
        elif is_role(last):
            yield 4 if last in TITLES else 0 if word in _DETERMINERS else 3
        elif not TITLES.isdisjoint(candidate.lead):
            yield 2
        elif word in _DETERMINERS | _PLACE_PREPOSITIONS and last not in THINGS and last not in PLACES:
            yield -2.5
    elif is_role(word):
        yield 2.5
    elif word.endswith(",") and is_role(word[:-1]):
        yield 2.5 if sentence.startswith((",", "."), candidate.end) else 1
    elif word in _DETERMINERS or _KIND_OF_THING.search(before):
        yield -3
    elif word in _PLACE_PREPOSITIONS:
        yield -2
    elif _INTRODUCTION.search(before):
        yield 1.5
    elif _POSSESSOR.search(before):
        yield 0.5 if alone else 1.5
    elif word in _COMPANY or word in ("said", "says"):
        yield 0.5
    elif alone and _AFTER_NAME.search(before):
        yield -1
    elif not before and _PRONOUN.search(sentence):
        yield 1
    quoted = candidate.start and _QUOTED.match(sentence, candidate.start - 1)
    if quoted and quoted.end() <= candidate.end + 2:
        yield -3  # the title of a work


def _after(candidate: Candidate, sentence: str, dictionary: Dictionary) -> Iterator[float]:
    end, alone = candidate.end, len(candidate.keys) == 1
    if MARK.match(sentence, end) or _PERSONAL_DETAIL.match(sentence, end):
        yield 2.5
    elif _WHO.match(sentence, end):
        yield 2.5 if alone else 2
    elif (aside := _APPOSITION.match(sentence, end)) and is_role(aside[1].lower()):
        yield 2
    elif (name := _NEXT_NAME.match(sentence, end)) and fold(name[2]) in PLACES:
        yield -2 if name[1] == "," else 1  # "Reno, Nevada", but "Ana Ito of Japan"
    elif _OWNS_NAME.match(sentence, end):
        yield -1 if _has_first_name(candidate) and not alone else -3  # "Empoli's Ana Ito"
    elif following := _NEXT_WORD.match(sentence, end):
        word = following[1]
        if word in SPEAKER_VERBS and not (alone and dictionary.is_common(candidate.keys[0])):
            yield 4 if alone else 3
        elif word in PERSON_VERBS:
            yield 2
        elif word in THINGS:
            yield -3
        elif (word in THINGS_OR_SURNAMES and not word.endswith("s")) or word in ROLES:
            yield -2
        elif word.endswith(("s", "ed")) and dictionary.is_a("verb", word):
            yield 0.5 if alone else 1
