"""Running the same work on many batches: on this machine's cores, or on a cluster while one is in use."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, TypeVar

from .cluster import current_cluster
from .progress import task

Batch = TypeVar("Batch")
Item = TypeVar("Item")
Output = TypeVar("Output")
Workers = Literal["processes", "threads", "caller"]
Setup = Callable[[], AbstractContextManager[object]]

# After Ctrl-C or an error, joblib complains of the batches that it had begun.
warnings.filterwarnings("ignore", r".*adjusting the input task iterator", UserWarning)


def map_batches(
    work: Callable[[Sequence[Item]], Sequence[Output]],
    items: Sequence[Item],
    *,
    description: str,
    batch_size: int,
    prefer: Workers = "processes",
    **options: Any,
) -> Iterator[Sequence[Output]]:
    """`run_batches` on `items` cut into batches, with a display of its progress.

    A single batch needs no workers, so choose a `batch_size` that is worth a worker's start-up.
    """
    if not items:
        return
    batches = (items[start : start + batch_size] for start in range(0, len(items), batch_size))
    with task(description, len(items)) as advance:
        for outputs in run_batches(work, batches, prefer if len(items) > batch_size else "caller", **options):
            advance(len(outputs))
            yield outputs


def run_batches(
    work: Callable[[Batch], Output],
    batches: Iterable[Batch],
    prefer: Workers,
    *,
    local: bool = False,
    setup: Setup = nullcontext,
) -> Iterator[Output]:
    """Yield `work(batch)` for each batch, in order. `work` must pickle, and write nothing.

    A cluster takes all work that is not `local`. Otherwise `prefer` says what runs it, and `setup` is entered
    while workers do. `LOKY_MAX_CPU_COUNT` limits their number.
    """
    if (cluster := current_cluster()) and not local:
        yield from cluster.map(work, batches)
    elif prefer == "caller":
        yield from map(work, batches)
    else:
        from joblib import Parallel, delayed

        options: dict[str, Any] = {"prefer": prefer, "return_as": "generator", "batch_size": 1}
        with setup():
            run: Any = Parallel(n_jobs=-1, initializer=start_worker, initargs=(os.getpid(),), **options)
            yield from run(delayed(work)(batch) for batch in batches)


def start_worker(parent: int) -> None:
    # A terminal sends Ctrl-C to the workers too. The parent stops them, without their tracebacks.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that was killed cannot stop its workers, which would hold their memory for ever."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
