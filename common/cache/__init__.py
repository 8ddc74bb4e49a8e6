"""Work on many items, done once and kept under the workspace's `cache/`."""

import json
import logging
import shutil
import sqlite3
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ..errors import is_disk_trouble
from ..wal import checkpoint, checkpoint_by_hand
from ..workers import Item, map_batches

KEEP_DAYS = 45
MARK_EVERY_DAYS = 7  # an entry's last use is known this closely, so that reading seldom has to write
EMPTY_BYTES = 1 << 16

_LOOK_UP = """
    SELECT wanted.value, entries.value, crc, coalesce(day, 0) < ? FROM json_each(?) AS wanted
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
    missing = dict(items)
    for key, value in read_cached(path, items):
        del missing[key]
        yield key, value
    keys, todo = iter(missing), list(missing.values())
    done = map_batches(work, todo, description=description, batch_size=batch_size, **options)
    yield from write_cached(path, ([(next(keys), value) for value in values] for values in done))


def read_cached(path: Path, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Yield (key, value) once for each of `keys` that `path` holds undamaged."""
    missing, today = set(keys), _today()
    with _discard_if_corrupt(path), closing(_connect(path)) as cache:
        unmarked, asked = [], (today - MARK_EVERY_DAYS, json.dumps(sorted(missing)))
        for key, value, crc, is_due in cache.execute(_LOOK_UP, asked):
            if isinstance(value, bytes) and _checksum(key, value) == crc and key in missing:
                missing.remove(key)
                if is_due:
                    unmarked.append((key, today))
                yield key, value
        with cache:
            cache.executemany(_MARK, unmarked)


def write_cached(path: Path, batches: Iterable[Sequence[tuple[str, bytes]]]) -> Iterator[tuple[str, bytes]]:
    """Store each batch of (key, value) as it comes, and then yield its entries."""
    today = _today()
    with ExitStack() as connections:
        cache = None
        for entries in batches:
            rows = [(key, value, _checksum(key, value)) for key, value in entries]
            with _discard_if_corrupt(path):
                writer, cache = cache or connections.enter_context(closing(_connect(path))), None
                with writer:
                    writer.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                    writer.executemany(_MARK, [(key, today) for key, _ in entries])
                checkpoint(writer, path)
                cache = writer  # after damage, the next batch opens a new file
            yield from entries


def prune(folder: Path, unused_days: int = KEEP_DAYS) -> None:
    """Delete what has not been used for this long. SQLite fills the freed pages with the next entries."""
    oldest = _today() - unused_days
    for path in folder.glob("*.sqlite"):
        with _discard_if_corrupt(path):
            with closing(_connect(path)) as cache, cache:
                cache.execute("DELETE FROM uses WHERE day < ?", (oldest,))
                cache.execute("DELETE FROM entries WHERE key NOT IN (SELECT key FROM uses)")
                is_empty = not cache.execute("SELECT 1 FROM entries").fetchone()
            if is_empty and path.stat().st_size > EMPTY_BYTES:
                with closing(_connect(path)) as cache:
                    cache.execute("VACUUM")  # not unlinked, since another command may have it open
    for path in folder.glob("*/"):
        if path.stat().st_mtime // 86_400 < oldest:
            shutil.rmtree(path, ignore_errors=True)


def erase(path: Path) -> None:
    """Overwrite every entry. The file stays, since another command may have it open."""
    with _discard_if_corrupt(path), closing(_connect(path)) as cache:
        cache.executescript("DELETE FROM entries; DELETE FROM uses; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def forget(folder: Path, hashes: Collection[str]) -> None:
    """Overwrite, in every cache in `folder`, each entry whose key begins with one of these SHA-256 hashes."""
    theirs = "substr(key, 1, 64) IN (SELECT value FROM json_each(?))"
    for path in folder.glob("*.sqlite") if hashes else ():
        with _discard_if_corrupt(path), closing(_connect(path)) as cache:
            cache.execute("PRAGMA secure_delete = ON")
            with cache:  # keys are found in the index, so the values are not read
                for table in ("entries", "uses"):
                    found = f"SELECT key FROM {table} WHERE {theirs}"
                    cache.execute(f"DELETE FROM {table} WHERE key IN ({found})", (json.dumps(list(hashes)),))
            cache.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _today() -> int:
    return int(time.time() // 86_400)


def _checksum(key: str, value: bytes) -> int:
    """Of the key too, since a damaged index can lead to another key's value."""
    return zlib.crc32(value, zlib.crc32(key.encode()))


@contextmanager
def _discard_if_corrupt(path: Path) -> Iterator[None]:
    """Discard the file if the block finds it damaged, which can show as almost any error of SQLite's."""
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if is_disk_trouble(error):
            raise
        log.warning("The cache file %s is damaged, and is made again.", path.name)
        for suffix in ("", "-wal", "-shm"):
            path.with_name(path.name + suffix).unlink(missing_ok=True)


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(path, timeout=60)
    try:
        cache.execute("PRAGMA page_size = 16384")  # a photo's grid features would leave half of 4,096 empty
        cache.execute("PRAGMA journal_mode = WAL")
        cache.execute("PRAGMA synchronous = NORMAL")
        checkpoint_by_hand(cache)
        cache.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, crc INTEGER)")
        cache.execute("CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, day INTEGER) WITHOUT ROWID")
    except Exception:
        cache.close()
        raise
    return cache
