"""The capitalised phrases of an English sentence that are neither a person nor a person's title."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..lexicon import (
    COMMON_ACRONYMS,
    ORGANISATION_NOUNS,
    PLACE_NOUNS,
    PLACES,
    PLACES_OR_SURNAMES,
    QUALIFIERS,
    THINGS,
    THINGS_OR_SURNAMES,
    TITLE_MODIFIERS,
    TITLES,
    WEAK_TITLES,
    Dictionary,
    is_role,
)
from ..text.dates import CALENDAR
from .kinds import Name, is_listed, key_of
from .runs import Word

MAX_WORDS = 10

_HEADS = THINGS | PLACES_OR_SURNAMES | {"board", "hall", "hill", "park", "post"}
_TAKES_OF = ORGANISATION_NOUNS | {
    *("bay", "board", "center", "centers", "centre", "church", "court", "gulf", "hall", "house", "isle"),
    *("order", "republic", "sea", "states", "strait", "statue", "tower"),
}
_OF = re.compile(r" (?:of|for|on)(?: the)? ")
_POSSESSIVE = re.compile(r"['’]s? ")
_PARTY = re.compile(r"[DRI]-")  # as in "R-N.J."
_NO_PART = frozenset({"acting", "former", "late", "retired", "then"})


def phrases(
    sentence: str, runs: list[list[Word]], people: Sequence[Name], dictionary: Dictionary
) -> list[list[Word]]:
    """The words of each phrase, in order. A phrase may hold small words: "Bank of the West"."""
    found: list[list[Word]] = []
    for run in runs:
        for is_person, words in groupby(run, lambda word: any(p.start <= word.start < p.end for p in people)):
            for part in () if is_person else _without_titles(sentence, list(words), dictionary):
                if found and _continues(sentence, found[-1], part, dictionary):
                    found[-1] += part
                else:
                    found.append(part)
    return [words for words in found if len(words) <= MAX_WORDS]


def _without_titles(sentence: str, words: list[Word], dictionary: Dictionary) -> Iterator[list[Word]]:
    """From "Former Reno City Council Vice President", "Reno City Council"."""
    if _PARTY.match(sentence, words[0].start):
        return
    if len(words) > 1 and _is_no_part(words, dictionary):
        words = words[1:]
    if len(words) > 1 and (words[-1].key == "headquarters" or words[-1].key in CALENDAR):
        words = words[:-1]
    ends_in_noun = words[-1].key in _HEADS and words[-1].key not in TITLES
    part: list[Word] = []
    for word in words:
        is_last = word is words[-1]
        if word.key in TITLES:  # King County keeps its title
            stays = ends_in_noun and (word.key in WEAK_TITLES or word.key in THINGS_OR_SURNAMES)
        else:  # Child Welfare keeps its noun for people, and so do the New York Rangers
            stays = not (is_last and is_role(word.key)) or (word.key.endswith("s") and is_listed(part))
        if is_last and word.acronym and len(part) > 1 and part[-1].key.endswith("s"):
            yield part  # "a Seattle Seahawks NFL game"
            part = [word]
            continue
        if stays:
            part.append(word)
            continue
        while part and not is_listed(part) and _is_of_title(part, dictionary):
            part.pop()
        if part:
            yield part
        part = []
    if part:
        yield part


def _is_no_part(words: list[Word], dictionary: Dictionary) -> bool:
    """Whether the first word only describes the rest, or has its capital from the start of the sentence."""
    first = words[0].key
    if first in _NO_PART or (
        " " in first and first.endswith("ed") and dictionary.is_common(first.split()[-1])
    ):
        return True
    if words[0].start or words[0].acronym or not dictionary.is_common(first) or first in QUALIFIERS:
        return False
    if any(is_listed(words[:end]) for end in range(2, len(words) + 1)):
        return False
    describes = first.endswith(("ed", "ing")) and dictionary.is_modifier(first) and first != "united"
    return describes or (is_listed(words[1:]) and words[-1].key not in _HEADS)


def _is_of_title(part: list[Word], dictionary: Dictionary) -> bool:
    """Whether the last word belongs to the title after it, as "Finance" does to "Minister"."""
    last = part[-1].key
    if part[-1].acronym and last not in COMMON_ACRONYMS:
        return False
    if last in ORGANISATION_NOUNS or (last in _HEADS and len(part) > 1 and last not in TITLE_MODIFIERS):
        return False
    return last in TITLE_MODIFIERS or (
        dictionary.is_common(last) and not last.endswith("s") and last not in PLACES
    )


def _continues(sentence: str, first: list[Word], second: list[Word], dictionary: Dictionary) -> bool:
    """Whether two parts and the small words between them are one name."""
    gap, last = sentence[first[-1].end : second[0].start], first[-1].key
    if gap in (" & ", "&"):
        return True
    if _OF.fullmatch(gap):
        is_subject = dictionary.is_common(second[0].key) and not is_listed(second)
        is_owner = gap.endswith("the ") and (is_listed(second) or second[-1].key in _HEADS)
        return (
            last in _TAKES_OF and not (is_owner or is_listed(first)) and (is_subject or gap.startswith(" of"))
        )
    if gap == " and ":
        if last in _HEADS and not _OF.search(sentence, first[0].start, first[-1].end):
            return False
        are_common = dictionary.is_common(last) and dictionary.is_common(second[0].key)
        has_noun = second[-1].key in _HEADS or any(word.key in _TAKES_OF for word in first[:-1])
        return are_common and has_noun and not (is_listed(first) or is_listed(second) or last in QUALIFIERS)
    # "St. Mary's Church" and "People's Party", but not "Norway's Labour Party".
    is_owner = _POSSESSIVE.fullmatch(gap) and second[-1].key in _HEADS and not is_listed(first)
    if not is_owner or last in PLACE_NOUNS | ORGANISATION_NOUNS:
        return False
    return dictionary.is_common(last) or key_of(first).startswith(("st ", "saint "))
