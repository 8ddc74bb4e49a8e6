"""Taking photos into the archive: files are checked and written on threads, and rows land in batches."""

import hashlib
import os
import sqlite3
import stat
import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...common.errors import Rejected
from ...common.progress import task
from ..archive import Archive, Sighting, StoredFile, check_caption
from ..archive.staging import Staging
from ..archive.wanted import want
from ..images import PhotoInfo, inspect_photo

MAX_FILE_BYTES = 512 << 20
BATCH = 256
THREADS = min(16, (os.cpu_count() or 1) + 1)  # one may be waiting for the disk


@dataclass
class ImportReport:
    """What became of each row, file or sighting."""

    source: str
    added: int = 0
    already_there: int = 0
    queued: int = 0  # photos that are named by a URL, and wait for `cutline.crawler.fetch_wanted`
    rejected: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)  # the first item rejected for each reason
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """One item of the input.

    `read` runs on any thread, and gives no bytes for a photo that is yet to be fetched. It is None for an
    item that is known to be in the archive.
    """

    item: str
    read: Callable[[], tuple[Sighting, bytes | None]] | None
    info: PhotoInfo | None = None  # of a photo that another archive has checked


Outcome = tuple[Sighting, StoredFile | None] | Rejected | None


def read_file(path: Path) -> bytes:
    """The bytes of what should be a photo. Raises `Rejected`, whose text holds no path."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Rejected("not-a-photo", "not an ordinary file")
        if status.st_size > MAX_FILE_BYTES:
            raise Rejected("file-too-large", f"the limit is {MAX_FILE_BYTES >> 20} MiB")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError) as error:
        raise Rejected("missing-file") from error
    except OSError as error:
        raise Rejected("unreadable-file", error.strerror or "") from error


def take_in(archive: Archive, source: str, entries: Iterable[Entry], total: int) -> ImportReport:
    """Store and record `entries`, in their order. An interruption keeps every finished batch."""
    report = ImportReport(source)
    # This run's reasons replace the last one's. Those for URLs are the crawler's.
    archive.db.execute("DELETE FROM rejections WHERE source = ? AND item NOT LIKE 'http%://%'", (source,))
    archive.sweep()
    size = min(BATCH, total // (4 * THREADS) + 1)
    with (
        task("Importing photos", total) as advance,
        closing(_stored(archive, iter(entries), size)) as batches,
    ):
        for batch in batches:
            with archive.transaction():
                for item, outcome in batch:
                    try:
                        _record(archive, outcome, report)
                    except Rejected as error:
                        archive.reject(source, item, error)
                        report.rejected[error.reason] += 1
                        example = f"{item}: {error.detail}" if error.detail else item
                        report.examples.setdefault(error.reason, example)
            advance(len(batch))
    return report


def _stored(archive: Archive, entries: Iterator[Entry], size: int) -> Generator[list[tuple[str, Outcome]]]:
    """Outcomes in batches of `size`. Each thread takes a batch, while earlier ones are recorded."""

    def checked(data: bytes, info: PhotoInfo | None) -> StoredFile:
        """Decoding is most of the work, and a file that an archive has needs none."""
        sha256 = hashlib.sha256(data).hexdigest()
        if not info:
            with turn:
                query = "SELECT format, width, height FROM files WHERE sha256 = ?"
                row = reader.execute(query, (sha256,)).fetchone()
            info = PhotoInfo(*row) if row else inspect_photo(data)
        return StoredFile(sha256, len(data), info)

    def store(entry: Entry, staging: Staging) -> Outcome:
        if stopped.is_set():
            raise CancelledError
        if entry.read is None:
            return None
        try:
            sighting, data = entry.read()
            check_caption(sighting)
            if data is None:
                return sighting, None
            file = checked(data, entry.info)
        except Rejected as error:
            return Rejected(error.reason, error.detail)  # its traceback would hold the bytes
        staging.write(file.sha256, data)
        return sighting, file

    def store_all(batch: list[Entry]) -> list[tuple[str, Outcome]]:
        with archive.staging() as staging:
            return [(entry.item, store(entry, staging)) for entry in batch]

    reader = sqlite3.connect(
        archive.workspace.archive / "archive.sqlite", timeout=120, check_same_thread=False
    )
    pool, turn, stopped = ThreadPoolExecutor(THREADS), threading.Lock(), threading.Event()
    try:
        running: deque[Future[list[tuple[str, Outcome]]]] = deque()
        while (batch := list(islice(entries, size))) or running:
            if batch:
                running.append(pool.submit(store_all, batch))
            if not batch or len(running) > THREADS:
                yield running.popleft().result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
        reader.close()


def _record(archive: Archive, outcome: Outcome, report: ImportReport) -> None:
    if isinstance(outcome, Rejected):
        raise outcome
    if outcome is None:
        report.already_there += 1
        return
    sighting, file = outcome
    if file is None:
        new = want(archive, sighting, named=True)
        report.queued += new
    elif not archive.path(file.sha256).exists():
        raise Rejected("removed", "an earlier row showed this file to be one that was taken down")
    else:
        new = archive.add(file, sighting)
        report.added += new
    report.already_there += not new
