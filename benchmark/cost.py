"""What a run costs in time and memory."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import psutil

SAMPLE_SECONDS = 0.02


class Cost:
    """Measures a block: its wall time, and the most memory that this process held during it."""

    seconds = 0.0
    peak_memory_mb = 0.0

    def __enter__(self) -> Self:
        self._started = time.perf_counter()
        self._ended = threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True)
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._started
        self._ended.set()
        self._sampler.join()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave a part of the block out of its time."""
        stopped = time.perf_counter()
        yield
        self._started += time.perf_counter() - stopped

    def _sample(self) -> None:
        process = psutil.Process()
        while True:
            self.peak_memory_mb = max(self.peak_memory_mb, process.memory_info().rss / 1e6)
            if self._ended.wait(SAMPLE_SECONDS):
                return
