"""From any source to its articles: feeds, sitemaps, section pages and home pages."""

import re
from datetime import UTC, datetime
from itertools import chain

from ...common.errors import Rejected
from ..extraction import parse_html
from .feeds import read_feed
from .links import Discovery, Kind, Link, Window
from .pages import read_html
from .sitemaps import read_robots, read_sitemap, read_text_sitemap
from .streams import MAX_LISTING_BYTES, decoded

__all__ = ["MAX_LISTING_BYTES", "Discovery", "Link", "discover", "is_listing"]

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
    """Decide by its content what a document is, and list where it leads. Nothing is fetched.

    Parameters
    ----------
    body : bytes
        A feed, a sitemap, a robots.txt file or an HTML page. All but the last may be gzipped.
    url : str
        Its address, against which its links are resolved.
    since : datetime, optional
        Leave out the entries that are certainly older. Without an offset it is in UTC.
    now : datetime, default=the present
        A later date is no date.
    encoding : str, optional
        The charset of the HTTP header.

    Returns
    -------
    Discovery
        The document's kind and its links.

    Raises
    ------
    Rejected
        If the document is empty, or none of these.

    Examples
    --------
    >>> feed = b"<rss><channel><item><link>/harbour</link></item></channel></rss>"
    >>> [link.url for link in discover(feed, "https://news.example/feed").links]
    ['https://news.example/harbour']
    """
    window = Window(since and _aware(since), _aware(now or datetime.now(UTC)))
    pieces = decoded(body, encoding)
    head = next(pieces, "").removeprefix("\ufeff")
    root = _root(head)
    if root and root[2]:
        xml = chain([head[root.start() :]], pieces)
        kind = _KINDS.get(root[2].lower(), "feed")
        read = read_feed if kind == "feed" else read_sitemap
        return Discovery(kind, read(xml, root[1], url, window), window)
    if _URL_LIST.match(head):
        return Discovery("sitemap", read_text_sitemap(chain([head], pieces), window), window)
    if root or _TAG.match(head):
        return read_html(parse_html(body, encoding=encoding), url, window)
    if _ROBOTS.search(head):
        return Discovery("index", read_robots(chain([head], pieces), url, window), window)
    if not head.strip():
        raise Rejected("empty-page", "the response has no content")
    raise Rejected("not-a-source", "it is not a feed, a sitemap or an HTML page")


def is_listing(body: bytes) -> bool:
    """Whether what was fetched as an article is a feed or a sitemap, which a URL's name does not tell."""
    try:
        head = next(decoded(body, None), "").removeprefix("\ufeff")
    except Rejected:
        return False
    root = _root(head)
    return bool(root[2] if root else _URL_LIST.match(head))


def _root(head: str) -> re.Match[str] | None:
    return next((match for match in _ROOT.finditer(head) if match[1]), None)


def _aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)
