"""One crawl from beginning to end: its sources, and what it leaves in the archive's log."""

import json
import logging
from collections.abc import Iterable
from datetime import UTC, date, datetime
from functools import partial

from ..common.dates import read_date
from ..common.errors import CutlineError, Rejected
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset.archive import Archive, now_text
from .listings import Place, queue_listing
from .net.addresses import hostname
from .net.engine import run_spider
from .report import CrawlReport, SourceReport
from .settings import CrawlSettings
from .sources.configuration import load_sources, source_at
from .sources.shards import Shard, publisher_of
from .spider import PhotoSpider, Plan
from .work import not_removed, run_alone, working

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

    `since` takes every article from that time on, and none before it. `max_articles` limits each source.
    `shard`, such as "2/8", takes only that share of the sources.
    `config` is another workspace to read the settings and sources from.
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
    own = {source.url: source.selectors for source in sources if share.owns(source)}
    others = [source for source in sources if source.url not in own]
    theirs = frozenset(publisher_of(source.publisher or source.url) for source in others)
    plan = Plan(settings, dict(own), _moment(since), max_articles, theirs)
    with Archive(workspace, create=True) as archive:
        is_first = not archive.db.execute("SELECT 1 FROM runs").fetchone()
    if is_first and not settings.contact:
        log.info("Sites cannot tell who is crawling: set contact under [crawl] in cutline.toml.")
    reports = [SourceReport(source) for source in own]
    run_alone(Workspace(workspace), "crawl", partial(_crawl, plan, reports))
    return CrawlReport(reports, [source.url for source in others])


def _moment(since: date | str | None) -> datetime | None:
    if isinstance(since, str):
        if (parsed := read_date(since)) is None:
            raise CutlineError(f"'{since}' is not one whole date; write it as YYYY-MM-DD")
        since = parsed
    if since is None:
        return None
    moment = since if isinstance(since, datetime) else datetime.combine(since, datetime.min.time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


async def _crawl(plan: Plan, reports: list[SourceReport], archive: Archive) -> None:
    started_at = now_text()
    active = [report for report in not_removed(archive, reports) if _queue_source(archive, report)]
    async with working(
        archive, plan.settings, active, follows=True, since=plan.since, max_articles=plan.max_articles
    ) as work:
        await run_spider(PhotoSpider, work, plan)
    for source, host in work.frontier.article_hosts if plan.elsewhere else ():
        if publisher_of(f"http://{host}") in plan.elsewhere:
            work.reports[source].strays.append(host)
    _log_run(archive, active, started_at, work.client.addresses.public)


def _queue_source(archive: Archive, report: SourceReport) -> bool:
    """Queue the source itself, and say whether it takes part in the run."""
    try:
        with archive.transaction():
            queue_listing(archive, report.source, report.source, Place())
            archive.db.execute("INSERT OR IGNORE INTO sources (url) VALUES (?)", (report.source,))
    except Rejected as error:
        report.failure = str(error)
        return False
    (report.kind,) = archive.db.execute("SELECT kind FROM sources WHERE url = ?", (report.source,)).fetchone()
    return True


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
