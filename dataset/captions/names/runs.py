"""The runs of capitalised words in an English sentence, among which all of its names are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ..lexicon import (
    ABBREVIATIONS,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    KNOWN_ALONE,
    PARTICLES,
    PLACES,
    QUALIFIERS,
    ROLES,
    SHORT_TITLES,
    THINGS_OR_SURNAMES,
    TITLES,
    WORD_NAMES,
    is_role,
)
from ..text.dates import CALENDAR, DATE, SHORT_MONTHS
from .spellings import SUFFIXES, fold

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
_DESCRIPTION = re.compile(
    r"-(?:led|based|backed|born|era|class|style|themed|like|owned|old|[a-z]{8,})$|['’](?:t|re|ve|ll|m)$"
)
_NO_SURNAMES = (CALENDAR, FUNCTION_WORDS, GIVEN_NAMES, KNOWN_ALONE, PLACES, QUALIFIERS)
_DIGIT = re.compile(r"\d")
_TITLE_AFFIX = re.compile(r"^(?:ex|then|co|vice) | (?:elect|designate|in chief|at large)$")
_BEFORE_DATE = re.compile(r"(?:\d,?|\b(?i:on|in|last|this|next|since|until|by|every|early|late|of|from)) $")


@dataclass(frozen=True, slots=True)
class Word:
    """A capitalised word of a sentence."""

    start: int
    end: int
    key: str  # folded, and a title without its "ex-" or "-elect"
    acronym: bool


@lru_cache(maxsize=2**16)
def _key(word: str) -> str:
    key = fold(word)
    role = _TITLE_AFFIX.sub("", key)
    last = role.rpartition(" ")[2]
    return last if last in TITLES and last not in THINGS_OR_SURNAMES else role if role in ROLES else key


def capitalised_runs(sentence: str) -> Iterator[list[Word]]:
    """Runs of capitalised words, broken at the words that no name holds."""
    for found in _RUN.finditer(sentence):
        run: list[Word] = []
        for part in _PART.finditer(sentence, *found.span()):
            if not part[1]:
                continue
            text, key = part[0], _key(part[0])
            if not _breaks_run(part, key, inside=bool(run), last=part.end() == found.end()):
                capitals = text.isupper() and "." not in text and (len(key) > 2 or part.end() == found.end())
                acronym = (capitals and len(key) > 1 and key not in SUFFIXES) or bool(_DIGIT.search(key))
                run.append(Word(*part.span(), key, acronym))
            elif run:
                yield run
                run = []
        if run:
            yield run


def _opens_name(date: re.Match[str]) -> bool:
    """Whether a day or month may be a first name: "Sunday Okafor", but not "on Sunday Okafor"."""
    sentence = date.string
    following = _PART.search(sentence, date.end())
    key = _key(following[0]) if following else ""
    is_surname = not (is_role(key) or any(key in one for one in _NO_SURNAMES))
    return is_surname and not _BEFORE_DATE.search(sentence, max(date.start() - 8, 0), date.start())


def _breaks_run(part: re.Match[str], key: str, *, inside: bool, last: bool) -> bool:
    """Dates and small words do, except in names such as April Lee, Theresa May, Will Ito and Thien An."""
    is_first_name = key in GIVEN_NAMES and not last
    if key in CALENDAR or part[0] in SHORT_MONTHS:
        if _DATE.match(part.string, part.start()):
            return True
        if key in WORD_NAMES and not last and _opens_name(part):
            return False
        return key.endswith("day") or not (inside or is_first_name)
    if key in FUNCTION_WORDS and not part[0].endswith(".") and part[0] != "US":
        return not (is_first_name or (inside and len(key) <= 2 and (len(key) == 2 or not last)))
    return bool(_DESCRIPTION.search(part[0])) and not is_role(key)
