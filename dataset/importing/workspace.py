"""Merging another workspace's archive into this one. The other is only read."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from sqlite3 import Row

from ...common.errors import Rejected
from ...common.workspace import Workspace
from ..archive import Archive, Sighting, photo_path
from ..archive.merge import Snapshot, sighting_of
from ..images import PhotoInfo
from .intake import ImportItem, ImportReport, read_file, take_in


def merge(workspace: Workspace, other: Workspace, *, recheck: bool = False) -> ImportReport:
    """Add each sighting of `other` under its own source and first-seen time, in its order."""
    with closing(Snapshot(other, workspace, recheck)) as theirs, Archive(workspace, create=True) as archive:
        notes = theirs.carry_marks(archive)
        report = take_in(archive, f"workspace {other.root.name}", _items(archive, other, theirs), len(theirs))
        report.already_there += theirs.before.taken
        theirs.finish(archive, report.source, report.added + report.already_there)
    if theirs.before.taken:
        notes.append("Rows that were merged before were not read again; --recheck restores lost files.")
    report.notes += notes
    return report


def _items(archive: Archive, other: Workspace, theirs: Snapshot) -> Iterator[ImportItem]:
    removed = theirs.removed(archive)
    for row, is_held in theirs.rows(archive):
        info = row["format"] and PhotoInfo(row["format"], row["width"], row["height"])
        read = None if is_held else partial(_read, other, row, removed)
        yield ImportItem(f"row {row['row']} ({row['sha256']})", read, info)


def _read(other: Workspace, row: Row, removed: set[str]) -> tuple[Sighting, bytes]:
    if removed & {row["sha256"], row["source"], row["image_url"]}:
        raise Rejected("removed", "it was taken down with 'cutline remove'")
    data = read_file(photo_path(other, row["sha256"]))
    if hashlib.sha256(data).hexdigest() != row["sha256"]:
        raise Rejected("damaged-photo", "the file does not match its hash")
    return sighting_of(row), data
