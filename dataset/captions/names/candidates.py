"""The stretches of an English sentence that could be a person's name, without title or possessive."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..lexicon import (
    GIVEN_NAMES,
    PLACE_PREFIXES,
    PLACES,
    QUALIFIERS,
    ROLES,
    SHIP_PREFIXES,
    SHORT_TITLES,
    THINGS,
    THINGS_OR_SURNAMES,
    TITLES,
    WORD_NAMES,
    Dictionary,
    is_role,
)
from .runs import Word
from .spellings import SUFFIXES

MAX_WORDS = 6


@dataclass(frozen=True, slots=True)
class Candidate:
    """A possible name in a sentence."""

    start: int
    end: int
    keys: tuple[str, ...]  # its capitalised words, folded
    lead: tuple[str, ...]  # the capitalised words before it, such as a title
    lead_start: int


def candidates(runs: list[list[Word]], dictionary: Dictionary) -> Iterator[Candidate]:
    """The possible names among the `runs` of a sentence: at most one for each."""
    for run in runs:
        first = _name_start(run, dictionary)
        name = run[first:]
        # Nothing follows "Jr." in a name, unless it is a street's or a park's.
        if name[-1].key not in THINGS and name[-1].key not in THINGS_OR_SURNAMES:
            name = name[: next((i + 1 for i, word in enumerate(name) if i and word.key in SUFFIXES), None)]
        if len(name) > 2 and name[-1].key == name[-2].key:
            name.pop()  # typed twice
        if run[max(first - 1, 0)].key not in SHIP_PREFIXES and _could_be_name(name, dictionary):
            keys = tuple(word.key for word in name)
            yield Candidate(
                name[0].start, name[-1].end, keys, tuple(w.key for w in run[:first]), run[0].start
            )


def _name_start(run: list[Word], dictionary: Dictionary) -> int:
    """How many words of `run` are title and description: "Ohio State Coach" in "Ohio State Coach Ann Lee"."""
    keys = [word.key for word in run]
    size = len(keys) - (keys[-1] in SUFFIXES)
    start = _after_titles(keys[:size])
    if keys[start] in PLACE_PREFIXES and size - start < 4:
        return start
    # The two words after a body, a place or a description are a name.
    ends = (index for index in range(size - 2, start, -1) if keys[index] not in SUFFIXES)
    start = next((index for index in ends if _describes(run[start:index], dictionary)), start)
    if keys[start] in GIVEN_NAMES or (keys[start] in WORD_NAMES and GIVEN_NAMES.isdisjoint(keys[start:])):
        return start
    for index in range(start + 1, size - 1):
        previous = keys[index - 1]
        if (
            (keys[index] in GIVEN_NAMES or keys[index] in WORD_NAMES)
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
        is_surname = is_surname or keys[index + 1] in SUFFIXES
        is_first_name = key in GIVEN_NAMES and index == len(keys) - 2
        is_title = key in TITLES or (key.removesuffix("s") in SHORT_TITLES and key != "v")  # an initial
        if is_title and not is_surname and not is_first_name:
            start = index + 1
    return start


def _describes(words: list[Word], dictionary: Dictionary) -> bool:
    """Whether `words` end in something that is no part of a name."""
    keys = [word.key for word in words[-3:]]
    last = keys[-1]
    if last in GIVEN_NAMES or last in WORD_NAMES:
        return False
    if words[-1].acronym or last in THINGS or last.split()[-1] in QUALIFIERS or is_role(last):
        return True
    is_place = any(" ".join(keys[first:]) in PLACES for first in range(len(keys)))
    return is_place or dictionary.is_learned(last)


def _could_be_name(name: list[Word], dictionary: Dictionary) -> bool:
    keys = [word.key for word in name if word.key not in SUFFIXES]
    if not 0 < len(keys) <= MAX_WORDS or any(word.acronym or word.key in THINGS for word in name):
        return False
    last = keys[-1]
    if len(keys) == 1 or keys[0] not in GIVEN_NAMES:
        is_description = is_role(last) or not QUALIFIERS.isdisjoint((last, last.removesuffix("s")))
        is_description = is_description or dictionary.is_learned(last)
        if is_description and last not in THINGS_OR_SURNAMES and last not in GIVEN_NAMES:
            return False
    return any(len(letters) > 1 for key in keys for letters in key.split())
