"""When photos were taken, as their files say. Each file is read once, when it is first asked about."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import chain

from ...common.errors import Rejected
from ...common.workers import map_batches
from ...common.workspace import Workspace
from ..metadata.embedded import read_embedded
from .store import IN_LIST, Archive, photo_path


def capture_dates(archive: Archive, hashes: Iterable[str]) -> dict[str, datetime]:
    """The time of capture of each of these files that has one in its XMP, IPTC or EXIF."""
    times = dict(archive.run(f"SELECT sha256, captured FROM files WHERE sha256 {IN_LIST}", list(hashes)))
    unread = [sha256 for sha256, time in times.items() if time is None]
    work = partial(_read, archive.workspace)
    batches = map_batches(work, unread, description="Reading capture dates", batch_size=4_000, local=True)
    if read := list(zip(chain.from_iterable(batches), unread, strict=True)):
        # It can be read again, so it is not worth waiting for another writer.
        with suppress(sqlite3.OperationalError), Archive(archive.workspace) as writer:
            writer.run("PRAGMA busy_timeout = 0")
            with writer.transaction():
                writer.db.executemany("UPDATE files SET captured = ? WHERE sha256 = ?", read)
    times |= {sha256: time for time, sha256 in read}
    return {sha256: datetime.fromisoformat(time) for sha256, time in times.items() if time}


def _read(workspace: Workspace, hashes: Sequence[str]) -> list[str | None]:
    def captured(sha256: str) -> str | None:
        with suppress(Rejected):  # a lost file may be restored, so it stays unread
            taken = read_embedded(photo_path(workspace, sha256)).taken
            return taken.isoformat() if taken else ""

    return list(map(captured, hashes))
