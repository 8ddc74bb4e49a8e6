"""One polite, guarded fetch that stores nothing."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from scrapy import Request

from ..dataset.errors import CutlineError, Rejected
from ..dataset.urls import web_url
from ..dataset.workspace import Workspace, WorkspaceLike
from .net.addresses import Addresses
from .net.engine import PoliteSpider, on_own_loop, run_spider
from .net.errand import Errand
from .net.hosts import Hosts
from .pages import charset
from .settings import CrawlSettings


@dataclass(frozen=True)
class FetchedPage:
    url: str  # after redirects
    body: bytes
    encoding: str | None  # as the Content-Type header gives it


class _OnePage(PoliteSpider):
    def __init__(self, url: str, settings: CrawlSettings, pages: list[FetchedPage]) -> None:
        super().__init__(settings, Hosts(settings), Addresses(settings.allow))
        self._url = url
        self._pages = pages

    async def start(self) -> AsyncIterator[Request]:
        errand = Errand("article", int(self.options.max_page_mb * 1e6), self._url)
        try:
            response = await self.crawler.engine.download_async(Request(self._url, meta=errand.meta()))
            self._pages.append(
                FetchedPage(response.url, response.body, charset(response.headers.to_tuple_list()))
            )
        except Exception as error:
            self.error = error
        return
        yield


def fetch_page(url: str, workspace: WorkspaceLike = ".") -> FetchedPage:
    """The page at a URL that the user named, under the workspace's `[crawl]` settings if it has any."""
    settings = Workspace(workspace).settings("crawl", CrawlSettings)
    pages: list[FetchedPage] = []
    try:
        address = web_url(url)
        on_own_loop(lambda: run_spider(_OnePage, address, settings, pages))
    except Rejected as error:
        raise CutlineError(f"cannot fetch {url}: {error}") from error
    return pages[0]
