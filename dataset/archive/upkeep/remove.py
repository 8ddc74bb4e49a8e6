"""Taking photos, sources and publishers down."""

import logging
import os
import shutil
import sqlite3
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ....common import cache
from ....common.errors import CutlineError
from ....common.workspace import WorkspaceLike
from ...images import likeness
from ...publishers import publisher_names
from ..articles import delete_pages
from ..bans import banned_hashes, forget_showing, removed_as
from ..queue import PendingPhoto
from ..sighting import caption_hash, now_text
from ..store import ID_DIGITS, IN_LIST, Archive
from .targets import Configured, find_photos, find_publisher, find_sources

# What Cutline derives from captions and pages, and makes again when it is next needed.
_CACHED_FOLDERS = ("site", "served", "search-archive-*")
_CACHED_TEXT = ("captions-*.sqlite", "articles-*.sqlite")
_SITE_LINKS = "assets/photos*.js"

Going = list[tuple[sqlite3.Row, str]]  # each sighting that goes, with the ban that takes it

log = logging.getLogger(__name__)


@dataclass
class Removal:
    """What a removal takes away. `find_removal` finds it, and `apply_removal` does it."""

    sources: set[str] = field(default_factory=set)
    publishers: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)  # hashes of the photos that the user picked one by one
    everywhere: bool = False
    photos: set[str] = field(default_factory=set)  # hashes of the files that go
    shared: set[str] = field(default_factory=set)  # hashes that stay, because others have them too
    sightings: int = 0
    first_rows: dict[str | None, int] = field(default_factory=dict)  # that go, by their day of publication
    releases: dict[str, int] = field(default_factory=dict)  # how many of `photos` each release holds
    thinned: list[str] = field(default_factory=list)  # releases that may need these rows to be made again


def find_removal(
    archive: Archive,
    targets: Iterable[str],
    *,
    sources: Iterable[str] = (),
    publishers: Iterable[str] = (),
    everywhere: bool = False,
    configured: Configured = (),
) -> Removal:
    """What would go from the archive. A site's host in `sources` stands for that publisher."""
    removal = Removal(
        publishers={find_publisher(archive, name.strip()) for name in publishers}, everywhere=everywhere
    )
    for name in map(str.strip, sources):
        removal.sources |= (found := find_sources(archive, name, configured))
        if not found:
            removal.publishers.add(_publisher_for_source(archive, name))
    for target in map(str.strip, targets):
        removal.sources |= (found := find_sources(archive, target, configured))
        if not found:
            removal.named |= find_photos(archive, target)
    _select(archive, removal)
    return removal


def apply_removal(workspace: WorkspaceLike, removal: Removal) -> None:
    """Delete the rows, the files and their copies, and record what may not return.

    The record comes first, so a removal that is interrupted is finished by the next.
    """
    with Archive(workspace) as archive:
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # before the transaction, which holds up any crawl
            looks = dict(
                zip(removal.photos, pool.map(likeness, map(archive.path, removal.photos)), strict=True)
            )
        with archive.transaction():
            going = _select(archive, removal)  # again, since a crawl may have added some
            _record(archive, removal, going, looks)
            _forget_awaiting(archive, removal, going)
            _delete_articles(archive, removal, going)
            _delete_queued(archive, removal, going)
            archive.run(f"DELETE FROM sightings WHERE row {IN_LIST}", [row["row"] for row, _ in going])
            archive.run(f"DELETE FROM withheld WHERE sha256 {IN_LIST}", removal.photos)
            archive.run(f"DELETE FROM files WHERE sha256 {IN_LIST}", removal.photos)
        _delete_copies(archive)
        if archive.run("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:  # this kind takes the write lock
            log.warning("The archive is in use, so its journal holds the captions until that command ends.")


def _publisher_for_source(archive: Archive, name: str) -> str:
    with suppress(CutlineError):
        if "://" not in name:
            publisher = find_publisher(archive, name)
            if archive.is_removed("publisher", publisher) or _select(
                archive, Removal(publishers={publisher})
            ):
                return publisher
    raise CutlineError(f"there is no source '{name}'; 'cutline status' lists them")


def _select(archive: Archive, removal: Removal) -> Going:
    """The sightings that go. Fills in the photos and counts of `removal`, and defines `banned_site`."""

    def banned_site(*place: str | None) -> str | None:
        return min(removal.publishers & publisher_names(*(each or "" for each in place)), default=None)

    archive.db.create_function("banned_site", -1, banned_site, deterministic=True)
    site = "banned_site(page_url, image_url, publisher)" if removal.publishers else "NULL"
    columns = f"row, sha256, source, image_url, page_url, caption, date(published) AS day, {site} AS site"
    where = f"source {IN_LIST}" + " OR site NOT NULL" * bool(removal.publishers)
    theirs = archive.records(f"SELECT {columns} FROM sightings WHERE {where}", removal.sources)
    ban_of_row = {row["row"]: row["site"] or row["source"] for row in theirs}
    ban_of_photo = {row["sha256"]: ban_of_row[row["row"]] for row in theirs} | {
        each: each for each in removal.named
    }
    rows = archive.records(f"SELECT {columns} FROM sightings WHERE sha256 {IN_LIST}", list(ban_of_photo))
    shared = {row["sha256"] for row in rows if row["row"] not in ban_of_row} - removal.named
    removal.shared = set() if removal.everywhere else shared
    removal.photos = ban_of_photo.keys() - removal.shared
    going = [
        (row, ban_of_row.get(row["row"]) or ban_of_photo[row["sha256"]])
        for row in rows
        if row["row"] in ban_of_row or row["sha256"] in removal.photos
    ]
    removal.sightings = len(going)
    removal.first_rows = {
        row["day"]: row["row"] for row, _ in sorted(going, key=lambda pair: -pair[0]["row"])
    }
    return going


def _record(archive: Archive, removal: Removal, going: Going, looks: dict[str, bytes]) -> None:
    now = now_text()
    bans = {"source": removal.sources, "publisher": removal.publishers, "sha256": removal.photos}
    rows = ((kind, value, now) for kind, values in bans.items() for value in values)
    archive.db.executemany("INSERT OR IGNORE INTO removed VALUES (?, ?, ?)", rows)
    tombstones = [
        (ban, row["sha256"], row["image_url"], row["page_url"], caption_hash(row["caption"]))
        for row, ban in going
    ]
    # A photo that was named stays banned when the ban on its source is lifted.
    tombstones += [(sha256, sha256, "", "", "") for sha256 in removal.named]
    rows = ((*each, looks.get(each[1], b"")) for each in tombstones)
    archive.db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?, ?, ?, ?)", rows)


def _delete_articles(archive: Archive, removal: Removal, going: Going) -> None:
    """A page holds the captions of its photos, so it goes with any. Its article stays for the rest."""
    urls, rows = {row["page_url"] for row, _ in going} - {""}, [row["row"] for row, _ in going]
    staying = archive.values(
        f"SELECT page_url FROM sightings WHERE page_url {IN_LIST} AND row NOT {IN_LIST}", urls, rows
    )
    theirs = f"source {IN_LIST} OR url {IN_LIST}" + " OR banned_site(url) NOT NULL" * bool(removal.publishers)
    delete_pages(
        archive, archive.values(f"SELECT page FROM articles WHERE {theirs}", removal.sources, urls) - {""}
    )
    archive.run(f"DELETE FROM articles WHERE {theirs}", removal.sources, urls - staying)
    archive.run(f"UPDATE articles SET listed = '' WHERE url {IN_LIST}", staying)
    quotes = (
        (row["caption"], row["page_url"]) for row, _ in going if row["caption"] and row["page_url"] in staying
    )
    archive.db.executemany("UPDATE articles SET text = replace(text, ?, '') WHERE url = ?", quotes)


def _forget_awaiting(archive: Archive, removal: Removal, going: Going) -> None:
    """A page on which the photo was yet to be fetched holds its caption too."""
    urls = {row["image_url"] for row, _ in going if row["sha256"] in removal.photos}
    query = f"SELECT payload FROM urls WHERE kind = 'photo' AND state != 'done' AND url {IN_LIST}"
    for payload in archive.values(query, urls) - {"{}"}:
        said = PendingPhoto.from_json(payload).sighting
        if sha256 := removed_as(archive, said):
            forget_showing(archive, said, sha256)


def _delete_queued(archive: Archive, removal: Removal, going: Going) -> None:
    """Unsettled rows of the queue hold captions."""
    gone = [row for row, _ in going if row["sha256"] in removal.photos]
    photos, pages = ({row[name] for row in gone} for name in ("image_url", "page_url"))
    theirs = f"source {IN_LIST} OR (kind = 'photo' AND url {IN_LIST})"
    if removal.publishers:
        page, publisher = (
            f"json_extract(payload, '$.sighting.{name}')" for name in ("page_url", "publisher")
        )
        theirs += f" OR (kind = 'photo' AND banned_site({page}, url, {publisher}) NOT NULL)"
        # Articles are kept as dropped, so that lifting the ban can bring them back.
        refused = "state = 'dropped', reason = 'removed', payload = '{}'"
        unread = "kind = 'article' AND state != 'done' AND banned_site(url) NOT NULL"
        archive.run(f"UPDATE urls SET {refused} WHERE {unread}")
        archive.run("DELETE FROM urls WHERE kind = 'listing' AND banned_site(url) NOT NULL")
        archive.run("DELETE FROM rejections WHERE banned_site(item) NOT NULL")
    archive.run(f"DELETE FROM urls WHERE state != 'done' AND ({theirs})", removal.sources, photos)
    archive.run(
        f"UPDATE urls SET payload = '{{}}' WHERE kind = 'article' AND state != 'done' AND url {IN_LIST}",
        pages,
    )
    archive.run(f"DELETE FROM rejections WHERE source {IN_LIST}", removal.sources)


def _delete_copies(archive: Archive) -> None:
    """Delete every removed photo's file, its copies, which bear its id, and what may quote it."""
    workspace, hashes = archive.workspace, banned_hashes(archive)
    for sha256 in hashes:
        archive.path(sha256).unlink(missing_ok=True)
    for pattern in _CACHED_FOLDERS:
        for path in workspace.cache.glob(pattern):
            shutil.rmtree(path, ignore_errors=True)
    for path in workspace.site.glob(_SITE_LINKS):
        path.unlink(missing_ok=True)
    for pattern in _CACHED_TEXT:
        for path in workspace.cache.glob(pattern):
            cache.erase(path)
    cache.forget(workspace.cache, hashes)
    ids = {sha256[:ID_DIGITS] for sha256 in hashes}
    for top in (workspace.site, workspace.cache):
        for folder, _, names in os.walk(top):
            for name in names:
                if name[:ID_DIGITS] in ids:
                    Path(folder, name).unlink(missing_ok=True)
