"""One crawl from beginning to end: its sources, and what it leaves in the archive's log."""

import logging
from collections.abc import Iterable
from datetime import date
from typing import Any

from ..common.errors import CutlineError, Rejected
from ..common.locks import exclusive
from ..common.progress import task
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset.archive import Archive
from ..dataset.archive.crawling import runs
from ..dataset.archive.crawling.repeats import reopen_doubted
from ..dataset.archive.crawling.retries import adopted_listings
from ..dataset.archive.store import Removed
from .engine import on_own_loop, run_spider
from .middlewares.addresses import hostname
from .optouts.records import record_permissions
from .queue.listings import UNDATED_LISTINGS, Place, queue_listing
from .queue.requeueing import also_affected, keep_settings, requeue_affected
from .report import CrawlReport, SourceReport
from .session import CrawlSession, Plan
from .settings import CrawlSettings, moment_of
from .sources.configuration import load_permissions, load_sources, source_at
from .sources.shards import Shard, registered_name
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
    retry: str | Iterable[str] = (),
    reread: bool = False,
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
    retry : str or iterable of str
        Also try again what was dropped for these reasons, such as "http-404" or "http-4xx".
    reread : bool
        Fetch no page, but extract again from the stored ones, and fetch the photos that are new.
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
    reasons = (retry,) if isinstance(retry, str) else tuple(retry)
    if not (sources or reasons or reread):
        raise CutlineError("there are no sources to crawl; give a URL, or run 'cutline sources add URL'")
    if reread and (reasons or since):
        raise CutlineError("--reread fetches no page, so it cannot go with --retry or --since")
    if max_articles is not None and max_articles < 1:
        raise CutlineError("the number of articles must be at least 1")
    share = Shard.parse(settings.shard)
    own = dict.fromkeys(source.url for source in sources if share.owns(source.site))
    others = [source for source in sources if source.url not in own]
    theirs = frozenset(registered_name(source.site) for source in others)
    plan = Plan(
        settings,
        sources=frozenset(() if reread else own),
        named=frozenset(source.url for source in named),
        selectors={url: source.selectors for url, source in known.items()},
        since=None if since is None else moment_of(since),
        max_articles=max_articles,
        retry=reasons,
        reread=reread,
        only_photos=reread,
    )
    with Archive(workspace, create=bool(plan.sources or others)) as archive:
        if not settings.contact and not runs.last_start(archive):
            log.info("Sites cannot tell who is crawling: set contact under [crawl] in cutline.toml.")
        if not named:
            own |= dict.fromkeys(also_affected(archive, plan))
    reports = [SourceReport(source) for source in own]
    session, stats = run_session(Workspace(workspace), configured, plan, reports)
    for source, host in session.frontier.article_hosts if theirs else ():
        if registered_name(f"http://{host}") in theirs:
            session.reports[source].strays.append(host)
    return CrawlReport(reports, [source.url for source in others], stats)


def run_session(
    workspace: Workspace, configured: Workspace, plan: Plan, reports: list[SourceReport]
) -> tuple[CrawlSession, dict[str, Any]]:
    """Work through the queue of the sources of `reports`, and complete those. Also gives Scrapy's stats."""
    name = "fetch" if plan.only_photos and not plan.reread else "crawl"

    async def run() -> tuple[CrawlSession, dict[str, Any]]:
        with Archive(workspace) as archive:
            record_permissions(archive, load_permissions(configured))
            admitted = [each for each in reports if _admit(archive, plan, each)]
            to_reread = requeue_affected(archive, plan, [each.source for each in admitted])
            session = CrawlSession(archive, plan, admitted, to_reread)
            waiting = session.jobs.waiting().total()
            session.workers.expect(waiting)
            try:
                with task("Fetching photos", waiting) if name == "fetch" else task("Crawling") as advance:
                    session.advance = advance
                    stats = await run_spider(PhotoSpider, configured, plan.settings, session)
            finally:
                session.workers.close()
            if session.error:
                raise session.error
            session.complete_reports()
            if name == "crawl":
                _log_run(session)
        return session, stats

    # Two runs at once would ask each host twice as often.
    busy = f"Another {name} is running in this workspace; waiting for it to end."
    with exclusive(workspace.archive / f"{name}.lock", busy, wait=True):
        return on_own_loop(run)


def _admit(archive: Archive, plan: Plan, report: SourceReport) -> bool:
    """Queue the source itself, and say whether it takes part in the run."""
    try:
        if archive.is_removed("source", report.source):
            raise Removed
        if report.source in plan.sources:
            with archive.transaction():
                queue_listing(archive, report.source, report.source, Place())
                for url in adopted_listings(archive, report.source, UNDATED_LISTINGS):
                    queue_listing(archive, report.source, url, Place(1, guessed=True))
                reopen_doubted(archive, report.source)
                report.kind = runs.register_source(archive, report.source)
    except Rejected as error:
        report.failure = str(error)
    return not report.failure


def _log_run(session: CrawlSession) -> None:
    archive = session.archive
    with archive.transaction():
        if session.has_reread:
            keep_settings(archive, session.plan, session.reports)
        for source, report in session.reports.items():
            if source not in session.plan.sources:
                runs.credit_last_run(archive, source, report.photos)
                continue
            is_public = hostname(source) in session.addresses.public
            runs.update_source(archive, source, kind=report.kind, public=is_public)
            counts = (report.articles, report.photos, report.waiting)
            run = runs.Run(session.started.isoformat(), report.failure, *counts, report.gap)
            runs.log_run(archive, source, run, report.drops)
