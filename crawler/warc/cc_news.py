"""Importing Common Crawl's news crawl, CC-NEWS, for a range of days.

Each month lists its files in crawl-data/CC-NEWS/yyyy/mm/warc.paths.gz, one path a line, and each is named
CC-NEWS-yyyymmddHHMMSS-nnnnn.warc.gz after the time at which it was begun.
"""

import gzip
import logging
import math
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import partial

from ...common.errors import CutlineError, Rejected
from ...common.locks import exclusive
from ...common.workspace import Workspace, WorkspaceLike
from ...dataset.archive import Archive
from ...dataset.archive.crawling.warcs import FINISHED, keep_warc_offset, photos_taken, warc_offset
from ...dataset.publishers import publisher_of
from ...dataset.urls import web_url
from ..report import CrawlReport, SourceReport
from ..settings import CrawlSettings, moment_of
from .importing import begin_import, fetch_photos
from .mirror import Missing, open_remote
from .pages import Filters, record_pages

COMMON_CRAWL = "https://data.commoncrawl.org"
FIRST_DAY = date(2016, 8, 1)
MAX_PATHS_BYTES = 8_000_000

_PATH = re.compile(
    rb"^crawl-data/CC-NEWS/\d{4}/\d\d/CC-NEWS-(\d{8})\d{6}-\d+\.warc\.gz(?=\s|\Z)", re.MULTILINE
)

log = logging.getLogger(__name__)


@dataclass
class _Day:
    report: SourceReport
    paths: list[str] = field(default_factory=list)


def import_cc_news(
    workspace: WorkspaceLike,
    since: date | str,
    until: date | str,
    *,
    mirror: str | None = None,
    languages: Iterable[str] = (),
    hosts: Iterable[str] = (),
    max_photos: int | None = None,
    delay: float | None = None,
    allow: Iterable[str] = (),
) -> CrawlReport:
    """Store the captioned photos of the pages that CC-NEWS fetched on these days. A second call goes on.

    Parameters
    ----------
    workspace : path-like
        The folder of the archive, which is made if it is missing.
    since, until : date or str
        The first and the last day, in UTC.
    mirror : str, optional
        The address under which ``crawl-data/`` lies, in place of https://data.commoncrawl.org.
    languages : iterable of str
        Take only pages in these languages, such as "en".
    hosts : iterable of str
        Take only pages of these sites and their subdomains.
    max_photos : int, optional
        The most photos that these days may give, shared evenly among them. Earlier calls count.
    delay : float, optional
        Seconds between requests to one of the photos' hosts, in place of the setting.
    allow : iterable of str
        Hosts on non-public addresses that photos may come from.

    Returns
    -------
    CrawlReport
        The articles, photos and drops of each day, which is a source such as "cc-news-2026-03-05".

    Examples
    --------
    >>> import_cc_news("workspace", "2026-03-01", "2026-03-31", max_photos=56_000).photos  # doctest: +SKIP
    56000
    """
    workspace, first, last = Workspace(workspace), moment_of(since).date(), moment_of(until).date()
    if first > last:
        raise CutlineError(f"the first day, {first}, is after the last, {last}")
    if max_photos is not None and max_photos < 1:
        raise CutlineError("the number of photos must be at least 1")
    filters = Filters(frozenset(map(_language, _listed(languages))), frozenset(map(_host, _listed(hosts))))
    settings = workspace.settings("crawl", CrawlSettings, delay=delay)
    mirror = _address(COMMON_CRAWL if mirror is None else mirror).rstrip("/")
    days = _days(mirror, settings, first, last)
    reports = [day.report for day in days]
    busy = "Another import of CC-NEWS is running in this workspace; waiting for it to end."
    with (
        Archive(workspace, create=True) as archive,
        exclusive(workspace.archive / "cc-news.lock", busy, wait=True),
    ):
        begin_import(archive, reports)
        read = partial(_read_day, archive, mirror, settings, filters)
        fetch = partial(fetch_photos, archive, delay=delay, allow=tuple(allow))
        if max_photos is None:
            for day in days:
                read(day, math.inf)
                fetch([day.report])
            return CrawlReport(reports)

        def fill() -> int:
            """Queue photos up to the limit: each day's share, and then what the others could not give."""
            taken = photos_taken(archive, [report.source for report in reports])
            before = taken.total()
            for share in (max_photos // len(days), math.ceil(max_photos / len(days)), max_photos):
                for day in days:
                    source = day.report.source
                    taken[source] += read(day, min(share - taken[source], max_photos - taken.total()))
            return taken.total() - before

        fill()
        fetch(reports)
        while fill():  # in place of the photos that were refused or gone
            fetch(reports)
    return CrawlReport(reports)


def _read_day(
    archive: Archive, mirror: str, settings: CrawlSettings, filters: Filters, day: _Day, room: float
) -> int:
    """Go on with the day's files until `room` photos are queued, and give how many were."""
    queued = 0
    for path in list(day.paths):
        name = path.rpartition("/")[2]
        if queued >= room or (offset := warc_offset(archive, name, str(filters))) == FINISHED:
            continue
        keep = partial(keep_warc_offset, archive, name, str(filters))
        try:
            with open_remote(f"{mirror}/{path}", settings, offset) as file:
                if not offset and not file.peek().startswith(b"\x1f"):
                    raise Missing(f"{mirror}/{path} is not a gzip file")
                queued += record_pages(
                    archive, file, name, day.report, filters, room=room - queued, keep_offset=keep
                )
        except Missing as error:  # the next import asks again
            day.paths.remove(path)
            day.report.drops["missing-file"] += 1
            day.report.failure = f"missing-file: {error}"
    return queued


def _days(mirror: str, settings: CrawlSettings, first: date, last: date) -> list[_Day]:
    """The days that have files, oldest first."""
    days: dict[str, _Day] = {}
    month = max(first, FIRST_DAY).replace(day=1)
    while month <= min(last, datetime.now(UTC).date() + timedelta(days=1)):
        for found in sorted(_PATH.finditer(_listing(mirror, settings, month)), key=lambda each: each[0]):
            if f"{first:%Y%m%d}" <= (day := found[1].decode()) <= f"{last:%Y%m%d}":
                source = f"cc-news-{day[:4]}-{day[4:6]}-{day[6:]}"
                days.setdefault(day, _Day(SourceReport(source, "warc"))).paths.append(found[0].decode())
        month = (month + timedelta(days=31)).replace(day=1)
    if not days:
        raise CutlineError(f"{mirror} lists no file of CC-NEWS from {first} to {last}")
    return list(days.values())


def _listing(mirror: str, settings: CrawlSettings, month: date) -> bytes:
    url = f"{mirror}/crawl-data/CC-NEWS/{month:%Y/%m}/warc.paths.gz"
    try:
        with open_remote(url, settings) as packed, gzip.open(packed) as file:
            return file.read(MAX_PATHS_BYTES)
    except Missing:
        log.warning("There is no %s, so that month is left out.", url)
        return b""
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CutlineError(f"{url} is not a whole gzip file: {error}") from error


def _listed(values: Iterable[str]) -> list[str]:
    return " ".join([values] if isinstance(values, str) else values).replace(",", " ").split()


def _language(code: str) -> str:
    if not (found := re.fullmatch(r"([a-z]{2})(?:[-_]\w+)*", code.lower())):
        raise CutlineError(f"'{code}' is not a language's code of two letters, such as en")
    return found[1]


def _host(host: str) -> str:
    return publisher_of(_address(host if "://" in host else f"https://{host}"))


def _address(url: str) -> str:
    try:
        return web_url(url)
    except Rejected as error:
        raise CutlineError(f"'{url}' is not an http or https address") from error
