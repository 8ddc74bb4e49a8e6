"""The item pipelines that write to the archive. They run after a user's own."""

import asyncio
from dataclasses import replace
from typing import Any

from ...common.errors import Rejected
from ...dataset.archive import StoredFile
from ...dataset.archive.placeholders import withhold_if_placeholder
from ...dataset.archive.queue import PendingPhoto, is_done, mark_done
from ...dataset.urls import page_url
from ..items import PageItem, PhotoItem
from ..session import SessionComponent
from .pages import record_page
from .photos import Download, write_photos

BATCH_PHOTOS = 128
BATCH_BYTES = 12_000_000
LULL_SECONDS = 0.02  # with no new photo for this long, a smaller batch is stored


class PagePipeline(SessionComponent):
    """Queues a page's photos and marks its job as done, both or neither."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            with self.session.handling(item.job), self.session.archive.transaction():
                self._record(item)
            self.session.release(item.job)
        return item

    def _record(self, item: PageItem) -> None:
        session, job, page, url = self.session, item.job, item.page, page_url(item.url)
        since = session.plan.since
        if job.kind == "article" and since and page.published and page.published < since:
            session.jobs.postpone(job, page.published)
            return session.count(job.source, {"before-since": 1})
        if not is_done(session.archive, url):
            hosts, drops = record_page(session.archive, job.source, url, page, session.jobs.run / 1e9)
            session.frontier.add_photos(job.source, hosts)
            session.count(job.source, drops)
            session.workers.expect(len(hosts))
        if job.kind == "listing":  # the source itself is an article
            session.jobs.done(job, payload=job.payload)
        if url != page_url(job.url) and (job.kind == "article" or is_done(session.archive, url)):
            mark_done(session.archive, job.source, page_url(job.url))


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
            self._record([item], [PendingPhoto.from_json(item.job.payload)], [file])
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
        session, pending = self.session, [PendingPhoto.from_json(item.job.payload) for item in batch]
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
