"""The order of work: waiting URLs are drawn from the archive a few at a time, host by host in turn."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...dataset.archive.crawling.jobs import Job, Jobs
from .hosts import MAX_IN_FLIGHT, Hosts

LARGEST_DRAW = 64
# A photo's URL may be signed for a minute, so articles wait while their photos' host is this far behind.
MAX_TURNS_BEHIND = 16
# While more than this waits to be stored, nothing new is begun.
MAX_HELD_PHOTOS = 1_000
MAX_HELD_BYTES = 32_000_000


@dataclass
class _Lane:
    """One host's jobs."""

    drawn: deque[Job] = field(default_factory=deque)
    next_draw: int = LARGEST_DRAW
    active: dict[int, Job] = field(default_factory=dict)
    fetched: dict[str, int] = field(default_factory=dict)  # by URL, the photos that wait only to be stored
    new_photos: Counter[str] = field(default_factory=Counter)  # queued in this run and not begun, by source
    holds: set[str] = field(default_factory=set)  # the hosts whose articles wait for those


class Frontier:
    """Hands out each job once. Memory follows the hosts, and not the URLs."""

    def __init__(self, jobs: Jobs, hosts: Hosts, max_articles: int | None) -> None:
        self.begun: dict[int, Job] = {}  # and not yet released
        self.article_hosts: dict[tuple[str, str], None] = {}  # each source and host that had an article begun
        self._jobs, self._hosts, self._max_articles = jobs, hosts, max_articles
        self._articles: Counter[str] = Counter()
        self._lanes: defaultdict[str, _Lane] = defaultdict(_Lane)
        self._photo_hosts: defaultdict[str, set[str]] = defaultdict(set)  # of each source's new photos
        self._ready = dict.fromkeys(jobs.hosts())  # hosts that may have a job to start, in turn
        self._held: dict[int, int] = {}  # the size of each photo that waits to be stored
        self._held_bytes = 0

    def reorder(self, hosts: Iterable[str]) -> None:
        """Look at these hosts again: what was drawn for them is out of date."""
        for host in hosts:
            self._ready[host] = None
            self._lanes[host].drawn.clear()
            self._lanes[host].next_draw = 2  # the next article may well undo this draw too

    def add_photos(self, source: str, hosts: list[str]) -> None:
        """Note the host of each photo that an article has just queued."""
        self.reorder(hosts)
        self._photo_hosts[source].update(hosts)
        for host in hosts:
            self._lanes[host].new_photos[source] += 1

    def next(self) -> Job | None:
        """The next job for which a host has room, if there is one now."""
        busy = len(self.begun) - len(self._held) - self._hosts.sleeping
        is_full = len(self._held) >= MAX_HELD_PHOTOS or self._held_bytes >= MAX_HELD_BYTES
        while self._ready and busy < MAX_IN_FLIGHT and not (is_full or self._hosts.stopped):
            host = next(iter(self._ready))
            del self._ready[host]
            if job := self._start(host):
                self._ready[host] = None
                return job
        return None

    def _start(self, host: str) -> Job | None:
        lane = self._lanes[host]
        if len(lane.active) >= self._hosts[host].width:
            return None
        if not lane.drawn:
            full = [source for source, count in self._articles.items() if count == self._max_articles]
            begun = [*lane.active, *lane.fetched.values()]
            lane.drawn.extend(self._jobs.draw(host, lane.next_draw, begun=begun, full=full))
            lane.next_draw = min(2 * lane.next_draw, LARGEST_DRAW)
        if not lane.drawn or self._must_wait(lane.drawn[0], lane):
            return None
        job = lane.drawn.popleft()
        self.begun[job.id] = lane.active[job.id] = job
        if job.kind == "photo" and lane.new_photos:
            lane.new_photos -= Counter([job.source])
        elif job.kind == "article":
            self.article_hosts[job.source, host] = None
            if self._max_articles:
                self._articles[job.source] += 1
                if self._articles[job.source] == self._max_articles:
                    self.reorder(self._lanes)
        return job

    def _must_wait(self, job: Job, lane: _Lane) -> bool:
        if job.kind != "listing" and self._hosts[job.host].closed:
            return True
        # A second job for one URL waits for the first, and then finds the file in the archive.
        if job.url in lane.fetched or any(other.url == job.url for other in lane.active.values()):
            return True
        if job.kind != "article":
            return False
        for host in list(self._photo_hosts[job.source]):
            photos = self._lanes[host]
            if not photos.new_photos[job.source]:
                self._photo_hosts[job.source].remove(host)
            elif photos.active and photos.new_photos.total() >= MAX_TURNS_BEHIND * self._hosts[host].width:
                photos.holds.add(job.host)
                return True
        # A listing may add to what is known of the article.
        return any(other.kind == "listing" for other in lane.active.values())

    def fetched(self, job: Job, size: int) -> None:
        """Give a photo's place to the next job, although it has yet to be stored and released."""
        if self.release(job):
            self.begun[job.id], self._lanes[job.host].fetched[job.url] = job, job.id
            self._held[job.id] = size
            self._held_bytes += size

    def release(self, job: Job) -> bool:
        """Give the job's place to the next, and say whether it still had one."""
        if not self.begun.pop(job.id, None):
            return False
        lane = self._lanes[job.host]
        if not lane.active.pop(job.id, None):
            del lane.fetched[job.url]
            self._held_bytes -= self._held.pop(job.id)
        self._ready |= dict.fromkeys([job.host, *lane.holds])
        lane.holds.clear()
        return True
