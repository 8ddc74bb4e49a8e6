"""Taking photos and sources down, for good."""

import logging
import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...common.errors import CutlineError, Rejected
from ...common.files import file_sha256
from ...common.workspace import WorkspaceLike
from ..urls import page_url, web_url
from .store import ID_DIGITS, IN_LIST, Archive, now_text

_ID = re.compile(r"([0-9a-f]{8,64})(?:-\d+)?")
_GOING = f"sha256 {IN_LIST} OR source {IN_LIST}"

log = logging.getLogger(__name__)


@dataclass
class Removal:
    """What a removal takes away. `find_removal` finds it, and `apply_removal` does it."""

    sources: set[str] = field(default_factory=set)
    photos: set[str] = field(default_factory=set)  # hashes of the files that go
    shared: set[str] = field(default_factory=set)  # hashes that stay, because another source has them too
    sightings: int = 0
    first_rows: dict[str | None, int] = field(default_factory=dict)  # that go, by their day of publication
    releases: dict[str, int] = field(default_factory=dict)  # how many of `photos` each release holds
    thinned: list[str] = field(default_factory=list)  # releases that may need these rows to be made again


def find_removal(
    archive: Archive,
    targets: Iterable[str],
    sources: Iterable[str],
    everywhere: bool,
    configured: Collection[tuple[str, str]],
) -> Removal:
    """What would go from the archive. `configured` holds the name and URL of sources that it may not know."""
    removal = Removal()
    for name in sources:
        if not (found := _find_sources(archive, name.strip(), configured)):
            raise CutlineError(f"there is no source '{name}'; 'cutline status' lists them")
        removal.sources |= found
    for target in map(str.strip, targets):
        if found := _find_sources(archive, target, configured):
            removal.sources |= found
        else:
            removal.photos |= _find_photos(archive, target)
    own, shared = _photos_of(archive, removal.sources)
    removal.photos |= own | shared if everywhere else own
    removal.shared = shared - removal.photos
    query = f"SELECT date(published), min(row), count(*) FROM sightings WHERE {_GOING} GROUP BY 1"
    for day, row, count in archive.run(query, removal.photos, removal.sources):
        removal.first_rows[day] = row
        removal.sightings += count
    return removal


def apply_removal(workspace: WorkspaceLike, removal: Removal) -> None:
    """Delete the rows, the files and their copies, and record what may not return.

    The record comes first, so a removal that is interrupted is finished by the next.
    """
    with Archive(workspace) as archive:
        archive.run("PRAGMA secure_delete = ON")
        with archive.transaction():
            sources = removal.sources
            photos = removal.photos | _photos_of(archive, sources)[0]  # a crawl may have added some since
            urls = archive.values(f"SELECT image_url FROM sightings WHERE sha256 {IN_LIST}", photos) - {""}
            for kind, values in (("source", sources), ("sha256", photos), ("url", urls)):
                rows = ((kind, value, now_text()) for value in values)
                archive.db.executemany("INSERT OR IGNORE INTO removed VALUES (?, ?, ?)", rows)
            archive.run(f"DELETE FROM sightings WHERE {_GOING}", photos, sources)
            archive.run(f"DELETE FROM withheld WHERE sha256 {IN_LIST}", photos)
            archive.run(f"DELETE FROM files WHERE sha256 {IN_LIST}", photos)
            queued = f"state = 'waiting' AND (source {IN_LIST} OR url {IN_LIST})"
            archive.run(f"DELETE FROM urls WHERE {queued}", sources, urls)
            archive.run(f"DELETE FROM rejections WHERE source {IN_LIST}", sources)
        _delete_files(archive)
        if archive.run("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            log.warning("The archive is in use, so its journal holds the captions until that command ends.")


def _photos_of(archive: Archive, sources: set[str]) -> tuple[set[str], set[str]]:
    """The photos that only these sources have, and those that they share with others."""
    theirs = f"SELECT sha256 FROM sightings WHERE source {IN_LIST}"
    others = f"SELECT sha256 FROM sightings WHERE sha256 IN ({theirs}) AND source NOT {IN_LIST}"
    shared = archive.values(others, sources, sources)
    return archive.values(theirs, sources) - shared, shared


def _find_sources(archive: Archive, target: str, configured: Collection[tuple[str, str]]) -> set[str]:
    names = _spellings(target)
    found = {url for name, url in configured if url in names or (name and name == target)}
    for table, column in (("sightings", "source"), ("rejections", "source"), ("sources", "url")):
        found |= archive.values(f"SELECT DISTINCT {column} FROM {table} WHERE {column} {IN_LIST}", names)
    return found | {name for name in names if archive.is_removed("source", name)}


def _spellings(target: str) -> list[str]:
    """`target`, and if it is a URL the forms in which the crawler stores it."""
    with suppress(Rejected):
        return [target, web_url(target), page_url(target), target.removesuffix("/")]
    return [target]


def _find_photos(archive: Archive, target: str) -> set[str]:
    if "://" in target:
        urls = _spellings(target)
        query = f"SELECT sha256 FROM sightings WHERE image_url {IN_LIST} OR page_url {IN_LIST}"
        found = archive.values(query, urls, urls)
        if found or any(archive.is_removed("url", url) for url in urls):
            return found
        raise CutlineError(f"no source, photo or page in the archive has the URL {target}")
    if os.path.isfile(target):  # noqa: PTH113 - unlike Path, it takes a name that is too long for a file
        found = _starting_with(archive, file_sha256(Path(target)))
        if not found:
            raise CutlineError(f"no photo in the archive has the same bytes as {target}")
        return found
    identifier = _ID.fullmatch(target.lower())
    found = _starting_with(archive, identifier[1]) if identifier else set()
    found = found or archive.values("SELECT sha256 FROM sightings WHERE file_name = nullif(?, '')", target)
    if len(found) > 1:
        raise CutlineError(f"'{target}' fits {len(found)} photos; give a whole hash, such as {min(found)}")
    if not found:
        raise CutlineError(
            f"'{target}' is not a source, a file, or at least 8 characters of a stored photo's hash"
        )
    return found


def _starting_with(archive: Archive, prefix: str) -> set[str]:
    query = (
        "SELECT sha256 FROM files WHERE sha256 GLOB ?"
        " UNION SELECT value FROM removed WHERE kind = 'sha256' AND value GLOB ?"
    )
    return archive.values(query, f"{prefix}*", f"{prefix}*")


def _delete_files(archive: Archive) -> None:
    """Delete every removed photo's file, and the copies in the site and the cache, which bear its id."""
    hashes = archive.values("SELECT value FROM removed WHERE kind = 'sha256'")
    for sha256 in hashes:
        archive.path(sha256).unlink(missing_ok=True)
    ids = {sha256[:ID_DIGITS] for sha256 in hashes}
    for top in (archive.workspace.site, archive.workspace.cache):
        for folder, _, names in os.walk(top):
            for name in names:
                if name[:ID_DIGITS] in ids:
                    Path(folder, name).unlink(missing_ok=True)
