"""Polite, guarded fetching that follows no links: one page, or the photos that imports left waiting."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..common.errors import CutlineError, Rejected
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset.archive import Archive
from ..dataset.urls import web_url
from .net.addresses import Addresses
from .net.client import Client
from .net.errand import Errand
from .net.hosts import Hosts
from .net.loop import on_own_loop
from .net.replies import charset
from .report import CrawlReport, SourceReport
from .settings import CrawlSettings
from .sources.entries import read_entries
from .work import not_removed, run_alone, working


@dataclass(frozen=True)
class FetchedPage:
    url: str  # after redirects
    body: bytes
    encoding: str | None  # as the Content-Type header gives it


def fetch_page(url: str, workspace: WorkspaceLike = ".") -> FetchedPage:
    """The page at a URL that the user named, under the workspace's `[crawl]` settings if it has any."""
    settings = Workspace(workspace).settings("crawl", CrawlSettings)

    async def fetch() -> FetchedPage:
        address = web_url(url)
        async with Client(settings, Hosts(settings), Addresses(settings.allow)) as client:
            reply = await client.fetch(address, Errand("article", int(settings.max_page_mb * 1e6), address))
        return FetchedPage(reply.url, reply.body, charset(reply.headers))

    try:
        return on_own_loop(fetch)
    except Rejected as error:
        raise CutlineError(f"cannot fetch {url}: {error}") from error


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
    named = [each.url for each in read_entries(workspace)]
    settings = settings.model_copy(update={"allow": (*settings.allow, *allow)})
    with Archive(workspace) as archive:
        query = "SELECT DISTINCT source FROM urls WHERE state = 'waiting' EXCEPT SELECT url FROM sources"
        sources = [source] if source is not None else [name for (name,) in archive.db.execute(query)]
    reports = [SourceReport(name) for name in sources]

    async def fetch(archive: Archive) -> None:
        async with working(
            archive, settings, not_removed(archive, reports), follows=False, named=named
        ) as work:
            while job := await work.frontier.next():
                work.photos.begin(job)
        for name, error in work.outcomes.last_failures.items():
            if not work.reports[name].photos:
                work.reports[name].failure = str(error)

    run_alone(workspace, "fetch", fetch)
    return CrawlReport(reports)
