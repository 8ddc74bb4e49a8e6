"""Ordinary letter case for text in capitals or in Title Case, where case no longer marks the names."""

import re

from .dates import MONTHS, SHORT_MONTHS, WEEKDAYS
from .lexicon import FUNCTION_WORDS, GIVEN_NAMES, PARTICLES, PLACES, QUALIFIERS, ROLES, TITLES, Dictionary
from .names import SUFFIXES, fold

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_SHOUTED_NAME = re.compile(r"\b([^\W\d_a-z][^\W\d_]+)(?: [A-Z]\.)?(?:[ -][A-ZÀ-Þ][A-ZÀ-Þ'’]+\b)+")
_CALENDAR = frozenset(name.lower() for name in MONTHS + SHORT_MONTHS + WEEKDAYS)
_PROPER = GIVEN_NAMES | PLACES | TITLES | _CALENDAR


def recase(text: str, dictionary: Dictionary) -> str:
    """`text`, of the same length, with capitals only on what may be names."""
    words = text.split()
    lower = [word for word in words if word[0].islower()]
    shouted = 2 * sum(word.isupper() and len(word) > 1 for word in words) > len(words)
    headline = len(words) > 4 and FUNCTION_WORDS.issuperset(lower) and _has_capital_verb(words, dictionary)
    cased = _by_dictionary(text, dictionary) if shouted or headline else _SHOUTED_NAME.sub(_as_name, text)
    return cased if len(cased) == len(text) else text


def _has_capital_verb(words: list[str], dictionary: Dictionary) -> bool:
    """Tells a headline from a list of names, which has no words in lower case either."""
    plain = [word.lower() for word in words[1:] if word.istitle() and word.lower() not in _PROPER]
    verbs = sum(dictionary.is_a("verb", word) or word in FUNCTION_WORDS for word in plain)
    return verbs > 1 and not words[-1].endswith((".", ".”", '."'))


def _as_name(found: re.Match[str]) -> str:
    """Agencies write "JOE BLOGGS" and "Joe BLOGGS"."""
    if fold(found[1]) not in GIVEN_NAMES:
        return found[0]
    return _WORD.sub(lambda word: _capitalised(word[0]) if word[0].isupper() else word[0], found[0])


def _capitalised(word: str) -> str:
    if word in ("II", "III", "IV"):
        return word
    return re.sub(r"^Mc(.)", lambda letter: "Mc" + letter[1].upper(), word.title())


def _by_dictionary(text: str, dictionary: Dictionary) -> str:
    pieces, end, surname_next = [], 0, False
    for found in _WORD.finditer(text):
        word, gap = found[0], text[end : found.start()]
        key = fold(word)
        initial = len(word) == 1 and text.startswith(".", found.end())
        surname_next = surname_next and gap in (" ", ". ", "-")
        if gap[-1:] in ("'", "’") and len(gap) == 1 and end:
            proper = False
        elif initial or not end or (gap.endswith(". ") and key in FUNCTION_WORDS):
            proper = True
        elif key in FUNCTION_WORDS or key in PARTICLES:
            proper = False
        else:
            proper = surname_next or key in _PROPER or key in SUFFIXES or key not in dictionary
            proper = proper or (key in QUALIFIERS and key.endswith(("an", "ish", "ese", "i")))
        unknown = key not in dictionary and not surname_next and key not in PLACES
        first_name = (key in GIVEN_NAMES and not surname_next) or unknown
        titled = key in TITLES and key in ROLES
        surname_next = proper and (first_name or titled or initial) and not (titled and key in ("people",))
        if word.isupper() or not proper:
            word = _capitalised(word) if proper else word.lower()
        pieces += [gap, word]
        end = found.end()
    return "".join(pieces) + text[end:]
