"""Drawing waiting URLs from the queue, and noting what became of each."""

import json
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ..queue import Kind, PendingPhoto
from ..store import Archive

_IN_SCOPE = (
    "state = 'waiting' AND priority >= :since AND source IN (SELECT value FROM json_each(:sources))"
    " AND (kind IN ('photo', 'page') OR source IN (SELECT value FROM json_each(:followed)))"
)
# What a site refuses run after run is asked for after a day, then after two, four and so on.
_IS_DUE = (
    "(attempts < 5 OR NOT (reason GLOB 'http-4??' AND reason NOT IN ('http-408', 'http-429')"
    " OR reason = 'too-many-redirects' OR reason GLOB '*-page' AND reason != 'unreadable-page')"
    " OR abs(:run - run) > 8e13 * (1 << min(attempts - 5, 5)))"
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
    run: int  # that last tried it, or 0

    @cached_property
    def pending(self) -> PendingPhoto:
        """The payload of a photo's job."""
        return PendingPhoto.from_json(self.payload)


class Jobs:
    """One run's part of the queue: the waiting URLs of `sources`, without the articles before `since`.

    Listings and articles belong to it only for the sources that are `followed`.
    """

    def __init__(
        self, archive: Archive, sources: Iterable[str], *, followed: Iterable[str], since: datetime | None
    ) -> None:
        self.run = time.time_ns()
        self.followed = json.dumps(list(followed))
        self._db = archive.db
        oldest = since.timestamp() if since else float("-inf")
        self._scope = {
            "sources": json.dumps(list(sources)),
            "since": oldest,
            "followed": self.followed,
            "run": self.run,
        }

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
            "SELECT id, kind, source, url, host, payload, attempts, queued_at, run FROM urls"
            f" WHERE host = :host AND {_IN_SCOPE} AND run != :run AND {_IS_DUE}"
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
        change = "attempts = attempts + 1" if stays else "state = 'dropped'"
        if reason == "removed":  # any other keeps its payload, so that it can be tried again
            change += ", payload = '{}'"
        query = f"UPDATE urls SET {change}, reason = ?, run = ? WHERE id = ? AND state = 'waiting'"
        self._db.execute(query, (reason, self.run, job.id))

    def is_waiting(self, job: Job) -> bool:
        """Whether it was not cancelled or taken down after it was drawn."""
        query = "SELECT 1 FROM urls WHERE id = ? AND url = ? AND state = 'waiting'"
        return self._db.execute(query, (job.id, job.url)).fetchone() is not None

    def postpone(self, job: Job, published: datetime) -> None:
        """Leave an article that proved older than `since` for a run that reaches further back."""
        query = "UPDATE urls SET priority = ?, run = ? WHERE id = ?"
        self._db.execute(query, (published.timestamp(), self.run, job.id))

    def fetched_hash(self, job: Job) -> str:
        """The hash that the job's URL gave in this run for its source, or ''."""
        query = "SELECT sha256 FROM urls WHERE url = ? AND sha256 != '' AND run = ? AND source = ?"
        return next(self._db.execute(query, (job.url, self.run, job.source)), ("",))[0]

    def waiting(self) -> Counter[str]:
        """How many URLs each source has left."""
        query = f"SELECT source, count(*) FROM urls WHERE {_IN_SCOPE} GROUP BY source"
        return Counter(dict(self._db.execute(query, self._scope)))
