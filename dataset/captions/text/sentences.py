"""Where an English caption's sentences end.

A full stop after an ordinary word ends one. After an abbreviation it depends on the kind: a title never
does, a state usually does, and the rest only before a word that nothing but a sentence starts with.
"""

import re

from ..lexicon import ABBREVIATIONS, OPENERS, SHORT_STATES, SHORT_TITLES, TITLES
from .dates import DATE, MONTHS, SHORT_CALENDAR, WEEKDAY

_END = re.compile(r"(?<![\w.])([\w.]*?)([.!?…]+)([\"”’')\]]*) (?=[\"“‘'`(\[]*(\w+)(\.?))")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)*[^\W\d]|(?:[^\W\d]\.)+\w+")
_TIME = re.compile(rf"{DATE}|{WEEKDAY}")
_ASIDE = re.compile(r"\([^()]{1,80}(?<!\.)\)|(?<![,:] )(?<!^)[“\"]\w[^“”\"]{1,40}[”\"]")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence in `text`, which is one line with single spaces."""
    starts = [0]
    asides = [aside.span() for aside in _ASIDE.finditer(text)]
    for end in _END.finditer(text):
        if _ends_sentence(end) and not any(left < end.end() < right for left, right in asides):
            starts.append(end.end())
    ends = [start - 1 for start in starts[1:]] + [len(text)]
    return list(zip(starts, ends, strict=True)) if text else []


def _ends_sentence(end: re.Match[str]) -> bool:
    word, mark, closers, following, following_dot = end.groups()
    if following[0].islower() and not re.match("(?:al|el)-[A-Z]|[a-z]{1,2}[A-Z]", end.string[end.end() :]):
        return False
    opens = following.lower() in OPENERS and not following_dot and (following.istitle() or following == "I")
    if mark != ".":
        return opens or (mark in "!?" and not closers and word != "Yahoo")
    if closers or not word:
        return not following[0].isdigit() or opens

    lower = word.lower()
    if lower in SHORT_TITLES and (word[0].isupper() or lower in ("v", "vs")):
        return False
    if lower in SHORT_STATES and word[0].isupper():
        after_town = end.string.endswith(", ", 0, end.start())
        goes_on = following[0].isdigit() or following.lower() in TITLES or _TIME.match(end.string, end.end())
        return opens or (after_town and not goes_on and not end.string.startswith("(", end.end()))
    if following[0].isdigit() and ((word.isdigit() and len(word) < 3) or word in MONTHS or lower == "no"):
        return len(following) > 4 and lower != "no"
    if lower in ABBREVIATIONS or (lower in SHORT_CALENDAR and word[0].isupper()) or _DOTTED.fullmatch(word):
        return opens
    return True
