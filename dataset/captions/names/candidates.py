"""The stretches of an English sentence that could be a person's name, without title or possessive."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ..lexicon import (
    ABBREVIATIONS,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    PARTICLES,
    PLACE_PREFIXES,
    PLACES,
    QUALIFIERS,
    ROLES,
    SHIP_PREFIXES,
    SHORT_TITLES,
    THINGS,
    THINGS_OR_SURNAMES,
    TITLES,
    Dictionary,
    is_role,
)
from ..text.dates import CALENDAR, DATE, SHORT_MONTHS
from .spellings import SUFFIXES, fold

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
_DESCRIPTION = re.compile(
    r"-(?:led|based|backed|born|era|class|style|themed|like|owned|old|[a-z]{8,})$|['’](?:t|re|ve|ll|m)$"
)
_LEARNED_WORD = re.compile(r"\w{4,}(?:ment|tion|sion|ship|ence|ity|ist|ian|ics|ure|ogy|omy)")
_DIGIT = re.compile(r"\d")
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
        # Nothing follows "Jr." in a name.
        name = name[: next((i + 1 for i, word in enumerate(name) if i and word.key in SUFFIXES), None)]
        if len(name) > 2 and name[-1].key == name[-2].key:
            name.pop()  # typed twice
        if run[max(first - 1, 0)].key not in SHIP_PREFIXES and _could_be_name(name, dictionary):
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
    """Runs of capitalised words, broken at the words that no name holds."""
    for found in _RUN.finditer(sentence):
        run: list[_Word] = []
        for part in _PART.finditer(sentence, *found.span()):
            if not part[1]:
                continue
            text, key = part[0], _key(part[0])
            if not _breaks_run(part, key, inside=bool(run), last=part.end() == found.end()):
                capitals = text.isupper() and "." not in text and (len(key) > 2 or part.end() == found.end())
                acronym = (capitals and len(key) > 1 and key not in SUFFIXES) or bool(_DIGIT.search(key))
                run.append(_Word(*part.span(), key, acronym))
            elif run:
                yield run
                run = []
        if run:
            yield run


def _breaks_run(part: re.Match[str], key: str, *, inside: bool, last: bool) -> bool:
    """Dates and small words do, except in names such as April Lee, Theresa May, Will Ito and Thien An."""
    is_first_name = key in GIVEN_NAMES and not last
    if key in CALENDAR or part[0] in SHORT_MONTHS:
        return (
            key.endswith("day")
            or not (inside or is_first_name)
            or bool(_DATE.match(part.string, part.start()))
        )
    if key in FUNCTION_WORDS and not part[0].endswith("."):
        return not (is_first_name or (inside and len(key) == 2))
    return bool(_DESCRIPTION.search(part[0])) and not is_role(key)


def _name_start(run: list[_Word], dictionary: Dictionary) -> int:
    """How many words of `run` are title and description: "Ohio State Coach" in "Ohio State Coach Ann Lee"."""
    keys = [word.key for word in run]
    size = len(keys) - (keys[-1] in SUFFIXES)
    start = _after_titles(keys[:size])
    if keys[start] in PLACE_PREFIXES and size - start < 4:
        return start
    # The two words after a body, a place or a description are a name.
    ends = range(size - 2, start, -1)
    start = next((index for index in ends if _describes(run[start:index], dictionary)), start)
    if keys[start] in GIVEN_NAMES:
        return start
    for index in range(start + 1, size - 1):
        previous = keys[index - 1]
        if (
            keys[index] in GIVEN_NAMES
            and len(previous) > 3
            and (previous in dictionary or previous[-1] == "s")
        ):
            return index
    opens_sentence = size - start > 2 and run[start].start == 0 and dictionary.is_modifier(keys[start])
    return start + (opens_sentence or (size - start == 2 and len(keys[start]) > 3 and keys[start] in ROLES))


def _after_titles(keys: list[str]) -> int:
    """The index after the last title. In "Stephen King" and "Dean Smith", King and Dean are no titles."""
    start = 0
    for index, key in enumerate(keys[:-1]):
        is_surname = index > start and key in THINGS_OR_SURNAMES and keys[index - 1] in GIVEN_NAMES
        is_first_name = key in GIVEN_NAMES and index == len(keys) - 2
        if (key in TITLES or key.removesuffix("s") in SHORT_TITLES) and not is_surname and not is_first_name:
            start = index + 1
    return start


def _describes(words: list[_Word], dictionary: Dictionary) -> bool:
    """Whether `words` end in something that is no part of a name."""
    keys = [word.key for word in words[-3:]]
    last = keys[-1]
    if last in GIVEN_NAMES:
        return False
    if words[-1].acronym or last in THINGS or last.split()[-1] in QUALIFIERS or is_role(last):
        return True
    is_place = any(" ".join(keys[first:]) in PLACES for first in range(len(keys)))
    return is_place or _is_learned(last, dictionary)


def _is_learned(word: str, dictionary: Dictionary) -> bool:
    """Whether `word` is a noun such as "environment" or "physicist", which hardly anyone is called."""
    return bool(_LEARNED_WORD.fullmatch(word)) and word in dictionary


def _could_be_name(name: list[_Word], dictionary: Dictionary) -> bool:
    keys = [word.key for word in name if word.key not in SUFFIXES]
    if not 0 < len(keys) <= MAX_WORDS or any(word.acronym or word.key in THINGS for word in name):
        return False
    last = keys[-1]
    if len(keys) == 1 or keys[0] not in GIVEN_NAMES:
        is_description = is_role(last) or not QUALIFIERS.isdisjoint((last, last.removesuffix("s")))
        is_description = is_description or _is_learned(last, dictionary)
        if is_description and last not in THINGS_OR_SURNAMES and last not in GIVEN_NAMES:
            return False
    return any(len(letters) > 1 for key in keys for letters in key.split())
