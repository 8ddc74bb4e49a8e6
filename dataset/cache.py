"""Work on many items, done once and kept under the workspace's `cache/`."""

import json
import logging
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from .workers import Item, map_batches

KEEP_DAYS = 45
MARK_EVERY_DAYS = 7  # an entry's last use is known this closely, so that reading seldom has to write
EMPTY_BYTES = 1 << 16

_LOOK_UP = """
    SELECT entries.key, entries.value, crc, coalesce(day, 0) FROM json_each(?) AS wanted
    CROSS JOIN entries ON entries.key = wanted.value LEFT JOIN uses ON uses.key = entries.key
"""
_MARK = "INSERT OR REPLACE INTO uses VALUES (?, ?)"

log = logging.getLogger(__name__)


def cached(
    path: Path,
    work: Callable[[Sequence[Item]], Sequence[bytes]],
    items: Mapping[str, Item],
    *,
    description: str,
    batch_size: int,
    **options: Any,
) -> Iterator[tuple[str, bytes]]:
    """Yield (key, value) for each of `items`, in no set order, running `work` only on the keys not in `path`.

    A key names an item's content, and `path` names the version of `work`. Only this process writes to the
    cache, after each batch, so interrupted work resumes. Whatever is damaged is computed again.
    `options` are those of `map_batches`.
    """
    missing, today = dict(items), _today()
    try:
        with closing(_connect(path)) as cache:
            unmarked = []
            for key, value, crc, day in cache.execute(_LOOK_UP, (json.dumps(sorted(items)),)):
                if isinstance(value, bytes) and zlib.crc32(value) == crc:
                    del missing[key]
                    if day < today - MARK_EVERY_DAYS:
                        unmarked.append((key, today))
                    yield key, value
            with cache:
                cache.executemany(_MARK, unmarked)
    except sqlite3.DatabaseError as error:
        _discard_if_damaged(path, error)
    if not missing:
        return

    keys = iter(missing)
    todo = list(missing.values())
    with closing(_connect(path)) as cache:
        for values in map_batches(work, todo, description=description, batch_size=batch_size, **options):
            entries = [(next(keys), value) for value in values]
            with cache:
                rows = [(key, value, zlib.crc32(value)) for key, value in entries]
                cache.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                cache.executemany(_MARK, [(key, today) for key, _ in entries])
            yield from entries


def prune(folder: Path, unused_days: int = KEEP_DAYS) -> None:
    """Delete what has not been used for this long. SQLite fills the freed pages with the next entries."""
    oldest = _today() - unused_days
    for path in folder.glob("*.sqlite"):
        try:
            with closing(_connect(path)) as cache, cache:
                cache.execute("DELETE FROM uses WHERE day < ?", (oldest,))
                cache.execute("DELETE FROM entries WHERE key NOT IN (SELECT key FROM uses)")
                is_empty = not cache.execute("SELECT 1 FROM entries").fetchone()
            if is_empty and path.stat().st_size > EMPTY_BYTES:
                with closing(_connect(path)) as cache:
                    cache.execute("VACUUM")  # not unlinked, since another command may have it open
        except sqlite3.DatabaseError as error:
            _discard_if_damaged(path, error)
    for path in folder.glob("*/"):
        if path.stat().st_mtime // 86_400 < oldest:
            shutil.rmtree(path, ignore_errors=True)


def _today() -> int:
    return int(time.time() // 86_400)


def _discard_if_damaged(path: Path, error: sqlite3.DatabaseError) -> None:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        raise error
    log.warning("The cache file %s is damaged, and is made again.", path.name)
    for suffix in ("", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(path, timeout=60)
    try:
        cache.execute("PRAGMA journal_mode = WAL")
        cache.execute("PRAGMA synchronous = NORMAL")
        cache.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, crc INTEGER)")
        cache.execute("CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, day INTEGER) WITHOUT ROWID")
    except sqlite3.Error:
        cache.close()
        raise
    return cache
