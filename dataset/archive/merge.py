"""Merging another workspace's archive into this one. The other is only read."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from datetime import datetime
from functools import partial

from ...common.errors import CutlineError, Rejected
from ...common.workspace import Workspace
from ..images import PhotoInfo
from ..importing.intake import Entry, ImportReport, read_file, take_in
from .placeholders import MIN_URLS_IF_PLAIN, withhold_if_placeholder
from .store import FORMAT_VERSION, Archive, Sighting, photo_path

_FIELDS = [field.name for field in fields(Sighting)]
_STAMP = "hex(identity) || first_seen"


def is_workspace(workspace: Workspace) -> bool:
    return (workspace.archive / "archive.sqlite").is_file()


@dataclass(frozen=True)
class _Merged:
    """How far earlier merges of a workspace came."""

    row: int = 0
    stamp: str = ""  # of that row, by which another archive in the same place is noticed
    taken: int = 0
    failed: Sequence[int] = ()  # rows to try again: their files may have been on their way


def merge(workspace: Workspace, other: Workspace, *, recheck: bool = False) -> ImportReport:
    """Add each sighting of `other` under its own source and first-seen time, in its order."""
    key = f"workspace {hashlib.sha256(bytes(other.root)).hexdigest()}"
    with closing(sqlite3.connect("", uri=True, timeout=120, isolation_level=None)) as theirs:
        before = _snapshot(other, theirs, _Merged() if recheck else _last_merge(workspace, key))
        with Archive(workspace, create=True) as archive:
            notes = _carry_marks(archive, theirs)
            (total,) = theirs.execute("SELECT count(*) FROM sightings").fetchone()
            report = take_in(archive, f"workspace {other.root.name}", _entries(archive, other, theirs), total)
            report.already_there += before.taken
            with archive.transaction():
                _judge_placeholders(archive, theirs)
                merged = json.dumps(vars(_now_merged(archive, theirs, before, report))).encode()
                archive.db.execute("INSERT OR REPLACE INTO imports VALUES (?, ?)", (key, merged))
    report.notes += notes
    if before.taken:
        report.notes.append(
            "Rows that were merged before were not read again; --recheck restores lost files."
        )
    return report


def _last_merge(workspace: Workspace, key: str) -> _Merged:
    if is_workspace(workspace):
        with Archive(workspace) as archive:
            if row := archive.db.execute("SELECT place FROM imports WHERE source = ?", (key,)).fetchone():
                return _Merged(**json.loads(row[0]))
    return _Merged()


def _now_merged(
    archive: Archive, theirs: sqlite3.Connection, before: _Merged, report: ImportReport
) -> _Merged:
    query = f"SELECT row, {_STAMP} FROM sightings WHERE row > ? ORDER BY row DESC LIMIT 1"
    row, stamp = theirs.execute(query, (before.row,)).fetchone() or (before.row, before.stamp)
    query = "SELECT item FROM rejections WHERE source = ? AND reason != 'removed' AND item LIKE 'row %'"
    failed = [int(item.split()[1]) for (item,) in archive.db.execute(query, (report.source,))]
    return _Merged(row, stamp, report.added + report.already_there, failed)


def _snapshot(other: Workspace, copy: sqlite3.Connection, before: _Merged) -> _Merged:
    """Copy what is new in the other database, so that a crawl may go on there. Gives what is not new."""
    path = other.archive / "archive.sqlite"
    # Even a read-only connection creates a log beside a closed database, unless it is called immutable.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    try:
        copy.execute("ATTACH ? AS other", (f"{path.as_uri()}?{mode}",))
        copy.execute("BEGIN")
        (version,) = copy.execute("PRAGMA other.user_version").fetchone()
        if version > FORMAT_VERSION:
            raise CutlineError(
                f"{path} has format {version}, but this Cutline reads {FORMAT_VERSION}; upgrade Cutline"
            )
        query = f"SELECT 1 FROM other.sightings WHERE row = ? AND {_STAMP} = ?"
        before = before if copy.execute(query, (before.row, before.stamp)).fetchone() else _Merged()
        rows = "SELECT * FROM other.sightings LEFT JOIN other.files USING (sha256) WHERE row"
        copy.execute(
            f"CREATE TABLE main.sightings AS {rows} IN (SELECT value FROM json_each(?)) UNION ALL {rows} > ?",
            (json.dumps(before.failed), before.row),
        )
        for table in ("withheld", "removed", "sources"):
            copy.execute(f"CREATE TABLE main.{table} AS SELECT * FROM other.{table}")
        copy.execute("COMMIT")
        copy.execute("DETACH other")
    except sqlite3.DatabaseError as error:
        raise CutlineError(f"cannot read the archive {path}: {error}") from error
    copy.row_factory = sqlite3.Row
    return before


def _judge_placeholders(archive: Archive, theirs: sqlite3.Connection) -> None:
    """Each machine may have seen an "image unavailable" picture too seldom to know it."""
    query = "SELECT DISTINCT sha256 FROM sightings WHERE source IN (SELECT url FROM sources)"
    seen = "SELECT count(*) FROM sightings WHERE sha256 = ?"
    for (sha256,) in theirs.execute(query):
        if archive.db.execute(seen, (sha256,)).fetchone()[0] >= MIN_URLS_IF_PLAIN:
            withhold_if_placeholder(archive, sha256)


def _carry_marks(archive: Archive, theirs: sqlite3.Connection) -> list[str]:
    """Adopt what the other withheld or took down. A merge deletes nothing: what is held here is named."""
    notes = []
    with archive.transaction():
        from_row = archive.cutoff() + 1
        marks = ((*row, from_row) for row in theirs.execute("SELECT sha256, reason FROM withheld"))
        archive.db.executemany("INSERT OR IGNORE INTO withheld VALUES (?, ?, ?)", marks)
        for kind, column in (("source", "source"), ("sha256", "sha256"), ("url", "image_url")):
            rows = theirs.execute("SELECT value, removed_at FROM removed WHERE kind = ?", (kind,))
            if not (removed := {value: time for value, time in rows if not archive.is_removed(kind, value)}):
                continue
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
    for row in theirs.execute("SELECT * FROM sightings ORDER BY row"):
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
