"""Reading what is new in another archive, and remembering how far each merge came."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path

from ...common.errors import CutlineError, Rejected
from ...common.formats import ARCHIVE, check_format
from ...common.workspace import Workspace
from .placeholders import MIN_URLS_IF_PLAIN, withhold_if_placeholder
from .store import IN_LIST, Archive, Sighting

_STAMP = "hex(identity) || first_seen"


@dataclass(frozen=True)
class _Merged:
    """How far earlier merges of a workspace came."""

    row: int = 0
    stamp: str = ""  # of that row, by which another archive in the same place is noticed
    taken: int = 0
    failed: Sequence[int] = ()  # rows to try again: their files may have been on their way


class Snapshot:
    """A copy of the rows of `other` that `workspace` has yet to merge, so that a crawl may go on there."""

    def __init__(self, other: Workspace, workspace: Workspace, recheck: bool) -> None:
        self._key = f"workspace {hashlib.sha256(bytes(other.root)).hexdigest()}"
        self.before = _Merged()
        if workspace.database.is_file() and not recheck:
            with Archive(workspace) as archive:
                for place in archive.values("SELECT place FROM imports WHERE source = ?", self._key):
                    self.before = _Merged(**json.loads(place))
        self._db = sqlite3.connect("", uri=True, timeout=120, isolation_level=None)
        self.close = self._db.close
        try:
            self._copy(other.database)
        except sqlite3.DatabaseError as error:
            raise CutlineError(f"cannot read the archive {other.database}: {error}") from error
        self._db.row_factory = sqlite3.Row

    def _copy(self, path: Path) -> None:
        # Even a read-only connection creates a log beside a closed database, unless it is called immutable.
        mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
        self._db.execute("ATTACH ? AS other", (f"{path.as_uri()}?{mode}",))
        self._db.execute("BEGIN")
        check_format(path, self._db.execute("PRAGMA other.user_version").fetchone()[0], ARCHIVE)
        query = f"SELECT 1 FROM other.sightings WHERE row = ? AND {_STAMP} = ?"
        if not self._db.execute(query, (self.before.row, self.before.stamp)).fetchone():
            self.before = _Merged()
        rows = "SELECT * FROM other.sightings LEFT JOIN other.files USING (sha256) WHERE row"
        self._db.execute(
            f"CREATE TABLE main.sightings AS {rows} {IN_LIST} UNION ALL {rows} > ?",
            (json.dumps(self.before.failed), self.before.row),
        )
        for table in ("withheld", "removed", "sources"):
            self._db.execute(f"CREATE TABLE main.{table} AS SELECT * FROM other.{table}")
        self._db.execute("COMMIT")
        self._db.execute("DETACH other")

    def __len__(self) -> int:
        return self._db.execute("SELECT count(*) FROM sightings").fetchone()[0]

    def rows(self, archive: Archive) -> Iterator[tuple[sqlite3.Row, bool]]:
        """Each sighting with its file's columns, and whether `archive` holds both already."""
        for row in self._db.execute("SELECT * FROM sightings ORDER BY row"):
            known = archive.db.execute("SELECT 1 FROM sightings WHERE identity = ?", (row["identity"],))
            yield row, bool(known.fetchone()) and archive.path(row["sha256"]).exists()

    def removed(self, archive: Archive) -> set[str]:
        """The hashes, URLs and sources that either archive took down."""
        return {
            value for db in (archive.db, self._db) for (value,) in db.execute("SELECT value FROM removed")
        }

    def carry_marks(self, archive: Archive) -> list[str]:
        """Adopt what the other withheld or took down. A merge deletes nothing: what is held here is named."""
        notes = []
        with archive.transaction():
            marks = self._db.execute("SELECT sha256, reason, ? FROM withheld", (archive.cutoff() + 1,))
            archive.db.executemany("INSERT OR IGNORE INTO withheld VALUES (?, ?, ?)", marks)
            for kind, column in (("source", "source"), ("sha256", "sha256"), ("url", "image_url")):
                rows = self._db.execute("SELECT value, removed_at FROM removed WHERE kind = ?", (kind,))
                if new := {value: time for value, time in rows if not archive.is_removed(kind, value)}:
                    held = archive.values(
                        f"SELECT {column} FROM sightings WHERE {column} {IN_LIST}", set(new)
                    )
                    marks = ((kind, value, time) for value, time in new.items() if value not in held)
                    archive.db.executemany("INSERT OR IGNORE INTO removed VALUES (?, ?, ?)", marks)
                    notes += sorted(held) if kind != "url" else []
        return [f"Taken down there but held here; 'cutline remove' takes it down: {each}" for each in notes]

    def finish(self, archive: Archive, source: str, taken: int) -> None:
        """Record that `taken` rows are merged in all, and those rejected under `source` are still due."""
        query = f"SELECT row, {_STAMP} FROM sightings WHERE row > ? ORDER BY row DESC LIMIT 1"
        newest = self._db.execute(query, (self.before.row,)).fetchone()
        row, stamp = newest or (self.before.row, self.before.stamp)
        query = "SELECT item FROM rejections WHERE source = ? AND reason != 'removed' AND item LIKE 'row %'"
        failed = sorted(int(item.split()[1]) for item in archive.values(query, source))
        merged = json.dumps(vars(_Merged(row, stamp, taken, failed))).encode()
        crawled = "SELECT DISTINCT sha256 FROM sightings WHERE source IN (SELECT url FROM sources)"
        seen = "SELECT count(*) FROM sightings WHERE sha256 = ?"
        with archive.transaction():
            # Each machine may have seen an "image unavailable" picture too seldom to know it.
            for (sha256,) in self._db.execute(crawled):
                if archive.db.execute(seen, (sha256,)).fetchone()[0] >= MIN_URLS_IF_PLAIN:
                    withhold_if_placeholder(archive, sha256)
            archive.db.execute("INSERT OR REPLACE INTO imports VALUES (?, ?)", (self._key, merged))


def sighting_of(row: sqlite3.Row) -> Sighting:
    """The sighting in a row of another archive. Raises `Rejected` if the row is damaged."""
    try:
        said = {field.name: row[field.name] for field in fields(Sighting)}
        said["keywords"] = tuple(json.loads(said["keywords"]))
        for name in ("published", "first_seen"):
            said[name] = said[name] and datetime.fromisoformat(said[name])
    except (ValueError, TypeError) as error:
        raise Rejected("bad-row", str(error)) from error
    return Sighting(**said)
