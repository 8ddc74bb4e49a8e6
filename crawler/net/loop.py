"""An event loop of the crawler's own, any number of times in one process."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

Result = TypeVar("Result")

MAX_IN_FLIGHT = 128


def on_own_loop(work: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
    """Run `work` on a new loop in a new thread, so the caller may have a loop. Ctrl-C cancels it."""
    started: Future[asyncio.Task[Any]] = Future()
    finished = threading.Event()

    async def main() -> Result:
        # Name look-ups run on these threads, and a dead name server holds one for a long time.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_IN_FLIGHT))
        task = asyncio.create_task(work())
        started.set_result(task)
        try:
            return await task
        finally:
            finished.set()

    with ThreadPoolExecutor(1, "cutline-crawl") as thread:
        outcome = thread.submit(lambda: asyncio.run(main()))
        try:
            while not outcome.done():  # an endless wait would miss a Ctrl-C that another thread received
                wait([outcome], 0.2)
            return outcome.result()
        finally:
            if not finished.is_set():
                task = started.result()
                task.get_loop().call_soon_threadsafe(task.cancel)


async def cancel(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """End these tasks, and wait until they have."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
