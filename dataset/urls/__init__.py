"""Web addresses: which may be fetched, and when two name the same page."""

import hashlib
import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit, urlunsplit

from w3lib.url import safe_url_string

from ...common.errors import Rejected

MAX_URL_CHARACTERS = 8_000

_PORTS = {"http": 80, "https": 443}
_TRACKING = re.compile(
    r"(utm_\w+|at_(medium|campaign|custom\d|link_\w+|ptr_\w+|format|bbc_team)|ns_(mchannel|source|campaign|linkname|fee)"
    r"|[fg]b?clid|dclid|msclkid|yclid|igshid|mc_[ce]id|_ga|_gl|xtor|cmpid|ocid|ncid|smid|smtyp|ito|wt[._]mc(_id)?"
    r"|jsessionid|phpsessid)=|(ref|src|source|from|via|partner|emc|cmp|feed|origin)=(rss|feed|atom)",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)  # a crawl asks about each URL several times
def web_url(url: str) -> str:
    """`url` as it is sent: escaped, without credentials or fragment. `Rejected` unless it is http(s)."""
    if len(url) > MAX_URL_CHARACTERS:
        raise Rejected("bad-url", f"longer than {MAX_URL_CHARACTERS:,} characters")
    try:
        parts = urlsplit(safe_url_string(url.strip()))
        if parts.scheme not in _PORTS:
            raise Rejected("not-http", "only http and https URLs are fetched")
        if not (host := parts.hostname):
            raise ValueError("it has no host")
        host = f"[{host}]" if ":" in host else host
        port = "" if parts.port in (None, _PORTS[parts.scheme]) else f":{parts.port}"
    except ValueError as error:
        raise Rejected("bad-url", str(error)) from error
    return urlunsplit((parts.scheme, host + port, parts.path or "/", parts.query, ""))


def page_url(url: str) -> str:
    """`web_url`, without the parameters that only track a reader and would make an old page look new."""
    address, _, query = web_url(url).partition("?")
    kept = "&".join(field for field in query.split("&") if field and not _TRACKING.match(field))
    return f"{address}?{kept}" if kept else address


def host_of(url: str) -> str:
    """The host and port of a URL that came from `web_url`."""
    return url.split("/", 3)[2]


def site_of(url: str) -> str:
    """The scheme and host of a web address."""
    return "/".join(url.split("/", 3)[:3])


def same_site(url: str, page: str) -> bool:
    """Whether `url` is on the host of `page` or below it, a leading "www." and Punycode aside."""
    host, site = _site(url), _site(page)
    return host == site or host.endswith(f".{site}")


def _site(url: str) -> str:
    with suppress(ValueError):
        url = url if url.isascii() else safe_url_string(url)
    return (urlsplit(url).hostname or "").removeprefix("www.")


def url_key(*parts: str) -> bytes:
    """The key of a row of the archive's `urls` table."""
    return hashlib.sha256("\0".join(parts).encode()).digest()[:16]
