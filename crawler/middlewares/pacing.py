"""Keeping each host's delay, and leaving alone one that says that it is busy."""

import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from scrapy.http import Request, Response

from ...common.errors import Rejected
from ...dataset.archive.crawling.runs import LONGEST_PAUSE
from ...dataset.urls import host_of
from ..headers import header, header_pairs
from .base import Middleware

BUSY_PAUSE_SECONDS = 5  # after a 429 that names no time
MAX_RETRIES = 2  # within a run
DELAYS_BEFORE_A_RETRY = (5, 20)


class PacingMiddleware(Middleware):
    """Holds a request until its host's turn. It stands last, so that an answer from a cache costs no turn.

    Scrapy's own delay counts from the start of the request before, and takes two ports for one host.
    """

    async def process_request(self, request: Request) -> None:
        host = self.hosts[host_of(request.url)]
        request.meta["download_slot"] = host.name
        await self.hosts.begin_turn(host)
        request.meta["has_turn"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        self._end_turn(request, failed=response.status == HTTPStatus.TOO_MANY_REQUESTS)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        is_silent = isinstance(exception, Rejected) and exception.reason in ("timeout", "no-connection")
        request.meta["was_sent"] = "has_turn" in request.meta
        self._end_turn(request, failed=is_silent)

    def _end_turn(self, request: Request, *, failed: bool) -> None:
        if request.meta.pop("has_turn", False):
            self.hosts[host_of(request.url)].end_turn(failed=failed)


class RetryMiddleware(Middleware):
    """Pauses a host that answers 429, or 5xx with a Retry-After, and then asks again.

    A listing or a site's rules are asked for again after any server error, since a whole day depends on them.
    """

    def process_response(self, request: Request, response: Response) -> Request | Response:
        is_busy = response.status == HTTPStatus.TOO_MANY_REQUESTS
        if not is_busy and response.status < 500:
            return response
        seconds = retry_after(header(header_pairs(response), "retry-after"))
        if seconds is None and not is_busy:
            return self._retry_if_vital(request) or response
        self.hosts.pause(host_of(request.url), BUSY_PAUSE_SECONDS if seconds is None else seconds)
        return self._retry(request) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        # Failures that were raised before its turn, such as that of its robots.txt, had their own retries.
        was_sent = request.meta.pop("was_sent", False)
        reasons = ("no-connection", "cut-short", *["timeout"] * (request.meta.get("kind") == "listing"))
        if was_sent and isinstance(exception, Rejected) and exception.reason in reasons:
            return self._retry_if_vital(request)
        return None

    def _retry_if_vital(self, request: Request) -> Request | None:
        if request.meta.get("kind") not in ("listing", "rules") or not (retry := self._retry(request)):
            return None
        host = self.hosts[host_of(request.url)]
        host.rest(max(host.delay, 0.02) * DELAYS_BEFORE_A_RETRY[retry.meta["retry_times"] - 1])
        return retry

    def _retry(self, request: Request) -> Request | None:
        if (retries := request.meta.get("retry_times", 0)) >= MAX_RETRIES:
            return None
        self.crawler.stats.inc_value("retry/count")
        return request.replace(meta=request.meta | {"retry_times": retries + 1})


def retry_after(value: str) -> float | None:
    """The seconds that a Retry-After header asks for, whether as a number or as a date."""
    with suppress(ValueError, OverflowError):
        if value.replace(".", "", 1).isdigit():
            seconds = float(value)
        else:
            until = parsedate_to_datetime(value)
            seconds = until.replace(tzinfo=until.tzinfo or UTC).timestamp() - time.time()
        return min(max(seconds, 0), LONGEST_PAUSE.total_seconds())
    return None
