"""Reading one date, however it is spelled."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

from dateutil import parser

_CLOCK_SKEW = timedelta(minutes=5)
_ZONE_HOURS = {
    **{"UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "WAT": 1, "CET": 1, "MEZ": 1},
    **{"CEST": 2, "MESZ": 2, "EET": 2, "SAST": 2, "CAT": 2, "EEST": 3, "EAT": 3, "MSK": 3, "PKT": 5},
    **{"IST": 5.5, "WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11},
    **{"NZST": 12, "NZDT": 13, "BRT": -3, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7},
    **{"PDT": -7, "PST": -8, "AKDT": -8, "AKST": -9, "HST": -10},
}
_LANGUAGES = ["de", "fr", "es", "pt", "it", "nl", "sv", "pl", "tr", "ru"]
# Two days that differ in every part: a date that reads the same over both is complete.
_DEFAULTS = datetime(1904, 1, 1, tzinfo=None), datetime(1908, 3, 2, tzinfo=None)  # noqa: DTZ001

_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d{8}(?:T|$)")
_RFC_822 = re.compile(
    r"[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d (?:GMT|\+\d{4}|-(?!0000)\d{4})"
)
_EPOCH = re.compile(r"1\d{9}(?:\d{3}|\.\d+)?")
_YEAR = re.compile(r"(?<!\d)(?:1[89]|20)\d\d|\d [A-Za-z]{3} \d\d \d\d:")
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([./-]) ?(\d\d?)\2 ?\d{4}")
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?)[日일.]? ?(?:[(（].[)）])?")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")


def parse_date(text: str, now: datetime | None = None, *, language: str | None = None) -> datetime | None:
    """The time that `text` states, or None if it is partial, ambiguous, a placeholder or after `now`.

    The result always has an offset: the stated one, else UTC. `language`, such as "en-GB", settles
    the names of months and whether 03/04/2024 is in March.
    """
    moment = read_date(text, language)
    return moment and settled(moment, now)


def settled(moment: datetime, now: datetime | None) -> datetime | None:
    """`moment` with an offset, if it can be a time of publication at `now`."""
    now = now.astimezone(UTC) if now else datetime.now(UTC)
    if not 1800 <= moment.year <= now.year + 1:
        return None
    if moment.tzinfo is None:
        # A clock that is ahead of UTC lies at least that far east.
        ahead = math.ceil((moment.replace(tzinfo=UTC) - now) / timedelta(hours=1))
        moment = moment.replace(tzinfo=timezone(timedelta(hours=min(max(ahead, 0), 14))))
    is_unset = abs(moment.timestamp()) < 86400  # what an empty timestamp is printed as
    return None if is_unset or moment > now + _CLOCK_SKEW else moment


def read_date(text: str, language: str | None = None) -> datetime | None:
    """The complete date in `text`, with an offset only if it states one."""
    text = " ".join(text[:200].split())
    if _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if len(text) > 100 or not _YEAR.search(text):
        return None
    if _ISO.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if _RFC_822.fullmatch(text):
        with suppress(ValueError):
            return parsedate_to_datetime(text)
    text = _EAST_ASIAN.sub(r"\1-\2-\3 ", _NAMED_OFFSET.sub("", text))
    day_first = False
    if numbers := _YEAR_LAST.search(text):
        first, second = int(numbers[1]), int(numbers[3])
        if numbers[2] != "." and first != second and max(first, second) <= 12 and language in (None, "en"):
            return None
        day_first = numbers[2] == "." or (language or "").lower() != "en-us"
    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone) for default in _DEFAULTS
        )
        one.utcoffset()  # raises for an offset of a day or more
    except (ValueError, ArithmeticError):
        return _read_translated(text, language)
    return one if one == other else None


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is None and name in _ZONE_HOURS:
        return int(_ZONE_HOURS[name or ""] * 3600)
    return offset


def _read_translated(text: str, language: str | None) -> datetime | None:
    if not re.search(r"[^\W\d]{3}", text):
        return None
    import dateparser  # slow to load, and few pages need it

    languages = [language.split("-")[0].lower()] if language else _LANGUAGES
    with suppress(ValueError, ArithmeticError):  # a language that it does not know
        settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
        return dateparser.parse(text, languages=languages, settings=settings)  # pyright: ignore[reportArgumentType]
    return None
