"""One crawl from beginning to end: its sources, and what it leaves in the archive's log."""

import logging
from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any

from ..common.dates import read_date
from ..common.errors import CutlineError, Rejected
from ..common.locks import exclusive
from ..common.progress import task
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset.archive import Archive, now_text
from ..dataset.archive.crawling import runs
from .engine import on_own_loop, run_spider
from .middlewares.addresses import hostname
from .queue.listings import Place, queue_listing
from .report import CrawlReport, SourceReport
from .session import CrawlSession, Plan
from .settings import CrawlSettings
from .sources.configuration import load_sources, source_at
from .sources.shards import Shard, publisher_of
from .spider import PhotoSpider

log = logging.getLogger(__name__)


def crawl(
    workspace: WorkspaceLike,
    urls: Iterable[str] = (),
    *,
    since: date | str | None = None,
    delay: float | None = None,
    shard: str | None = None,
    max_articles: int | None = None,
    config: "WorkspaceLike | None" = None,
) -> CrawlReport:
    """Store the new captioned photos of these sources, else of the configured ones.

    Parameters
    ----------
    workspace : path-like
        The folder of the archive, which is made if it is missing.
    urls : iterable of str
        Feeds, sitemaps, sections, home pages or articles.
    since : date or str, optional
        Take every article from this time on, and none before it.
    delay : float, optional
        Seconds between requests to one host, in place of the setting.
    shard : str, optional
        Take only this share of the sources, such as "2/8".
    max_articles : int, optional
        The most articles to read from each source.
    config : path-like, optional
        Another workspace to read the settings and sources from.

    Returns
    -------
    CrawlReport
        Each source's articles, photos and drops.

    Examples
    --------
    >>> report = crawl("workspace", ["https://news.example/feed.xml"], since="2026-01-01")  # doctest: +SKIP
    >>> report.photos, report.drops  # doctest: +SKIP
    (41, Counter({'no-photos': 3}))
    """
    configured = Workspace(workspace if config is None else config)
    settings = configured.settings("crawl", CrawlSettings, delay=delay, shard=shard)
    known = {source.url: source for source in load_sources(configured)}
    named = [source_at(url) for url in ([urls] if isinstance(urls, str) else urls)]
    sources = [known.get(source.url, source) for source in named] or known.values()
    if not sources:
        raise CutlineError("there are no sources to crawl; give a URL, or run 'cutline sources add URL'")
    if max_articles is not None and max_articles < 1:
        raise CutlineError("the number of articles must be at least 1")
    share = Shard.parse(settings.shard)
    own = {source.url: source.selectors for source in sources if share.owns(source.site)}
    others = [source for source in sources if source.url not in own]
    theirs = frozenset(publisher_of(source.site) for source in others)
    plan = Plan(settings, own, _moment(since), max_articles)
    with Archive(workspace, create=True) as archive:
        if not settings.contact and not runs.has_runs(archive):
            log.info("Sites cannot tell who is crawling: set contact under [crawl] in cutline.toml.")
    reports = [SourceReport(source) for source in own]
    session, stats = run_session(Workspace(workspace), configured, plan, reports)
    for source, host in session.frontier.article_hosts if theirs else ():
        if publisher_of(f"http://{host}") in theirs:
            session.reports[source].strays.append(host)
    return CrawlReport(reports, [source.url for source in others], stats)


def _moment(since: date | str | None) -> datetime | None:
    if isinstance(since, str):
        if (parsed := read_date(since)) is None:
            raise CutlineError(f"'{since}' is not one whole date; write it as YYYY-MM-DD")
        since = parsed
    if since is None:
        return None
    moment = since if isinstance(since, datetime) else datetime.combine(since, datetime.min.time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def run_session(
    workspace: Workspace, configured: Workspace, plan: Plan, reports: list[SourceReport]
) -> tuple[CrawlSession, dict[str, Any]]:
    """Work through the queue of the sources of `reports`, and complete those. Also gives Scrapy's stats."""
    name = "fetch" if plan.only_photos else "crawl"

    async def run() -> tuple[CrawlSession, dict[str, Any]]:
        with Archive(workspace) as archive:
            started_at = now_text()
            session = CrawlSession(archive, plan, [each for each in reports if _admit(archive, plan, each)])
            waiting = session.jobs.waiting().total()
            session.workers.expect(waiting)
            try:
                with task("Fetching photos", waiting) if plan.only_photos else task("Crawling") as advance:
                    session.advance = advance
                    stats = await run_spider(PhotoSpider, configured, plan.settings, session)
            finally:
                session.workers.close()
            if session.error:
                raise session.error
            session.complete_reports()
            if not plan.only_photos:
                _log_run(session, started_at)
        return session, stats

    # Two runs at once would ask each host twice as often.
    busy = f"Another {name} is running in this workspace; waiting for it to end."
    with exclusive(workspace.archive / f"{name}.lock", busy, wait=True):
        return on_own_loop(run)


def _admit(archive: Archive, plan: Plan, report: SourceReport) -> bool:
    """Queue the source itself, and say whether it takes part in the run."""
    try:
        if archive.is_removed("source", report.source):
            raise Rejected("removed", "it was taken down with 'cutline remove'")
        if not plan.only_photos:
            with archive.transaction():
                queue_listing(archive, report.source, report.source, Place())
                report.kind = runs.register_source(archive, report.source)
    except Rejected as error:
        report.failure = str(error)
    return not report.failure


def _log_run(session: CrawlSession, started_at: str) -> None:
    with session.archive.transaction():
        for source, report in session.reports.items():
            is_public = hostname(source) in session.addresses.public
            runs.update_source(session.archive, source, kind=report.kind, public=is_public)
            run = runs.Run(started_at, report.failure, report.articles, report.photos, report.waiting)
            runs.log_run(session.archive, source, run, report.drops)
