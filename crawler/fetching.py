"""Polite, guarded fetching that follows no links: one page, or the photos that imports left waiting."""

from collections.abc import AsyncIterator, Iterable
from concurrent.futures import Future
from dataclasses import dataclass

from scrapy.http import Request, Response

from ..common.errors import CutlineError, Rejected
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset.archive import Archive
from ..dataset.archive.queue import waiting_imports
from ..dataset.urls import web_url
from .engine import PoliteSpider, on_own_loop, run_spider
from .headers import charset, header_pairs
from .middlewares.addresses import AddressPolicy
from .queue.hosts import Hosts
from .report import CrawlReport, SourceReport
from .runs import run_session
from .session import Plan
from .settings import CrawlSettings
from .sources.configuration import load_sources


@dataclass(frozen=True)
class FetchedPage:
    url: str  # after redirects
    body: bytes
    encoding: str | None  # as the Content-Type header gives it


class _PageSpider(PoliteSpider):
    def __init__(self, options: CrawlSettings, url: str, answer: Future[Response]) -> None:
        super().__init__(options, Hosts(options), AddressPolicy(options.allow))
        self._url, self._answer = url, answer

    async def start(self) -> AsyncIterator[Request]:
        yield self.request(
            self._url,
            "article",
            self._url,
            callback=self._answer.set_result,
            errback=lambda failure: self._answer.set_exception(failure.value),
        )


def fetch_page(url: str, workspace: WorkspaceLike = ".") -> FetchedPage:
    """The page at a URL that the user named, under the workspace's `[crawl]` settings if it has any."""
    workspace, answer = Workspace(workspace), Future[Response]()
    settings = workspace.settings("crawl", CrawlSettings)
    try:
        on_own_loop(lambda: run_spider(_PageSpider, workspace, settings, web_url(url), answer))
        if not answer.done():
            raise Rejected("lost", "a middleware did not pass it on")
        response = answer.result()
    except Rejected as error:
        raise CutlineError(f"cannot fetch {url}: {error}") from error
    return FetchedPage(response.url, response.body, charset(header_pairs(response)))


def fetch_wanted(
    workspace: WorkspaceLike,
    *,
    delay: float | None = None,
    allow: Iterable[str] = (),
    source: str | Iterable[str] | None = None,
) -> CrawlReport:
    """Fetch the photos that imports and hydrations left waiting.

    Parameters
    ----------
    workspace : path-like
        The folder of the archive.
    delay : float, optional
        Seconds between requests to one host, in place of the setting.
    allow : iterable of str
        Hosts on non-public addresses that the photos may come from, besides the configured ones.
    source : str or iterable of str, optional
        Fetch only the photos that wait under these names.

    Returns
    -------
    CrawlReport
        Each import's photos and drops.

    Examples
    --------
    >>> fetch_wanted("workspace", allow=["photos.intranet"]).photos  # doctest: +SKIP
    120
    """
    workspace = Workspace(workspace)
    settings = workspace.settings("crawl", CrawlSettings, delay=delay)
    settings = settings.model_copy(update={"allow": (*settings.allow, *allow)})
    plan = Plan(settings, only_photos=True, named_urls=tuple(each.url for each in load_sources(workspace)))
    with Archive(workspace) as archive:
        names = (
            waiting_imports(archive) if source is None else [source] if isinstance(source, str) else source
        )
    reports = [SourceReport(name) for name in names]
    session, stats = run_session(workspace, workspace, plan, reports)
    for name, failure in session.last_failures.items():
        if not session.reports[name].photos:
            session.reports[name].failure = failure
    return CrawlReport(reports, stats=stats)
