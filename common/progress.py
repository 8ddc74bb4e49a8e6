"""How long work tells of its progress: log lines, unless a program installs a display of its own."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

LOG_EVERY_SECONDS = 10

log = logging.getLogger(__name__)


@contextmanager
def log_lines(description: str, total: int | None) -> Iterator[Advance]:
    """Log a task at intervals, and once more at its end if it took that long."""
    done = told = 0
    started = logged = time.monotonic()

    def tell() -> None:
        count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
        log.info("%s: %s (%.0f s)", description, count, time.monotonic() - started)

    def advance(steps: int) -> None:
        nonlocal done, told, logged
        done += steps
        if time.monotonic() - logged >= LOG_EVERY_SECONDS:
            told, logged = done, time.monotonic()
            tell()

    yield advance
    if told not in (0, done):
        tell()


_display: Display = log_lines


def set_display(display: Display) -> None:
    """Show every later task through `display`."""
    global _display
    _display = display


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A piece of long work: ``with task("Reading photos", n) as advance: advance(1)``."""
    return _display(description, total)
