"""The spider: it turns each waiting page into a request, and each response into rows of the archive."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response

from ..common.errors import Rejected
from ..dataset.urls import page_url
from .discovery import MAX_LISTING_BYTES
from .discovery.pages import is_front_page
from .discovery.urls import is_home
from .extraction import Page, Selectors
from .following import Follower
from .listings import Listing
from .net.engine import PoliteSpider
from .net.errand import Errand
from .pages import Listed, article_key, is_taken, read_page, record_page, settle_page, take_page, with_listed
from .queue.failures import Passing
from .queue.frontier import Job
from .settings import CrawlSettings
from .work import Work

# A page that is closed to us still has the photos that its publisher put in a feed.
_CLOSED = ("http-401", "http-402", "http-403")


@dataclass(frozen=True)
class Plan:
    """What one run is to do."""

    settings: CrawlSettings
    sources: dict[str, Selectors | None]
    since: datetime | None = None
    max_articles: int | None = None
    elsewhere: frozenset[str] = frozenset()  # the publishers that other shards crawl


class PhotoSpider(PoliteSpider):
    """Parsing goes to other threads. Photos need no parsing, so they go round Scrapy, to `PhotoFetcher`."""

    def __init__(self, work: Work, plan: Plan) -> None:
        super().__init__(work.client)
        self._plan = plan
        self._archive, self._frontier, self._reports = work.archive, work.frontier, work.reports
        self._outcomes, self._photos = work.outcomes, work.photos
        self._workers = ThreadPoolExecutor(min(os.cpu_count() or 1, 3) + 1)
        self._reader = ThreadPoolExecutor(1)
        is_trial = bool(plan.max_articles)
        self._followers = {
            source: Follower(
                work.archive, work.frontier, report, self._reader, since=plan.since, is_trial=is_trial
            )
            for source, report in work.reports.items()
        }

    async def start(self) -> AsyncIterator[Request]:
        try:
            while job := await self._frontier.next():
                if job.kind == "photo":
                    self._photos.begin(job)
                elif request := self._begin(job):
                    yield request
                else:
                    await asyncio.sleep(0)
        except Exception as error:
            self._outcomes.abort(error)

    def closed(self, reason: str) -> None:
        for threads in (self._workers, self._reader):
            threads.shutdown(cancel_futures=True)
        for source, follower in self._followers.items():
            self._reports[source].failure = follower.failure

    def _begin(self, job: Job) -> Request | None:
        """The job's request, or None if it was settled without one."""
        try:
            if not (self._reports[job.source].kind == "article" and is_taken(self._archive, job.url)):
                return self._request(job)
        except Exception:
            with self._settling(job):
                raise
        else:
            with self._settling(job):
                self._followers[job.source].unchanged(job)
        return None

    def _request(self, job: Job) -> Request:
        if job.kind == "article":
            errand = Errand("article", int(self._plan.settings.max_page_mb * 1e6), job.source)
            callback = self.parse_article
        else:
            conditions = Listing.from_json(job.payload).validators.conditions(self._plan.since)
            errand = Errand("listing", MAX_LISTING_BYTES, job.source, conditions)
            callback = self.parse_listing
        return Request(
            job.url, callback, meta={"errand": errand}, errback=self.failed, cb_kwargs={"job": job}
        )

    async def parse_listing(self, response: Response, job: Job) -> None:
        with self._settling(job):
            follower, report = self._followers[job.source], self._reports[job.source]
            if response.status == 304 or follower.has_read(job, response):
                return follower.unchanged(job)
            is_source = Listing.from_json(job.payload).place.depth == 0
            found = await follower.discover(response)
            if found.kind == "article":
                if not is_source or report.kind not in ("", "article"):
                    raise Passing("not-a-listing", "it gave a page that leads to no articles")
                await self._take_named_article(job, response)
                follower.unchanged(job)
            else:
                is_front = is_source and (found.home or (found.kind == "section" and is_home(job.url)))
                await follower.follow(
                    job, response, found, await self._sitemaps(job, response) if is_front else None
                )
            if is_source:
                report.kind = found.kind

    async def _sitemaps(self, job: Job, response: Response) -> list[str]:
        return list(
            (await self.client.permissions.robots(response.url, Errand("listing", 0, job.source))).sitemaps
        )

    async def _take_named_article(self, job: Job, response: Response) -> None:
        await self.client.permissions.check(response.url, Errand("article", 0, job.source))
        report, selectors = self._reports[job.source], self._plan.sources[job.source]
        with self._archive.transaction():
            report.drops += take_page(
                self._archive,
                job.source,
                response.url,
                response.body,
                response.headers.to_tuple_list(),
                selectors=selectors,
            )
            if is_taken(self._archive, response.url):
                settle_page(self._archive, job.source, page_url(job.url))
        report.articles += 1

    async def parse_article(self, response: Response, job: Job) -> None:
        with self._settling(job):
            url, selectors = response.url, self._plan.sources[job.source]
            if url != job.url and not is_home(job.url) and is_front_page(response.body, url):
                raise Rejected("sent-to-home-page", f"it redirects to {url}")
            read = partial(
                read_page, url, response.body, response.headers.to_tuple_list(), selectors=selectors
            )
            page = await asyncio.get_running_loop().run_in_executor(self._workers, read)
            self._reports[job.source].articles += 1
            self._add_page(job, url, page)

    def _add_page(self, job: Job, url: str, page: Page) -> None:
        has_moved = article_key(page_url(url)) != article_key(job.url)
        if has_moved and not page.photos:
            url, has_moved = job.url, False  # many articles may end at one consent or log-in page
        page = with_listed(page, Listed.from_json(job.payload))
        drops = self._reports[job.source].drops
        with self._archive.transaction():
            if self._plan.since and page.published and page.published < self._plan.since:
                self._frontier.postpone(job, page.published)
                drops["before-since"] += 1
                return
            if not is_taken(self._archive, url):
                drops += record_page(self._archive, job.source, url, page)
            if has_moved:
                self._frontier.done(job)

    def failed(self, failure: Any) -> None:
        job, error = failure.request.cb_kwargs["job"], failure.value
        is_closed = job.kind == "article" and isinstance(error, Rejected) and error.reason in _CLOSED
        if is_closed and Listed.from_json(job.payload).photos:
            with self._settling(job):
                self._add_page(job, job.url, Page([], None, "", frozenset(), None, False))
        elif isinstance(error, DownloadCancelledError | asyncio.CancelledError):
            self._frontier.release(job)  # the run was interrupted, and the job still waits
        else:
            with self._settling(job):
                raise error

    @contextmanager
    def _settling(self, job: Job) -> Iterator[None]:
        count = self._count_listing if job.kind == "listing" else None
        with self._outcomes.ending(job), self._outcomes.counting(job, count):
            yield

    def _count_listing(self, job: Job, error: Rejected) -> None:
        if Listing.from_json(job.payload).place.guessed:
            return self._frontier.done(job)
        self._outcomes.count(job, error)
        self._followers[job.source].failed(job, error)
