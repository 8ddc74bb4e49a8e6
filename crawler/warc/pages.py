"""From a WARC file's responses to stored articles and queued photos, on all the machine's cores."""

import io
import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from ...common.errors import CutlineError, Rejected
from ...common.progress import task
from ...common.workers import start_worker
from ...dataset.archive import Archive
from ...dataset.archive.articles import CompressedPage, compress_page
from ...dataset.archive.crawling.warcs import FINISHED
from ...dataset.archive.queue import is_done
from ...dataset.publishers import covering_names, publisher_of
from ...dataset.urls import page_url
from ..extraction import Page
from ..pipelines.pages import Reading, read_page, record_page, stand_in
from ..report import SourceReport
from ..settings import CrawlSettings
from .records import Response, Unusable, read_responses

BATCH_BYTES = 4_000_000
BATCH_RECORDS = 200
SERIAL_BYTES = 24_000_000  # reading this much takes as long as starting the workers

_DECLARED = re.compile(rb"""<html\b[^<>]{0,1000}?\slang=["']?([a-z]{2})[-_"'\s>]""", re.IGNORECASE)


@dataclass(frozen=True)
class Filters:
    """Which pages are wanted. An empty set lets all through."""

    languages: frozenset[str] = frozenset()
    hosts: frozenset[str] = frozenset()  # each with its subdomains

    def __str__(self) -> str:
        return json.dumps([sorted(self.languages), sorted(self.hosts)])

    def passes_over(self, url: str, body: bytes) -> str:
        """Why a page is not wanted, where that shows without parsing it, or ''."""
        if self.hosts and self.hosts.isdisjoint(covering_names(publisher_of(url))):
            return "other-host"
        declared = _DECLARED.search(body, 0, 4_000) if self.languages else None
        return "other-language" if declared and declared[1].decode().lower() not in self.languages else ""


@dataclass(frozen=True)
class _Read:
    url: str
    fetched_at: datetime | None
    page: Page
    response: CompressedPage | None


# A response becomes a `_Read`. A string says why a page is passed over, and is '' if it was taken before.
_Entry = Response | _Read | Unusable | str


@dataclass
class _Batch:
    offsets: list[int] = field(default_factory=list)  # for each entry, the byte from which reading gives it
    entries: list[_Entry] = field(default_factory=list)
    size: int = 0


def record_pages(
    archive: Archive,
    file: io.BufferedReader,
    name: str,
    report: SourceReport,
    filters: Filters,
    *,
    room: float = float("inf"),
    keep_offset: Callable[[int], None] = lambda offset: None,
) -> int:
    """Record the pages from where `file` stands, under the source of `report`, and count them there.

    Gives the number of photos queued, at most `room`. `keep_offset` is told, in the transaction of each
    batch, the byte from which the file must be read again to miss nothing, and at last `FINISHED`.
    """
    settings = archive.workspace.settings("crawl", CrawlSettings)
    batches = _batches(archive, read_responses(file, int(settings.max_page_mb * 1e6)), filters)
    work = partial(_read_all, languages=filters.languages, keep=settings.keep_pages)
    queued, left_at = 0, None  # where the first page stands whose photos did not fit
    with task(f"Reading the pages of {name}") as advance:
        for offsets, entries in _in_parallel(work, batches):
            with archive.transaction():
                for offset, entry in zip(offsets, entries, strict=True):
                    photos = len(entry.page.photos) if isinstance(entry, _Read) else 0
                    if queued < room and queued + photos <= room:
                        queued += _record(archive, report, entry)
                    elif left_at is None:
                        left_at = offset
                keep_offset(offsets[-1] if left_at is None else left_at)
            advance(len(entries))
            if queued >= room and left_at is not None:
                break
    if left_at is None:
        with archive.transaction():
            keep_offset(FINISHED)
    return queued


def _batches(
    archive: Archive, found: Iterator[tuple[int, Response | Unusable]], filters: Filters
) -> Iterator[_Batch]:
    batch = _Batch()
    for offset, each in found:
        batch.offsets.append(offset)
        batch.entries.append(
            entry := _if_wanted(archive, each, filters) if isinstance(each, Response) else each
        )
        batch.size += len(entry.body) if isinstance(entry, Response) else 0
        if batch.size >= BATCH_BYTES or len(batch.entries) >= BATCH_RECORDS:
            yield batch
            batch = _Batch()
    if batch.entries:
        yield batch


def _if_wanted(archive: Archive, response: Response, filters: Filters) -> _Entry:
    try:
        url = page_url(response.url)
    except Rejected as error:
        return Unusable(response.url, error)
    return filters.passes_over(url, response.body) or ("" if is_done(archive, url) else response)


def _in_parallel(
    work: Callable[[list[_Entry]], list[_Entry]], batches: Iterator[_Batch]
) -> Iterator[tuple[list[int], list[_Entry]]]:
    """Each batch's offsets and outcomes, in order. This thread draws them, since it has the archive."""
    from joblib.externals import loky

    cores, size = loky.cpu_count(), 0
    for batch in batches:
        yield batch.offsets, work(batch.entries)
        if (size := size + batch.size) >= SERIAL_BYTES and cores > 1:
            break
    else:
        return
    begun: deque[tuple[list[int], Future[list[_Entry]]]] = deque()
    try:
        with loky.ProcessPoolExecutor(cores, initializer=start_worker, initargs=(os.getpid(),)) as pool:
            for batch in batches:
                begun.append((batch.offsets, pool.submit(work, batch.entries)))
                if len(begun) > 2 * cores:
                    yield begun[0][0], begun.popleft()[1].result()
            yield from ((offsets, future.result()) for offsets, future in begun)
    except BrokenExecutor as error:
        raise CutlineError("a worker process died, perhaps for lack of memory; run it again") from error


def _read_all(entries: list[_Entry], *, languages: frozenset[str], keep: bool) -> list[_Entry]:
    """The entries, with each response read. It can run in any process."""
    return [_read(each, languages, keep) if isinstance(each, Response) else each for each in entries]


def _read(response: Response, languages: frozenset[str], keep: bool) -> _Entry:
    url, body, headers = response.url, response.body, response.headers
    try:
        page = read_page(url, body, headers, None, response.fetched_at)
    except Rejected as error:
        return Unusable(url, error)
    if failure := stand_in(page):
        return Unusable(url, failure)
    if languages and (page.language or _guessed_language(page)) not in languages:
        return "other-language"
    kept = compress_page(body, headers, url=url) if keep else None
    return _Read(page_url(url), response.fetched_at, page, kept)


def _guessed_language(page: Page) -> str:
    import py3langid

    return py3langid.classify(" ".join([page.headline, *(photo.caption for photo in page.photos)])[:2_000])[0]


def _record(archive: Archive, report: SourceReport, entry: _Entry) -> int:
    """Gives the number of photos that were queued."""
    report.articles += isinstance(entry, _Read) or entry == ""
    if isinstance(entry, _Read) and not is_done(archive, entry.url):  # the file may have it twice
        try:
            reading = Reading(response=entry.response, fetched_at=entry.fetched_at)
            hosts, drops = record_page(archive, report.source, entry.url, entry.page, reading)
            report.drops += drops
            return len(hosts)
        except Rejected as error:
            entry = Unusable(entry.url, error)
    if isinstance(entry, Unusable):
        archive.reject(report.source, entry.item[:2000], entry.error)
        report.drops[entry.error.reason] += 1
    elif isinstance(entry, str) and entry:
        report.drops[entry] += 1
    return 0
