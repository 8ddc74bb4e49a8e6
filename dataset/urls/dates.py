"""The day or month that an address files a page under, in any language."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _MONTH, _DAY = r"(19[89]\d|20\d\d)", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
# An article's date fills whole path segments: a date in a slug may be the story's subject.
_ARTICLE_DATE = re.compile(
    rf"/{_YEAR}[/-](0[1-9]|1[0-2]|[1-9](?=/[0-3]?\d/)|{'|'.join(_MONTHS)})(?:[/-]([1-9]|{_DAY[1:-1]}))?/"
)
_LISTING_DATE = re.compile(
    rf"(?<![\da-f]){_YEAR}(?:[/_-]|&(?:mm|month)=){_MONTH}(?:(?:[/_-]|&(?:dd|day)=){_DAY})?(?![/_-]?\d)"
)
_FURTHEST_WEST = timedelta(hours=12)  # the local day in a URL may end this long after the UTC day


def end_of_period(url: str, *, listing: bool) -> datetime | None:
    """When the day or month that a URL is filed under had ended everywhere, if it is filed under one."""
    found = (_LISTING_DATE if listing else _ARTICLE_DATE).findall(url)
    if not found:
        return None
    year, month, day = found[-1]
    start = datetime(int(year), int(month) if month.isdigit() else _MONTHS.index(month) + 1, 1, tzinfo=UTC)
    end = start + timedelta(days=int(day)) if day else (start + timedelta(days=31)).replace(day=1)
    return end + _FURTHEST_WEST


def is_dated(url: str) -> bool:
    """Whether a URL is filed under a date with more after it, unlike the list of that month or day."""
    return bool(_ARTICLE_DATE.search(re.sub(r"(?:/\d\d?|/page/\d+|/index\.\w+)?/?$", "", urlsplit(url).path)))


def is_date_doubtful(page_url: str, published: datetime, found_in: str, slack: timedelta) -> bool:
    """Whether a page may be over `slack` older than the time of publication that was `found_in` some place.

    Sites stamp old stories anew and leave their addresses. htmldate's guess may be any date on a page.
    """
    end = None if found_in == "post" else end_of_period(page_url, listing=False)  # a live blog goes on
    return found_in == "htmldate" if end is None else end + slack < published
