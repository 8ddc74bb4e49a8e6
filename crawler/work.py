"""What a crawl and a fetch of wanted photos share: the lock, the parts of a run, and its final counts."""

import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from filelock import FileLock, Timeout

from ..common.progress import task
from ..common.workspace import Workspace
from ..dataset.archive import Archive
from .net.addresses import Addresses
from .net.client import Client
from .net.hosts import Hosts
from .net.loop import on_own_loop
from .photo_fetcher import PhotoFetcher
from .queue.frontier import Frontier
from .queue.outcomes import Outcomes
from .report import SourceReport
from .settings import CrawlSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Work:
    """The parts of one run. Only the loop's thread writes rows."""

    archive: Archive
    client: Client
    frontier: Frontier
    outcomes: Outcomes
    photos: PhotoFetcher
    reports: dict[str, SourceReport]  # of the sources that take part


def run_alone(workspace: Workspace, name: str, run: Callable[[Archive], Coroutine[Any, Any, None]]) -> None:
    """Two runs at once would ask each host twice as often, so the second waits. A kill frees the lock."""

    async def with_archive() -> None:
        with Archive(workspace) as archive:
            await run(archive)

    lock = FileLock(workspace.archive / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Another %s is running in this workspace; waiting for it to end.", name)
        lock.acquire()
    try:
        on_own_loop(with_archive)
    finally:
        lock.release()


def not_removed(archive: Archive, reports: list[SourceReport]) -> list[SourceReport]:
    """The reports of the sources that may take part. The others are marked as failed."""
    for report in reports:
        if archive.is_removed("source", report.source):
            report.failure = "removed: it was taken down with 'cutline remove'"
    return [report for report in reports if not report.failure]


@asynccontextmanager
async def working(
    archive: Archive,
    settings: CrawlSettings,
    sources: Iterable[SourceReport],
    *,
    follows: bool,
    named: Iterable[str] = (),
    since: datetime | None = None,
    max_articles: int | None = None,
) -> AsyncIterator[Work]:
    """A run over these sources, whose reports are complete after the block.

    `follows` says that they are URLs to read, and not only the names under which photos wait.
    """
    db, cutoff, reports = archive.db, archive.cutoff(), {report.source: report for report in sources}
    archive.sweep()
    pauses = {host: datetime.fromisoformat(until) for host, until in db.execute("SELECT * FROM pauses")}
    hosts = Hosts(settings, pauses, partial(_keep_pause, archive))
    public = [url for (url,) in db.execute("SELECT url FROM sources WHERE public")]
    seconds = settings.max_hours * 3600
    frontier = Frontier(
        archive, hosts, reports, since=since, seconds=seconds, max_articles=max_articles, follows=follows
    )
    expected = 0 if follows else frontier.waiting().total()
    with task("Crawling") if follows else task("Fetching photos", expected) as advance:
        outcomes = Outcomes(frontier, reports, advance)
        async with (
            Client(settings, hosts, Addresses(settings.allow, public, named)) as client,
            PhotoFetcher(
                archive, client, frontier, outcomes, from_sources=follows, expected=expected
            ) as photos,
        ):
            yield Work(archive, client, frontier, outcomes, photos, reports)
        if outcomes.error:
            raise outcomes.error
    _count_photos(archive, reports, cutoff)
    for source, count in frontier.waiting().items():
        reports[source].waiting = count


def _keep_pause(archive: Archive, host: str, until: datetime) -> None:
    archive.db.execute("INSERT OR REPLACE INTO pauses VALUES (?, ?)", (host, until.isoformat()))


def _count_photos(archive: Archive, reports: dict[str, SourceReport], cutoff: int) -> None:
    """Counted at the end, because a picture proves to be a placeholder only after several sightings."""
    for source, reason, count in archive.db.execute(
        "SELECT source, reason, count(*) FROM sightings NOT INDEXED LEFT JOIN withheld USING (sha256)"
        " WHERE row > ? GROUP BY source, reason",
        (cutoff,),
    ):
        if report := reports.get(source):
            if reason:
                report.drops[reason] += count
            else:
                report.photos = count
