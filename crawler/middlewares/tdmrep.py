"""What a site reserves by its tdmrep.json (W3C TDMRep)."""

import json
from collections.abc import Callable

from protego import Protego
from scrapy.http import Request

from ...common.errors import Rejected
from ...dataset.urls import host_of
from ..settings import ROBOT_NAME
from .robots import RobotsTxtMiddleware, SiteRulesMiddleware


class TdmRepMiddleware(SiteRulesMiddleware[Callable[[str], bool]]):
    """Refuses an article or a photo at a location whose rights to text and data mining are reserved."""

    path, unreachable = "/.well-known/tdmrep.json", "tdmrep-unreachable"

    async def process_request(self, request: Request) -> None:
        if request.meta.get("kind") not in ("rules", "listing"):
            await self.check(request)

    async def check(self, request: Request) -> None:
        if not (await self.rules(request))(request.url):
            raise Rejected("tdm-reserved", f"by the tdmrep.json of {host_of(request.url)}")

    async def read(self, request: Request) -> Callable[[str], bool]:
        robots = self.crawler.get_downloader_middleware(RobotsTxtMiddleware)
        if robots and not (await robots.rules(request)).can_fetch(request.url, ROBOT_NAME):
            return unreserved_by("")
        return unreserved_by(await self.download_text(request))


def unreserved_by(tdmrep: str) -> Callable[[str], bool]:
    """A test of URLs against a tdmrep.json, in which the first matching location decides."""
    try:
        entries = json.loads(tdmrep)
    except (ValueError, RecursionError):
        entries = []
    rules = [
        (_outside(entry["location"]), str(entry.get("tdm-reservation")).lower() in ("1", "true"))
        for entry in (entries if isinstance(entries, list) else [entries])
        if isinstance(entry, dict) and isinstance(entry.get("location"), str)
    ]
    return lambda url: not next((reserved for outside, reserved in rules if not outside(url)), False)


def _outside(location: str) -> Callable[[str], bool]:
    """Locations are written as robots.txt writes paths, so the same library matches them."""
    pattern = Protego.parse(f"User-agent: *\nDisallow: {' '.join(location.split())}")
    return lambda url: pattern.can_fetch(url, ROBOT_NAME)
