"""The one parser of dates, for users' files, pages and feeds. An ambiguous date is never guessed."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from functools import lru_cache
from itertools import combinations
from zoneinfo import ZoneInfo

from dateutil import parser

from .errors import CutlineError

ORDERS = ("dmy", "mdy", "ymd")
MAX_CHARACTERS = 100
FIRST_YEAR = 1800  # of photography; programs write the year 1 for an unknown date

_CLOCK_SKEW = timedelta(minutes=5)
_ZONE_HOURS = {
    **{"UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "WAT": 1, "CET": 1, "MEZ": 1},
    **{"CEST": 2, "MESZ": 2, "EET": 2, "SAST": 2, "CAT": 2, "EEST": 3, "EAT": 3, "MSK": 3, "PKT": 5},
    **{"IST": 5.5, "WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11},
    **{"NZST": 12, "NZDT": 13, "BRT": -3, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7},
    **{"PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10},
}
_ZONE_PLACES = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
_LATIN_LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "pl", "cs", "ro", "tr", "id"]
_OTHER_LANGUAGES = ["ru", "uk", "bg", "el", "ar", "he", "fa", "hi", "bn", "zh", "ja", "ko"]

_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d{8}(?:T|$)")
_RFC_822 = re.compile(r"\w{3}, \d\d? \w{3} [12]\d{3} \d\d:\d\d:\d\d (?:GMT|\+\d{4}|-(?!0000)\d{4})")
_NUMBER = re.compile(r"\d{5}(\.\d+)?|\d{9,10}(\.\d+)?|\d{13}")
# Three short numbers, unless a whole year came before them: in '2024-03-05 10.30.00' they are a time.
_SHORT = re.compile(r"((?:(?!\d{4}).)*?)(?<![\d:./-])(\d\d?)[-/.,| ]+(\d\d?)[-/.,| ]+(\d{4}|\d\d)(?![\d:])")
# The parser reads 'GMT+1' as POSIX does, an hour behind. It fails on a zone's name in brackets or after an
# offset, and on a weekday such as 'Thurs'.
_NOISE = re.compile(
    r"(?:GMT|UTC) ?(?=[+-]\d)|\(.*\)$|(?<=[+-]\d{4}) [A-Z]{2,5}$"
    r"|^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
)
_NAMED_ZONE = re.compile(r" ?\[?\b([A-Z][a-z]+(?:/[A-Z][\w+-]+){1,2}|[ECMP]T)\]?$")
# As EXIF, Chinese, Japanese and Korean write it, the last three with the weekday in brackets.
_YEAR_FIRST = re.compile(r"(\d{4}) ?[:年년.] ?(\d\d?) ?[:月월.] ?(\d\d?)[日일.]? ?(?:[(（].[)）])?")


@lru_cache(maxsize=4096)
def read_date(text: str, orders: tuple[str, ...] = ORDERS, language: str | None = None) -> datetime | None:
    """Read a date that gives a year, a month and a day.

    Parameters
    ----------
    text : str
        A date in words or numbers, a Unix time, or a spreadsheet's count of days.
    orders : tuple of {"dmy", "mdy", "ymd"}, default=all three
        The orders in which three short numbers may stand.
    language : str, optional
        The language tag of the page that holds `text`, or "" if it states none. On a page, custom settles
        the order: 03/04/2024 is in March in "en-US", and 03.04.2024 is in April anywhere.

    Returns
    -------
    datetime or None
        With an offset only if `text` states one. None if it is partial, ambiguous or no date.

    Examples
    --------
    >>> read_date("5 March 2024 02:00 KST").isoformat()
    '2024-03-05T02:00:00+09:00'
    """
    text = " ".join(text[: 2 * MAX_CHARACTERS].split())
    try:
        if _NUMBER.fullmatch(text):
            time = _from_number(float(text), in_spreadsheet=language is None)
        else:
            text, zone = _without_named_zone(text)
            time = _from_standard(text) or _from_spelling(text, orders, language)
            if time and zone and not time.tzinfo:
                time = time.replace(tzinfo=timezone(zone.utcoffset(time) or timedelta()))
        if time and time.tzinfo:
            time.astimezone(UTC)  # raises for an impossible offset
    except (ValueError, ArithmeticError):
        return None
    return time if time and time.year >= FIRST_YEAR else None


def parse_date(text: str, now: datetime | None = None, *, language: str = "") -> datetime | None:
    """Read a time of publication, as a page or a feed states it.

    Parameters
    ----------
    text, language : str
        As for `read_date`.
    now : datetime, default=the present
        When the page was fetched.

    Returns
    -------
    datetime or None
        With the stated offset, else UTC. None also for a placeholder, and for a time after `now`.

    Examples
    --------
    >>> parse_date("03/04/2024", language="fr").isoformat()
    '2024-04-03T00:00:00+00:00'
    """
    time = read_date(text, ORDERS, language)
    now = now.astimezone(UTC) if now else datetime.now(UTC)
    if time is None or time.year > now.year + 1:
        return None
    if time.tzinfo is None:
        # A clock that is ahead of UTC lies at least that far east.
        ahead = math.ceil((time.replace(tzinfo=UTC) - now) / timedelta(hours=1))
        time = time.replace(tzinfo=timezone(timedelta(hours=min(max(ahead, 0), 14))))
    is_unset = abs(time.timestamp()) < 86400  # what an empty timestamp is printed as
    return None if is_unset or time > now + _CLOCK_SKEW else time


def _from_number(value: float, *, in_spreadsheet: bool) -> datetime | None:
    if value < 1e9 and not in_spreadsheet:
        return None  # on a page, an identifier
    if value < 100_000:
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=round(value * 86_400))
    return datetime.fromtimestamp(value // 1000 if value >= 1e12 else value, UTC)


def _without_named_zone(text: str) -> tuple[str, ZoneInfo | None]:
    if found := _NAMED_ZONE.search(text):
        with suppress(KeyError, OSError):
            name = f"America/{_ZONE_PLACES[found[1]]}" if found[1] in _ZONE_PLACES else found[1]
            return text[: found.start()], ZoneInfo(name)
    return text, None


def _from_standard(text: str) -> datetime | None:
    with suppress(ValueError):
        if _ISO.match(text):
            return datetime.fromisoformat(text)
        if _RFC_822.fullmatch(text):
            return parsedate_to_datetime(text)
    return None


def _from_spelling(text: str, orders: tuple[str, ...], language: str | None) -> datetime | None:
    if not 6 <= len(text) <= MAX_CHARACTERS or (len(text) == 6 and text.isdigit()):  # in any order
        return None
    text = _YEAR_FIRST.sub(r"\1-\2-\3 ", _NOISE.sub("", text))
    if short := _SHORT.match(text):
        days = _days(short, orders)
        usual = days.get(_usual_order(text[short.end(2)], language))
        if not usual and len(set(days.values())) != 1:
            return None
        text = f"{short[1]}{usual or days.popitem()[1]}{text[short.end() :]}"
    try:
        # The parser fills gaps from its default, so a date is whole only if two defaults give the same.
        first, second = (
            parser.parse(text, default=datetime(year, number, number), tzinfos=_offset)  # noqa: DTZ001
            for year, number in ((2000, 1), (2004, 3))
        )
    except ValueError:
        return _from_other_language(text, language)
    if first != second:
        return None
    return first if f"{first.year:04}" in text else first.replace(year=_past_year(first.year % 100))


def _usual_order(separator: str, language: str | None) -> str:
    if language is None or (separator != "." and language.lower() in ("", "en")):
        return ""
    return "mdy" if separator != "." and language.lower() == "en-us" else "dmy"


def _from_other_language(text: str, language: str | None) -> datetime | None:
    if not (re.search(r"[^\x00-@]{3}", text) and re.search(r"(?<!\d)(?:1[89]|20)\d\d", text)):
        return None
    import dateparser  # slow to load, and seldom needed
    from dateparser.data.languages_info import language_order

    # Pages often declare no language, or their template's.
    languages = _OTHER_LANGUAGES if re.search(r"[\u0370-\u1dff\u3000-\ud7af]", text) else _LATIN_LANGUAGES
    if (declared := (language or "").split("-")[0].lower()) in language_order:
        languages = [declared] if declared != "en" else languages
    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return dateparser.parse(text, languages=languages, settings=settings)  # pyright: ignore[reportArgumentType]


def _offset(name: str | None, seconds: int | None) -> int | None:
    return int(_ZONE_HOURS[name] * 3600) if seconds is None and name and name in _ZONE_HOURS else seconds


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
