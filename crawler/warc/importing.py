"""Importing a WARC file: its pages are read, and their photos fetched."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...common.errors import CutlineError
from ...common.workspace import WorkspaceLike
from ...dataset.archive import Archive
from ...dataset.archive.crawling.retries import requeue
from ...dataset.archive.crawling.warcs import forget_refused_pages
from ..fetching import fetch_wanted
from ..optouts.records import record_permissions
from ..report import CrawlReport, SourceReport
from ..sources.configuration import load_permissions
from .framing import is_warc
from .pages import Filters, record_pages

__all__ = ["import_warc", "is_warc"]


def import_warc(
    workspace: WorkspaceLike,
    path: str | os.PathLike[str],
    *,
    delay: float | None = None,
    allow: Iterable[str] = (),
) -> CrawlReport:
    """Store the captioned photos of the file's pages, under the file's name as their source.

    `allow` names hosts on non-public addresses that photos may be fetched from.
    """
    path = Path(path)
    if not is_warc(path):
        raise CutlineError(f"{path} is not a WARC file")
    report, allow = SourceReport(path.name, "warc"), tuple(allow)
    with Archive(workspace, create=True) as archive:
        begin_import(archive, [report])
        with path.open("rb") as file:
            record_pages(archive, file, path.name, report, Filters())
        fetch_photos(archive, [report], delay=delay, allow=allow)
    if not report.articles:
        report.failure = "no-pages: the file holds no HTML page that can be read"
    return CrawlReport([report])


def begin_import(archive: Archive, reports: Sequence[SourceReport]) -> None:
    """Refuse a source that was taken down. Photos that were refused for their address may be allowed now."""
    for report in reports:
        if archive.is_removed("source", report.source):
            raise CutlineError(f"{report.source} was taken down with 'cutline remove', and cannot return")
    record_permissions(archive, load_permissions(archive.workspace))
    with archive.transaction():
        for report in reports:
            requeue(archive, report.source, "non-public-address")


def fetch_photos(
    archive: Archive, reports: Sequence[SourceReport], *, delay: float | None, allow: Sequence[str]
) -> None:
    """Fetch the photos that wait under the sources of `reports`, and add to those."""
    sources = [report.source for report in reports]
    fetched = fetch_wanted(archive.workspace, delay=delay, allow=allow, source=sources)
    for report, more in zip(reports, fetched.sources, strict=True):
        report.photos += more.photos
        report.drops += more.drops
        report.waiting = more.waiting
    forget_refused_pages(archive, sources)
