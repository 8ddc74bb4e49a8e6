"""From any source to its articles: feeds, sitemaps, section pages and home pages."""

import re
from datetime import UTC, datetime
from itertools import chain

from ...common.errors import Rejected
from ..extraction import parse_html
from .feeds import read_feed
from .links import Discovery, Kind, Link, Window
from .pages import read_page
from .sitemaps import read_robots, read_sitemap, read_text_sitemap
from .streams import decoded

__all__ = ["Discovery", "Link", "discover"]

# The first of these tags outside a comment decides, so that a server's warnings before it do no harm.
_ROOT = re.compile(
    r"<!--.*?(?:-->|\Z)|<((?:\w{1,20}:)?(rss|feed|rdf|urlset|sitemapindex)|!doctype\s+html|html|head|body)[\s>/]",
    re.I | re.S,
)
_KINDS: dict[str, Kind] = {"urlset": "sitemap", "sitemapindex": "index"}
_URL_LIST = re.compile(r"(?:\s*#.*\n)*\s*https?://\S+[ \t]*(?:[\r\n]|\Z)", re.I)
_ROBOTS = re.compile(r"^[ \t]*(?:user-agent|sitemap)[ \t]*:", re.I | re.M)
_TAG = re.compile(r"\s*<[a-z!?]", re.I)


def discover(
    body: bytes,
    url: str,
    *,
    since: datetime | None = None,
    now: datetime | None = None,
    encoding: str | None = None,
) -> Discovery:
    """Decide by its content what the document at `url` is, and list its links from `since` on.

    A date after `now` is no date. `encoding` is the charset of the HTTP header, if it has one.
    Raises `Rejected` for what is not a feed, a sitemap or a page.
    """
    window = Window(since and _aware(since), _aware(now or datetime.now(UTC)))
    pieces = decoded(body, encoding)
    head = next(pieces, "").removeprefix("\ufeff")
    root = next((match for match in _ROOT.finditer(head) if match[1]), None)
    if root and root[2]:
        xml = chain([head[root.start() :]], pieces)
        kind = _KINDS.get(root[2].lower(), "feed")
        read = read_feed if kind == "feed" else read_sitemap
        return Discovery(kind, read(xml, root[1], url, window), window.dropped)
    if _URL_LIST.match(head):
        return Discovery("sitemap", read_text_sitemap(chain([head], pieces), window), window.dropped)
    if root or _TAG.match(head):
        return read_page(parse_html(body, encoding=encoding), url, window)
    if _ROBOTS.search(head):
        return Discovery("index", read_robots(chain([head], pieces), url, window), window.dropped)
    if not head.strip():
        raise Rejected("empty-page", "the response has no content")
    raise Rejected("not-a-source", "it is not a feed, a sitemap or an HTML page")


def _aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)
