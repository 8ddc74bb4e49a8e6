"""Reading what is new in another archive, and remembering how far each merge came."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ....common.errors import CutlineError, Rejected
from ....common.formats import ARCHIVE, check_format
from ....common.workspace import Workspace
from ...publishers import publisher_names
from ..articles import CompressedPage, article_of, decompress_page, store_article, store_body
from ..crawling.sites import adopt_sites
from ..placeholders import MIN_URLS_IF_PLAIN, withhold_if_placeholder
from ..signals import PERMISSION, record_signals, signals_in
from ..store import IN_LIST, Archive

_STAMP = "hex(identity) || first_seen"
_FORMAT_1_LACKS = "'' AS publisher, '' AS headline, NULL AS superseded_at, 0 AS is_restored"
# A statement that was superseded, and then made again.
_IS_RESTORED = (
    "EXISTS (SELECT 1 FROM other.sightings WHERE identity = each.identity AND superseded_at <= each.row)"
    " AS is_restored"
)
_FORMAT_2_COPIES = {
    "tombstones": "SELECT * FROM other.tombstones",
    "sites": "SELECT site, source, heard_at FROM other.sites",
    "articles": "SELECT * FROM other.articles WHERE row > :cutoff",
    "signals": "SELECT max(row), publisher, origin, said, seen_at FROM other.signals"
    " GROUP BY publisher, origin",
    "superseded": "SELECT identity, superseded_time FROM other.sightings AS each WHERE superseded_at NOT NULL"
    " AND NOT EXISTS (SELECT 1 FROM other.sightings"
    " WHERE identity = each.identity AND superseded_at IS NULL)",
}


@dataclass(frozen=True)
class _Merged:
    """How far earlier merges of a workspace came."""

    row: int = 0
    stamp: str = ""  # of that row, by which another archive in the same place is noticed
    taken: int = 0
    failed: Sequence[int] = ()  # rows to try again: their files may have been on their way
    cutoff: int = 0  # up to which its articles are merged


class Snapshot:
    """A copy of the rows of `other` that `workspace` has yet to merge, so that a crawl may go on there.

    The other archive may be in format 1, and stays so.
    """

    def __init__(self, other: Workspace, workspace: Workspace, recheck: bool) -> None:
        self._path = other.database
        self._key = f"workspace {hashlib.sha256(bytes(other.root)).hexdigest()}"
        self.before = _Merged()
        if workspace.database.is_file() and not recheck:
            with Archive(workspace) as archive:
                for place in archive.values("SELECT place FROM imports WHERE source = ?", self._key):
                    self.before = _Merged(**json.loads(place))
        self._db = sqlite3.connect("", uri=True, timeout=120, isolation_level=None)
        self._db.row_factory = sqlite3.Row
        self.close = self._db.close
        with self._reading():
            self._copy()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        # Even a read-only connection creates a log beside a closed database, unless it is called immutable.
        mode = "mode=ro" if self._path.with_name(f"{self._path.name}-wal").exists() else "immutable=1"
        try:
            self._db.execute("ATTACH ? AS other", (f"{self._path.as_uri()}?{mode}",))
            self._db.execute("BEGIN")
            yield
            self._db.execute("COMMIT")
            self._db.execute("DETACH other")
        except sqlite3.DatabaseError as error:
            raise CutlineError(f"cannot read the archive {self._path}: {error}") from error

    def _copy(self) -> None:
        (version,) = self._db.execute("PRAGMA other.user_version").fetchone()
        check_format(self._path, version, ARCHIVE)
        query = f"SELECT 1 FROM other.sightings WHERE row = ? AND {_STAMP} = ?"
        if not self._db.execute(query, (self.before.row, self.before.stamp)).fetchone():
            self.before = _Merged()
        (self._cutoff,) = self._db.execute(
            "SELECT coalesce(max(seq), 0) FROM other.sqlite_sequence"
        ).fetchone()
        rows = f"SELECT *, {_IS_RESTORED if version > 1 else _FORMAT_1_LACKS} FROM other.sightings AS each"
        rows += " LEFT JOIN other.files USING (sha256) WHERE row"
        copies = {"sightings": f"{rows} IN (SELECT value FROM json_each(:failed)) UNION ALL {rows} > :row"}
        copies |= {table: f"SELECT * FROM other.{table}" for table in ("withheld", "removed", "sources")}
        self._tables = copies | (_FORMAT_2_COPIES if version > 1 else {})
        for table, query in self._tables.items():
            values = vars(self.before) | {"failed": json.dumps(self.before.failed)}
            self._db.execute(f"CREATE TABLE main.{table} AS {query}", values)

    def _all(self, table: str) -> Iterable[sqlite3.Row]:
        return self._db.execute(f"SELECT * FROM {table} ORDER BY 1") if table in self._tables else ()

    def __len__(self) -> int:
        return self._db.execute("SELECT count(*) FROM sightings").fetchone()[0]

    def rows(self, archive: Archive) -> Iterator[tuple[sqlite3.Row, bool, bool]]:
        """Each sighting with its file's columns, whether it is news, and whether `archive` holds it whole.

        What was superseded here is not news, unless the other has gone back to it since.
        """
        query = (
            "SELECT 1 FROM sightings WHERE identity = ?1 AND superseded_at IS NULL UNION ALL"
            " SELECT 1 FROM sightings WHERE identity = ?1 AND superseded_at IS NOT NULL"
            " AND NOT (?2 AND superseded_time <= ?3 AND first_seen <= ?3)"
        )
        for row in self._all("sightings"):
            is_restored = row["is_restored"] and row["superseded_at"] is None
            known = archive.run(query, row["identity"], is_restored, row["first_seen"]).fetchone()
            yield row, not known, bool(known) and archive.path(row["sha256"]).exists()

    def removed(self, archive: Archive) -> set[str]:
        """The hashes, URLs, sources and publishers that either archive took down."""
        return archive.values("SELECT value FROM removed") | {row["value"] for row in self._all("removed")}

    def carry_marks(self, archive: Archive) -> list[str]:
        """Adopt what the other withheld or took down. A merge deletes nothing: what is held here is named."""
        notes, adopted = [], set()
        with archive.transaction():
            marks = self._db.execute("SELECT sha256, reason, ? FROM withheld", (archive.cutoff() + 1,))
            archive.db.executemany("INSERT OR IGNORE INTO withheld VALUES (?, ?, ?)", marks)
            for kind in ("source", "publisher", "sha256", "url"):
                rows = self._db.execute("SELECT value, removed_at FROM removed WHERE kind = ?", (kind,))
                ours = archive.values("SELECT value FROM removed WHERE kind = ?", kind)
                if new := {value: time for value, time in rows if value not in ours}:
                    held = _held(archive, kind, set(new))
                    adopted |= new.keys() - held
                    marks = ((kind, value, time) for value, time in new.items() if value not in held)
                    archive.db.executemany("INSERT OR IGNORE INTO removed VALUES (?, ?, ?)", marks)
                    option = "--publisher " * (kind == "publisher")
                    notes += [f"{option}{value}" for value in sorted(held) if kind != "url"]
            marks = (row for row in self._all("tombstones") if row["sha256"] in adopted)
            archive.db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?, ?, ?, ?)", marks)
        return [f"Taken down there but held here; 'cutline remove' takes it down: {each}" for each in notes]

    def carry_articles(self, archive: Archive) -> int:
        """Add the other's articles and pages, unless later ones are here. Counts the damaged pages."""
        if "articles" not in self._tables:
            return 0
        after, damaged = 0, 0
        query = "SELECT each.*, body FROM main.articles AS each LEFT JOIN other.pages ON sha256 = page"
        while True:
            with self._reading():  # a batch at a time: pages are too large to copy twice
                batch = self._db.execute(f"{query} WHERE row > ? ORDER BY row LIMIT 250", (after,)).fetchall()
            if not batch:
                return damaged
            after = batch[-1]["row"]
            whole = [
                row
                for row in batch
                if not row["page"] or decompress_page(row["page"], row["body"]) is not None
            ]
            damaged += len(batch) - len(whole)
            with archive.transaction():
                for row in whole:
                    with suppress(Rejected):  # it was taken down here
                        _add_article(archive, row)

    def finish(self, archive: Archive, source: str, taken: int, *, has_all_pages: bool) -> None:
        """Carry corrections, signals and sites, and record that `taken` rows are merged in all.

        The rows that were rejected under `source` are still due.
        """
        query = f"SELECT row, {_STAMP} FROM sightings WHERE row > ? ORDER BY row DESC LIMIT 1"
        newest = self._db.execute(query, (self.before.row,)).fetchone()
        row, stamp = newest or (self.before.row, self.before.stamp)
        query = "SELECT item FROM rejections WHERE source = ? AND reason != 'removed' AND item LIKE 'row %'"
        failed = sorted(int(item.split()[1]) for item in archive.values(query, source))
        merged = _Merged(row, stamp, taken, failed, self._cutoff if has_all_pages else self.before.cutoff)
        current = "SELECT row FROM sightings WHERE identity = ? AND superseded_at IS NULL AND first_seen <= ?"
        crawled = "SELECT DISTINCT sha256 FROM sightings WHERE source IN (SELECT url FROM sources)"
        seen = "SELECT count(*) FROM sightings WHERE sha256 = ?"
        with archive.transaction():
            archive.supersede(
                row for each in self._all("superseded") for row in archive.values(current, *each)
            )
            for _, publisher, origin, said, seen_at in self._all("signals"):
                signals = signals_in(said)
                if not any(each.name == PERMISSION for each in signals):  # that was given to the other's user
                    record_signals(archive, publisher, signals, origin=origin, seen_at=seen_at)
            adopt_sites(archive, self._all("sites"))
            # Each machine may have seen an "image unavailable" picture too seldom to know it.
            for (sha256,) in self._db.execute(crawled):
                if archive.run(seen, sha256).fetchone()[0] >= MIN_URLS_IF_PLAIN:
                    withhold_if_placeholder(archive, sha256)
            archive.run(
                "INSERT OR REPLACE INTO imports VALUES (?, ?)", self._key, json.dumps(vars(merged)).encode()
            )


def _held(archive: Archive, kind: str, values: set[str]) -> set[str]:
    """Those of these banned values that sightings in the archive have."""
    if kind == "publisher":
        places = archive.run("SELECT page_url, image_url, publisher FROM sightings")
        return {name for place in places for name in values & publisher_names(*place)}
    column = "image_url" if kind == "url" else kind
    return archive.values(f"SELECT {column} FROM sightings WHERE {column} {IN_LIST}", values)


def _add_article(archive: Archive, row: sqlite3.Row) -> None:
    ours = archive.records("SELECT * FROM articles WHERE url = ?", row["url"])
    if row["page"] and any(each["page"] == row["page"] for each in ours):
        store_body(archive, row["page"], row["body"])  # which mends a damaged one
    same = ("source", "fetched_at", "headline", "text", "page")
    is_known = any(all(each[name] == row[name] for name in same) for each in ours)
    article = article_of(row)
    if not is_known and all(each["fetched_at"] <= row["fetched_at"] for each in ours):
        page = CompressedPage(row["page"], row["body"], row["headers"], row["final_url"])
        store_article(archive, article, page if row["page"] else None)
