"""How a job ends. A failure of storage, such as a full disk, ends the run; any other is counted."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...common.errors import Rejected
from ...common.progress import Advance
from ..report import SourceReport
from .failures import Passing
from .frontier import Frontier, Job

log = logging.getLogger(__name__)


class Outcomes:
    def __init__(self, frontier: Frontier, reports: dict[str, SourceReport], advance: Advance) -> None:
        self.error: Exception | None = None  # what ended the run
        self.last_failures: dict[str, Rejected] = {}  # by source
        self._frontier = frontier
        self._reports = reports
        self._advance = advance

    @contextmanager
    def ending(self, *jobs: Job) -> Iterator[None]:
        """After the block, these jobs give their places to the next. If it raises, they still wait."""
        try:
            yield
            self._frontier.wake_new()
            self._advance(len(jobs))
        except Exception as error:
            self.abort(error)
        finally:
            for job in jobs:
                self._frontier.release(job)

    @contextmanager
    def counting(self, job: Job, count: Callable[[Job, Rejected], None] | None = None) -> Iterator[None]:
        """Count a failure in the block against the job, unless it is one of storage."""
        try:
            yield
        except Rejected as error:
            (count or self.count)(job, error)
        except (OSError, sqlite3.Error):
            raise
        except Exception as error:  # one strange URL must not end every crawl that meets it
            log.warning("Cannot handle %s: %r", job.url, error)
            (count or self.count)(job, Passing("unexpected-error", repr(error)))

    def count(self, job: Job, error: Rejected) -> None:
        self._frontier.failed(job, error)
        self._reports[job.source].drops[error.reason] += 1
        self.last_failures[job.source] = Rejected(error.reason, error.detail)  # without its traceback

    def abort(self, error: Exception) -> None:
        self.error = self.error or error
        self._frontier.stop()
