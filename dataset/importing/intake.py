"""Taking photos into the archive: files are checked and written on threads, and rows land in batches."""

import hashlib
import os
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
from ..archive import Archive, Sighting, StoredFile
from ..archive.articles import Article, store_article
from ..archive.corrections import Statement, restate_import
from ..archive.queue import enqueue_photo
from ..archive.sighting import check_caption
from ..archive.staging import Staging
from ..archive.upkeep.imports import clear_rejected_rows, has_earlier_import
from ..images import PhotoInfo, inspect_photo

MAX_FILE_BYTES = 512 << 20
BATCH = 256
THREADS = min(16, (os.cpu_count() or 1) + 1)  # one may be waiting for the disk


@dataclass
class ImportReport:
    """What became of each row, file or sighting of an import.

    Attributes
    ----------
    source : str
        The name that the photos were recorded under.
    added, already_there : int
        Sightings that are new, and those that the archive had.
    corrected : int
        Sightings from earlier imports of this source that this one supersedes.
    queued : int
        Photos that are named by a URL, and wait for `cutline.crawler.fetch_wanted`.
    rejected : collections.Counter
        Items by the reason for which they were left out.
    examples : dict of str to str
        The first item rejected for each reason.
    notes : list of str
        What else the user should know.
    """

    source: str
    added: int = 0
    already_there: int = 0
    corrected: int = 0
    queued: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ImportItem:
    """One item of the input.

    `read` runs on any thread, and gives no bytes for a photo that is yet to be fetched. It is None for an
    item that is known to be in the archive.
    """

    label: str  # by which a user finds it, such as 'line 7 (pier.jpg)'
    read: Callable[[], tuple[Sighting, bytes | None]] | None
    info: PhotoInfo | None = None  # of a photo that another archive has checked
    restores_file: bool = False  # only its file is wanted: its sighting is here, and may be superseded
    text: str = ""  # of its article


Checked = tuple[Sighting, StoredFile | None] | Rejected | None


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


def take_in(
    archive: Archive, source: str, items: Iterable[ImportItem], total: int, *, corrects: bool = True
) -> ImportReport:
    """Store and record `items`, in their order. An interruption keeps every finished batch.

    With `corrects`, they supersede what earlier imports of `source` said about the same photos.
    """
    report, before = ImportReport(source), archive.cutoff()
    corrects = corrects and has_earlier_import(archive, source)
    statements: list[Statement] = []
    pages = set[str]()  # whose article this import has given
    clear_rejected_rows(archive, source)
    archive.sweep()
    size = min(BATCH, total // (4 * THREADS) + 1)
    with (
        task("Importing photos", total) as advance,
        closing(_stored(archive, iter(items), size)) as batches,
    ):
        for batch in batches:
            with archive.transaction():
                for item, outcome in batch:
                    try:
                        _record(archive, outcome, report)
                        if isinstance(outcome, tuple):
                            _record_article(archive, outcome[0], item.text, pages)
                            if corrects:
                                statements.append((outcome[1].sha256 if outcome[1] else "", outcome[0]))
                    except Rejected as error:
                        archive.reject(source, item.label, error)
                        report.rejected[error.reason] += 1
                        example = f"{item.label}: {error.detail}" if error.detail else item.label
                        report.examples.setdefault(error.reason, example)
            advance(len(batch))
    if statements:
        report.corrected = restate_import(archive, source, statements, before)
    return report


def _stored(
    archive: Archive, items: Iterator[ImportItem], size: int
) -> Generator[list[tuple[ImportItem, Checked]]]:
    """Outcomes in batches of `size`. Each thread takes a batch, while earlier ones are recorded."""

    def store(item: ImportItem, staging: Staging) -> Checked:
        if stopped.is_set():
            raise CancelledError
        if item.read is None:
            return None
        try:
            sighting, data = item.read()
            check_caption(sighting)
            if data is None:
                return sighting, None
            sha256 = hashlib.sha256(data).hexdigest()
            with turn:  # decoding is most of the work, and a file that an archive has needs none
                known = reader.stored(sha256)
            file = known or StoredFile(sha256, len(data), item.info or inspect_photo(data))
        except Rejected as error:
            return Rejected(error.reason, error.detail)  # its traceback would hold the bytes
        staging.write(file.sha256, data)
        return None if item.restores_file else (sighting, file)

    def store_all(batch: list[ImportItem]) -> list[tuple[ImportItem, Checked]]:
        with Staging(archive.workspace.photos) as staging:
            return [(item, store(item, staging)) for item in batch]

    reader = Archive(archive.workspace)  # the threads' own, since `archive` is in a transaction meanwhile
    pool, turn, stopped = ThreadPoolExecutor(THREADS), threading.Lock(), threading.Event()
    try:
        running: deque[Future[list[tuple[ImportItem, Checked]]]] = deque()
        while (batch := list(islice(items, size))) or running:
            if batch:
                running.append(pool.submit(store_all, batch))
            if not batch or len(running) > THREADS:
                yield running.popleft().result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
        reader.close()


def _record(archive: Archive, outcome: Checked, report: ImportReport) -> None:
    if isinstance(outcome, Rejected):
        raise outcome
    if outcome is None:
        report.already_there += 1
        return
    sighting, file = outcome
    if file is None:
        new = enqueue_photo(archive, sighting, named=True)
        report.queued += new
    elif not archive.path(file.sha256).exists():
        raise Rejected("removed", "an earlier row showed this file to be one that was taken down")
    else:
        new = archive.add(file, sighting)
        report.added += new
    report.already_there += not new


def _record_article(archive: Archive, sighting: Sighting, text: str, pages: set[str]) -> None:
    """The first row that gives a page's text speaks for it."""
    if text and sighting.page_url not in pages:
        pages.add(sighting.page_url)
        store_article(archive, Article(sighting.page_url, sighting.source, sighting.headline, text=text))
