"""Ordinary letter case for text in capitals or in Title Case, where case no longer marks the names."""

import re

from ..lexicon import (
    ABBREVIATIONS,
    FUNCTION_WORDS,
    GIVEN_NAMES,
    KNOWN_ALONE,
    OPENERS,
    ORGANISATIONS,
    PARTICLES,
    PERSON_VERBS,
    PLACES,
    QUALIFIERS,
    SHORT_STATES,
    SHORT_TITLES,
    TITLES,
    Dictionary,
)
from ..names.spellings import NUMERALS, SUFFIXES, fold
from .dates import CALENDAR, SHORT_CALENDAR

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_SHOUTED_NAME = re.compile(r"\b([^\W\d_a-z][^\W\d_]+)(?: [A-Z]\.)?(?:[ -][A-ZÀ-Þ][A-ZÀ-Þ'’]{2,}\b)+")
_LOWER_CASE = re.compile("[a-z]+")
_UPPER_CASE = re.compile("[A-Z]{2,}")
_STOP = re.compile(r"[.!?][\"”’]? [\"“‘]?$")
_SHORT = ABBREVIATIONS | SHORT_CALENDAR | SHORT_STATES | SHORT_TITLES
_LONG_NAME = re.compile(
    rf"(?i)\b(?:{'|'.join(sorted(name for name in PLACES | ORGANISATIONS if ' ' in name))})\b"
)
_PROPER = CALENDAR | GIVEN_NAMES | KNOWN_ALONE | PLACES | QUALIFIERS | SUFFIXES | TITLES


def is_shouted(text: str) -> bool:
    """Whether `text` is in capitals, but for a stray word or two."""
    capitals = len(_UPPER_CASE.findall(text))
    return capitals > 0 and capitals > 4 * len(_LOWER_CASE.findall(text))


def recase(text: str, dictionary: Dictionary) -> str:
    """`text`, of the same length, with capitals only on what may be names."""
    if is_shouted(text) or _is_headline(text.split(), dictionary):
        cased = _LONG_NAME.sub(lambda name: name[0].title(), _by_dictionary(text, dictionary))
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
    if not word.isupper() or word == "US" or word.lower() in NUMERALS:
        return word
    return re.sub(r"^Mc(.)", lambda letter: "Mc" + letter[1].upper(), word.title())


def _by_dictionary(text: str, dictionary: Dictionary) -> str:
    """A word keeps its capital if it starts a sentence, is a known name or none, or follows a first name."""
    pieces, end, previous, in_name, expects_surname = [], 0, "", False, False
    for found in _WORD.finditer(text):
        word, gap, key = found[0], text[end : found.start()], fold(found[0])
        dotted = text.startswith(".", found.end())
        is_initial = dotted and len(word) == 1
        after_short = len(previous) == 1 or previous in _SHORT
        joined = gap in (" ", "-") or (gap == ". " and after_short)
        starts = not end or (bool(_STOP.search(gap)) and (not after_short or key in OPENERS))
        if starts or is_initial or word == "US" or (dotted and key in _SHORT):
            proper = True
        elif key in FUNCTION_WORDS or key in PARTICLES or key in PERSON_VERBS or gap in ("'", "’"):
            proper = False
        else:
            proper = (expects_surname and joined) or key in _PROPER or key not in dictionary
        if key not in PARTICLES:
            is_name = proper and (key in GIVEN_NAMES or (key not in dictionary and key not in _PROPER))
            is_first_name = is_name and not (in_name and joined)
            expects_surname = is_first_name or (is_initial and gap != ".")
            in_name = is_name or is_initial
        pieces += [gap, _capitalised(word) if proper else word.lower()]
        end, previous = found.end(), key
    return "".join(pieces) + text[end:]
