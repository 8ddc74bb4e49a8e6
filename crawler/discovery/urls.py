"""What the shape of a URL says, in any language: whether it is a front page, a feed or a story."""

import re
from urllib.parse import unquote, urlsplit

from ...dataset.urls.dates import is_dated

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
