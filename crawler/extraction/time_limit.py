"""A bound on the CPU time that one page may take, which holds on any thread."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ...common.errors import Rejected

MAX_SECONDS = 5  # a real page takes milliseconds

_deadline = ContextVar("deadline", default=float("inf"))


@contextmanager
def time_limit() -> Iterator[None]:
    """Start the clock for `check_time`, unless it is running. It is CPU time, which no other load uses up."""
    token = _deadline.set(min(_deadline.get(), time.thread_time() + MAX_SECONDS))
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    """Raise `Rejected` if the page has had its time. Each loop whose work a page decides calls this."""
    if time.thread_time() > _deadline.get():
        raise Rejected("page-too-slow", f"reading it takes more than {MAX_SECONDS} seconds")
