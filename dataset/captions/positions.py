"""Position marks, which say where a person stands in the frame: "left", "(R)", "2nd L", "From left:"."""

import re

_WHERE = (
    "left|right|cent(?:er|re)|middle|front|rear|back|top|bottom|foreground|background|above|below|inset"
    "|pictured|unseen|not (?:seen|shown|visible|in (?:the )?(?:picture|photo|frame))"
)
_HOW = (
    "far|near|extreme|upper|lower|from|to|at|on|in|the|and|row|here|not|seen|shown|seated|sitting|standing"
    "|partially|partly|hidden|obscured|(?:counter-?|anti-?)?clockwise"
    r"|first|second|third|fourth|fifth|sixth|seventh|eighth|\d\d?(?:st|nd|rd|th)|\d"
)
_LETTER = r"(?:\d|\b)(?:[LRC]|LtoR|RtoL)"


def _mark(where: str, gap: str) -> str:
    return rf"(?i:(?:(?:{_HOW}){gap}){{0,4}}(?:{where})\b(?:{gap}(?:{where}|{_HOW})\b){{0,6}})"


_WORDS = _mark(rf"{_WHERE}|L(?:-| to )R|R(?:-| to )L|(?<=[dht] )[LR]", "[ -]")
_BRACKETED = rf"[(\[](?:{_mark(f'{_WHERE}|{_LETTER}', '(?:[ /–-]|, | - )')}\.?|{_WORDS}(?:,| in| with) [^()]{{1,40}})[)\]]"
_SET_OFF = rf", (?:{_WORDS}(?: (?:in|with|wearing) [a-z -]{{1,30}}(?=,))?|[LR])(?=[,;:]|\.?$)"

MARK = re.compile(rf" ?{_BRACKETED}|{_SET_OFF}")
_CLOSED = re.compile(rf"(?:{_SET_OFF})+(,?)")
_OPENING = re.compile(
    rf"(?:^|(?<=[;:] ))(?:{_BRACKETED}[,:]?|{_WORDS}(?:[,:]| [-–—])|(?i:from left(?: to right)?)) "
)
_LOOSE = re.compile(rf" ?{_BRACKETED}|(?<=\w) from left(?: to right)?(?=[,:])")
_NEEDS_COMMA = re.compile(r" (?:[^a-z]|(?:an?|the|who|whose|which|his|her|their|one)\b)")
_AFTER_ASIDE = re.compile(r", (?:[^ ,]+|(?:an?|the|of|who) [^,]*)$")


def without_positions(sentence: str) -> str:
    """`sentence` without its position marks, and without the commas that only set them off."""
    return _CLOSED.sub(_comma, _LOOSE.sub("", _OPENING.sub("", sentence))).strip()


def _comma(mark: re.Match[str]) -> str:
    text = mark.string
    before = max(0, mark.start() - 80)
    needed = _NEEDS_COMMA.match(text, mark.end()) or _AFTER_ASIDE.search(text, before, mark.start())
    return mark[1] if needed else ""
