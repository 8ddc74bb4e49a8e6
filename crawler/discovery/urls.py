"""What the shape of a URL says, in any language: whose site it is, whether it is a story, and how old."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote, urlsplit

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _MONTH, _DAY = r"(19[89]\d|20\d\d)", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
# An article's date fills whole path segments: a date in a slug may be the story's subject.
_ARTICLE_DATE = re.compile(rf"/{_YEAR}[/-](0[1-9]|1[0-2]|{'|'.join(_MONTHS)})(?:[/-]{_DAY})?/")
_LISTING_DATE = re.compile(
    rf"(?<![\da-f]){_YEAR}(?:[/_-]|&(?:mm|month)=){_MONTH}(?:(?:[/_-]|&(?:dd|day)=){_DAY})?(?![/_-]?\d)"
)
_FURTHEST_WEST = timedelta(hours=12)  # the local day in a URL may end this long after the UTC day

_HOME = re.compile(r"/?([a-z]{2}(?:[-_][a-z]{2})?/?)?(?:(?:index|default|home)(?:\.\w{3,5})?)?", re.I)
_NOT_A_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|css|js|json|pdf|zip|mp[34]|m4a|ics|docx?|xlsx?|apk)$", re.I
)
# Path segments that publishing systems use whatever the site's language.
_NOT_A_STORY = re.compile(
    r"/(?:tags?|topics?|authors?|profiles?|search|login|logout|signin|account|subscribe|cdn-cgi)(?:[/?]|$)"
    r"|/(?:page/\d+|20\d\d/\d\d(?:/\d\d)?|categor(?:y|ies)/[^/]+)/?(?:\?|$)|[?&](?:paged?|share|replytocom)=",
    re.I,
)
_FEED = re.compile(r"(?:[./](?:rss|atom|rdf|xml)|/feed)/?$", re.I)
_IDENTIFIER = re.compile(r"\d{5}|(?<![a-z\d])(?=[a-z]*\d+[a-z]+\d)[a-z\d]{7}", re.I)
_QUERY_IDENTIFIER = re.compile(r"(?:^|&)(?:p|\w*id|idxno)=\d+", re.I)
MIN_SLUG_WORDS = 4


def end_of_period(url: str, *, listing: bool) -> datetime | None:
    """When the day or month that a URL is filed under had ended everywhere, if it is filed under one."""
    found = (_LISTING_DATE if listing else _ARTICLE_DATE).findall(url)
    if not found:
        return None
    year, month, day = found[-1]
    start = datetime(int(year), int(month) if month.isdigit() else _MONTHS.index(month) + 1, 1, tzinfo=UTC)
    end = start + timedelta(days=int(day)) if day else (start + timedelta(days=31)).replace(day=1)
    return end + _FURTHEST_WEST


def is_home(url: str) -> bool:
    """Whether this is the front page of a site, or of one of its language editions."""
    parts = urlsplit(url)
    return bool(_HOME.fullmatch(parts.path)) and not _QUERY_IDENTIFIER.search(parts.query)


def is_edition(url: str) -> bool:
    """Whether the path is only what may be a language's code."""
    return bool((found := _HOME.fullmatch(urlsplit(url).path)) and found[1])


def is_feed(url: str) -> bool:
    """Whether this is named like a feed or a sitemap."""
    return bool(_FEED.search(urlsplit(url).path))


def may_be_story(url: str) -> bool:
    """False for files, front pages, and the pages that list tags, authors, months or further results."""
    parts = urlsplit(url)
    return not (is_home(url) or _NOT_A_PAGE.search(parts.path) or _NOT_A_STORY.search(url))


def is_dated(url: str) -> bool:
    """Whether a URL is filed under a date with more after it, unlike the list of that month or day."""
    return bool(_ARTICLE_DATE.search(re.sub(r"(?:/\d\d?|/page/\d+|/index\.\w+)?/?$", "", urlsplit(url).path)))


def is_story(url: str) -> bool:
    """Whether a URL has what names one story: a date, a long slug or an identifier."""
    parts = urlsplit(url)
    return (
        is_dated(url)
        or bool(_QUERY_IDENTIFIER.search(parts.query))
        or any(
            _IDENTIFIER.search(segment) or len(re.split(r"[-_+ ]+", segment)) >= MIN_SLUG_WORDS
            for segment in unquote(parts.path).rstrip("/").split("/")[-2:]
        )
    )
