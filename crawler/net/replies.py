"""A server's answer, and what each status means: follow, ask again, try on a later run, or drop."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from http import HTTPStatus
from urllib.parse import quote, urljoin

from w3lib.encoding import http_content_type_encoding

from ...common.errors import Rejected
from ...dataset.urls import web_url
from ..queue.failures import Passing
from .errand import Errand

HeaderPairs = Iterable[tuple[str, str]]

MAX_REDIRECTS = 10
MAX_RETRIES = 2  # within a run, and only when the host says that it is busy

_REDIRECTS = (301, 302, 303, 307, 308)
_PASSING = (202, 408, 425, 429)  # and all from 500 on


@dataclass(frozen=True)
class Reply:
    url: str  # after redirects
    status: int
    headers: list[tuple[str, str]]  # read as Latin-1, which keeps every byte
    body: bytes


def header(headers: HeaderPairs, name: str) -> str:
    """The last value of the header with this lower-case name, or ''."""
    return next((value.strip() for each, value in reversed(list(headers)) if each.lower() == name), "")


def charset(headers: HeaderPairs) -> str | None:
    return http_content_type_encoding(header(headers, "content-type"))


def next_hop(reply: Reply, errand: Errand) -> tuple[str, Errand] | None:
    """What to ask for next, or None if this is the answer. Raises `Rejected` if there will be none."""
    status = reply.status
    if status in (200, 203) or (status == 304 and errand.conditions):
        return None
    if status in _REDIRECTS and (location := header(reply.headers, "location")):
        if errand.redirects >= MAX_REDIRECTS:
            raise Rejected("too-many-redirects", f"more than {MAX_REDIRECTS}")
        return _target(reply.url, location), replace(errand, redirects=errand.redirects + 1)
    is_busy = status == 429 or (status >= 500 and header(reply.headers, "retry-after"))
    if is_busy and errand.retries < MAX_RETRIES:
        return reply.url, replace(errand, retries=errand.retries + 1)
    failure = Passing if status >= 500 or status in _PASSING else Rejected
    raise failure(f"http-{status}", next((known.phrase for known in HTTPStatus if known == status), ""))


def _target(url: str, location: str) -> str:
    escaped = quote(location.encode("latin-1"), safe="%/:?#[]@!$&'()*+,;=")
    try:
        return web_url(urljoin(url, escaped))
    except ValueError as error:
        raise Rejected("bad-url", f"a redirect to {location[:200]}") from error
