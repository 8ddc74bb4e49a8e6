"""Merging another workspace's archive into this one. The other is only read."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from sqlite3 import Row

from ...common.errors import Rejected
from ...common.workspace import Workspace
from ..archive import Archive, Sighting, photo_path
from ..archive.sighting import sighting_of
from ..archive.store import Removed
from ..archive.upkeep.merge import Snapshot
from ..images import PhotoInfo
from ..publishers import publisher_names
from .intake import ImportItem, ImportReport, read_file, take_in


def merge(workspace: Workspace, other: Workspace, *, recheck: bool = False) -> ImportReport:
    """Add each sighting of `other` under its own source and first-seen time, in its order."""
    with closing(Snapshot(other, workspace, recheck)) as theirs, Archive(workspace, create=True) as archive:
        notes = theirs.carry_marks(archive)
        items = _items(archive, other, theirs)
        report = take_in(archive, f"workspace {other.root.name}", items, len(theirs), corrects=False)
        report.already_there += theirs.before.taken
        if damaged := theirs.carry_articles(archive):
            notes.append(f"Stored pages that are damaged there, and were left out: {damaged:,}.")
        theirs.finish(archive, report.source, report.added + report.already_there, has_all_pages=not damaged)
    if theirs.before.taken:
        notes.append("Rows that were merged before were not read again; --recheck restores lost files.")
    report.notes += notes
    return report


def _items(archive: Archive, other: Workspace, theirs: Snapshot) -> Iterator[ImportItem]:
    removed = theirs.removed(archive)
    for row, is_new, is_held in theirs.rows(archive):
        info = row["format"] and PhotoInfo(row["format"], row["width"], row["height"])
        read = None if is_held else partial(_read, other, row, removed)
        yield ImportItem(f"row {row['row']} ({row['sha256']})", read, info, restores_file=not is_new)


def _read(other: Workspace, row: Row, removed: set[str]) -> tuple[Sighting, bytes]:
    publishers = publisher_names(row["page_url"], row["image_url"], row["publisher"])
    if removed & {row["sha256"], row["source"], row["image_url"], *publishers}:
        raise Removed
    data = read_file(photo_path(other, row["sha256"]))
    if hashlib.sha256(data).hexdigest() != row["sha256"]:
        raise Rejected("damaged-photo", "the file does not match its hash")
    return sighting_of(row), data
