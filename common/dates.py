"""Dates as people type them. The order of day and month is settled for a whole file, and never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import combinations

from dateutil import parser

from .errors import CutlineError

ORDERS = ("dmy", "mdy", "ymd")
MAX_CHARACTERS = 100
FIRST_YEAR = 1800  # of photography; programs write the year 1 for an unknown date

# Three short numbers, unless a whole year came before them: in '2024-03-05 10.30.00' they are a time.
_SHORT = re.compile(r"((?:(?!\d{4}).)*?)(?<![\d:./-])(\d\d?)[-/., ]+(\d\d?)[-/., ]+(\d{4}|\d\d)(?![\d:])")
# The parser reads 'GMT+1' as POSIX does, an hour behind, and fails on a zone's name in brackets.
_ZONE_NOISE = re.compile(r"(GMT|UTC)(?=[+-]\d)|\(.*\)$")
_EXIF = re.compile(r"^(\d{4}):(\d\d):(\d\d)")
_NUMBER = re.compile(r"\d{5}(\.\d+)?|\d{9,10}(\.\d+)?|\d{13}")
_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_HOURS |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}


@lru_cache(maxsize=4096)
def read_date(text: str, orders: tuple[str, ...] = ORDERS) -> datetime | None:
    """The time that `text` gives, or None unless it gives a year, a month and a day."""
    try:
        time = _number(float(text)) if _NUMBER.fullmatch(text) else _spelled(text, orders)
        if time and time.tzinfo:
            time.astimezone(UTC)  # raises for an impossible offset
    except (ValueError, OverflowError):
        return None
    return time if time and time.year >= FIRST_YEAR else None


def _number(value: float) -> datetime:
    if value < 100_000:  # a spreadsheet's count of days
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=round(value * 86_400))
    return datetime.fromtimestamp(value / 1000 if value >= 1e12 else value, UTC)


def _spelled(text: str, orders: tuple[str, ...]) -> datetime | None:
    if not 0 < len(text) <= MAX_CHARACTERS:
        return None
    if len(text) == 6 and text.isdigit():  # which could be in any order
        return None
    text = _EXIF.sub(r"\1-\2-\3", _ZONE_NOISE.sub("", text))
    if short := _SHORT.match(text):
        days = set(_days(short, orders).values())
        if len(days) != 1:
            return None
        text = short[1] + days.pop().isoformat() + text[short.end() :]
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # The parser fills gaps from its default, so a date is whole only if two defaults give the same.
    first, second = (
        parser.parse(text, default=datetime(year, number, number), tzinfos=_offset)  # noqa: DTZ001
        for year, number in ((2000, 1), (2004, 3))
    )
    if first != second:
        return None
    return first if f"{first.year:04}" in text else first.replace(year=_past_year(first.year % 100))


def _offset(name: str | None, seconds: int | None) -> int | None:
    return _HOURS.get(name or "", 0) * 3600 if seconds is None else seconds


def _past_year(two_digits: int) -> int:
    """No photo is from the future, so '57' is 1957."""
    now = datetime.now(UTC).year
    return now - (now - two_digits) % 100


def _days(short: re.Match[str], orders: tuple[str, ...]) -> dict[str, date]:
    """The day that three short numbers give, in each of `orders` in which they give one."""
    days: dict[str, date] = {}
    for order in orders:
        parts = dict(zip(order, short.group(2, 3, 4), strict=True))
        if len(parts["y"]) > 1:
            year = int(parts["y"]) if len(parts["y"]) == 4 else _past_year(int(parts["y"]))
            with suppress(ValueError):
                days[order] = date(year, int(parts["m"]), int(parts["d"]))
    return days


class OrderOfDates:
    """Collects what a file's dates show about their order: 25/12/2024 can only have its day first."""

    def __init__(self) -> None:
        self._possible = set(ORDERS)
        self._doubts: dict[frozenset[str], str] = {}  # the first date on which two orders differ

    def observe(self, text: str, where: str) -> None:
        if not (short := _SHORT.match(text[:MAX_CHARACTERS])):
            return
        if days := _days(short, ORDERS):
            self._possible &= days.keys()
        for one, other in combinations(days, 2):
            if days[one] != days[other]:
                self._doubts.setdefault(
                    frozenset((one, other)),
                    f"{where}: '{text}' could be {days[one]:%d %B %Y} or {days[other]:%d %B %Y}; "
                    f"choose with --date-order {one} or --date-order {other}",
                )

    def settle(self, given: str | None = None) -> tuple[str, ...]:
        """The orders to try. Raises if a date could then be read in two ways, or the file belies `given`."""
        orders = tuple(order for order in ORDERS if order in self._possible) or ORDERS
        if given:
            if given not in orders:
                why = "the file's dates can only be" if given in ORDERS else "use"
                raise CutlineError(f"--date-order {given} does not fit: {why} {' or '.join(orders)}")
            return (given,)
        for pair, doubt in self._doubts.items():
            if pair <= set(orders):
                raise CutlineError(doubt)
        return orders
