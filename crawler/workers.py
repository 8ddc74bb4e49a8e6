"""Work that would hold up the event loop, such as parsing a page or decoding a photo."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from typing import Any, TypeVar

from ..common.workers import start_worker
from .queue.failures import TransientError

Result = TypeVar("Result")

COUNT = min(max(os.cpu_count() or 1, 2), 4)
MANY_JOBS = 500  # from this many, processes repay the half second in which they start


class Workers:
    """Threads at first. They share the interpreter with the loop, so a large run changes to processes."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(COUNT + 1)
        self._processes: Executor | None = None
        self._jobs = 0

    def expect(self, jobs: int) -> None:
        """Note that this many more jobs are in the queue."""
        self._jobs += jobs

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """`work(*arguments)`, all of which must pickle."""
        if self._jobs >= MANY_JOBS and not self._processes:
            from joblib.externals import loky  # multiprocessing would run the user's script again

            self._processes = loky.ProcessPoolExecutor(
                COUNT, initializer=start_worker, initargs=(os.getpid(),)
            )
        pool = self._processes or self._threads
        try:
            return await asyncio.get_running_loop().run_in_executor(pool, work, *arguments)
        except BrokenExecutor as error:
            if self._processes is pool:
                self._processes = None
            raise TransientError("unexpected-error", "a worker process died") from error

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        if self._processes:
            self._processes.shutdown()
