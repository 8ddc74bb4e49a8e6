"""The spider: it turns each job into a request, and each response into an item or into further jobs."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, ClassVar

from scrapy import Request, signals
from scrapy.http import Response

from ..common.errors import Rejected
from ..dataset.archive.crawling.jobs import Job
from ..dataset.archive.queue import PendingPhoto, article_key, is_done
from ..dataset.urls import page_url
from .discovery.pages import is_front_page
from .discovery.urls import is_home
from .engine import SCRAPY_SETTINGS, PoliteSpider
from .extraction import Page
from .headers import header_pairs
from .items import PageItem, PhotoItem
from .middlewares.tdmrep import TdmRepMiddleware
from .pipelines.pages import read_page, with_listed
from .queue.failures import TransientError
from .queue.listing_reader import ListingReader
from .queue.listings import Listed, Listing
from .session import CrawlSession
from .settings import CrawlSettings

# A page that is closed to us still has the photos that its publisher put in a feed.
_CLOSED = ("http-401", "http-402", "http-403")


class PhotoSpider(PoliteSpider):
    """It has no start requests: the scheduler asks it for the request of each job in the archive's queue."""

    custom_settings: ClassVar[dict[str, Any]] = {  # pyright: ignore[reportIncompatibleVariableOverride]
        "SCHEDULER": "cutline.crawler.queue.scheduler.ArchiveScheduler",
        "DOWNLOADER_MIDDLEWARES_BASE": SCRAPY_SETTINGS["DOWNLOADER_MIDDLEWARES_BASE"]
        | {"cutline.crawler.middlewares.stored.StoredPhotoMiddleware": 60},
        "ITEM_PIPELINES_BASE": {
            "cutline.crawler.pipelines.storing.PagePipeline": 1000,
            "cutline.crawler.pipelines.storing.PhotoPipeline": 1000,
        },
    }

    def __init__(self, options: CrawlSettings, session: CrawlSession) -> None:
        super().__init__(options, session.hosts, session.addresses)
        self.session = session
        self._thread = ThreadPoolExecutor(1)
        sources = () if session.plan.only_photos else session.reports
        self._readers = {source: ListingReader(session, source, self._thread) for source in sources}
        session.listing_failed = lambda job, error: self._readers[job.source].failed(job, error)

    @classmethod
    def from_crawler(cls, crawler: Any, *arguments: Any, **options: Any) -> "PhotoSpider":
        spider = super().from_crawler(crawler, *arguments, **options)
        crawler.signals.connect(spider._opened, signals.spider_opened)
        crawler.signals.connect(spider._item_dropped, signals.item_dropped)
        crawler.signals.connect(spider._item_error, signals.item_error)
        return spider

    def _opened(self) -> None:
        self.session.stats = self.crawler.stats
        asyncio.get_running_loop().call_later(self.options.max_hours * 3600, self.hosts.stop)

    def closed(self, reason: str) -> None:
        self._thread.shutdown(cancel_futures=True)
        for source, reader in self._readers.items():
            self.session.reports[source].failure = reader.failure

    def request_for(self, job: Job) -> Request | None:
        """The job's request, or None if it was settled without one."""
        # A cached listing would hide the news, and a cached answer would fail again.
        meta = {"job": job, "dont_cache": job.kind == "listing" or job.attempts > 0}
        arguments: dict[str, Any] = {"meta": meta, "errback": self.failed}
        if job.kind == "article":
            return self.request(job.url, "article", job.source, callback=self.parse_article, **arguments)
        if job.kind == "photo":
            pending = meta["pending"] = PendingPhoto.from_json(job.payload)
            named = job.url if pending.named else "" if self.session.plan.only_photos else job.source
            return self.request(job.url, "photo", named, callback=self.parse_photo, **arguments)
        if self.session.reports[job.source].kind == "article" and is_done(
            self.session.archive, page_url(job.url)
        ):
            return self._readers[job.source].unchanged(job)
        arguments["headers"] = Listing.from_json(job.payload).validators.conditions(self.session.plan.since)
        return self.request(job.url, "listing", job.source, callback=self.parse_listing, **arguments)

    async def parse_listing(self, response: Response) -> AsyncIterator[PageItem]:
        job: Job = response.meta["job"]
        reader, report, item = self._readers[job.source], self.session.reports[job.source], None
        with self.session.handling(job):
            if response.status == 304 or reader.has_read(job, response):
                reader.unchanged(job)
                self.session.release(job)
                return
            is_source = Listing.from_json(job.payload).place.depth == 0
            found = await reader.discover(response)
            if found.kind != "article":
                is_front = is_source and (found.home or (found.kind == "section" and is_home(job.url)))
                await reader.follow(
                    job, response, found, response.meta.get("sitemaps", []) if is_front else None
                )
                self.session.release(job)
            elif is_source and report.kind in ("", "article"):
                if tdmrep := self.crawler.get_downloader_middleware(TdmRepMiddleware):
                    await tdmrep.check(self.request(response.url, "article", job.source))
                item = await self._read(job, response)
                reader.reached_articles = True
            else:
                raise TransientError("not-a-listing", "it gave a page that leads to no articles")
            if is_source:
                report.kind = found.kind
        if item:
            yield item

    async def parse_article(self, response: Response) -> AsyncIterator[PageItem]:
        job, item = response.meta["job"], None
        with self.session.handling(job):
            if (
                response.url != job.url
                and not is_home(job.url)
                and is_front_page(response.body, response.url)
            ):
                raise Rejected("sent-to-home-page", f"it redirects to {response.url}")
            item = await self._read(job, response)
        if item:
            yield item

    async def _read(self, job: Job, response: Response) -> PageItem:
        url, headers, selectors = (
            response.url,
            header_pairs(response),
            self.session.plan.selectors[job.source],
        )
        page = await self.session.workers.run(
            read_page, url, response.body, headers, selectors, datetime.now(UTC)
        )
        self.session.reports[job.source].articles += 1
        if not page.photos and article_key(page_url(url)) != article_key(page_url(job.url)):
            url = job.url  # many articles may end at one consent or log-in page
        return PageItem(url, with_listed(page, Listed.from_json(job.payload)), response.body, headers, job)

    def parse_photo(self, response: Response) -> Iterator[PhotoItem]:
        job, said = response.meta["job"], response.meta["pending"].sighting
        self.session.frontier.fetched(job, len(response.body))
        self.hosts.on_room()
        sha256 = response.meta.get("stored_sha256", "")
        yield PhotoItem(
            said.image_url,
            said.page_url,
            said.caption,
            said.credit,
            response.body,
            header_pairs(response),
            job,
            sha256,
        )

    def failed(self, failure: Any) -> Iterator[PageItem]:
        job, error = failure.request.meta["job"], failure.value
        is_closed = job.kind == "article" and isinstance(error, Rejected) and error.reason in _CLOSED
        if is_closed and (listed := Listed.from_json(job.payload)).photos:
            yield PageItem(
                job.url, with_listed(Page([], None, "", frozenset(), None, False), listed), b"", [], job
            )
        else:
            self.session.fail(job, error)

    def _item_dropped(self, item: object, exception: Exception) -> None:
        if isinstance(item, PageItem | PhotoItem):
            self.session.fail(item.job, Rejected("dropped-item", str(exception)))

    def _item_error(self, item: object, failure: Any) -> None:
        if isinstance(item, PageItem | PhotoItem):
            self.session.fail(item.job, failure.value)
