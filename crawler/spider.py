"""The spider: it turns each job into a request, and each response into an item or into further jobs."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

from scrapy import Request, signals
from scrapy.http import Response

from ..common.errors import Rejected
from ..dataset.archive.crawling.jobs import Job
from ..dataset.archive.queue import is_done
from ..dataset.urls import page_url
from .discovery import is_listing
from .discovery.pages import is_front_page
from .discovery.urls import is_home
from .engine import SCRAPY_SETTINGS, PoliteSpider
from .headers import header_pairs
from .items import PageItem, PhotoItem
from .middlewares.publishers import PublisherMiddleware
from .middlewares.statuses import redirected
from .queue.articles import Listed
from .queue.failures import TransientError
from .queue.listing_reader import ListingReader
from .queue.listings import Listing
from .reading import PageReader
from .session import CrawlSession
from .settings import CrawlSettings


class PhotoSpider(PoliteSpider):
    """It has no start requests: the scheduler asks it for the request of each job in the archive's queue."""

    custom_settings: ClassVar[dict[str, Any]] = {  # pyright: ignore[reportIncompatibleVariableOverride]
        "SCHEDULER": "cutline.crawler.queue.scheduler.ArchiveScheduler",
        "DOWNLOADER_MIDDLEWARES_BASE": SCRAPY_SETTINGS["DOWNLOADER_MIDDLEWARES_BASE"]
        | {
            "cutline.crawler.middlewares.stored.TakeDownMiddleware": 55,
            "cutline.crawler.middlewares.stored.StoredPhotoMiddleware": 60,
            "cutline.crawler.middlewares.publishers.PublisherMiddleware": 70,
        },
        "ITEM_PIPELINES_BASE": {
            "cutline.crawler.pipelines.storing.PagePipeline": 1000,
            "cutline.crawler.pipelines.storing.PhotoPipeline": 1000,
        },
    }

    def __init__(self, options: CrawlSettings, session: CrawlSession) -> None:
        super().__init__(options, session.hosts, session.addresses)
        self.session = session
        self._pages, self._thread = PageReader(session), ThreadPoolExecutor(1)
        self._readers = {source: ListingReader(session, source, self._thread) for source in session.followed}
        session.listing_failed = lambda job, error: self._readers[job.source].failed(job, error)

    @classmethod
    def from_crawler(cls, crawler: Any, *arguments: Any, **options: Any) -> "PhotoSpider":
        spider = super().from_crawler(crawler, *arguments, **options)
        crawler.signals.connect(spider._item_dropped, signals.item_dropped)
        crawler.signals.connect(spider._item_error, signals.item_error)
        return spider

    async def start(self) -> AsyncIterator[PageItem]:
        """Stored pages are read before anything is fetched, so that none can overrule a newer response."""
        self.session.stats = self.crawler.stats
        try:
            async for item in self._pages.reread():
                yield item
        except Exception as error:
            self.session.abort(error)
        self.session.is_fetching = True
        asyncio.get_running_loop().call_later(self.options.max_hours * 3600, self.hosts.stop)

    def closed(self, reason: str) -> None:
        self._thread.shutdown(cancel_futures=True)
        for source in self._readers.keys() & self.session.plan.sources:
            report, reader = self.session.reports[source], self._readers[source]
            report.failure, report.gap = reader.failure, reader.gap

    def request_for(self, job: Job) -> Request | None:
        """The job's request, or None if it was settled without one."""
        session, meta = self.session, dict[str, Any](job=job)
        named = job.source if job.source in session.crawled else ""
        # A cache would hide a listing's news or an article's change, or give the same failure again.
        meta["dont_cache"] = job.kind == "listing" or job.run > 0
        arguments: dict[str, Any] = {"meta": meta, "errback": self.failed}
        if job.kind == "photo":
            meta["pending"] = job.pending
            return self.request(job.url, "photo", named, callback=self.parse_photo, **arguments)
        if job.kind != "listing":
            return self.request(job.url, "article", named, callback=self.parse_article, **arguments)
        listing = Listing.from_json(job.payload)
        may_be_read = listing.place.may_be_article or (
            session.reports[job.source].kind == "article" and job.source not in session.plan.named
        )
        if may_be_read and is_done(session.archive, page_url(job.url)):
            return self._readers[job.source].unchanged(job)
        if not listing.place.gap_start:
            arguments["headers"] = listing.validators.conditions(session.plan.since)
        return self.request(job.url, "listing", named, callback=self.parse_listing, **arguments)

    async def parse_listing(self, response: Response) -> AsyncIterator[PageItem | Request]:
        job, output = response.meta["job"], None
        with self.session.handling(job):
            if not (output := await self._follow(job, response)):
                self.session.release(job)
        if output:
            yield output

    async def _follow(self, job: Job, response: Response) -> PageItem | Request | None:
        reader, report = self._readers[job.source], self.session.reports[job.source]
        if response.status == 304 or reader.has_read(job, response):
            return reader.unchanged(job)
        place, item = Listing.from_json(job.payload).place, None
        found = await reader.discover(job, response)
        if found.kind != "article":
            is_front = not place.depth and (found.home or (found.kind == "section" and is_home(job.url)))
            await reader.follow(job, response, found, response.meta.get("sitemaps", []) if is_front else None)
        elif isinstance(item := await self._read(job, response), Request):
            return item
        elif item.failure and not place.depth:
            raise item.failure
        elif place.may_be_article or (not place.depth and report.kind in ("", "article")):
            if publishers := self.crawler.get_downloader_middleware(PublisherMiddleware):
                await publishers.check_source(response.url, job.source)
            reader.reached_articles = True
        else:
            raise TransientError("not-a-listing", "it gave a page that leads to no articles")
        if not place.depth:
            report.kind = found.kind
        return item

    async def parse_article(self, response: Response) -> AsyncIterator[PageItem | Request]:
        job, output = response.meta["job"], None
        with self.session.handling(job):
            if (
                response.url != job.url
                and not is_home(job.url)
                and is_front_page(response.body, response.url)
            ):
                notice = (await self._pages.read(job, response)).failure
                if notice and notice.reason in ("maintenance-page", "challenge-page", "consent-page"):
                    raise notice
                raise Rejected("sent-to-home-page", f"it redirects to {response.url}")
            if job.kind == "article" and not _is_html(response) and is_listing(response.body):
                self._readers[job.source].adopt(job)
                self.session.release(job)
            else:
                output = await self._read(job, response)
        if output:
            yield output

    async def _read(self, job: Job, response: Response) -> PageItem | Request:
        item = await self._pages.read(job, response)
        if item.page.refresh_url and response.request:
            return redirected(response.request, item.page.refresh_url)
        return item

    def parse_photo(self, response: Response) -> Iterator[PhotoItem]:
        job, said = response.meta["job"], response.meta["pending"].sighting
        self.session.frontier.fetched(job, len(response.body))
        self.hosts.on_room()
        yield PhotoItem(
            said.image_url,
            said.page_url,
            said.caption,
            said.credit,
            response.body,
            header_pairs(response),
            job,
            response.meta.get("stored_sha256", ""),
        )

    def failed(self, failure: Any) -> Iterator[PageItem]:
        """A page that is closed to us still has the photos in its feed, unless it asks to be paid for."""
        job, error = failure.request.meta["job"], failure.value
        is_closed = isinstance(error, Rejected) and error.reason in ("http-401", "http-403")
        if job.kind == "article" and is_closed and Listed.from_json(job.payload).photos:
            yield self._pages.closed(job, error)
        else:
            self.session.fail(job, error)

    def _item_dropped(self, item: object, exception: Exception) -> None:
        if isinstance(item, PageItem | PhotoItem):
            self.session.fail(item.job, Rejected("dropped-item", str(exception)))

    def _item_error(self, item: object, failure: Any) -> None:
        if isinstance(item, PageItem | PhotoItem):
            self.session.fail(item.job, failure.value)


def _is_html(response: Response) -> bool:
    """Whether it plainly is, which spares most articles a second decoding."""
    return response.body[:100].lstrip().lower().startswith((b"<!doctype html", b"<html"))
