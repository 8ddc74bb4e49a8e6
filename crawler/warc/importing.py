"""Importing a WARC file, such as one of CC-NEWS: its pages are read, and their photos fetched."""

import os
from collections.abc import Iterable
from pathlib import Path

from ...common.errors import CutlineError
from ...common.progress import task
from ...common.workspace import WorkspaceLike
from ...dataset.archive import Archive
from ...dataset.archive.queue import forget_articles
from ..fetching import fetch_wanted
from ..pipelines.pages import ingest_page
from ..report import CrawlReport, SourceReport
from ..settings import CrawlSettings
from .framing import is_warc
from .records import Unusable, read_responses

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
    report = SourceReport(path.name, "warc")
    with Archive(workspace, create=True) as archive:
        if archive.is_removed("source", report.source):
            raise CutlineError(f"{report.source} was taken down with 'cutline remove', and cannot return")
        # Photos that were refused for their address may be allowed now.
        forget_articles(archive, report.source, if_rejected_for="non-public-address")
        _read_pages(archive, path, report)
    for fetched in fetch_wanted(workspace, delay=delay, allow=tuple(allow), source=report.source).sources:
        report.photos += fetched.photos
        report.waiting += fetched.waiting
        report.drops += fetched.drops
    if not report.articles:
        report.failure = "no-pages: the file holds no HTML page that can be read"
    return CrawlReport([report])


def _read_pages(archive: Archive, path: Path, report: SourceReport) -> None:
    settings = archive.workspace.settings("crawl", CrawlSettings)
    max_bytes = int(settings.max_page_mb * 1e6)
    with path.open("rb") as file, task(f"Reading the pages of {path.name}") as advance:
        for found in read_responses(file, max_bytes):
            if isinstance(found, Unusable):
                archive.reject(report.source, found.item, found.error)
                report.drops[found.error.reason] += 1
            else:
                report.drops += ingest_page(
                    archive,
                    report.source,
                    found.url,
                    found.body,
                    found.headers,
                    fetched_at=found.fetched_at,
                    keep=settings.keep_pages,
                )
                report.articles += 1
            advance(1)
