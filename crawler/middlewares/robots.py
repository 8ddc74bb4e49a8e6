"""What a site allows by its robots.txt (RFC 9309), and the reading of such a file once for each site."""

import asyncio
from typing import Generic, TypeVar

from protego import Protego
from scrapy.crawler import Crawler
from scrapy.http import Request

from ...common.errors import Rejected
from ...dataset.urls import host_of
from ..queue.failures import TransientError
from ..settings import ROBOT_NAME
from .addresses import AllowedAddresses
from .base import Middleware

Rules = TypeVar("Rules")

MAX_RULES_BYTES = 512 * 1024  # the RFC asks for at least 500 KiB
MAX_KEPT_FILES = 4_000


class SiteRulesMiddleware(Middleware, Generic[Rules]):
    """Reads the file at `path` on each site once a run, when the first request needs it."""

    path: str
    unreachable: str  # the reason given when the server fails to send it

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._files: dict[tuple[str, AllowedAddresses], asyncio.Task[Rules]] = {}

    async def read(self, request: Request) -> Rules:
        """The rules in the file that `request` asks for."""
        raise NotImplementedError

    async def rules(self, request: Request) -> Rules:
        """The rules of the request's site. Raises `TransientError` if they cannot be known now."""
        url, named = "/".join(request.url.split("/", 3)[:3]) + self.path, request.meta.get("named_url", "")
        key = (url, await self.addresses.allowed(named))
        reading = self._files[key] = self._files.pop(key, None) or asyncio.create_task(
            self.read(_rules_request(url, named))
        )
        if len(self._files) > MAX_KEPT_FILES:
            del self._files[next(iter(self._files))]
        if not reading.done():
            await asyncio.wait([reading])
        if isinstance(error := reading.exception(), Rejected):
            # A new one, or its traceback would grow with each use.
            raise type(error)(error.reason, error.detail)
        return reading.result()

    async def download_text(self, request: Request) -> str:
        """The file, or '' if the site has none."""
        try:
            body = (await self.crawler.engine.download_async(request)).body
        except Rejected as error:
            if not error.reason.startswith(("http-", "too-many-redirects", "too-large", "ignored")):
                raise
            if isinstance(error, TransientError) or error.reason in ("too-large", "ignored"):
                raise TransientError(self.unreachable, f"{request.url} gave {error.reason}") from error
            return ""
        if len(body) > MAX_RULES_BYTES:
            body = body[: body.rfind(b"\n", 0, MAX_RULES_BYTES + 1)]
        return body.decode("utf-8-sig", errors="replace")


def _rules_request(url: str, named: str) -> Request:
    limits = {"download_head_bytes": MAX_RULES_BYTES, "download_maxsize": 32 * MAX_RULES_BYTES}
    # A cached copy would hide a publisher's change of mind.
    return Request(url, meta={"kind": "rules", "named_url": named, "dont_cache": True} | limits)


class RobotsTxtMiddleware(SiteRulesMiddleware[Protego]):
    """Refuses what robots.txt forbids, and slows a host to its Crawl-delay.

    Scrapy's own takes a server's error for permission. A listing's request gains the file's `sitemaps`.
    """

    path, unreachable = "/robots.txt", "robots-unreachable"

    async def process_request(self, request: Request) -> None:
        if request.meta.get("kind") == "rules":
            return
        robots = await self.rules(request)
        if not robots.can_fetch(request.url, ROBOT_NAME):
            raise Rejected("robots-disallowed", f"the robots.txt of {host_of(request.url)} forbids it")
        if request.meta.get("kind") == "listing":
            request.meta["sitemaps"] = list(robots.sitemaps)

    async def read(self, request: Request) -> Protego:
        robots = Protego.parse(await self.download_text(request))
        rate = robots.request_rate(ROBOT_NAME)
        delay = max(robots.crawl_delay(ROBOT_NAME) or 0, rate.seconds / rate.requests if rate else 0)
        self.hosts[host_of(request.url)].slow_to(delay)
        return robots
