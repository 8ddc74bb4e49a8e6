"""Each host's pace: the delay, Crawl-delay, Retry-After, and giving up on one that does not answer."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ..settings import CrawlSettings
from .failures import Interrupted, TransientError

MAX_IN_FLIGHT = 128
UNDELAYED_REQUESTS = 8  # at once, to a host with no delay; any other gets one at a time
MAX_FAILURES_IN_A_ROW = 10


class Host:
    def __init__(self, name: str, settings: CrawlSettings) -> None:
        self.name = name
        self.delay = settings.delay
        self.closed: tuple[str, str] | None = None  # the reason and detail, once it is left for a later run
        self.in_flight = 0
        self.turns = asyncio.Lock()  # held by the request that is next
        self.freed = asyncio.Event()
        self._max_wait = settings.max_wait
        self._last_end = self._paused_until = float("-inf")
        self._failures = 0

    @property
    def width(self) -> int:
        """How many requests it may have at once. Before its first answer, it may yet ask for a delay."""
        return 1 if self.delay or self._last_end == float("-inf") else UNDELAYED_REQUESTS

    def seconds_to_wait(self) -> float:
        """The delay counts from the end of the request before."""
        return max(self._last_end + self.delay, self._paused_until) - time.monotonic()

    def end_turn(self, *, failed: bool) -> None:
        self.in_flight -= 1
        self._last_end = time.monotonic()
        self._failures = self._failures + 1 if failed else 0
        if self._failures >= MAX_FAILURES_IN_A_ROW and not self.closed:
            self.closed = ("host-down", f"{self.name} failed {self._failures} times in a row")
        self.freed.set()

    def slow_to(self, seconds: float) -> None:
        """Follow a Crawl-delay."""
        if seconds > max(self._max_wait, self.delay):
            self.closed = ("crawl-delay", f"{self.name} asks for {seconds:g} s; raise the setting max_wait")
        self.delay = max(self.delay, seconds)

    def rest(self, seconds: float) -> None:
        """Give it time to recover, but no more than `max_wait`."""
        self.pause(min(seconds, self._max_wait))

    def pause(self, seconds: float) -> None:
        """Follow a Retry-After."""
        if seconds > self._max_wait:
            self.closed = ("retry-after", f"{self.name} asked to be left alone for {seconds:,.0f} s more")
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)


class Hosts(dict[str, Host]):
    """The hosts of a run, made on first use. `pauses` are from earlier runs; `keep` stores new ones."""

    def __init__(
        self,
        settings: CrawlSettings,
        pauses: Mapping[str, datetime] | None = None,
        keep: Callable[[str, datetime], None] | None = None,
    ) -> None:
        self.sleeping = 0  # requests that only wait for their turn, and so take no other host's place
        self.on_room: Callable[[], None] = lambda: None  # called when a place has come free
        self.stopped = False
        self._settings = settings
        self._keep = keep
        for name, until in (pauses or {}).items():
            self[name].pause((until - datetime.now(UTC)).total_seconds())

    def __missing__(self, name: str) -> Host:
        return self.setdefault(name, Host(name, self._settings))

    async def begin_turn(self, host: Host) -> None:
        """Wait until a request may go to `host`. Raises `TransientError` or `Interrupted`."""
        self.sleeping += 1
        try:
            if host.turns.locked():
                self.on_room()
            async with host.turns:
                while not (host.closed or self.stopped):
                    seconds = host.seconds_to_wait()
                    if seconds <= 0 and host.in_flight < host.width:
                        host.in_flight += 1
                        return
                    self.on_room()
                    host.freed.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(host.freed.wait(), seconds if seconds > 0 else None)
        finally:
            self.sleeping -= 1
        raise TransientError(*host.closed) if host.closed else Interrupted

    def pause(self, name: str, seconds: float) -> None:
        self[name].pause(seconds)
        if self._keep:
            self._keep(name, datetime.now(UTC) + timedelta(seconds=seconds))

    def stop(self) -> None:
        """Give no more turns."""
        self.stopped = True
        for host in self.values():
            host.freed.set()
