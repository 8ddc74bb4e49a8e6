"""SQLite's write-ahead log, checkpointed only while nothing can write.

SQLite before 3.51.3 can corrupt a database if one connection commits just as another starts a checkpoint
(https://sqlite.org/wal.html#walresetbug). Its automatic checkpoints run after a commit has let go of the
write lock, so they are turned off. The one that ends the last connection excludes all others, and is safe.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

LOG_BYTES = 32 << 20  # several batches of rows share one checkpoint


def checkpoint_by_hand(db: sqlite3.Connection) -> None:
    """Leave the checkpoints of this connection to `checkpoint`."""
    db.execute("PRAGMA wal_autocheckpoint = 0")
    db.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")  # so that a larger log is one that is due


def checkpoint(db: sqlite3.Connection, path: Path, *, over_bytes: int | None = None) -> None:
    """Copy the log of `path` into the database if it has grown large. Call it after a commit on `db`.

    Like SQLite's own, it gives up in silence if the database is busy or the disk is full: the log is kept.
    """
    with suppress(FileNotFoundError, sqlite3.OperationalError):
        if path.with_name(f"{path.name}-wal").stat().st_size > (
            LOG_BYTES if over_bytes is None else over_bytes
        ):
            # A connection cannot checkpoint inside a transaction, so a second one holds the write lock.
            with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as guard:
                guard.execute("BEGIN IMMEDIATE")
                db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
