"""The stretches of an English sentence that could be a person's name, without title or possessive."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from .dates import DATE, MONTHS, WEEKDAYS
from .lexicon import (
    ABBREVIATIONS,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    PARTICLES,
    PLACE_PREFIXES,
    PLACES,
    QUALIFIERS,
    ROLES,
    SHORT_TITLES,
    THINGS,
    THINGS_OR_SURNAMES,
    TITLES,
    Dictionary,
)
from .names import SUFFIXES, fold

MAX_WORDS = 6

_CAPITAL = (
    "[A-ZÀ-ÖØ-Þ"
    + "".join(filter(str.isupper, map(chr, [*range(0x100, 0x250), *range(0x1E00, 0x1F00)])))
    + "]"
)
_DOTTED = "|".join(word.title() for word in sorted(SHORT_TITLES | ABBREVIATIONS))
_WORD = (
    rf"(?:(?:{_CAPITAL}\.)+(?![\w-])|(?:{_DOTTED})\."
    rf"|(?:(?:a[ldnrstz]|el|ul|ur|ex|then)-|d['’])?{_CAPITAL}\w*(?:(?:-|['’](?![sS]\b))\w+)*)"
)
_NICKNAME = rf"[\"“‘']{_CAPITAL}[\w. ]{{1,20}}[\"”’']"
_BETWEEN = rf"(?: (?:{'|'.join(sorted(PARTICLES))})){{0,2}} |,(?= [JS]r\b) | {_NICKNAME} "
_RUN = re.compile(rf"(?<![\w'’.-]){_WORD}(?:(?:{_BETWEEN}){_WORD})*")
_PART = re.compile(rf"{_NICKNAME}(?= )|({_WORD})")
_DATE = re.compile(DATE)
_CALENDAR = frozenset(name.lower() for name in MONTHS + WEEKDAYS)
_DESCRIPTION = re.compile(r"-(?:led|based|backed|born|era|class|style|themed|like|owned|[a-z]{7,})$")
_TITLE_AFFIX = re.compile(r"^(?:ex|then|co|vice) | (?:elect|designate|in chief|at large)$")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A possible name in a sentence."""

    start: int
    end: int
    keys: tuple[str, ...]  # its capitalised words, folded
    lead: tuple[str, ...]  # the capitalised words before it, such as a title
    lead_start: int


@dataclass(frozen=True, slots=True)
class _Word:
    start: int
    end: int
    key: str
    acronym: bool


def candidates(sentence: str, dictionary: Dictionary) -> Iterator[Candidate]:
    """The possible names in `sentence`: at most one for each run of capitalised words."""
    for run in _runs(sentence):
        first = _name_start(run, dictionary)
        name = run[first:]
        while name and name[-1].key in TITLES and len(name) > 2 and name[-1].key not in THINGS_OR_SURNAMES:
            name = name[:-1]
        if name and _could_be_name(name, sentence):
            keys = tuple(word.key for word in name)
            yield Candidate(
                name[0].start, name[-1].end, keys, tuple(w.key for w in run[:first]), run[0].start
            )


@lru_cache(maxsize=2**16)
def _key(word: str) -> str:
    key = fold(word)
    role = _TITLE_AFFIX.sub("", key)
    last = role.rpartition(" ")[2]
    return last if last in TITLES and last not in THINGS_OR_SURNAMES else role if role in ROLES else key


def _runs(sentence: str) -> Iterator[list[_Word]]:
    """Runs of capitalised words, broken at dates and at words that only start a sentence or a title."""
    for found in _RUN.finditer(sentence):
        run: list[_Word] = []
        parts = [part for part in _PART.finditer(sentence, *found.span()) if part[1]]
        for part in parts:
            text, key = part[0], _key(part[0])
            inside = bool(run) or (key in GIVEN_NAMES and part is not parts[-1])
            if key in _CALENDAR:
                breaks = key.endswith("day") or not inside or _DATE.match(sentence, part.start())
            elif key in FUNCTION_WORDS:
                breaks = not inside and not text.endswith(".")
            else:
                breaks = _DESCRIPTION.search(text) and key not in ROLES
                breaks = breaks or (len(key) < 5 and _DATE.match(sentence, part.start()))
            if not breaks:
                acronym = (text.isupper() and len(key) > 2 and "." not in text) or not key.replace(
                    " ", ""
                ).isalpha()
                run.append(_Word(*part.span(), key, acronym and key not in SUFFIXES))
            elif run:
                yield run
                run = []
        if run:
            yield run


def _name_start(run: list[_Word], dictionary: Dictionary) -> int:
    """How many words of `run` are title and description: "Ohio State Coach" in "Ohio State Coach Ann Lee"."""
    keys = [word.key for word in run]
    size = len(keys) - (keys[-1] in SUFFIXES)
    start = 0
    for index in range(size - 1):
        is_surname = index > start and keys[index] in THINGS_OR_SURNAMES and keys[index - 1] in GIVEN_NAMES
        is_first_name = keys[index] in GIVEN_NAMES and index == size - 2
        if keys[index] in TITLES and not is_surname and not is_first_name:
            start = index + 1
    if keys[start] in PLACE_PREFIXES and size - start < 4:
        return start

    # What follows an organisation or a place is a name if it has two words, or starts with a first name.
    for index in range(size - 2, start, -1):
        before = run[index - 1]
        is_place = any(" ".join(keys[first:index]) in PLACES for first in range(start, index))
        describes = before.acronym or before.key in THINGS or before.key in QUALIFIERS or before.key in ROLES
        if (describes or is_place) and (before.key not in GIVEN_NAMES or before.key in QUALIFIERS):
            return index
    if keys[start] not in GIVEN_NAMES:
        for index in range(start + 1, size - 1):
            if keys[index] in GIVEN_NAMES and keys[index - 1] in dictionary and len(keys[index - 1]) > 3:
                return index
        if size - start > 2 and run[start].start == 0 and dictionary.is_modifier(keys[start]):
            return start + 1
        if size - start == 2 and keys[start] in ROLES:
            return start + 1
    return start


def _could_be_name(name: list[_Word], sentence: str) -> bool:
    keys = [word.key for word in name if word.key not in SUFFIXES]
    if not keys or len(keys) > MAX_WORDS or any(word.acronym for word in name):
        return False
    if (
        any(key in THINGS for key in keys)
        or keys[-1] in QUALIFIERS
        or keys[-1].removesuffix("s") in QUALIFIERS - GIVEN_NAMES
        and len(keys) == 1
    ):
        return False
    if (
        keys[-1] in ROLES
        and keys[-1] not in THINGS_OR_SURNAMES
        and (len(keys) == 1 or keys[0] not in GIVEN_NAMES)
    ):
        return False
    return not all(len(letters) == 1 for letters in " ".join(keys).split())
