"""Taking photos and sources down, for good."""

import json
import logging
import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...common.errors import CutlineError, Rejected
from ...common.files import file_sha256
from ...common.workspace import Workspace, WorkspaceLike
from .. import releases
from ..releases.retention import thinned_manifests
from ..urls import page_url, web_url
from .store import Archive, now_text
from .verify import release_folders

ID_LENGTH = 16
_ID = re.compile(r"([0-9a-f]{8,64})(?:-\d+)?")
_IN = "IN (SELECT value FROM json_each(?))"

log = logging.getLogger(__name__)


@dataclass
class Removal:
    """What a removal takes away. `plan_removal` finds it, and `apply_removal` does it."""

    sources: set[str] = field(default_factory=set)
    photos: set[str] = field(default_factory=set)  # hashes of the files that go
    shared: set[str] = field(default_factory=set)  # hashes that stay, because another source has them too
    sightings: int = 0
    releases: dict[str, int] = field(default_factory=dict)  # how many of `photos` each release holds
    thinned: list[str] = field(default_factory=list)  # releases that may need these rows to be made again


def remove(
    workspace: WorkspaceLike, *targets: str, sources: Iterable[str] = (), everywhere: bool = False
) -> Removal:
    """Take down what `plan_removal` finds."""
    removal = plan_removal(workspace, targets, sources=sources, everywhere=everywhere)
    apply_removal(workspace, removal)
    return removal


def plan_removal(
    workspace: WorkspaceLike,
    targets: Iterable[str],
    *,
    sources: Iterable[str] = (),
    everywhere: bool = False,
    configured: Collection[tuple[str, str]] = (),
) -> Removal:
    """Find what would go, and change nothing.

    A target is a source, a photo's hash or id, its URL, the URL of its page, or a copy of its file.
    `configured` holds the name and URL of sources that the archive may not have seen yet. A source's photos
    that another source also has stay, with only that source's captions, unless `everywhere` is set.
    """
    removal = Removal()
    with Archive(workspace) as archive:
        for name in sources:
            if not (found := _find_sources(archive, name.strip(), configured)):
                raise CutlineError(f"there is no source '{name}'; 'cutline status' lists them")
            removal.sources |= found
        for target in map(str.strip, targets):
            if found := _find_sources(archive, target, configured):
                removal.sources |= found
            else:
                removal.photos |= _find_photos(archive, target)
        names = _json(removal.sources)
        own, shared = _photos_of(archive, names)
        removal.photos |= own | shared if everywhere else own
        removal.shared = shared - removal.photos
        query = f"SELECT count(*) FROM sightings WHERE sha256 {_IN} OR source {_IN}"
        (removal.sightings,) = archive.db.execute(query, (_json(removal.photos), names)).fetchone()
        removal.releases = _releases_holding(archive.workspace, removal.photos)
        removal.thinned = _thinned_needing(archive, _json(removal.photos), names)
    return removal


def apply_removal(workspace: WorkspaceLike, removal: Removal) -> None:
    """Delete the rows, the files and their copies, and record what may not return.

    The record comes first, so a removal that is interrupted is finished by the next.
    """
    with Archive(workspace) as archive:
        db, names = archive.db, _json(removal.sources)
        db.execute("PRAGMA secure_delete = ON")
        with archive.transaction():
            photos = removal.photos | _photos_of(archive, names)[0]  # a crawl may have added some since
            hashes = _json(photos)
            urls = _column(archive, f"SELECT image_url FROM sightings WHERE sha256 {_IN}", hashes) - {""}
            for kind, values in (("source", removal.sources), ("sha256", photos), ("url", urls)):
                rows = ((kind, value, now_text()) for value in values)
                db.executemany("INSERT OR IGNORE INTO removed VALUES (?, ?, ?)", rows)
            db.execute(f"DELETE FROM sightings WHERE sha256 {_IN} OR source {_IN}", (hashes, names))
            db.execute(f"DELETE FROM withheld WHERE sha256 {_IN}", (hashes,))
            db.execute(f"DELETE FROM files WHERE sha256 {_IN}", (hashes,))
            db.execute(
                f"DELETE FROM urls WHERE state = 'waiting' AND (source {_IN} OR url {_IN})",
                (names, _json(urls)),
            )
            db.execute(f"DELETE FROM rejections WHERE source {_IN}", (names,))
        _delete_files(archive)
        if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            log.warning("The archive is in use, so its journal holds the captions until that command ends.")


def _photos_of(archive: Archive, sources: str) -> tuple[set[str], set[str]]:
    """The photos that only these sources have, and those that they share with others."""
    theirs = f"SELECT sha256 FROM sightings WHERE source {_IN}"
    others = f"SELECT sha256 FROM sightings WHERE sha256 IN ({theirs}) AND source NOT {_IN}"
    shared = _column(archive, others, sources, sources)
    return _column(archive, theirs, sources) - shared, shared


def _find_sources(archive: Archive, target: str, configured: Collection[tuple[str, str]]) -> set[str]:
    names = _spellings(target)
    found = {url for name, url in configured if url in names or (name and name == target)}
    for table, column in (("sightings", "source"), ("rejections", "source"), ("sources", "url")):
        found |= _column(archive, f"SELECT DISTINCT {column} FROM {table} WHERE {column} {_IN}", _json(names))
    return found | {name for name in names if archive.is_removed("source", name)}


def _spellings(target: str) -> list[str]:
    """`target`, and if it is a URL the forms in which the crawler stores it."""
    with suppress(Rejected):
        return [target, web_url(target), page_url(target), target.removesuffix("/")]
    return [target]


def _find_photos(archive: Archive, target: str) -> set[str]:
    if "://" in target:
        urls = _json(_spellings(target))
        query = f"SELECT sha256 FROM sightings WHERE image_url {_IN} OR page_url {_IN}"
        found = _column(archive, query, urls, urls)
        if found or any(archive.is_removed("url", url) for url in _spellings(target)):
            return found
        raise CutlineError(f"no source, photo or page in the archive has the URL {target}")
    if os.path.isfile(target):  # noqa: PTH113 - unlike Path, it takes a name that is too long for a file
        found = _starting_with(archive, file_sha256(Path(target)))
        if not found:
            raise CutlineError(f"no photo in the archive has the same bytes as {target}")
        return found
    identifier = _ID.fullmatch(target.lower())
    found = _starting_with(archive, identifier[1]) if identifier else set()
    found = found or _column(archive, "SELECT sha256 FROM sightings WHERE file_name = nullif(?, '')", target)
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
    return _column(archive, query, f"{prefix}*", f"{prefix}*")


def _delete_files(archive: Archive) -> None:
    """Delete every removed photo's file, and the copies in the site and the cache, which bear its id."""
    hashes = _column(archive, "SELECT value FROM removed WHERE kind = 'sha256'")
    for sha256 in hashes:
        archive.path(sha256).unlink(missing_ok=True)
    ids = {sha256[:ID_LENGTH] for sha256 in hashes}
    for top in (archive.workspace.site, archive.workspace.cache):
        for folder, _, names in os.walk(top):
            for name in names:
                if name[:ID_LENGTH] in ids:
                    Path(folder, name).unlink(missing_ok=True)


def _releases_holding(workspace: Workspace, photos: Collection[str]) -> dict[str, int]:
    counts = {}
    for folder in release_folders(workspace) if photos else ():
        try:
            counts[folder.name] = int(releases.Release(folder, workspace).photos["sha256"].isin(photos).sum())
        except CutlineError as error:
            log.warning("Cannot tell what the release %s holds: %s", folder.name, error)
    return {name: count for name, count in counts.items() if count}


def _thinned_needing(archive: Archive, hashes: str, sources: str) -> list[str]:
    """The thinned releases whose cut-off and days take in one of the rows that go."""
    query = f"SELECT date(published), min(row) FROM sightings WHERE sha256 {_IN} OR source {_IN} GROUP BY 1"
    going, names = archive.db.execute(query, (hashes, sources)).fetchall(), []
    for name, manifest in thinned_manifests(archive.workspace).items():
        first, last = manifest.splits["train"].first_day, manifest.splits["test"].last_day
        rows = (row for day, row in going if not first or (day and str(first) <= day <= str(last)))
        if any(row <= manifest.cutoff for row in rows) and not (archive.workspace.releases / name).exists():
            names.append(name)
    return names


def _column(archive: Archive, query: str, *values: str) -> set[str]:
    return {value for (value,) in archive.db.execute(query, values)}


def _json(values: Iterable[str]) -> str:
    return json.dumps(sorted(values))
