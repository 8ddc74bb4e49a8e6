"""What each status means: follow, ask again, try on a later run, or drop."""

from dataclasses import replace
from http import HTTPStatus
from urllib.parse import quote, urljoin

from scrapy import Request
from scrapy.http import Response

from ...dataset.errors import Rejected
from ...dataset.urls import web_url
from ..failures import Passing
from .errand import errand_of, header

MAX_REDIRECTS = 10
MAX_RETRIES = 2  # within a run, and only when the host says that it is busy

_REDIRECTS = (301, 302, 303, 307, 308)
_PASSING = (202, 408, 425, 429)  # and all from 500 on
_CONDITIONS = ("If-None-Match", "If-Modified-Since")


class Replies:
    """A redirect becomes a new request, so its target meets every check again."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        errand, status = errand_of(request), response.status
        if status in (200, 203) or (status == 304 and any(name in request.headers for name in _CONDITIONS)):
            return response
        if status in _REDIRECTS and (location := header(response, "Location")):
            if errand.redirects >= MAX_REDIRECTS:
                raise Rejected("too-many-redirects", f"more than {MAX_REDIRECTS}")
            target = _target(request.url, location)
            return request.replace(url=target, meta=replace(errand, redirects=errand.redirects + 1).meta())
        is_busy = status == 429 or (status >= 500 and "Retry-After" in response.headers)
        if is_busy and errand.retries < MAX_RETRIES:
            return request.replace(meta=replace(errand, retries=errand.retries + 1).meta())
        failure = Passing if status >= 500 or status in _PASSING else Rejected
        raise failure(f"http-{status}", next((known.phrase for known in HTTPStatus if known == status), ""))


def _target(url: str, location: str) -> str:
    escaped = quote(location.encode("latin-1"), safe="%/:?#[]@!$&'()*+,;=")
    try:
        return web_url(urljoin(url, escaped))
    except ValueError as error:
        raise Rejected("bad-url", f"a redirect to {location[:200]}") from error
