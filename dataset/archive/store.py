"""The archive: photos' original bytes, named by SHA-256, and an SQLite record of where each was seen."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock

from ...common.errors import CutlineError, Rejected
from ...common.formats import ARCHIVE, check_format
from ...common.workspace import Workspace, WorkspaceLike
from ..images import PhotoInfo, inspect_photo
from .staging import Staging, photo_name, sweep

if TYPE_CHECKING:
    import pandas as pd

MAX_CAPTION_CHARACTERS = 10_000
ID_DIGITS = 20  # a photo's id is this much of its SHA-256
SYNTHETIC_CREDIT = "Cutline Synthetic Pictures"  # by which a report knows the demo's own photos
IN_LIST = "IN (SELECT value FROM json_each(?))"  # takes a list of any length, as `Archive.run` passes it


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """One appearance of a photo, on a page or in a user's files."""

    source: str  # the source's URL, or the name of the imported file or folder
    image_url: str = ""
    page_url: str = ""
    file_name: str = ""  # of an imported photo, as its manifest gives it
    caption: str = ""
    credit: str = ""
    alt: str = ""
    keywords: tuple[str, ...] = ()
    split: str = ""  # train, dev or test, where the user gave one
    published: datetime | None = None  # taken as UTC if it has no offset
    published_source: str = ""
    first_seen: datetime | None = None  # now, unless it comes from another archive


@dataclass(frozen=True)
class StoredFile:
    sha256: str
    size: int
    info: PhotoInfo


def photo_path(workspace: Workspace, sha256: str) -> Path:
    """Where the original bytes with this hash are kept."""
    return workspace.archive / f"photos/{photo_name(sha256)}"


def check_caption(sighting: Sighting) -> None:
    """Raise `Rejected` if the caption is longer than the archive takes."""
    if len(sighting.caption) > MAX_CAPTION_CHARACTERS:
        raise Rejected("caption-too-long", f"the limit is {MAX_CAPTION_CHARACTERS:,} characters")


def now_text() -> str:
    """The present, as the archive writes times."""
    return datetime.now(UTC).isoformat(timespec="seconds")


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
        if self._version(path) == 0:
            with FileLock(path.with_suffix(".lock")):
                if self._version(path) == 0:
                    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
                    self.db.execute("PRAGMA journal_mode = WAL")
                    self.db.executescript(f"BEGIN; {schema} PRAGMA user_version = {ARCHIVE}; COMMIT;")
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute("PRAGMA foreign_keys = ON")
        # In a large archive each photo changes its own page of three indexes. A batch's pages fit in this
        # cache, and several batches share a checkpoint.
        self.db.execute("PRAGMA cache_size = -8000")
        self.db.execute("PRAGMA wal_autocheckpoint = 8000")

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

    def run(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        """Run SQL, in which a list or a set stands for `IN_LIST`. Only this package may call it."""
        bound = [json.dumps(list(each)) if isinstance(each, list | set) else each for each in parameters]
        return self.db.execute(statement, bound)

    def values(self, query: str, *parameters: object) -> set[str]:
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
        s = sighting
        check_caption(s)
        published = _text(s.published) if s.published else None
        keywords = json.dumps(sorted(set(s.keywords)), ensure_ascii=False)
        said = (file.sha256, s.image_url, s.page_url, s.file_name, s.caption, s.credit, keywords, s.split)
        split_by = s.source if s.split else ""  # each source's given split must stay whole
        identity = hashlib.sha256(json.dumps([*said, published, split_by]).encode()).digest()[:16]
        first_seen = _text(s.first_seen) if s.first_seen else now_text()
        with self.transaction():
            try:
                self.check_not_removed(s, file.sha256)
            except Rejected:
                if not self.stored(file.sha256):
                    self.path(file.sha256).unlink(missing_ok=True)
                raise
            if self.db.execute("SELECT 1 FROM sightings WHERE identity = ?", (identity,)).fetchone():
                return False
            self.run("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, ?)", file.sha256, file.size, *file.info)
            self.db.execute(
                "INSERT INTO sightings (sha256, image_url, page_url, file_name, caption, credit, keywords,"
                " split, identity, source, alt, published, published_source, first_seen)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                _storable(*said, identity, s.source, s.alt, published, s.published_source, first_seen),
            )
        return True

    def reject(self, source: str, item: str, error: Rejected) -> None:
        """Keep the reason why `item` (a row, a file or a URL) of `source` was not stored."""
        row = _storable(source, item, error.reason, error.detail, now_text())
        self.run("INSERT OR REPLACE INTO rejections VALUES (?, ?, ?, ?, ?)", *row)

    def clear_rejection(self, source: str, item: str) -> None:
        """Forget why `item` was rejected, now that it has been taken."""
        self.db.execute("DELETE FROM rejections WHERE source = ? AND item = ?", (source, item))

    def rejection_counts(self) -> dict[str, int]:
        """How many rows, files and URLs were rejected for each reason."""
        return dict(self.db.execute("SELECT reason, count(*) FROM rejections GROUP BY reason"))

    def is_removed(self, kind: str, value: str) -> bool:
        """Whether this 'sha256', image 'url' or 'source' was taken down."""
        query = "SELECT 1 FROM removed WHERE kind = ? AND value = ?"
        return self.db.execute(query, (kind, value)).fetchone() is not None

    def check_not_removed(self, sighting: Sighting, sha256: str) -> None:
        """Raise `Rejected` if the file, the sighting's image URL or its source was taken down."""
        bans = {"sha256": sha256, "url": sighting.image_url, "source": sighting.source}
        if any(value and self.is_removed(kind, value) for kind, value in bans.items()):
            raise Rejected("removed", "it was taken down with 'cutline remove'")

    def origin(self, sha256: str) -> str:
        """What a person knows this photo by: its file's name, or else where it was first seen."""
        query = "SELECT file_name, page_url, image_url FROM sightings WHERE sha256 = ? ORDER BY row"
        return next(filter(None, self.db.execute(query, (sha256,)).fetchone() or ()), "")

    def cutoff(self) -> int:
        """The number of the newest row. `photos(cutoff)` gives the same rows however the archive grows."""
        return self.db.execute("SELECT coalesce(max(row), 0) FROM sightings").fetchone()[0]

    def photos(self, cutoff: int | None = None, *, rows: Sequence[int] | None = None) -> "pd.DataFrame":
        """One row for each sighting up to `cutoff`, oldest first, with its times in UTC.

        Parameters
        ----------
        cutoff : int, optional
            Give the archive as it was when `cutoff()` returned this. By default, as it is now.
        rows : sequence of int, optional
            Read only the sightings with these numbers.

        Returns
        -------
        pandas.DataFrame of shape (n_sightings, n_columns)
            `row`, `sha256`, the fields of `Sighting`, and the file's `size`, `format`, `width` and `height`.

        Examples
        --------
        >>> archive.photos().groupby("source").size()
        """
        import pandas as pd

        only = "" if rows is None else " AND row IN (SELECT value FROM json_each(:rows))"
        photos = pd.read_sql_query(
            "SELECT row, sha256, image_url, page_url, caption, credit, published, first_seen, source,"
            " file_name, alt, keywords, split, published_source, size, format, width, height"
            f" FROM sightings JOIN files USING (sha256) WHERE row <= :cutoff{only}"
            " AND sha256 NOT IN (SELECT sha256 FROM withheld WHERE from_row <= :cutoff) ORDER BY row",
            self.db,
            params={"cutoff": self.cutoff() if cutoff is None else cutoff, "rows": json.dumps(rows)},
        )
        for column in ("published", "first_seen"):
            photos[column] = pd.to_datetime(photos[column], utc=True, format="ISO8601").dt.as_unit("us")
        photos["keywords"] = photos["keywords"].map(json.loads)
        return photos


def _storable(*values: object) -> list[object]:
    """SQLite refuses half a surrogate pair, which JSON that was cut in the middle of an emoji has."""
    return [value.encode(errors="replace").decode() if isinstance(value, str) else value for value in values]


def _text(time: datetime) -> str:
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).isoformat()
