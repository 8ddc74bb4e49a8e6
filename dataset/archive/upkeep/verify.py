"""Checking that the archive is still what was written."""

import os
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from ....common.errors import CutlineError, is_disk_trouble
from ....common.files import file_sha256
from ....common.progress import task
from ....common.workspace import Workspace
from ..articles import decompress_page
from ..store import Archive

BATCH = 1_000
_EVER_WRITTEN = "SELECT 1 FROM sqlite_sequence WHERE seq > 0 UNION ALL SELECT 1 FROM urls"

MENDS = {
    "database": "Restore archive/archive.sqlite from a backup. Without one, copy it aside first and rescue"
    " its rows with the sqlite3 shell's '.recover'.",
    "missing-photo": "Run 'cutline import --recheck' on a backup of the workspace, or on the manifest or"
    " folder that the photo came from; or put a copy at archive/photos/HH/HASH, where HH is the start of"
    " HASH. If it is lost for good, 'cutline remove HASH' drops its rows.",
    "damaged-photo": "Delete archive/photos/HH/HASH, where HH is the start of HASH. Then put a good copy"
    " there, or run 'cutline import --recheck' on a backup of the workspace, or its manifest or folder.",
    "damaged-page": "Run 'cutline import --recheck' on a backup of the workspace, or 'cutline crawl URL'"
    " to store the page as it is now.",
    "removed-photo": "A removal was interrupted: run 'cutline remove HASH' again.",
    "release": "Restore the release's folder from a backup, or delete it and build a new release.",
}


@dataclass(frozen=True)
class Damage:
    kind: str  # a key of MENDS
    item: str
    detail: str


@dataclass
class Verification:
    photos: int = 0
    pages: int = 0
    releases: int = 0
    stray_files: int = 0  # which no row names: an interrupted run leaves them, and they do no harm
    damage: list[Damage] = field(default_factory=list)


def verify_archive(workspace: Workspace) -> Verification:
    """Read every photo, every page and the database. Changes nothing, and is safe during a crawl."""
    found, damaged = Verification(), partial(Damage, "database", workspace.database.name)
    try:
        with Archive(workspace) as archive:
            found.damage += map(damaged, _check_database(archive.db))
            _check_photos(archive, found)
            _check_pages(archive, found)
    except (sqlite3.DatabaseError, CutlineError) as error:
        # A full or busy disk must not be answered with advice to restore a backup.
        if is_disk_trouble(error) or not isinstance(error.__cause__ or error, sqlite3.DatabaseError):
            raise
        found.damage.append(damaged(str(error)))
    return found


def _check_database(db: sqlite3.Connection) -> Iterator[str]:
    with task("Checking the database"):
        for (message,) in db.execute("PRAGMA integrity_check(10)").fetchall():
            if message != "ok":
                yield " ".join(message.split())
        orphans = "SELECT [table], parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2"
        for table, parent, rows in db.execute(orphans).fetchall():
            yield f"{rows:,} rows of {table} have none in {parent}"


def _check_photos(archive: Archive, found: Verification) -> None:
    def check(sha256: str) -> Damage | None:
        try:
            if file_sha256(archive.path(sha256)) == sha256:
                return None
        except FileNotFoundError:
            return Damage("missing-photo", sha256, "the file is gone")
        except OSError as error:
            return Damage("damaged-photo", sha256, f"the file cannot be read: {error.strerror}")
        return Damage("damaged-photo", sha256, "the file does not match its hash")

    on_disk = {name for _, _, names in os.walk(archive.workspace.photos) for name in names}
    hashes = [sha256 for (sha256,) in archive.db.execute("SELECT sha256 FROM files")]
    with task("Checking photos", len(hashes)) as advance, ThreadPoolExecutor(os.cpu_count()) as pool:
        for start in range(0, len(hashes), BATCH):
            batch = hashes[start : start + BATCH]
            damage = filter(None, pool.map(check, batch))
            found.damage += (each for each in damage if not archive.is_removed("sha256", each.item))
            advance(len(batch))
    found.photos = len(hashes)
    for name in sorted(on_disk.difference(hashes)):
        if archive.is_removed("sha256", name) and archive.path(name).exists():
            found.damage.append(Damage("removed-photo", name, "it was taken down, but its file remains"))
        else:
            found.stray_files += 1
    if found.stray_files and not archive.db.execute(_EVER_WRITTEN).fetchone():
        detail = (
            f"it is empty beside {found.stray_files:,} photos: it was lost, or a first import was cut short"
        )
        found.damage.append(Damage("database", archive.workspace.database.name, detail))


def _check_pages(archive: Archive, found: Verification) -> None:
    """A batch at a time, because a long read would keep a crawl's journal from being emptied."""
    query = "SELECT row, url, page, body FROM articles LEFT JOIN pages ON sha256 = page WHERE page != ''"
    (total,), after, damaged = archive.run("SELECT count(*) FROM pages").fetchone(), 0, {}
    with task("Checking pages", total) as advance:
        while batch := archive.run(f"{query} AND row > ? ORDER BY row LIMIT ?", after, BATCH // 4).fetchall():
            for _, url, sha256, body in batch:
                if decompress_page(sha256, body) is None:
                    damaged[url] = "its body is gone" if body is None else "its body does not match its hash"
            after = batch[-1][0]
            advance(len(batch))
    found.pages = total
    found.damage += (Damage("damaged-page", url, detail) for url, detail in damaged.items())
