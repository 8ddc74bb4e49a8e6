"""Letting a later statement about a photo supersede the earlier one from the same place."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from ...common.errors import Rejected
from ..images import likeness, look_alike
from ..urls import photos as photo_urls
from .queue import PendingPhoto
from .sighting import Sighting, sighting_of, time_text
from .store import IN_LIST, Archive

Statement = tuple[str, Sighting]  # the file's hash, or '' if only its URL is known, and what is said of it


@dataclass(frozen=True)
class StoredSighting:
    row: int
    sha256: str
    sighting: Sighting
    is_current: bool


def page_sightings(archive: Archive, page_url: str, source: str = "") -> list[StoredSighting]:
    """What crawls, and the import `source`, have seen on a page, oldest first. Some may be superseded."""
    query = (
        "SELECT * FROM sightings INDEXED BY sightings_by_page WHERE page_url = ? AND file_name = ''"
        " AND (source = ? OR source IN (SELECT url FROM sources)) ORDER BY row"
    )
    return list(map(_stored, archive.records(query, page_url, source)))


def restate_page(
    archive: Archive,
    page_url: str,
    sightings: Sequence[Sighting],
    *,
    complete: bool = True,
    refetch: bool = True,
) -> list[Sighting]:
    """Bring a page's sightings up to date with all that it says now, and give those whose photos to fetch.

    A new caption, credit or date for a stored photo is recorded at once. With `refetch` it is also returned,
    because the URL may give another picture now. If the list is `complete`, the photos that it lacks are
    superseded; an empty list supersedes nothing.
    """
    if not sightings or not (earlier := page_sightings(archive, page_url, sightings[0].source)):
        return list(sightings)
    said = {sighting.identity() for sighting in sightings}
    current = {old.sighting.identity() for old in earlier if old.is_current}
    by_url = {old.sighting.image_url: old for old in earlier}
    by_photo = {photo_urls.identity(url): old for url, old in by_url.items()}
    shown = {photo_urls.identity(sighting.image_url) for sighting in sightings}
    to_fetch = []
    with archive.transaction():
        archive.supersede(
            old.row
            for old in earlier
            if old.sighting.identity() not in said
            and (complete or photo_urls.identity(old.sighting.image_url) in shown)
        )
        for sighting in sightings:
            if sighting.identity() not in current:
                old = by_url.get(sighting.image_url) or by_photo.get(photo_urls.identity(sighting.image_url))
                is_stored = old and _add_with_stored_file(archive, old.sha256, sighting)
                if refetch or not is_stored or sighting.image_url not in by_url:
                    to_fetch.append(sighting)
    return to_fetch


def restate_import(archive: Archive, source: str, statements: Sequence[Statement], before: int) -> int:
    """Supersede what earlier imports of `source` said of the photos in this one, unless this one says it too.

    `before` is the cut-off at which this import began. Photos that it does not mention stay, so that one file
    may hold other photos each day. Returns how many sightings were superseded.
    """
    by_place: defaultdict[str, list[Statement]] = defaultdict(list)
    for sha256, sighting in statements:
        for place in {sha256, sighting.file_name or sighting.image_url} - {""}:
            by_place[place].append((sha256, sighting))
    said = {sighting.identity(sha256) for sha256, sighting in statements}
    query = (
        "SELECT * FROM sightings WHERE source = ?2 AND row <= ?3 AND superseded_at IS NULL AND (sha256 IN"
        " (SELECT value FROM json_each(?1)) OR iif(file_name != '', file_name, image_url) IN"
        " (SELECT value FROM json_each(?1)))"
    )
    rows = archive.records(query, list(by_place), source, before)
    outdated = []
    for old in (_stored(row) for row in rows if row["identity"] not in said):
        if old.sighting.identity() not in said:
            near = by_place[old.sha256] + by_place[old.sighting.file_name or old.sighting.image_url]
            if later := [new for new in near if _corrects(archive, new, old)]:
                outdated.append((old, later))
    with archive.transaction():
        archive.supersede(old.row for old, _ in outdated)
        for old, later in outdated:
            for sighting in (sighting for sha256, sighting in later if not sha256):
                _add_with_stored_file(archive, old.sha256, sighting)  # its URL may be dead by now
        _dequeue_outdated(archive, source, (sighting for sha256, sighting in statements if not sha256))
    return len(outdated)


def _corrects(archive: Archive, statement: Statement, old: StoredSighting) -> bool:
    """Whether a statement about the same bytes, file name or URL is about the same appearance."""
    (sha256, new), was = statement, old.sighting
    if new.page_url and was.page_url and new.page_url != was.page_url:
        return False
    same_time = _time(new.published) == _time(was.published)
    if (new.file_name or new.image_url) != (was.file_name or was.image_url):  # the file was renamed
        return same_time and new.split == was.split
    if sha256 == old.sha256:
        return True
    same_caption = bool(new.caption) and new.caption == was.caption
    if not sha256:
        return same_time or same_caption
    # Other bytes under the same name: its embedded caption was edited, or the name is used for another photo.
    one, other = likeness(archive.path(sha256)), likeness(archive.path(old.sha256))
    return (same_caption or look_alike(one, other)) if same_time else bool(one) and one == other


def _dequeue_outdated(archive: Archive, source: str, sightings: Iterable[Sighting]) -> None:
    """An earlier caption that still waits for its photo would arrive beside the corrected one."""
    said: defaultdict[tuple[str, str], set[bytes]] = defaultdict(set)
    for sighting in sightings:
        said[sighting.image_url, sighting.page_url].add(sighting.identity())
    if not said:
        return
    query = (
        "SELECT id, payload FROM urls WHERE source = ? AND state != 'done' AND payload LIKE '{\"sighting%'"
    )
    outdated = []
    for id, payload in archive.run(query, source):
        old = PendingPhoto.from_json(payload).sighting
        if (now := said[old.image_url, old.page_url]) and old.identity() not in now:
            outdated.append(id)
    archive.run(f"DELETE FROM urls WHERE id {IN_LIST}", outdated)


def _add_with_stored_file(archive: Archive, sha256: str, sighting: Sighting) -> bool:
    with suppress(Rejected):  # queuing it meets the same objection, and counts it
        if file := archive.stored(sha256):
            archive.add(file, sighting)
            return True
    return False


def _stored(row: sqlite3.Row) -> StoredSighting:
    return StoredSighting(row["row"], row["sha256"], sighting_of(row), row["superseded_at"] is None)


def _time(time: datetime | None) -> str:
    return time_text(time) if time else ""
