"""What a site allows, by its robots.txt (RFC 9309) and its tdmrep.json (W3C TDMRep)."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from protego import Protego

from ...common.errors import Rejected
from ...dataset.urls import host_of
from ..queue.failures import Passing
from ..settings import ROBOT_NAME
from .addresses import Addresses, Reach
from .errand import Errand
from .hosts import Hosts
from .loop import cancel
from .replies import Reply

Rules = TypeVar("Rules")

MAX_RULES_BYTES = 512 * 1024  # the RFC asks for at least 500 KiB
MAX_KEPT_FILES = 4_000


class Permissions:
    """Refuses a request that its host's files forbid. Each is read once a run, by the first to need it."""

    def __init__(
        self, fetch: Callable[[str, Errand], Awaitable[Reply]], hosts: Hosts, addresses: Addresses
    ) -> None:
        self._fetch = fetch
        self._hosts = hosts
        self._addresses = addresses
        self._files: dict[tuple[str, Reach], asyncio.Task[Any]] = {}

    async def close(self) -> None:
        await cancel(self._files.values())

    async def check(self, url: str, errand: Errand) -> None:
        """Raise `Rejected` if the site forbids this use of `url`."""
        if not (await self.robots(url, errand)).can_fetch(url, ROBOT_NAME):
            raise Rejected("robots-disallowed", f"the robots.txt of {host_of(url)} forbids it")
        if errand.purpose != "listing":
            unreserved = await self._once(self._read_tdmrep, url, "/.well-known/tdmrep.json", errand)
            if not unreserved(url):
                raise Rejected("tdm-reserved", f"by the tdmrep.json of {host_of(url)}")

    async def robots(self, url: str, errand: Errand) -> Protego:
        """The rules of the site that `url` is on. Raises `Passing` if they cannot be known now."""
        return await self._once(self._read_robots, url, "/robots.txt", errand)

    async def _once(
        self, read: Callable[[str, Errand], Coroutine[Any, Any, Rules]], url: str, path: str, errand: Errand
    ) -> Rules:
        file_url = _on_site(url, path)
        key = (file_url, await self._addresses.reach(errand.named))
        reading = self._files[key] = self._files.pop(key, None) or asyncio.create_task(
            read(file_url, Errand("rules", MAX_RULES_BYTES, errand.named))
        )
        if len(self._files) > MAX_KEPT_FILES:
            del self._files[next(iter(self._files))]
        if not reading.done():
            await asyncio.wait([reading])
        if isinstance(error := reading.exception(), Rejected):
            # A new one, or its traceback would grow with each use.
            raise type(error)(error.reason, error.detail)
        return reading.result()

    async def _read_robots(self, url: str, errand: Errand) -> Protego:
        robots = Protego.parse(await self._text(url, errand, "robots-unreachable"))
        rate = robots.request_rate(ROBOT_NAME)
        delay = max(robots.crawl_delay(ROBOT_NAME) or 0, rate.seconds / rate.requests if rate else 0)
        self._hosts[host_of(url)].slow_to(delay)
        return robots

    async def _read_tdmrep(self, url: str, errand: Errand) -> Callable[[str], bool]:
        if not (await self.robots(url, errand)).can_fetch(url, ROBOT_NAME):
            return unreserved_by("")
        return unreserved_by(await self._text(url, errand, "tdmrep-unreachable"))

    async def _text(self, url: str, errand: Errand, unreachable: str) -> str:
        """The file, or '' if the site has none. `unreachable` is the reason given for a server's error."""
        try:
            body = (await self._fetch(url, errand)).body
        except Rejected as error:
            if not error.reason.startswith(("http-", "too-many-redirects")):
                raise
            if isinstance(error, Passing):
                raise Passing(unreachable, f"{url} gave {error.reason}") from error
            return ""
        if len(body) > MAX_RULES_BYTES:
            body = body[: body.rfind(b"\n")]
        return body.decode("utf-8-sig", errors="replace")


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


def _on_site(url: str, path: str) -> str:
    return "/".join(url.split("/", 3)[:3]) + path
