"""Keeping a search index up to date behind the pages, which never wait long for it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ..benchmark.tagging.searching import Hit, SearchIndex
from ..common.errors import CutlineError, explain

WAIT_SECONDS = 2  # for work that may be over at once
FEW_PHOTOS = 5000  # among which a new one is noticed before a user would feel the wait
CHEAP_SECONDS = 0.2
REST = 50  # times as long as an update took, before looking again
LONGEST_REST_SECONDS = 30

log = logging.getLogger(__name__)


class _Stopped(Exception):
    """Ends an update between two batches."""


class Job:
    """A call on a thread of its own, which does not keep the server from stopping."""

    def __init__(self, work: Callable[[], object]) -> None:
        self.problem = ""
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, seconds: float | None) -> None:
        self._thread.join(seconds)

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:
            self.problem = explain(error) or repr(error)
            log.warning("%s", self.problem, exc_info=not isinstance(error, CutlineError | OSError))


class Indexer:
    """An index, and the work on it. `progress` is (done, total) while photos are being read."""

    def __init__(self, index: SearchIndex) -> None:
        self.index = index
        self.progress: tuple[int, int] | None = None
        self.problem = ""  # with the last update
        self.updates = 0  # that have come to their end
        self._settled = 0  # photos after the last update. One that is read again is absent meanwhile
        self._lock = threading.Lock()
        self._update: Job | None = None
        self._warming: Job | None = None
        self._is_stopping = False
        self._started = self._due = 0.0

    @property
    def version(self) -> str:
        """Changes when a page of photos has become out of date."""
        photos = max(len(self.index), self._settled)
        return f"{photos} {bool(photos or self.updates)} {bool(self.problem)}"

    @property
    def is_large(self) -> bool:
        return self._settled >= FEW_PHOTOS

    @property
    def is_busy(self) -> bool:
        """Whether there is work worth telling the user of."""
        is_long = bool(self.progress) and time.monotonic() - self._started > WAIT_SECONDS
        return is_long or not (self.updates or self.problem)

    def refresh(self, *, wait: bool = False) -> None:
        """Look for new, changed and deleted photos, unless that is under way or was just done."""
        with self._lock:
            if not (self._update and self._update.is_running) and time.monotonic() >= self._due:
                self._started, self._update = time.monotonic(), Job(self._run)
            job, left = self._update, self._started + WAIT_SECONDS - time.monotonic()
        if wait and job and not self.is_large:
            job.wait(left)

    def stop(self) -> None:
        """Wait for the batch in hand. A process that ends while its encoder is running crashes."""
        self._is_stopping = True
        if self._update and self.is_busy:
            log.info("Finishing a batch of photos. Indexing will resume from there.")
        if self._update:
            self._update.wait(None)
        if self._warming:
            self._warming.wait(None)

    def _run(self) -> None:
        started, worked, is_first = time.monotonic(), time.thread_time(), not self.updates
        try:
            self.index.update(progress=self._advance)
        except _Stopped:
            return
        except Exception as error:
            self.problem, self._due = explain(error), time.monotonic() + LONGEST_REST_SECONDS
            raise
        finally:
            was_idle, self.progress, self._settled = not (self.progress or is_first), None, len(self.index)
        self.problem, self.updates = "", self.updates + 1
        # A small folder is dear to look through if a large archive lends it captions.
        if self.is_large or (was_idle and time.thread_time() - worked > CHEAP_SECONDS):
            self._due = time.monotonic() + min(REST * (time.monotonic() - started), LONGEST_REST_SECONDS)
        if is_first:
            self._warming = Job(self._warm_up)

    def _warm_up(self) -> None:
        """Load the model, for which the first search would wait."""
        with suppress(CutlineError):  # a trained model alone may not know the word
            self.index.query("a photo", 1)

    def _advance(self, done: int, total: int) -> None:
        if self._is_stopping:
            raise _Stopped
        self.progress = done, total


class DuplicateFinder:
    """The near-duplicates among some photos, which are looked for again when those have changed."""

    def __init__(self, find: Callable[[], list[list[Hit]]]) -> None:
        self._find, self._lock = find, threading.Lock()
        self._job: Job | None = None
        self._version: object = None
        self._groups: list[list[Hit]] = []

    def groups(self, version: object) -> list[list[Hit]] | None:
        """None while the search goes on. `version` is anything that changes with the photos."""
        with self._lock:
            # Photos that come during a long search wait for the next, or under a crawl none would ever end.
            if not self._job:
                if version == self._version:
                    return self._groups
                self._job, self._version = Job(self._run), version
            job = self._job
        job.wait(WAIT_SECONDS)
        if job.is_running:
            return None
        self._job = None
        if job.problem:
            self._version = None
            raise CutlineError(job.problem)
        return self._groups

    def _run(self) -> None:
        self._groups = self._find()
