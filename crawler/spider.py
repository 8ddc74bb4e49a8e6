"""The spider: it turns each waiting URL into a request, and each response into rows of the archive."""

import asyncio
import logging
import os
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from scrapy import Request
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response

from ..dataset.archive import Archive, StoredFile
from ..dataset.errors import Rejected
from ..dataset.progress import Advance
from ..dataset.urls import page_url
from ..dataset.wanted import Wanted
from .discovery.urls import is_home
from .extraction import Page, Selectors
from .failures import Passing
from .following import Follower
from .frontier import Frontier, Job
from .listings import MAX_LISTING_BYTES, Listing
from .net.addresses import Addresses
from .net.engine import PoliteSpider
from .net.errand import Errand
from .net.hosts import Hosts
from .net.permissions import Permissions
from .pages import Listed, article_key, is_taken, read_page, record_page, settle_page, take_page, with_listed
from .photos import known_file, record_photo, store_photo
from .report import SourceReport
from .settings import CrawlSettings

Result = TypeVar("Result")

log = logging.getLogger(__name__)

# A page that is closed to us still has the photos that its publisher put in a feed.
_CLOSED = ("http-401", "http-402", "http-403")


@dataclass(frozen=True)
class Plan:
    """What one run is to do."""

    settings: CrawlSettings
    sources: dict[str, Selectors | None]
    follows: bool  # whether the sources are URLs to read, or only the names under which photos wait
    since: datetime | None = None
    max_articles: int | None = None


class PhotoSpider(PoliteSpider):
    """Only this thread writes rows. Parsing, decoding and writing files go to other threads."""

    def __init__(
        self,
        archive: Archive,
        plan: Plan,
        hosts: Hosts,
        addresses: Addresses,
        frontier: Frontier,
        reports: dict[str, SourceReport],
        advance: Advance,
    ) -> None:
        super().__init__(plan.settings, hosts, addresses)
        self._archive = archive
        self._plan = plan
        self._frontier = frontier
        self._reports = reports
        self._advance = advance
        self._workers = ThreadPoolExecutor(min(os.cpu_count() or 1, 3) + 1)
        self._reader = ThreadPoolExecutor(1)
        self._followers = {
            source: Follower(
                archive, frontier, report, self._reader, since=plan.since, is_trial=bool(plan.max_articles)
            )
            for source, report in reports.items()
        }

    async def start(self) -> AsyncIterator[Request]:
        try:
            while job := await self._frontier.next():
                if request := self._begin(job):
                    yield request
                else:
                    await asyncio.sleep(0)
        except Exception as error:
            self._abort(error)

    def closed(self, reason: str) -> None:
        for threads in (self._workers, self._reader):
            threads.shutdown(cancel_futures=True)
        if self._plan.follows:
            for source, follower in self._followers.items():
                self._reports[source].failure = follower.failure

    def _begin(self, job: Job) -> Request | None:
        """The job's request, or None if it was settled without one."""
        try:
            if not self._settle_from_archive(job):
                return self._request(job)
        except Exception as error:
            self._fail_now(job, error)
        return None

    def _settle_from_archive(self, job: Job) -> bool:
        if job.kind == "photo":
            wanted = Wanted.from_json(job.payload)
            if known := known_file(self._archive, job.url, wanted, self._frontier.run):
                with self._settling(job):
                    self._add_photo(job, wanted, known)
                return True
        elif self._reports[job.source].kind == "article" and is_taken(self._archive, job.url):
            with self._settling(job):
                self._followers[job.source].unchanged(job)
            return True
        return False

    def _request(self, job: Job) -> Request:
        named = job.source if self._plan.follows else ""
        conditions = {}
        if job.kind == "photo":
            named = job.url if Wanted.from_json(job.payload).named else named
            errand = Errand("photo", int(self.options.max_photo_mb * 1e6), named)
            callback = self.parse_photo
        elif job.kind == "article":
            errand = Errand("article", int(self.options.max_page_mb * 1e6), named)
            callback = self.parse_article
        else:
            errand = Errand("listing", MAX_LISTING_BYTES, named)
            conditions = Listing.from_json(job.payload).validators.conditions(self._plan.since)
            callback = self.parse_listing
        return Request(
            job.url,
            callback,
            headers=conditions,
            meta=errand.meta(),
            errback=self.failed,
            cb_kwargs={"job": job},
        )

    async def parse_listing(self, response: Response, job: Job) -> None:
        with self._settling(job):
            follower, report = self._followers[job.source], self._reports[job.source]
            if response.status == 304:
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
        return list((await self._permissions.robots(response.url, Errand("listing", 0, job.source))).sitemaps)

    async def _take_named_article(self, job: Job, response: Response) -> None:
        await self._permissions.check(response.url, Errand("article", 0, job.source))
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

    @property
    def _permissions(self) -> Permissions:
        permissions = self.crawler.get_downloader_middleware(Permissions)
        assert permissions
        return permissions

    async def parse_article(self, response: Response, job: Job) -> None:
        with self._settling(job):
            url, selectors = response.url, self._plan.sources[job.source]
            if url != job.url and is_home(url) and not is_home(job.url):
                raise Rejected("sent-to-home-page", f"it redirects to {url}")
            page = await self._work(
                lambda: read_page(url, response.body, response.headers.to_tuple_list(), selectors=selectors)
            )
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

    async def parse_photo(self, response: Response, job: Job) -> None:
        with self._settling(job):
            wanted, headers = Wanted.from_json(job.payload), response.headers.to_tuple_list()
            file = await self._work(
                lambda: store_photo(self._archive, wanted, response.body, headers, self.options)
            )
            self._add_photo(job, wanted, file)

    def _add_photo(self, job: Job, wanted: Wanted, file: StoredFile) -> None:
        with self._archive.transaction():
            record_photo(self._archive, wanted, file)
            self._frontier.done(job, sha256=file.sha256)

    def failed(self, failure: Any) -> None:
        job, error = failure.request.cb_kwargs["job"], failure.value
        is_closed = job.kind == "article" and isinstance(error, Rejected) and error.reason in _CLOSED
        if is_closed and Listed.from_json(job.payload).photos:
            with self._settling(job):
                self._add_page(job, job.url, Page([], None, "", frozenset(), None, False))
        else:
            self._fail_now(job, error)

    def _fail_now(self, job: Job, error: BaseException) -> None:
        with suppress(asyncio.CancelledError), self._settling(job):
            raise error

    @contextmanager
    def _settling(self, job: Job) -> Iterator[None]:
        """The end of a job. A failure of storage, such as a full disk, ends the run; any other is counted."""
        try:
            try:
                yield
            except Rejected as error:
                self._count(job, error)
            except (OSError, sqlite3.Error, DownloadCancelledError):
                raise
            except Exception as error:  # one strange URL must not end every crawl that meets it
                log.warning("Cannot handle %s: %r", job.url, error)
                self._count(job, Passing("unexpected-error", repr(error)))
            self._frontier.wake_new()
            self._advance(1)
        except DownloadCancelledError:
            pass  # the run was interrupted, and the job still waits
        except Exception as error:
            self._abort(error)
        finally:
            self._frontier.release(job)

    def _count(self, job: Job, error: Rejected) -> None:
        if job.kind == "listing" and Listing.from_json(job.payload).place.guessed:
            return self._frontier.done(job)
        self._frontier.failed(job, error)
        report = self._reports[job.source]
        report.drops[error.reason] += 1
        if job.kind == "listing":
            self._followers[job.source].failed(job, error)
        elif not self._plan.follows:
            report.failure = str(error)

    def _abort(self, error: Exception) -> None:
        self.error = self.error or error
        self._frontier.stop()

    async def _work(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._workers, work)
