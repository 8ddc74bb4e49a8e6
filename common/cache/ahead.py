"""Filling a cache on the workers while the caller does something else."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import cast

from ..workers import Item, run_batches
from . import read_cached, write_cached

AHEAD = 2560  # items: enough for the seconds that a build takes to read its rows, and little to lose
MIN_ITEMS = 256  # fewer are not worth a worker's start-up

Work = Callable[[Sequence[Item]], Sequence[bytes]]


@contextmanager
def caching_ahead(path: Path, work: Work[Item], items: Mapping[str, Item], batch_size: int) -> Iterator[None]:
    """Run `work` during the block on the `items` that `path` lacks, for `cached` to find afterwards."""
    missing = dict(items)
    for key, _ in read_cached(path, items):
        del missing[key]
    if len(missing) <= MIN_ITEMS:
        yield
        return
    keys, todo = iter(missing), list(missing.values())
    batches = [todo[start : start + batch_size] for start in range(0, len(todo), batch_size)]
    outputs = run_batches(partial(_unless_empty, work), [[], *batches], "processes")
    with closing(cast(Generator[Sequence[bytes], None, None], outputs)) as done:
        next(done)  # the empty batch. Once started, the workers go on without being asked
        yield
        list(write_cached(path, ([(next(keys), value) for value in values] for values in done)))


def _unless_empty(work: Work[Item], batch: Sequence[Item]) -> Sequence[bytes]:
    return work(batch) if batch else []
