"""Position marks, which say where a person stands in the frame: "left", "(R)", "2nd L", "From left:"."""

import re

from ..lexicon import PERSON_VERBS

_WHERE = (
    "left|right|cent(?:er|re)|middle|front|rear|back|top|bottom|foreground|background|above|below|inset"
    "|pictured|unseen|(?<=seen )here|(?<=shown )here"
    "|not (?:seen|shown|visible|in (?:the )?(?:picture|photo|frame))"
)
_HOW = (
    "far|near|extreme|upper|lower|from|to|at|on|in|the|and|row|here|not|seen|shown|seated|sitting|standing"
    "|partially|partly|hidden|obscured|(?:counter-?|anti-?)?clockwise"
    r"|first|second|third|fourth|fifth|sixth|seventh|eighth|\d\d?(?:st|nd|rd|th)|\d"
)
_LETTER = r"(?:\d|\b)(?:[LRC]|LtoR|RtoL)"


def _mark(where: str, gap: str) -> str:
    return rf"(?i:(?:(?:{_HOW}){gap}){{0,4}}(?:{where})\b(?:{gap}(?:{where}|{_HOW})\b){{0,6}})"


_PLAIN = rf"{_WHERE}|L(?:-| to )R|R(?:-| to )L|(?<=[dht] )[LR]"
_WORDS = _mark(_PLAIN, "[ -]")
_CLOTHES = r"(?: (?:in|with|wearing) [a-z -]{1,30}(?=,))"
_BRACKETED = (
    rf"[(\[](?:{_mark(f'{_WHERE}|{_LETTER}', '(?:[ /–-]|, | - )')}\.?"
    rf"|(?:{_WORDS}(?:,| in| with)|[LRC],(?= [a-z])) [^()]{{1,40}})[)\]]"
)
_SET_OFF = rf", (?:{_WORDS}{_CLOTHES}?|[LR])(?=[,;:]|\.?$)"
# Writers forget the second comma: "Ann Lee, left and Bo Ek, right speaks".
_UNCLOSED = rf", {_WORDS}(?<! and)(?= and [A-Z]| (?:{'|'.join(sorted(PERSON_VERBS))})\b)"
_UNCLOSED += r"|, (?:second|third|fourth|fifth|\d(?:nd|rd|th)) from (?:left|right)(?= (?!to )[a-z])"

MARK = re.compile(rf" ?{_BRACKETED}|{_SET_OFF}|{_UNCLOSED}")

_CLOSED = re.compile(rf"(?:{_SET_OFF})+(,?)")
_LOOSE = re.compile(rf" ?{_BRACKETED}|{_UNCLOSED}|(?<=\w) from left(?: to right)?(?=[,:])")
_LEADING = rf"(?:{_BRACKETED}[,:]?|{_mark(_PLAIN, '(?:,? |-)')}(?:[,:]| [-–—])|(?i:from left(?: to right)?)) "
_OPENING = re.compile(rf"^{_LEADING}(.)")
_AFTER_STOP = re.compile(rf"(?<=[;:] ){_LEADING}")
_NEEDS_COMMA = re.compile(r" (?:[^a-z]|(?:an?|the|who|whose|which|his|her|their|one)\b)")
_AFTER_ASIDE = re.compile(r", (?:[^ ,]+|(?:an?|the|of|who) [^,]*)$")


def without_positions(sentence: str) -> str:
    """`sentence` without its position marks, and without the commas that only set them off."""
    sentence = _AFTER_STOP.sub("", _OPENING.sub(lambda found: found[1].upper(), sentence))
    return _LOOSE.sub("", _CLOSED.sub(_comma, sentence)).strip()


def _comma(mark: re.Match[str]) -> str:
    text = mark.string
    before = max(0, mark.start() - 80)
    needed = _NEEDS_COMMA.match(text, mark.end()) or _AFTER_ASIDE.search(text, before, mark.start())
    return mark[1] if needed else ""
