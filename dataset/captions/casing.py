"""Ordinary letter case for text in capitals or in Title Case, where case no longer marks the names."""

import re

from .dates import MONTHS, SHORT_MONTHS, WEEKDAYS
from .lexicon import (
    FUNCTION_WORDS,
    GIVEN_NAMES,
    KNOWN_ALONE,
    PARTICLES,
    PLACES,
    QUALIFIERS,
    TITLES,
    Dictionary,
)
from .names import SUFFIXES, fold

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_SHOUTED_NAME = re.compile(r"\b([^\W\d_a-z][^\W\d_]+)(?: [A-Z]\.)?(?:[ -][A-ZÀ-Þ][A-ZÀ-Þ'’]{2,}\b)+")
_CALENDAR = frozenset(name.lower() for name in MONTHS + SHORT_MONTHS + WEEKDAYS)
_PROPER = GIVEN_NAMES | KNOWN_ALONE | PLACES | QUALIFIERS | SUFFIXES | TITLES | _CALENDAR


def recase(text: str, dictionary: Dictionary) -> str:
    """`text`, of the same length, with capitals only on what may be names."""
    words = text.split()
    shouted = 2 * sum(word.isupper() and len(word) > 1 for word in words) > len(words)
    if shouted or _is_headline(words, dictionary):
        cased = _by_dictionary(text, dictionary)
    else:
        cased = _SHOUTED_NAME.sub(_as_name, text)
    return cased if len(cased) == len(text) else text


def _is_headline(words: list[str], dictionary: Dictionary) -> bool:
    """A list of names has few words in lower case too, but it has no verbs."""
    if len(words) < 5 or words[-1].rstrip("”\"’'").endswith("."):
        return False
    if any(word[0].islower() and word not in FUNCTION_WORDS for word in words):
        return False
    plain = [word.lower() for word in words[1:] if word.istitle() and word.lower() not in _PROPER]
    return sum(dictionary.is_a("verb", word) or word in FUNCTION_WORDS for word in plain) > 1


def _as_name(found: re.Match[str]) -> str:
    """Agencies write "JOE BLOGGS" and "Joe BLOGGS"."""
    return (
        _WORD.sub(lambda word: _capitalised(word[0]), found[0]) if fold(found[1]) in GIVEN_NAMES else found[0]
    )


def _capitalised(word: str) -> str:
    if not word.isupper() or word in ("II", "III", "IV", "US"):
        return word
    return re.sub(r"^Mc(.)", lambda letter: "Mc" + letter[1].upper(), word.title())


def _by_dictionary(text: str, dictionary: Dictionary) -> str:
    """A word keeps its capital if it is a known name, is in no dictionary, or follows a first name."""
    pieces, end, name_length, expects_surname = [], 0, 0, False
    for found in _WORD.finditer(text):
        word, gap, key = found[0], text[end : found.start()], fold(found[0])
        joined = gap in (" ", "-") or (gap == ". " and expects_surname)
        is_initial = len(word) == 1 and text.startswith(".", found.end())
        if gap in ("'", "’") and end:
            proper = False
        elif is_initial or not end or word == "US" or (gap.endswith(". ") and key in FUNCTION_WORDS):
            proper = True
        elif key in FUNCTION_WORDS or key in PARTICLES:
            proper = False
        else:
            proper = (expects_surname and joined) or key in _PROPER or key not in dictionary
        if key not in PARTICLES:
            is_name = proper and key not in TITLES and key not in QUALIFIERS and key not in FUNCTION_WORDS
            name_length = (name_length * joined + (not is_initial)) * (is_name or is_initial)
            is_first_name = key in GIVEN_NAMES or (key not in dictionary and key not in _PROPER)
            starts_name = name_length == 1 and is_first_name
            expects_surname = starts_name or (is_initial and gap != ".")
        pieces += [gap, _capitalised(word) if proper else word.lower()]
        end = found.end()
    return "".join(pieces) + text[end:]
