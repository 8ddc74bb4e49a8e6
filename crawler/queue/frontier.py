"""The order of work: waiting URLs are drawn from the archive a few at a time, host by host in turn."""

import asyncio
import json
import time
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal

from ...common.errors import Rejected
from ...dataset.archive import Archive
from ..net.hosts import Hosts
from ..net.loop import MAX_IN_FLIGHT
from .failures import Passing

BATCH = 64
# A passing failure is given up once it has lasted both this long and this many runs.
RETRY_FOR = timedelta(days=30)
RETRY_RUNS = 5

_IN_SCOPE = (
    "state = 'waiting' AND priority >= :since AND source IN (SELECT value FROM json_each(:sources))"
    " AND (:follows OR kind = 'photo')"
)


@dataclass(frozen=True)
class Job:
    """One row of the table `urls`."""

    id: int
    kind: Literal["listing", "article", "photo"]
    source: str
    url: str
    host: str
    payload: str
    attempts: int
    queued_at: str


@dataclass
class _Lane:
    """One host's jobs."""

    drawn: deque[Job] = field(default_factory=deque)
    active: dict[int, Job] = field(default_factory=dict)
    fetched: dict[str, int] = field(default_factory=dict)  # by URL, the photos that wait only to be stored


class Frontier:
    """Hands out each waiting URL of some sources once. Memory follows the hosts, and not the URLs."""

    def __init__(
        self,
        archive: Archive,
        hosts: Hosts,
        sources: Iterable[str],
        *,
        since: datetime | None,
        seconds: float,
        max_articles: int | None,
        follows: bool,
    ) -> None:
        self.run = time.time_ns()
        self.sources = json.dumps(list(sources))
        self.article_hosts: dict[tuple[str, str], None] = {}  # each source and host that had an article begun
        self._archive = archive
        self._db = archive.db
        self._hosts = hosts
        oldest = since.timestamp() if since else float("-inf")
        self._scope = {"sources": self.sources, "since": oldest, "follows": follows}
        self._deadline = time.monotonic() + seconds
        self._max_articles = max_articles
        self._articles: Counter[str] = Counter()
        self._lanes: dict[str, _Lane] = {}
        self._ready: dict[str, None] = {}  # hosts that may have a job to start, in turn
        self._active = self._fetched = 0
        self._changed = asyncio.Event()
        (self._newest,) = self._db.execute("SELECT coalesce(max(id), 0) FROM urls").fetchone()
        self.wake(
            host for (host,) in self._db.execute(f"SELECT host FROM urls WHERE {_IN_SCOPE}", self._scope)
        )

    def wake(self, hosts: Iterable[str], *, reorder: bool = False) -> None:
        """Look at these hosts again. With `reorder`, what was drawn for them is out of date."""
        for host in hosts:
            self._ready[host] = None
            if reorder and host in self._lanes:
                self._lanes[host].drawn.clear()
        self._changed.set()

    def wake_new(self) -> None:
        """Look at the hosts of the rows that were added since the last call."""
        rows = self._db.execute("SELECT id, host FROM urls WHERE id > ?", (self._newest,))
        for row, host in rows:
            self._newest = row
            self._ready[host] = None

    def stop(self) -> None:
        self._deadline = float("-inf")
        self._changed.set()

    async def next(self) -> Job | None:
        """The next job, once a host has room for it. None when all is done or the time is up."""
        while time.monotonic() < self._deadline:
            while self._ready and self._active < MAX_IN_FLIGHT:
                host = next(iter(self._ready))
                del self._ready[host]
                if job := self._start(host):
                    self._ready[host] = None
                    return job
            if not self._active and not self._fetched:
                break
            self._changed.clear()
            await self._changed.wait()
        return None

    def _start(self, host: str) -> Job | None:
        lane = self._lanes.setdefault(host, _Lane())
        if len(lane.active) >= self._hosts[host].width:
            return None
        if not lane.drawn:
            lane.drawn.extend(self._draw(host, lane))
        if not lane.drawn:
            return None
        job = lane.drawn[0]
        if (job.kind != "listing" and self._hosts[host].closed) or job.url in lane.fetched:
            return None
        for other in lane.active.values():
            # Articles wait for listings, which may add to what is known. A photo waits for its twin's bytes.
            if other.url == job.url or (other.kind == "listing" and job.kind == "article"):
                return None
        lane.active[job.id] = lane.drawn.popleft()
        self._active += 1
        if job.kind == "article":
            self.article_hosts[job.source, host] = None
            self._articles[job.source] += 1
            if self._articles[job.source] == self._max_articles:
                self.wake(self._lanes, reorder=True)
        return job

    def _draw(self, host: str, lane: _Lane) -> list[Job]:
        """What never failed goes first: listings, then photos, then articles from the newest."""
        full = [source for source, count in self._articles.items() if count == self._max_articles]
        begun = json.dumps([*lane.active, *lane.fetched.values()])
        rows = self._db.execute(
            "SELECT id, kind, source, url, host, payload, attempts, queued_at FROM urls"
            f" WHERE host = :host AND {_IN_SCOPE} AND run != :run"
            " AND id NOT IN (SELECT value FROM json_each(:begun))"
            " AND (kind != 'article' OR source NOT IN (SELECT value FROM json_each(:full)))"
            " ORDER BY attempts, priority DESC LIMIT :limit",
            self._scope
            | {"host": host, "run": self.run, "full": json.dumps(full), "begun": begun, "limit": BATCH},
        )
        return [Job(*row) for row in rows]

    def fetched(self, job: Job) -> None:
        """Give the job's place to the next, although it has yet to be stored and released."""
        self.release(job)
        self._lanes[job.host].fetched[job.url] = job.id
        self._fetched += 1

    def release(self, job: Job) -> None:
        """Give the job's place to the next."""
        lane = self._lanes[job.host]
        if lane.active.pop(job.id, None):
            self._active -= 1
        else:
            del lane.fetched[job.url]
            self._fetched -= 1
        self.wake([job.host])

    def done(self, job: Job, *, sha256: str = "", payload: str = "{}") -> None:
        self._db.execute(
            "UPDATE urls SET state = 'done', reason = '', attempts = 0, run = ?, sha256 = ?, payload = ?"
            " WHERE id = ?",
            (self.run, sha256, payload, job.id),
        )
        self._archive.forgive(job.source, job.url)

    def failed(self, job: Job, error: Rejected) -> None:
        """Keep the job for a later run if the failure may pass; else drop it, and keep the reason."""
        age = datetime.now(UTC) - datetime.fromisoformat(job.queued_at)
        stays = isinstance(error, Passing) and (age < RETRY_FOR or job.attempts + 1 < RETRY_RUNS)
        change = "attempts = attempts + 1" if stays else "state = 'dropped', payload = '{}'"
        with self._archive.transaction():
            self._db.execute(
                f"UPDATE urls SET {change}, reason = ?, run = ? WHERE id = ? AND state = 'waiting'",
                (error.reason, self.run, job.id),
            )
            if not stays:
                self._archive.reject(job.source, job.url, error)

    def postpone(self, job: Job, published: datetime) -> None:
        """Leave an article that proved older than `since` for a run that reaches further back."""
        query = "UPDATE urls SET priority = ?, run = ? WHERE id = ?"
        self._db.execute(query, (published.timestamp(), self.run, job.id))

    def waiting(self) -> Counter[str]:
        """How many URLs each source has left."""
        query = f"SELECT source, count(*) FROM urls WHERE {_IN_SCOPE} GROUP BY source"
        return Counter(dict(self._db.execute(query, self._scope)))
