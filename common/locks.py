"""Being the only process that does a job."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import CutlineError

log = logging.getLogger(__name__)


@contextmanager
def exclusive(path: Path, busy: str, *, wait: bool = False) -> Iterator[None]:
    """Hold the lock file `path`. If another process has it, raise `busy`, or with `wait` log it and wait."""
    lock = FileLock(path)
    try:
        held = lock.acquire(timeout=1 if wait else 0)
    except Timeout:
        if not wait:
            raise CutlineError(busy) from None
        log.info("%s", busy)
        held = lock.acquire()
    with held:
        yield
