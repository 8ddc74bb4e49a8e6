"""One crawl from beginning to end: its sources, its lock, and what it leaves in the archive's log."""

import json
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from functools import partial

from filelock import FileLock, Timeout

from ..dataset.archive import Archive, now_text
from ..dataset.errors import CutlineError, Rejected
from ..dataset.progress import task
from ..dataset.workspace import Workspace, WorkspaceLike
from .extraction.dates import read_date
from .frontier import Frontier
from .listings import Place, queue_listing
from .net.addresses import Addresses, hostname
from .net.engine import on_own_loop, run_spider
from .net.hosts import Hosts
from .report import CrawlReport, SourceReport
from .settings import CrawlSettings
from .sources import load_sources, source_at
from .spider import PhotoSpider, Plan

log = logging.getLogger(__name__)


def crawl(
    workspace: WorkspaceLike,
    urls: Iterable[str] = (),
    *,
    since: date | str | None = None,
    delay: float | None = None,
    max_articles: int | None = None,
    config: "WorkspaceLike | None" = None,
) -> CrawlReport:
    """Store the new captioned photos of these sources, else of the configured ones.

    `since` takes every article from that time on, and none before it. `max_articles` limits each source.
    `config` is another workspace to read the settings and sources from.
    """
    configured = Workspace(workspace if config is None else config)
    settings = configured.settings("crawl", CrawlSettings, delay=delay)
    known = {source.url: source for source in load_sources(configured)}
    named = [source_at(url) for url in ([urls] if isinstance(urls, str) else urls)]
    sources = [known.get(source.url, source) for source in named] or known.values()
    if not sources:
        raise CutlineError("there are no sources to crawl; give a URL, or run 'cutline sources add URL'")
    if max_articles is not None and max_articles < 1:
        raise CutlineError("the number of articles must be at least 1")
    plan = Plan(
        settings, {source.url: source.selectors for source in sources}, True, _moment(since), max_articles
    )
    with Archive(workspace, create=True) as archive:
        is_first = not archive.db.execute("SELECT 1 FROM runs").fetchone()
    if is_first and not settings.contact:
        log.info("Sites cannot tell who is crawling: set contact under [crawl] in cutline.toml.")
    return _run(Workspace(workspace), plan)


def fetch_wanted(
    workspace: WorkspaceLike,
    *,
    delay: float | None = None,
    allow: Iterable[str] = (),
    source: str | None = None,
) -> CrawlReport:
    """Fetch the photos that imports left waiting, or only those of one `source`.

    `allow` names hosts on non-public addresses that they may come from, besides the configured ones.
    """
    workspace = Workspace(workspace)
    settings = workspace.settings("crawl", CrawlSettings, delay=delay)
    named = [each.url for each in load_sources(workspace)]
    settings = settings.model_copy(update={"allow": (*settings.allow, *allow)})
    with Archive(workspace) as archive:
        query = "SELECT DISTINCT source FROM urls WHERE state = 'waiting' EXCEPT SELECT url FROM sources"
        sources = [source] if source is not None else [name for (name,) in archive.db.execute(query)]
    return _run(workspace, Plan(settings, dict.fromkeys(sources), False), named)


def _moment(since: date | str | None) -> datetime | None:
    if isinstance(since, str):
        if (parsed := read_date(since)) is None:
            raise CutlineError(f"'{since}' is not one whole date; write it as YYYY-MM-DD")
        since = parsed
    if since is None:
        return None
    moment = since if isinstance(since, datetime) else datetime.combine(since, datetime.min.time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _run(workspace: Workspace, plan: Plan, named: Iterable[str] = ()) -> CrawlReport:
    async def work() -> CrawlReport:
        with Archive(workspace) as archive:
            return await _crawl(archive, plan, named)

    with _alone(workspace, "crawl" if plan.follows else "fetch"):
        return on_own_loop(work)


@contextmanager
def _alone(workspace: Workspace, name: str) -> Iterator[None]:
    """Two runs at once would ask each host twice as often, so the second waits. A kill frees the lock."""
    lock = FileLock(workspace.archive / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Another %s is running in this workspace; waiting for it to end.", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


async def _crawl(archive: Archive, plan: Plan, named: Iterable[str]) -> CrawlReport:
    db, started_at, started, cutoff = archive.db, now_text(), time.time(), archive.cutoff()
    reports = {source: SourceReport(source) for source in plan.sources}
    active = {source: report for source, report in reports.items() if _prepare(archive, report, plan)}
    pauses = {host: datetime.fromisoformat(until) for host, until in db.execute("SELECT * FROM pauses")}
    hosts = Hosts(plan.settings, pauses, partial(_keep_pause, archive))
    public = [url for (url,) in db.execute("SELECT url FROM sources WHERE public")]
    addresses = Addresses(plan.settings.allow, public, named)
    frontier = Frontier(
        archive,
        hosts,
        active,
        since=plan.since,
        seconds=plan.settings.max_hours * 3600,
        max_articles=plan.max_articles,
    )
    description, total = (
        ("Crawling", None) if plan.follows else ("Fetching photos", frontier.waiting().total())
    )
    with task(description, total) as advance:
        await run_spider(PhotoSpider, archive, plan, hosts, addresses, frontier, active, advance)

    _count_photos(archive, reports, cutoff)
    for source, count in frontier.waiting().items():
        reports[source].waiting = count
    if plan.follows:
        _log_run(archive, active.values(), started_at, addresses.public)
    else:
        for report in active.values():
            report.failure = "" if report.photos else report.failure
    archive.sweep(before=started)
    return CrawlReport(list(reports.values()))


def _prepare(archive: Archive, report: SourceReport, plan: Plan) -> bool:
    """Queue the source itself, and say whether it takes part in the run."""
    try:
        if archive.is_removed("source", report.source):
            raise Rejected("removed", "it was taken down with 'cutline remove'")
        if plan.follows:
            with archive.transaction():
                queue_listing(archive, report.source, report.source, Place())
                archive.db.execute("INSERT OR IGNORE INTO sources (url) VALUES (?)", (report.source,))
            (report.kind,) = archive.db.execute(
                "SELECT kind FROM sources WHERE url = ?", (report.source,)
            ).fetchone()
    except Rejected as error:
        report.failure = str(error)
    return not report.failure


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


def _log_run(archive: Archive, reports: Iterable[SourceReport], started_at: str, public: set[str]) -> None:
    with archive.transaction():
        archive.db.execute("DELETE FROM pauses WHERE until < ?", (started_at,))
        for r in reports:
            archive.db.execute(
                "UPDATE sources SET kind = ?, public = ? WHERE url = ?",
                (r.kind, hostname(r.source) in public, r.source),
            )
            archive.db.execute(
                "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    r.source,
                    started_at,
                    now_text(),
                    r.failure,
                    r.articles,
                    r.photos,
                    r.waiting,
                    json.dumps(r.drops),
                ),
            )
