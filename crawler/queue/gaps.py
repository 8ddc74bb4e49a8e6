"""Telling when a listing holds too few entries to cover the time between two crawls."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ..discovery import Link
from .listings import Listing

MIN_ENTRIES = 5  # fewer are all new by chance
PINNED_SHARE = 0.1  # of a listing's entries, those that may stay in it however many others pass


@dataclass
class Entries:
    """The articles that one reading of a listing named."""

    count: int = 0
    waiting: int = 0  # of those, the ones that were not read before
    dates: list[float] = field(default_factory=list)

    def add(self, links: list[Link], waiting: int) -> None:
        self.count += len(links)
        self.waiting += waiting
        self.dates += (date.timestamp() for link in links if (date := link.published or link.modified))

    @property
    def are_dated(self) -> bool:
        return len(self.dates) > self.count / 2

    @property
    def are_new(self) -> bool:
        return self.count > 0 and self.waiting >= (1 - PINNED_SHARE) * self.count

    @property
    def newest(self) -> float:
        return max(self.dates) if self.are_dated else time.time()

    def gap_after(self, before: Listing) -> str:
        """Why articles were probably missed since the listing was as `before`, or '' if none were.

        It is then as full as it was, none of its entries reaches back to that reading, and the time between
        the two readings' entries is longer than that from one entry to the next.
        """
        if not before.newest or self.count < max(MIN_ENTRIES, (1 - PINNED_SHARE) * before.entries):
            return ""
        if not self.are_dated:
            is_gap = self.are_new and self.count >= 2 * MIN_ENTRIES
            return f"all {self.count:,} entries were new since {_minute(before.newest)}" if is_gap else ""
        later = [date for date in self.dates if date > before.newest]
        if len(later) < max(2, (1 - PINNED_SHARE) * len(self.dates)) or before.newest in self.dates:
            return ""
        first, spacing = min(later), (max(later) - min(later)) / (len(later) - 1)
        if first - before.newest <= 2 * spacing:
            return ""
        return f"its {self.count:,} entries leave out {_minute(before.newest)} to {_minute(first)}"


def _minute(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
