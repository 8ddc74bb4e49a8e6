"""The item pipelines that write to the archive. They run after a user's own."""

import asyncio
import json
from dataclasses import replace
from typing import Any

from ...common.errors import Rejected
from ...dataset.archive import StoredFile
from ...dataset.archive.articles import Article, store_article
from ...dataset.archive.crawling.repeats import STAND_IN
from ...dataset.archive.crawling.retries import reopen_article
from ...dataset.archive.placeholders import withhold_if_placeholder
from ...dataset.archive.queue import PendingPhoto, is_done, mark_done
from ...dataset.urls import page_url
from ..items import PageItem, PhotoItem
from ..optouts.records import page_refusal
from ..queue.articles import Listed, queue_article
from ..queue.failures import TransientError
from ..session import SessionComponent
from .pages import record_page
from .photos import Download, write_photos
from .stand_ins import StandIns

MAX_PARTS = 200
BATCH_PHOTOS = 128
BATCH_BYTES = 6_000_000
LULL_SECONDS = 0.02  # with no new photo for this long, a smaller batch is stored


class PagePipeline(SessionComponent):
    """Stores an article, queues its photos and its next page, and marks its job as done, all or nothing."""

    def open_spider(self) -> None:
        self._reopened: set[str] = set()
        self._stand_ins = StandIns(self.session.archive, self.session.jobs.run)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            with self.session.handling(item.job), self.session.archive.transaction():
                (self._store_text if item.job.kind == "page" else self._record)(item)
                if item.failure:
                    self.session.record_failure(item.job, item.failure)
            self.session.release(item.job)
            self.session.hosts.on_room()
        return item

    def _record(self, item: PageItem) -> None:
        session, job, page, url = self.session, item.job, item.page, page_url(item.url)
        if item.failure and not page.photos:
            return
        if self._stand_ins.is_one(item):
            item.failure = TransientError(STAND_IN, "the same page came for other articles")
            return
        session.reports[job.source].articles += not item.failure
        latest = max(filter(None, (page.published, *(each.published for each in page.photos))), default=None)
        if job.id and job.kind == "article" and session.plan.since and latest and latest < session.plan.since:
            session.jobs.postpone(job, latest)
            return session.count(job.source, {"before-since": 1})
        hosts, drops = record_page(
            session.archive, job.source, url, page, item.reading, session.jobs.run / 1e9
        )
        session.frontier.add_photos(job.source, hosts)
        session.workers.expect(len(hosts))
        session.count(job.source, drops)
        session.credit(item.reading.owner, job.source)
        if item.failure:
            return
        is_followed = page.next_url and job.source in session.crawled
        if is_followed and not page_refusal(session.archive, url, page.directives):
            self._queue_next_page(item)
        if job.kind == "listing":  # it proved to be an article
            session.jobs.done(job, payload=job.payload)
        if url != page_url(job.url) and (job.kind == "article" or is_done(session.archive, url)):
            mark_done(session.archive, job.source, page_url(job.url))

    def _queue_next_page(self, item: PageItem) -> None:
        session, page, source = self.session, item.page, item.job.source
        listed = Listed(page.published, page.published_source, part=item.reading.listed.part + 1)
        try:
            if listed.part >= MAX_PARTS:
                raise Rejected("too-many-pages", f"an article may have {MAX_PARTS}")
            if item.reading.origin == "changed" and (url := page_url(page.next_url)) not in self._reopened:
                self._reopened |= {url, page_url(item.url)}  # a gallery's last page may lead to its first
                reopen_article(session.archive, url)
            crawled = session.jobs.followed
            host = queue_article(
                session.archive, source, page.next_url, listed, date=page.published, crawled=crawled
            )
            session.frontier.reorder([host] if host else [])
        except Rejected as error:
            session.count(source, {error.reason: 1})

    def _store_text(self, item: PageItem) -> None:
        if refusal := page_refusal(self.session.archive, item.url, item.page.directives):
            raise refusal
        if not item.failure:
            url, page = json.loads(item.job.payload)["url"], item.page
            article = Article(url, item.job.source, page.headline, page.language, page.canonical_url)
            store_article(self.session.archive, article, item.reading.response)
            self.session.reports[item.job.source].articles += 1
            self.session.done(item.job)


class PhotoPipeline(SessionComponent):
    """Checks and stores photos in batches, which share one wait for the disk and one transaction."""

    def open_spider(self) -> None:
        self._batch: list[PhotoItem] = []
        self._bytes = 0
        self._storing: asyncio.Task[None]

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, PhotoItem):
            return item
        if item.sha256 and (file := self.session.archive.stored(item.sha256)):
            self._record([item], [item.job.pending], [file])
            return item
        if not self._batch or len(self._batch) >= BATCH_PHOTOS or self._bytes >= BATCH_BYTES:
            self._batch, self._bytes = [], 0
            self._storing = asyncio.create_task(self._store(self._batch))
        self._batch.append(item)
        self._bytes += len(item.body)
        await self._storing
        return item

    async def _store(self, batch: list[PhotoItem]) -> None:
        gathered = 0
        while gathered < len(batch):
            gathered = len(batch)
            await asyncio.sleep(LULL_SECONDS)
        if batch is self._batch:
            self._batch = []
        session, pending = self.session, [item.job.pending for item in batch]
        downloads = [
            Download(item.body, item.headers, each.sha256, each.named)
            for item, each in zip(batch, pending, strict=True)
        ]
        try:
            folder, max_pixels = (
                session.archive.workspace.photos,
                int(session.plan.settings.max_megapixels * 1e6),
            )
            self._record(
                batch, pending, await session.workers.run(write_photos, folder, downloads, max_pixels)
            )
        except Exception as error:
            for item in batch:
                with session.handling(item.job):
                    raise error

    def _record(
        self, batch: list[PhotoItem], pending: list[PendingPhoto], files: list[StoredFile | Exception]
    ) -> None:
        session, archive = self.session, self.session.archive
        with archive.transaction():
            for item, said, file in zip(batch, pending, files, strict=True):
                if not session.jobs.is_waiting(item.job):  # its page has changed since, or it was taken down
                    if isinstance(file, StoredFile) and archive.is_removed("sha256", file.sha256):
                        archive.path(file.sha256).unlink(missing_ok=True)
                    continue
                if isinstance(file, Exception):
                    session.record_failure(item.job, file)
                    continue
                try:
                    is_new = archive.add(
                        file, replace(said.sighting, caption=item.caption, credit=item.credit)
                    )
                except (Rejected, TypeError) as error:  # a user's pipeline may have left no text
                    session.record_failure(item.job, error)
                    continue
                if is_new and not said.sha256:
                    withhold_if_placeholder(archive, file.sha256)
                session.done(item.job, sha256=file.sha256)
                item.sha256 = file.sha256
        for item in batch:
            session.release(item.job)
