"""What a status means: follow, try on a later run, or drop."""

from http import HTTPStatus
from urllib.parse import quote, urljoin

from scrapy.exceptions import DecompressionError, IgnoreRequest
from scrapy.http import Request, Response
from scrapy.utils._compression import _DecompressionMaxSizeExceeded

from ...common.errors import Rejected
from ...dataset.urls import host_of, web_url
from ..queue.failures import TransientError
from .handler import too_large

MAX_REDIRECTS = 10

_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (202, 408, 425, 429)  # and all from 500 on
# Any other refusal may be a firewall's or a CDN's, which use whatever status they like, and may pass.
_FINAL = (402, 404, 410, 414, 451)
_CONDITIONS = ("If-None-Match", "If-Modified-Since")


class RedirectMiddleware:
    """Follows a redirect. Unlike Scrapy's own, it drops a password and names a bad target."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in _REDIRECTS or not (location := response.headers.get("Location")):
            return response
        escaped = quote(location.strip(), safe="%/:?#[]@!$&'()*+,;=")
        try:
            return redirected(request, urljoin(request.url, escaped))
        except ValueError as error:
            raise Rejected("bad-url", f"a redirect to {escaped[:200]}") from error


def redirected(request: Request, url: str) -> Request:
    """The request for the next hop. Raises `Rejected`."""
    earlier = [*request.meta.get("redirect_urls", ()), request.url]
    if len(earlier) > MAX_REDIRECTS:
        failure = Rejected if _is_for_rules(request) else TransientError  # it may be a wall's loop
        raise failure("too-many-redirects", f"more than {MAX_REDIRECTS}")
    hop = request.replace(url=web_url(url), meta=request.meta | {"redirect_urls": earlier})
    if host_of(hop.url) != host_of(request.url):  # a user's middleware may have added them for one host
        hop.headers.pop("Authorization", None)
        hop.headers.pop("Cookie", None)
    return hop


class HttpErrorMiddleware:
    """Turns each answer that is not content into `Rejected`, after all other middlewares have seen it."""

    def process_response(self, request: Request, response: Response) -> Response:
        status = response.status
        if status in (200, 203) or (status == 304 and any(name in request.headers for name in _CONDITIONS)):
            return response
        # For robots.txt and its like, a refusal says that there is none.
        may_pass = status >= 500 or status in _BUSY if _is_for_rules(request) else status not in _FINAL
        failure = TransientError if may_pass else Rejected
        raise failure(f"http-{status}", next((known.phrase for known in HTTPStatus if known == status), ""))

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception.__cause__, _DecompressionMaxSizeExceeded):
            raise too_large(request.meta.get("download_maxsize", 0))
        if isinstance(exception, DecompressionError):
            raise TransientError("cut-short", "the response cannot be decompressed")
        if isinstance(exception, IgnoreRequest):
            raise Rejected("ignored", str(exception) or "by a middleware")


def _is_for_rules(request: Request) -> bool:
    return request.meta.get("kind") == "rules"
