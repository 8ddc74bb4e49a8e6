"""What a site allows by its robots.txt, and the reading of such a file once for each site."""

import asyncio
import re
from typing import Generic, TypeVar

from scrapy.crawler import Crawler
from scrapy.http import Request

from ...common.errors import Rejected
from ...dataset.urls import host_of, site_of
from ..optouts.names import DISALLOWED
from ..optouts.sites import RobotsTxt, SiteFile, SiteRules
from ..queue.failures import TransientError
from .addresses import AllowedAddresses
from .base import Middleware

Rules = TypeVar("Rules", bound=SiteRules)

MAX_RULES_BYTES = 512 * 1024  # the RFC asks for at least 500 KiB
MAX_KEPT_FILES = 4_000

_WEB_PAGE = re.compile(r"\s*<")


class SiteRulesMiddleware(Middleware, Generic[Rules]):
    """Reads the file at `path` on each site once a run, when the first request needs it."""

    path: str
    unreachable: str  # the reason given when the server fails to send it

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._files: dict[tuple[str, AllowedAddresses], asyncio.Task[Rules]] = {}

    def parse(self, file: SiteFile, url: str) -> Rules:
        """The rules in the file at `url`."""
        raise NotImplementedError

    async def rules(self, url: str, named_url: str) -> Rules:
        """The rules of the site of `url`. Raises `TransientError` if they cannot be known now."""
        key = (site_of(url) + self.path, await self.addresses.allowed(named_url))
        reading = self._files[key] = self._files.pop(key, None) or asyncio.create_task(
            self._read(key[0], named_url)
        )
        if len(self._files) > MAX_KEPT_FILES:
            del self._files[next(iter(self._files))]
        if not reading.done():
            await asyncio.wait([reading])
        if isinstance(error := reading.exception(), Rejected):
            # A new one, or its traceback would grow with each use.
            raise type(error)(error.reason, error.detail)
        return reading.result()

    async def check(self, url: str, named_url: str) -> None:
        """Raise `Rejected` unless the file lets Cutline fetch and use the content at `url`."""
        if reason := (await self.rules(url, named_url)).refusal(url):
            raise self._refused(reason, url)

    def _refused(self, reason: str, url: str) -> Rejected:
        return Rejected(reason, f"the {self.path.rpartition('/')[2]} of {host_of(url)} forbids it")

    async def _read(self, url: str, named_url: str) -> Rules:
        said: set[str] = set()
        limits = {"download_head_bytes": MAX_RULES_BYTES, "download_maxsize": 32 * MAX_RULES_BYTES}
        # A cached copy would hide a publisher's change of mind.
        meta = {"kind": "rules", "named_url": named_url, "dont_cache": True, "directives": said} | limits
        try:
            body = (await self.crawler.engine.download_async(Request(url, meta=meta))).body
        except Rejected as error:
            if not error.reason.startswith(("http-", "too-many-redirects", "too-large", "ignored")):
                raise
            if isinstance(error, TransientError) or error.reason in ("too-large", "ignored"):
                raise TransientError(self.unreachable, f"{url} gave {error.reason}") from error
            return self.parse(SiteFile("", frozenset(said), error.reason in ("http-404", "http-410")), url)
        if len(body) > MAX_RULES_BYTES:
            body = body[: body.rfind(b"\n", 0, MAX_RULES_BYTES + 1)]
        text = body.decode("utf-8-sig", errors="replace")
        return self.parse(SiteFile(text, frozenset(said), not _WEB_PAGE.match(text)), url)


class RobotsTxtMiddleware(SiteRulesMiddleware[RobotsTxt]):
    """Refuses what robots.txt forbids or reserves, and slows a host to its Crawl-delay.

    Scrapy's own takes a server's error for permission. A listing's request gains the file's `sitemaps`.
    """

    path, unreachable = "/robots.txt", "robots-unreachable"

    async def process_request(self, request: Request) -> None:
        meta, url = request.meta, request.url
        if meta.get("kind") == "rules":
            return
        robots = await self.rules(url, meta.get("named_url", ""))
        if not (meta.get("may_fetch") or robots.allows(url)):
            raise self._refused(DISALLOWED, url)
        reason = "" if meta.get("may_use") else robots.reservation(url)
        if meta.get("kind") == "listing":
            meta["sitemaps"], meta["opt_out"] = robots.sitemaps, reason
        elif reason:
            raise self._refused(reason, url)

    def parse(self, file: SiteFile, url: str) -> RobotsTxt:
        robots = RobotsTxt(file)
        self.hosts[host_of(url)].slow_to(robots.delay)
        return robots
