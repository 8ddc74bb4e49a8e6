"""Merging another workspace's archive into this one. The other is only read."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import fields
from datetime import datetime
from functools import partial

from ..archive import FORMAT_VERSION, Archive, Sighting, photo_path
from ..errors import CutlineError, Rejected
from ..images import PhotoInfo
from ..workspace import Workspace
from .intake import Entry, ImportReport, read_file, take_in

_FIELDS = [field.name for field in fields(Sighting)]


def is_workspace(workspace: Workspace) -> bool:
    return (workspace.archive / "archive.sqlite").is_file()


def merge(workspace: Workspace, other: Workspace) -> ImportReport:
    """Add each sighting of `other` under its own source and first-seen time, in its order."""
    with closing(sqlite3.connect("")) as theirs:
        _snapshot(other, theirs)
        with Archive(workspace, create=True) as archive:
            notes = _carry_marks(archive, theirs)
            (total,) = theirs.execute("SELECT count(*) FROM sightings").fetchone()
            report = take_in(archive, f"workspace {other.root.name}", _entries(archive, other, theirs), total)
    report.notes += notes
    return report


def _snapshot(other: Workspace, copy: sqlite3.Connection) -> None:
    """Copy the other database as it is now, so that a crawl may go on there."""
    path = other.archive / "archive.sqlite"
    # Even a read-only connection creates a log beside a closed database, unless it is called immutable.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=120)) as db:
            db.backup(copy)
        (version,) = copy.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise CutlineError(
                f"{path} has format {version}, but this Cutline reads {FORMAT_VERSION}; upgrade Cutline"
            )
        copy.execute("SELECT 1 FROM sightings, files, withheld, removed LIMIT 0")
    except sqlite3.DatabaseError as error:
        raise CutlineError(f"cannot read the archive {path}: {error}") from error
    copy.row_factory = sqlite3.Row


def _carry_marks(archive: Archive, theirs: sqlite3.Connection) -> list[str]:
    """Adopt what the other withheld or took down. A merge deletes nothing: what is held here is named."""
    notes = []
    with archive.transaction():
        from_row = archive.cutoff() + 1
        marks = ((*row, from_row) for row in theirs.execute("SELECT sha256, reason FROM withheld"))
        archive.db.executemany("INSERT OR IGNORE INTO withheld VALUES (?, ?, ?)", marks)
        for kind, column in (("source", "source"), ("sha256", "sha256"), ("url", "image_url")):
            removed = dict(theirs.execute("SELECT value, removed_at FROM removed WHERE kind = ?", (kind,)))
            query = f"SELECT {column} FROM sightings WHERE {column} IN (SELECT key FROM json_each(?))"
            held = {value for (value,) in archive.db.execute(query, (json.dumps(removed),))}
            marks = ((kind, value, time) for value, time in removed.items() if value not in held)
            archive.db.executemany("INSERT OR IGNORE INTO removed VALUES (?, ?, ?)", marks)
            notes += [
                f"Taken down there but held here; 'cutline remove' takes it down: {each}"
                for each in sorted(held)
                if kind != "url"
            ]
    return notes


def _entries(archive: Archive, other: Workspace, theirs: sqlite3.Connection) -> Iterator[Entry]:
    removed = {value for db in (archive.db, theirs) for (value,) in db.execute("SELECT value FROM removed")}
    for row in theirs.execute("SELECT * FROM sightings LEFT JOIN files USING (sha256) ORDER BY row"):
        item = f"row {row['row']} ({row['sha256']})"
        known = archive.db.execute(
            "SELECT sha256 FROM sightings WHERE identity = ?", (row["identity"],)
        ).fetchone()
        if known and archive.path(known[0]).exists():
            yield Entry(item, None)
        else:
            info = row["format"] and PhotoInfo(row["format"], row["width"], row["height"])
            yield Entry(item, partial(_read, other, row, removed), info)


def _read(other: Workspace, row: sqlite3.Row, removed: set[str]) -> tuple[Sighting, bytes]:
    if removed & {row["sha256"], row["source"], row["image_url"]}:
        raise Rejected("removed", "it was taken down with 'cutline remove'")
    data = read_file(photo_path(other, row["sha256"]))
    if hashlib.sha256(data).hexdigest() != row["sha256"]:
        raise Rejected("damaged-photo", "the file does not match its hash")
    try:
        said = {name: row[name] for name in _FIELDS}
        said["keywords"] = tuple(json.loads(said["keywords"]))
        for name in ("published", "first_seen"):
            said[name] = said[name] and datetime.fromisoformat(said[name])
    except (ValueError, TypeError) as error:
        raise Rejected("bad-row", str(error)) from error
    return Sighting(**said), data
