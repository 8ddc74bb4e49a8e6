"""The archive: photos' original bytes, named by SHA-256, and an SQLite record of where each was seen."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock

from ...common.errors import CutlineError, Rejected
from ...common.formats import ARCHIVE, check_format
from ...common.wal import checkpoint, checkpoint_by_hand
from ...common.workspace import Workspace, WorkspaceLike
from ..images import PhotoInfo, inspect_photo, likeness, look_alike
from ..publishers import covering_names, publisher_names, publishing_host
from .migration import migrate
from .sighting import Sighting, caption_hash, check_caption, now_text
from .staging import Staging, photo_name, sweep

if TYPE_CHECKING:
    import pandas as pd

ID_DIGITS = 20  # a photo's id is this much of its SHA-256
SYNTHETIC_CREDIT = "Cutline Synthetic Pictures"  # by which a report knows the demo's own photos
IN_LIST = "IN (SELECT value FROM json_each(?))"  # takes a list of any length, as `Archive.run` passes it
_NOT_WITHHELD = (
    "sightings.row <= :cutoff AND sha256 NOT IN (SELECT sha256 FROM withheld WHERE from_row <= :cutoff)"
)
IN_VIEW = f"{_NOT_WITHHELD} AND coalesce(superseded_at > :cutoff, 1)"  # the sightings that held at :cutoff


class Removed(Rejected):
    """A photo was taken down. `sha256` is that of the removed file, where the ban is on one."""

    def __init__(self, sha256: str = "") -> None:
        super().__init__("removed", "it was taken down with 'cutline remove'")
        self.sha256 = sha256


@dataclass(frozen=True)
class StoredFile:
    sha256: str
    size: int
    info: PhotoInfo


def photo_path(workspace: Workspace, sha256: str) -> Path:
    """Where the original bytes with this hash are kept."""
    return workspace.archive / f"photos/{photo_name(sha256)}"


class Archive:
    """A workspace's archive. Several processes may read and write it at once.

    A file is whole on disk before any row names it, so a crash leaves at worst a file that no row names.

    Parameters
    ----------
    workspace : str or path-like
        The workspace's folder.
    create : bool, default=False
        Make an empty archive if there is none, in place of raising `CutlineError`.

    Examples
    --------
    >>> with Archive("workspace") as archive:
    ...     photos = archive.photos()
    ...     path = archive.path(photos["sha256"][0])
    """

    def __init__(self, workspace: WorkspaceLike, *, create: bool = False) -> None:
        self.workspace = Workspace(workspace)
        path = self.workspace.database
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise CutlineError(
                f"{self.workspace.root} has no archive; run 'cutline crawl' or 'cutline import'"
            )
        self.db = sqlite3.connect(path, timeout=120, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(path)
        except BaseException:
            self.db.close()
            raise

    def _prepare(self, path: Path) -> None:
        is_current = self._version(path) == ARCHIVE
        checkpoint_by_hand(self.db)
        self.db.execute("PRAGMA secure_delete = ON")  # or removed captions would stay in free space
        self.db.execute("PRAGMA synchronous = NORMAL")
        # In a large archive each photo changes its own page of several indexes. A batch's pages fit in this.
        self.db.execute("PRAGMA cache_size = -8000")
        if not is_current:
            with FileLock(path.with_suffix(".lock")):
                if self._version(path) < ARCHIVE:
                    migrate(self.db)
                    checkpoint(self.db, path, over_bytes=0)
        self.db.execute("PRAGMA foreign_keys = ON")
        self.db.create_function("publishing_host", 2, publishing_host, deterministic=True)

    def _version(self, path: Path) -> int:
        try:
            (version,) = self.db.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            raise CutlineError(f"cannot read the archive {path}: {error}") from error
        check_format(path, version, ARCHIVE)
        return version

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the writes in the block land together or not at all. An inner block joins the outer one."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield
        checkpoint(self.db, self.workspace.database)

    def run(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        """Run SQL, in which a list or a set stands for `IN_LIST`. Only this package may call it."""
        return self.db.execute(statement, [_bound(each) for each in parameters])

    def records(self, query: str, *parameters: object) -> list[sqlite3.Row]:
        """The rows of a query, which is `run`, with their columns' names."""
        cursor = self.run(query, *parameters)
        cursor.row_factory = sqlite3.Row  # pyright: ignore[reportAttributeAccessIssue]
        return cursor.fetchall()

    def insert(self, table: str, **columns: object) -> None:
        """Add one row."""
        marks = ", ".join("?" * len(columns))
        self.run(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values())

    def values(self, query: str, *parameters: object) -> set[Any]:
        """The values in the one column of a query, which is `run`."""
        return {value for (value,) in self.run(query, *parameters)}

    def path(self, sha256: str) -> Path:
        """Where a photo's original bytes are kept.

        Parameters
        ----------
        sha256 : str
            The file's hash, as `photos` gives it.

        Returns
        -------
        pathlib.Path

        Examples
        --------
        >>> data = archive.path(archive.photos()["sha256"][0]).read_bytes()
        """
        return photo_path(self.workspace, sha256)

    def store(self, data: bytes, info: PhotoInfo | None = None) -> StoredFile:
        """Check that `data` is a photo, unless `info` shows that it was, and keep it. Safe on any thread."""
        stored = StoredFile(hashlib.sha256(data).hexdigest(), len(data), info or inspect_photo(data))
        with Staging(self.workspace.photos) as staging:
            staging.write(stored.sha256, data)
        return stored

    def stored(self, sha256: str) -> StoredFile | None:
        """The file with this hash, if it is recorded and on disk."""
        query = "SELECT size, format, width, height FROM files WHERE sha256 = ?"
        row = self.db.execute(query, (sha256,)).fetchone()
        return StoredFile(sha256, row[0], PhotoInfo(*row[1:])) if row and self.path(sha256).exists() else None

    def sweep(self) -> None:
        """Delete the half-written files of processes that were killed."""
        sweep(self.workspace.photos)

    def add(self, file: StoredFile, sighting: Sighting) -> bool:
        """Record a sighting of a stored file, and say whether it is new. Raises `Rejected`."""
        check_caption(sighting)
        identity, columns = sighting.identity(file.sha256), sighting.columns()
        with self.transaction():
            try:
                self.check_not_removed(sighting, file.sha256)
            except Rejected:
                if not self.stored(file.sha256):
                    self.path(file.sha256).unlink(missing_ok=True)
                raise
            current = "SELECT row FROM sightings WHERE identity = ? AND superseded_at IS NULL"
            if self.values(current, identity):
                return False
            # A merged sighting may be the older of two, and its own archive says which holds.
            if sighting.image_url and not (sighting.file_name or sighting.split or sighting.first_seen):
                self._supersede_swapped(file.sha256, columns)
            about_file = (file.sha256, file.size, *file.info)
            self.run("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, ?, NULL)", *about_file)
            self.insert("sightings", identity=identity, sha256=file.sha256, **columns)
        return True

    def _supersede_swapped(self, sha256: str, columns: dict[str, str | None]) -> None:
        """The same words at the same URL came with other bytes before, so the picture was swapped."""
        same = ("page_url", "image_url", "source", "caption", "published", "file_name", "split")
        where = " AND ".join(f"{name} IS ?" for name in same)
        query = f"SELECT row FROM sightings INDEXED BY sightings_by_page WHERE {where} AND sha256 != ?"
        self.supersede(self.values(query, *(columns[name] for name in same), sha256))

    def supersede(self, rows: Iterable[int]) -> None:
        """Leave these sightings out from now on. Earlier cut-offs still give them."""
        query = f"SELECT row FROM sightings WHERE row {IN_LIST} AND superseded_at IS NULL"
        with self.transaction():
            if (rows := list(rows)) and (current := self.values(query, rows)):
                change = f"UPDATE sightings SET superseded_at = ?, superseded_time = ? WHERE row {IN_LIST}"
                self.run(change, self.next_row(), now_text(), current)

    def reject(self, source: str, item: str, error: Rejected) -> None:
        """Keep the reason why `item` (a row, a file or a URL) of `source` was not stored."""
        row = (source, item, error.reason, error.detail, now_text())
        self.run("INSERT OR REPLACE INTO rejections VALUES (?, ?, ?, ?, ?)", *row)

    def clear_rejection(self, source: str, item: str) -> None:
        """Forget why `item` was rejected, now that it has been taken."""
        self.db.execute("DELETE FROM rejections WHERE source = ? AND item = ?", (source, item))

    def rejection_counts(self) -> dict[str, int]:
        """How many rows, files and URLs were rejected for each reason."""
        return dict(self.db.execute("SELECT reason, count(*) FROM rejections GROUP BY reason"))

    def is_removed(self, kind: str, value: str) -> bool:
        """Whether this 'sha256', image 'url', 'source' or 'publisher' was taken down.

        A source whose URL is on the site of a publisher that was taken down counts as taken down.
        """
        if kind == "publisher":
            return self._has_ban(kind, covering_names(value))
        on_banned_site = kind == "source" and self._has_ban("publisher", publisher_names(value))
        return on_banned_site or self._has_ban(kind, [value])

    def _has_ban(self, kind: str, values: Iterable[str]) -> bool:
        query = f"SELECT value FROM removed WHERE kind = ? AND value {IN_LIST}"
        return bool(self.values(query, kind, list(values)))

    def check_not_removed(self, sighting: Sighting, sha256: str) -> None:
        """Raise `Removed` if the photo, the sighting's source or its publisher was taken down.

        Sites reuse names such as lead.jpg, so the URL of a removed photo is not enough. It is that photo if
        the page and the caption are the same too, or if the stored file `sha256` looks like it.
        """
        if not self.run("SELECT 1 FROM removed").fetchone():
            return
        image, page = sighting.image_url, sighting.page_url
        publishers = publisher_names(page, image, sighting.publisher)
        bans = {"sha256": [sha256], "url": [image], "source": [sighting.source], "publisher": publishers}
        if any(self._has_ban(kind, values) for kind, values in bans.items()):
            raise Removed(sha256)
        gone = self.run(
            "SELECT image_url, page_url, caption_hash, likeness, sha256 FROM tombstones"
            " WHERE (image_url = nullif(?, '') OR page_url = nullif(?, ''))"
            " AND EXISTS (SELECT 1 FROM removed WHERE kind = 'sha256' AND value = sha256)",
            image,
            page,
        ).fetchall()
        look = likeness(self.path(sha256)) if gone and sha256 else b""
        said = (image, page, caption_hash(sighting.caption))
        for each in gone:
            if (image and each[:3] == said) or look_alike(look, each[3]):
                raise Removed(each[4])

    def origin(self, sha256: str) -> str:
        """What a person knows this photo by: its file's name, or else where it was first seen."""
        query = "SELECT file_name, page_url, image_url FROM sightings WHERE sha256 = ? ORDER BY row"
        return next(filter(None, self.db.execute(query, (sha256,)).fetchone() or ()), "")

    def cutoff(self) -> int:
        """A number that rises with each change. `photos(cutoff)` gives the same rows ever after."""
        return self.run("SELECT seq FROM sqlite_sequence WHERE name = 'sightings'").fetchone()[0]

    def next_row(self) -> int:
        """Raise the cut-off for a change that is not a new sighting, inside that change's transaction."""
        self.run("UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'sightings'")
        return self.cutoff()

    def photos(
        self, cutoff: int | None = None, *, rows: Sequence[int] | None = None, superseded: bool = False
    ) -> "pd.DataFrame":
        """One row for each sighting up to `cutoff`, oldest first, with its times in UTC.

        Parameters
        ----------
        cutoff : int, optional
            Give the archive as it was when `cutoff()` returned this. By default, as it is now.
        rows : sequence of int, optional
            Read only the sightings with these numbers.
        superseded : bool, default=False
            Also give the sightings that a later statement has replaced.

        Returns
        -------
        pandas.DataFrame of shape (n_sightings, n_columns)
            `row`, `sha256`, the fields of `Sighting`, and the file's `size`, `format`, `width` and `height`.

        Examples
        --------
        >>> archive.photos().groupby("source").size()
        """
        import pandas as pd

        view = _NOT_WITHHELD if superseded else IN_VIEW
        only = "" if rows is None else " AND row IN (SELECT value FROM json_each(:rows))"
        photos = pd.read_sql_query(
            "SELECT row, sha256, image_url, page_url, caption, credit, published, first_seen, source,"
            " file_name, alt, keywords, split, published_source, size, format, width, height,"
            " iif(publisher != '', publisher, publishing_host(page_url, image_url))"
            " AS publisher, iif(headline != '', headline, coalesce((SELECT headline FROM articles"
            " WHERE url = page_url AND row <= :cutoff AND headline != '' ORDER BY row DESC), '')) AS headline"
            f" FROM sightings JOIN files USING (sha256) WHERE {view}{only} ORDER BY row",
            self.db,
            params={"cutoff": self.cutoff() if cutoff is None else cutoff, "rows": json.dumps(rows)},
        )
        for column in ("published", "first_seen"):
            photos[column] = pd.to_datetime(photos[column], utc=True, format="ISO8601").dt.as_unit("us")
        photos["keywords"] = photos["keywords"].map(json.loads)
        return photos


def _bound(value: object) -> object:
    if isinstance(value, str):
        # SQLite refuses half a surrogate pair, which JSON that was cut in the middle of an emoji has.
        return value if value.isascii() else value.encode(errors="replace").decode()
    return json.dumps(list(value)) if isinstance(value, list | set) else value
