"""Fetching photos and storing them in batches, which share one wait for the disk and one transaction."""

import asyncio
import os
from collections.abc import Coroutine
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from ..common.workers import start_worker
from ..dataset.archive import Archive, StoredFile
from ..dataset.archive.wanted import Wanted
from .net.client import Client
from .net.errand import Errand
from .net.loop import cancel
from .net.replies import Reply
from .photos import known_file, record_photo, write_photos
from .queue.frontier import Frontier, Job
from .queue.outcomes import Outcomes

WRITERS = 2  # one decodes while the other waits for the disk
MANY_PHOTOS = 2_000  # from this many, the writers are worth processes of their own
BATCH = 256
LULL_SECONDS = 0.02  # with no new photo for this long, a smaller batch is stored
# While more than this waits to be stored, a photo keeps its place in the frontier, which slows the fetching.
MAX_HELD_PHOTOS = 1_000
MAX_HELD_BYTES = 32_000_000


@dataclass
class _Arrival:
    job: Job
    wanted: Wanted
    outcome: Reply | StoredFile | Exception


class PhotoFetcher:
    """Leaving the block waits for the photos that were begun, unless it is left by an exception.

    With `from_sources`, a photo may be on the non-public address of its source. `expected` is how many photos
    are known to be coming.
    """

    def __init__(
        self,
        archive: Archive,
        client: Client,
        frontier: Frontier,
        outcomes: Outcomes,
        *,
        from_sources: bool,
        expected: int,
    ) -> None:
        self._archive = archive
        self._client = client
        self._frontier = frontier
        self._outcomes = outcomes
        self._from_sources = from_sources
        self._tasks: set[asyncio.Task[None]] = set()
        self._pool = _writer_processes() if expected >= MANY_PHOTOS else ThreadPoolExecutor(WRITERS)
        self._writers = asyncio.Semaphore(WRITERS)
        self._batch: list[_Arrival] = []
        self._held_photos = self._held_bytes = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        try:
            while self._tasks and not failure:
                await asyncio.wait(self._tasks)
        finally:
            await cancel(self._tasks)
            self._pool.shutdown()

    def begin(self, job: Job) -> None:
        self._spawn(self._fetch(job))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _fetch(self, job: Job) -> None:
        try:
            wanted = Wanted.from_json(job.payload)
            named = job.url if wanted.named else job.source if self._from_sources else ""
            errand = Errand("photo", int(self._client.settings.max_photo_mb * 1e6), named)
            known = known_file(self._archive, job.url, wanted, self._frontier.run)
            outcome = known or await self._client.fetch(job.url, errand)
        except Exception:
            with self._outcomes.ending(job), self._outcomes.counting(job):
                raise
            return
        if isinstance(outcome, StoredFile):  # at once: its twins wait in line behind it
            with self._outcomes.ending(job):
                self._record([_Arrival(job, wanted, outcome)])
            return
        self._held_photos += 1
        self._held_bytes += len(outcome.body)
        if self._held_photos <= MAX_HELD_PHOTOS and self._held_bytes <= MAX_HELD_BYTES:
            self._frontier.fetched(job)
        if not self._batch:
            self._spawn(self._store())
        self._batch.append(_Arrival(job, wanted, outcome))

    async def _store(self) -> None:
        gathered = 0
        while gathered < len(self._batch) < BATCH and self._held_bytes < MAX_HELD_BYTES / WRITERS:
            gathered = len(self._batch)
            await asyncio.sleep(LULL_SECONDS)
        async with self._writers:
            batch, self._batch = self._batch, []
            replies = [(each.wanted, each.outcome) for each in batch if isinstance(each.outcome, Reply)]
            with self._outcomes.ending(*(each.job for each in batch)):
                work = partial(write_photos, self._archive.workspace, self._client.settings, replies)
                outcomes = await asyncio.get_running_loop().run_in_executor(self._pool, work)
                self._record([replace(each, outcome=new) for each, new in zip(batch, outcomes, strict=True)])
            self._held_photos -= len(batch)
            self._held_bytes -= sum(len(reply.body) for _, reply in replies)

    def _record(self, batch: list[_Arrival]) -> None:
        with self._archive.transaction():
            for each in batch:
                with self._outcomes.counting(each.job):
                    if isinstance(each.outcome, Exception):
                        raise each.outcome
                    assert isinstance(each.outcome, StoredFile)
                    record_photo(self._archive, each.wanted, each.outcome)
                    self._frontier.done(each.job, sha256=each.outcome.sha256)


def _writer_processes() -> Executor:
    """Threads would wait for the loop's turn at the interpreter after every call to the system."""
    from joblib.externals import loky

    return loky.ProcessPoolExecutor(WRITERS, initializer=start_worker, initargs=(os.getpid(),))
