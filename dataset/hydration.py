"""Taking a URL-only export into a workspace, and counting how much of it could be fetched."""

import json
import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..common.cache.hashes import file_hashes
from ..common.errors import CutlineError, Rejected
from ..common.formats import check_format
from ..common.workspace import WorkspaceLike
from .archive import Archive, Sighting
from .archive.articles import with_text
from .archive.queue import enqueue_page, enqueue_photo, unfetched
from .exporting.card import FORMAT_VERSION, RECORD
from .exporting.writers import RELEASE
from .publishers import publisher_of
from .releases import Release, install
from .releases.manifest import MANIFEST, SPLITS
from .urls import web_url

_SAID = ("image_url", "page_url", "caption", "credit", "headline")


@dataclass(frozen=True)
class HydrationReport:
    """How much of a shared release is in the archive."""

    photos: dict[str, int]  # in each split of the release
    present: dict[str, int]  # of those, in the archive
    absent: Counter[str]  # the others, by reason
    articles: int  # pages whose text was asked for
    articles_present: int


class Hydration:
    """A shared release, checked and installed in `workspace`, with its absent photos queued.

    `cutline.crawler.fetch_wanted(workspace, source=hydration.source)` then fetches them. The URLs are a
    stranger's, so they do not count as named by the user, and do not reach private addresses.

    Parameters
    ----------
    workspace : str or path-like
        The workspace's folder, which is created if need be.
    folder : str or path-like
        What ``cutline export --format urls`` wrote, or a release's folder.
    name : str, optional
        Of the release in this workspace. By default, its own.
    articles : bool, optional
        Also queue the photos' pages, for `release.articles()`. By default, those that have a headline.

    Attributes
    ----------
    release : Release
    source : str
        The name that its photos are recorded under.
    queued : int
        How many photos and pages wait to be fetched.

    Examples
    --------
    >>> hydration = Hydration("elsewhere", "out/public")
    >>> fetch_wanted("elsewhere", source=hydration.source)
    >>> hydration.coverage().absent
    Counter({'http-404': 3})
    """

    def __init__(
        self,
        workspace: WorkspaceLike,
        folder: str | os.PathLike[str],
        name: str | None = None,
        *,
        articles: bool | None = None,
    ) -> None:
        self.release = install(Release(_release_in(Path(folder).expanduser()), workspace), workspace, name)
        self.source = f"release {self.release.name}"
        self.queued = 0
        self._refused: dict[str, str] = {}  # a reason for each id that was not queued
        with Archive(workspace, create=True) as archive:
            self._queue(archive)
            self._pages = self._queue_articles(archive, articles)

    def _queue(self, archive: Archive) -> None:
        photos = self.release.photos.assign(taken_down=self.release.withheld() == "taken-down")
        paths = [archive.path(sha256) for sha256 in photos["sha256"].unique()]
        for path, found in zip(paths, file_hashes(archive.workspace, paths), strict=True):
            if found not in (None, path.name):  # set aside, so that it is fetched again
                path.replace(path.with_suffix(".damaged"))
        with archive.transaction():
            for row in pa.Table.from_pandas(photos).to_pylist():
                try:
                    if row["taken_down"]:
                        raise Rejected("removed")
                    if not archive.stored(row["sha256"]):
                        self.queued += enqueue_photo(archive, self._sighting(row), sha256=row["sha256"])
                except Rejected as error:
                    self._refused[row["id"]] = error.reason

    def _queue_articles(self, archive: Archive, articles: bool | None) -> set[str]:
        """Queue the pages whose text the archive lacks, and give all whose text is wanted."""
        photos = self.release.photos
        gone = [id for id, reason in self._refused.items() if reason == "removed"]
        wanted = ~photos["id"].isin(gone) & (photos["headline"] != "" if articles is None else articles)
        pages = set(filter(publisher_of, photos["page_url"][wanted]))
        with archive.transaction():
            for url in sorted(pages - with_text(archive, pages)):
                with suppress(Rejected):  # it is counted as absent
                    enqueue_page(archive, self.source, url)
                    self.queued += 1
        return pages

    def _sighting(self, row: dict[Any, Any]) -> Sighting:
        """It has no split: that belongs to the release, and would decide the user's own later builds."""
        if not row["image_url"]:
            raise Rejected("no-url")
        return Sighting(
            source=self.source,
            **{name: row[name] for name in _SAID},
            keywords=tuple(filter(None, row["keywords"])),
            publisher="" if row["publisher"] == publisher_of(row["page_url"]) else row["publisher"],
            published=row["published"],
            published_source="release" if row["published"] else "",
        )

    def coverage(self) -> HydrationReport:
        """Which photos the archive holds now, and why it lacks the others.

        Returns
        -------
        HydrationReport
            `photos` and `present` hold a count for each split, and `absent` one for each reason.
            `articles` and `articles_present` count pages.
        """
        photos, present, absent = self.release.photos, Counter[str](), Counter[str]()
        with Archive(self.release.workspace) as archive:
            failures, texts = unfetched(archive, self.source), with_text(archive, self._pages)
            for id, split, sha256, url in photos[["id", "split", "sha256", "image_url"]].to_numpy():
                if archive.path(sha256).exists():
                    present[split] += 1
                else:
                    absent[self._refused.get(id) or failures.get(web_url(url)) or "not-tried"] += 1
        totals = {split: count for split in SPLITS if (count := int((photos["split"] == split).sum()))}
        held = {split: present[split] for split in totals}
        return HydrationReport(totals, held, absent, len(self._pages), len(texts))


def _release_in(folder: Path) -> Path:
    """The release inside an export, or `folder` itself if it is a release."""
    if (record := folder / RECORD).is_file():
        with suppress(ValueError, KeyError, TypeError, RecursionError), record.open("rb") as file:
            check_format(record, json.loads(file.read(1 << 20))["export_format"], FORMAT_VERSION)
    for path in (folder / RELEASE, folder):
        if (path / MANIFEST).is_file():
            return path
    raise CutlineError(f"{folder} is not a folder written by 'cutline export --format urls'")
