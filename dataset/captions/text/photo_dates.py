"""Whether the date in a caption shows its photo to be an old one. Only English wording is read."""

import calendar
import re
from datetime import date
from functools import lru_cache

from .dates import DAY, MONTH, MONTHS, WEEKDAY, YEAR
from .sentences import sentence_spans

MOST_CHARACTERS = 2_000

_LONGEST_DATE = len("Wednesday, September 22nd, ")  # before its year
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
_YEAR = re.compile(YEAR)
_BEFORE_YEAR = re.compile(
    rf"\b(?:{WEEKDAY},? )?(?:(?P<early_day>{DAY}) )?(?P<month>{MONTH}),? ?(?:(?P<day>{DAY}),? ?)?$"
)
_PICTURE = re.compile(r",? (?:\w+ )?(?:photo(?:graph)?|picture|image|portrait)\b")
_AFTER_LONE_YEAR = re.compile(r"\.|$| (?:in|at|with) ")
_RECENT = re.compile(
    rf"\b(?=[A-Zty\d])(?:{WEEKDAY}|{MONTH},? ?{DAY}|{DAY} {MONTH}|(?i:today|yesterday|tonight|this week)\b)"
)
# After these, a date is that of something else: "the Sept. 11, 2001 attacks", "in jail since May 2019".
_OF_ANOTHER = re.compile(
    r"(?i)(?:\b(?:an?|the|its|his|her|their|s|since|until|till|by|of|for|to|and|between|before|after|"
    r"through|dated) |\d ?[-–] ?)$"
)
# So it is later in a clause that tells a history: "who died in Oslo on May 3, 2019".
_HISTORY = re.compile(
    r"\b(?:who|whose|whom|which|that|where|when|was|were|had|has been|have been|will|born|died|anniversary|"
    r"since)\b"
)


def is_dated_before(caption: str, day: date) -> bool:
    """Whether a caption's first sentence dates its photo to before a day.

    Parameters
    ----------
    caption : str
        As it was published: cleaning removes datelines.
    day : date
        A month or a year alone is before it only if all of it is.

    Returns
    -------
    is_dated_before : bool
        False also where the caption gives no year, or dates only some other event.

    Examples
    --------
    >>> is_dated_before("Ann Lee speaks in Oslo, Nov. 13, 2010. She died Tuesday.", date(2017, 5, 1))
    True
    >>> is_dated_before("Flowers lie at the grave of Ann Lee, who died on Nov. 13, 2010.", date(2017, 5, 1))
    False
    """
    text = caption[:MOST_CHARACTERS]
    # Most captions have no year, or a day of the month in which they ran; both are much quicker to see.
    if not ("20" in text or "19" in text or "18" in text) or _next_month(day).search(text):
        return False
    text = " ".join(text.split()).replace(" .", ".").replace(" ,", ",")  # as a tokeniser leaves them
    dates = [found for year in _YEAR.finditer(text) if (found := _date_ending_in(year))]
    if not any(last < day for *_, last in dates):
        return False
    stop = sentence_spans(text)[0][1]
    early = [(start, end, last) for start, end, last in dates if end <= stop]
    if of_picture := [last for _, end, last in early if _PICTURE.match(text, end)]:
        return max(of_picture) < day
    around = zip([0, *(end for _, end, _ in early)], [*(start for start, *_ in early), stop], strict=True)
    return (
        max(last for *_, last in dates) < day
        and any(_dates_the_scene(text[:start], text[start:end]) for start, end, _ in early)
        and not any(_RECENT.search(text, start, end) for start, end in around)
    )


@lru_cache(maxsize=1024)
def _next_month(day: date) -> re.Pattern[str]:
    year, month = divmod(day.year * 12 + day.month, 12)
    return re.compile(rf"{MONTHS[month][:3]}(?:{MONTHS[month][3:]}|t)?[ .,]+(?:\d\d?[ ,]+)?{year}")


def _date_ending_in(year: re.Match[str]) -> tuple[int, int, date] | None:
    """The date's start and end in the text, and its last day. A year alone needs "in" or "photo"."""
    text, (start, end), number = year.string, year.span(), int(year[0])
    if found := _BEFORE_YEAR.search(text, max(start - _LONGEST_DATE, 0), start):
        month = _MONTH_NUMBERS[found["month"][:3].casefold()]
        length = calendar.monthrange(number, month)[1]
        day = int(re.sub(r"\D", "", found["day"] or found["early_day"] or "0"))
        return found.start(), end, date(number, month, min(day or length, length))
    is_of_picture = text.endswith(("this ", "This "), 0, start) and _PICTURE.match(text, end)
    if is_of_picture or (text.endswith(" in ", 0, start) and _AFTER_LONE_YEAR.match(text, end)):
        return start, end, date(number, 12, 31)
    return None


def _dates_the_scene(before: str, written: str) -> bool:
    if _OF_ANOTHER.search(before[-12:]):
        return False
    # Wires set the photo's own day off with a comma, whatever the sentence has told before it.
    return (before.endswith(", ") and written.count(" ") > 1) or not _HISTORY.search(before)
