"""What the spider, the scheduler and the pipelines share in one run, and how a job ends."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.statscollectors import StatsCollector

from ..common.errors import Rejected
from ..common.progress import Advance
from ..dataset.archive import Archive
from ..dataset.archive.bans import forget_showing
from ..dataset.archive.crawling import runs
from ..dataset.archive.crawling.counts import sightings_after
from ..dataset.archive.crawling.jobs import Job, Jobs
from ..dataset.archive.crawling.retries import return_to_article
from ..dataset.archive.store import Removed
from ..dataset.urls import host_of, web_url
from .extraction import Selectors
from .headers import HeaderPairs, header
from .middlewares.addresses import AddressPolicy
from .queue.failures import (
    RETRY_FOR,
    RETURNS_TO_AN_ARTICLE,
    Interrupted,
    TransientError,
    is_worth_retrying,
    may_have_expired,
)
from .queue.frontier import Frontier
from .queue.hosts import Hosts
from .report import SourceReport
from .settings import CrawlSettings
from .workers import Workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """What one run is to do."""

    settings: CrawlSettings
    sources: frozenset[str] = frozenset()  # whose listings are read; of any other, only what waits is fetched
    named: frozenset[str] = frozenset()  # of those, the ones that the user named for this run
    selectors: Mapping[str, Selectors] = field(default_factory=dict)  # of every configured source
    since: datetime | None = None
    max_articles: int | None = None
    retry: tuple[str, ...] = ()  # the reasons whose drops are tried again
    reread: bool = False
    only_photos: bool = False  # no listing or article is fetched
    named_urls: tuple[str, ...] = ()  # whose own addresses every request may use


class CrawlSession:
    """One run over the sources of `reports`. Only the loop's thread writes rows.

    A failure of storage, such as a full disk, ends the run. Any other is counted against its job.
    """

    stats: StatsCollector  # from the spider's opening on
    advance: Advance

    def __init__(
        self, archive: Archive, plan: Plan, reports: list[SourceReport], to_reread: set[str]
    ) -> None:
        archive.sweep()
        self.archive, self.plan, self._cutoff = archive, plan, archive.cutoff()
        self.reports = {report.source: report for report in reports}
        self.hosts = Hosts(plan.settings, runs.pauses(archive), partial(runs.keep_pause, archive))
        self.addresses = AddressPolicy(plan.settings.allow, runs.public_sources(archive), plan.named_urls)
        self.crawled = runs.source_settings(archive).keys()  # and not imported
        self.followed = set() if plan.only_photos else self.crawled & self.reports
        self.to_reread, self.has_reread, self.is_fetching = to_reread, False, False
        self.started = datetime.now(UTC).replace(microsecond=0)
        self._last_start = runs.last_start(archive) or self.started
        self._returned: set[str] = set()  # the articles that photos have sent this run back to
        self._credits: dict[str, str] = {}
        self.jobs = Jobs(archive, self.reports, followed=self.followed, since=plan.since)
        self.frontier = Frontier(self.jobs, self.hosts, plan.max_articles)
        self.workers = Workers()
        self.error: BaseException | None = None  # what ended the run
        self.last_failures: dict[str, str] = {}  # by source
        # Says whether a listing's failure is to be counted.
        self.listing_failed: Callable[[Job, Rejected], bool] = lambda job, error: True

    def present(self, headers: HeaderPairs) -> datetime:
        """The time after which a response's dates are wrong. Our clock may be behind, so others count too."""
        times = [datetime.now(UTC)]
        with suppress(ValueError, OverflowError):
            times.append(parsedate_to_datetime(header(headers, "date")).replace(tzinfo=UTC))
        if timedelta(hours=1) < self._last_start - self.started < RETRY_FOR:
            times.append(self._last_start + timedelta(days=2))
        return max(times)

    def credit(self, owner: str, source: str) -> None:
        """Report under `source` the photos that it fetches for an `owner` which is not in this run."""
        if owner not in self.reports:
            self._credits[owner] = source

    def count(self, source: str, drops: Mapping[str, int]) -> None:
        """Add `drops` to the source's report and to Scrapy's stats."""
        for reason, count in drops.items():
            if count:
                self.reports[source].drops[reason] += count
                self.stats.inc_value(f"dropped/{reason}", count)

    def done(self, job: Job, *, sha256: str = "", payload: str = "{}") -> None:
        self.jobs.done(job, sha256=sha256, payload=payload)
        self.archive.clear_rejection(job.source, job.url)

    def release(self, job: Job) -> None:
        """Give the job's place to the next."""
        if self.frontier.release(job):
            self.advance(1)

    @contextmanager
    def handling(self, job: Job) -> Iterator[None]:
        """If the block raises, the job has failed, or with a failure of storage the run."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.abort(error)
            self.frontier.release(job)
        except Exception as error:
            self.fail(job, error)

    def fail(self, job: Job, error: BaseException) -> None:
        """Count the failure, keep the job for a later run or drop it, and release it."""
        try:
            if isinstance(error, sqlite3.Error):
                raise error
            if not job.id:  # a stored page, which has no row to note it in
                self.count(job.source, {getattr(error, "reason", "unexpected-error"): 1})
            elif job.id in self.frontier.begun and not isinstance(error, Interrupted):
                self.record_failure(job, error)
        except (OSError, sqlite3.Error) as trouble:
            self.abort(trouble)
        self.release(job)

    def record_failure(self, job: Job, error: BaseException) -> None:
        if not isinstance(error, Rejected):  # one strange URL must not end every crawl that meets it
            log.warning("Cannot handle %s: %r", job.url, error)
            error = TransientError("unexpected-error", repr(error))
        if job.kind == "listing" and not self.listing_failed(job, error):
            return
        # After a leap of the clock, a failure only seems to have lasted long.
        stays = is_worth_retrying(job, error, now=min(self.started, self._last_start + RETRY_FOR / 2))
        with self.archive.transaction():
            if (
                job.kind == "photo"
                and job.source in self.crawled
                and may_have_expired(job, error, run_start=self.started)
            ):
                self._return_to(job.pending.sighting.page_url)
            if job.kind == "photo" and isinstance(error, Removed):
                forget_showing(self.archive, job.pending.sighting, error.sha256)
            self.jobs.failed(job, error.reason, stays=stays)
            if not stays:
                self.archive.reject(job.source, job.url, error)
        self.count(job.source, {error.reason: 1})
        self.last_failures[job.source] = str(error)

    def _return_to(self, url: str) -> None:
        if url and url not in self._returned:
            self._returned.add(url)
            if return_to_article(self.archive, url, at_most=RETURNS_TO_AN_ARTICLE):
                self.frontier.reorder([host_of(web_url(url))])

    def abort(self, error: BaseException) -> None:
        self.error = self.error or error
        self.hosts.stop()

    def complete_reports(self) -> None:
        """Photos are counted last, because a placeholder shows itself only after several sightings."""
        for owner, withheld_for, count in sightings_after(self.archive, self._cutoff):
            source = self._credits.get(owner, owner)
            if source in self.reports and withheld_for:
                self.count(source, {withheld_for: count})
            elif source in self.reports:
                self.reports[source].photos += count
        for source, count in self.jobs.waiting().items():
            self.reports[source].waiting = count


class SessionComponent:
    """A Scrapy component that works on the session of its crawler's spider."""

    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider
        self.crawler, self.spider = crawler, spider
        self.session: CrawlSession = spider.session

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
