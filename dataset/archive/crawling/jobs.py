"""Drawing waiting URLs from the queue, and noting what became of each."""

import json
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ..queue import Kind
from ..store import Archive

_IN_SCOPE = (
    "state = 'waiting' AND priority >= :since AND source IN (SELECT value FROM json_each(:sources))"
    " AND (NOT :only_photos OR kind = 'photo')"
)


@dataclass(frozen=True)
class Job:
    """One row of the table `urls`."""

    id: int
    kind: Kind
    source: str
    url: str
    host: str
    payload: str
    attempts: int
    queued_at: str


class Jobs:
    """One run's part of the queue: the waiting URLs of `sources`, without the articles before `since`."""

    def __init__(
        self, archive: Archive, sources: Iterable[str], *, since: datetime | None, only_photos: bool
    ) -> None:
        self.run = time.time_ns()
        self.sources = json.dumps(list(sources))
        self._db = archive.db
        oldest = since.timestamp() if since else float("-inf")
        self._scope = {"sources": self.sources, "since": oldest, "only_photos": only_photos, "run": self.run}

    def hosts(self) -> list[str]:
        return [
            host
            for (host,) in self._db.execute(f"SELECT DISTINCT host FROM urls WHERE {_IN_SCOPE}", self._scope)
        ]

    def draw(self, host: str, limit: int, *, begun: list[int], full: list[str]) -> list[Job]:
        """The host's next jobs that this run has not tried: first those that never failed, then by priority.

        The rows that were `begun` are left out, and so are the articles of the sources that are `full`.
        """
        rows = self._db.execute(
            "SELECT id, kind, source, url, host, payload, attempts, queued_at FROM urls"
            f" WHERE host = :host AND {_IN_SCOPE} AND run != :run"
            " AND id NOT IN (SELECT value FROM json_each(:begun))"
            " AND (kind != 'article' OR source NOT IN (SELECT value FROM json_each(:full)))"
            " ORDER BY attempts, priority DESC LIMIT :limit",
            self._scope
            | {"host": host, "full": json.dumps(full), "begun": json.dumps(begun), "limit": limit},
        )
        return [Job(*row) for row in rows]

    def done(self, job: Job, *, sha256: str = "", payload: str = "{}") -> None:
        self._db.execute(
            "UPDATE urls SET state = 'done', reason = '', attempts = 0, run = ?, sha256 = ?, payload = ?"
            " WHERE id = ?",
            (self.run, sha256, payload, job.id),
        )

    def failed(self, job: Job, reason: str, *, stays: bool) -> None:
        """Keep the job for a later run if it `stays`, and else drop it."""
        change = "attempts = attempts + 1" if stays else "state = 'dropped', payload = '{}'"
        query = f"UPDATE urls SET {change}, reason = ?, run = ? WHERE id = ? AND state = 'waiting'"
        self._db.execute(query, (reason, self.run, job.id))

    def postpone(self, job: Job, published: datetime) -> None:
        """Leave an article that proved older than `since` for a run that reaches further back."""
        query = "UPDATE urls SET priority = ?, run = ? WHERE id = ?"
        self._db.execute(query, (published.timestamp(), self.run, job.id))

    def last_fetch(self, job: Job) -> tuple[str, bool]:
        """The hash that the job's URL last gave, or '', and whether it did so for this run and source."""
        query = "SELECT sha256, run, source FROM urls WHERE url = ? AND sha256 != '' ORDER BY id DESC LIMIT 1"
        sha256, *whose = self._db.execute(query, (job.url,)).fetchone() or ("",)
        return sha256, whose == [self.run, job.source]

    def waiting(self) -> Counter[str]:
        """How many URLs each source has left."""
        query = f"SELECT source, count(*) FROM urls WHERE {_IN_SCOPE} GROUP BY source"
        return Counter(dict(self._db.execute(query, self._scope)))
