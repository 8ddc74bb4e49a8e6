"""Work on many items: done once, on all cores, and kept under the workspace's `cache/`."""

import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal, TypeVar

from .progress import task

Item = TypeVar("Item")
Output = TypeVar("Output")
Workers = Literal["processes", "threads"]

log = logging.getLogger(__name__)


def map_batches(
    work: Callable[[Sequence[Item]], Sequence[Output]],
    items: Sequence[Item],
    *,
    description: str,
    batch_size: int,
    prefer: Workers = "processes",
) -> Iterator[Sequence[Output]]:
    """Yield `work(batch)` for each batch of `items`, in order.

    A single batch runs in this process, so choose a `batch_size` that is worth a worker's start-up.
    `LOKY_MAX_CPU_COUNT` limits the number of workers.
    """
    if not items:
        return
    from joblib import Parallel, delayed

    starts = range(0, len(items), batch_size)
    run = Parallel(n_jobs=-1 if len(starts) > 1 else 1, prefer=prefer, return_as="generator", batch_size=1)  # pyright: ignore[reportArgumentType]
    with task(description, len(items)) as advance:
        for outputs in run(delayed(work)(items[start : start + batch_size]) for start in starts):
            assert outputs is not None
            advance(len(outputs))
            yield outputs


def cached(
    path: Path,
    work: Callable[[Sequence[Item]], Sequence[bytes]],
    items: Mapping[str, Item],
    *,
    description: str,
    batch_size: int,
    prefer: Workers = "processes",
) -> Iterator[tuple[str, bytes]]:
    """Yield (key, value) for each of `items`, in no set order, running `work` only on the keys not in `path`.

    A key names an item's content, and `path` names the version of `work`. Only this process writes to the
    cache, after each batch, so interrupted work resumes. Whatever is damaged is computed again.
    """
    missing = dict(items)
    try:
        with closing(_connect(path)) as cache:
            for key in sorted(items):
                row = cache.execute("SELECT value, crc FROM entries WHERE key = ?", (key,)).fetchone()
                if row and isinstance(row[0], bytes) and zlib.crc32(row[0]) == row[1]:
                    del missing[key]
                    yield key, row[0]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        log.warning("The cache file %s is damaged, and is made again.", path.name)
        for suffix in ("", "-wal", "-shm"):
            path.with_name(path.name + suffix).unlink(missing_ok=True)

    keys = iter(missing)
    todo = list(missing.values())
    with closing(_connect(path)) as cache:
        for values in map_batches(work, todo, description=description, batch_size=batch_size, prefer=prefer):
            entries = [(next(keys), value) for value in values]
            with cache:
                rows = [(key, value, zlib.crc32(value)) for key, value in entries]
                cache.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            yield from entries


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(path, timeout=60)
    try:
        cache.execute("PRAGMA journal_mode = WAL")
        cache.execute("PRAGMA synchronous = NORMAL")
        cache.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, crc INTEGER)")
    except sqlite3.Error:
        cache.close()
        raise
    return cache
