"""Each host's pace: the delay, Crawl-delay, Retry-After, and giving up on one that does not answer."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from ..queue.failures import Passing
from ..settings import CrawlSettings

UNDELAYED_REQUESTS = 8  # at once, to a host with no delay; any other gets one at a time
MAX_FAILURES_IN_A_ROW = 10
LONGEST_PAUSE = timedelta(days=7)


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


class Host:
    def __init__(self, name: str, settings: CrawlSettings) -> None:
        self.name = name
        self.delay = settings.delay
        self.closed: tuple[str, str] | None = None  # the reason and detail, once it is left for a later run
        self._max_wait = settings.max_wait
        self._last_end = self._paused_until = float("-inf")
        self._failures = 0
        self._queue = asyncio.Lock()
        self._undelayed = asyncio.Semaphore(UNDELAYED_REQUESTS)

    @property
    def width(self) -> int:
        """How many requests it may have at once."""
        return 1 if self.delay else UNDELAYED_REQUESTS

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until a request may go. The delay counts from the end of the one before."""
        async with self._queue if self.delay else self._undelayed:
            while not self.closed and (wait := self._next_turn() - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if self.closed:
                raise Passing(*self.closed)
            try:
                yield
            finally:
                self._last_end = time.monotonic()

    def _next_turn(self) -> float:
        return max(self._last_end + self.delay, self._paused_until)

    def slow_to(self, seconds: float) -> None:
        """Follow a Crawl-delay."""
        if seconds > max(self._max_wait, self.delay):
            self.closed = ("crawl-delay", f"{self.name} asks for {seconds:g} s; raise the setting max_wait")
        self.delay = max(self.delay, seconds)

    def pause(self, seconds: float) -> None:
        """Follow a Retry-After."""
        if seconds > self._max_wait:
            self.closed = ("retry-after", f"{self.name} asked to be left alone for {seconds:,.0f} s more")
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def answered(self) -> None:
        self._failures = 0

    def failed(self) -> None:
        self._failures += 1
        if self._failures >= MAX_FAILURES_IN_A_ROW and not self.closed:
            self.closed = ("host-down", f"{self.name} failed {self._failures} times in a row")


class Hosts(dict[str, Host]):
    """The hosts of a run, made on first use. `pauses` are from earlier runs; `keep` stores new ones."""

    def __init__(
        self,
        settings: CrawlSettings,
        pauses: Mapping[str, datetime] | None = None,
        keep: Callable[[str, datetime], None] | None = None,
    ) -> None:
        self._settings = settings
        self._keep = keep
        for name, until in (pauses or {}).items():
            self[name].pause((until - datetime.now(UTC)).total_seconds())

    def __missing__(self, name: str) -> Host:
        return self.setdefault(name, Host(name, self._settings))

    def pause(self, name: str, seconds: float) -> None:
        self[name].pause(seconds)
        if self._keep:
            self._keep(name, datetime.now(UTC) + timedelta(seconds=seconds))
