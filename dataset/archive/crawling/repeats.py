"""Finding the page that a site gives in place of its articles, and taking back what it gave.

An article's row in the queue keeps the `look` of the page that it led to, and where that was, as `seen_at`.
If the page may be a wall, the row also has the time at which it is `due` again, and counts these `looks`.
"""

import json
import time
from collections.abc import Collection

from ..articles import forget_pages
from ..queue import REOPEN, article_key
from ..sighting import now_text
from ..store import IN_LIST, Archive
from .jobs import Job
from .retries import cancel_photos

STAND_IN = "stand-in-page"
DAYS_BEFORE_A_LOOK = (0, 0, 1, 7)  # at a page that may be a wall; 0 is the next run

_REPEATS = 3  # one article may well have two addresses
_WITH_LOOK = "json_extract(payload, '$.look') = ? AND json_extract(payload, '$.look') NOT NULL"
_LOOKS = "coalesce(json_extract(payload, '$.looks'), 0)"
_DAY = 80_000  # seconds; a daily run may start a little early


def note_look(archive: Archive, job: Job, url: str, look: str, canonical: str) -> list[tuple[int, str, str]]:
    """Note the `look` and the `canonical` address of the page that a job found at a `page_url`.

    Gives the id, URL and canonical address of up to two other rows with that look.
    """
    before = json.loads(job.payload)
    has_moved = before.get("look", look) != look and before.get("seen_at", url) != url
    if before.get("looks") and has_moved and not _was_listed(archive, before["seen_at"]):
        query = "SELECT image_url FROM sightings WHERE page_url = ?"
        _take_back(archive, {before["seen_at"]}, archive.values(query, before["seen_at"]))
    note = "json_set(json_remove(payload, '$.due'), '$.look', ?, '$.seen_at', ?, '$.canonical', ?)"
    archive.run(f"UPDATE urls SET payload = {note} WHERE id = ?", look, url, canonical, job.id)
    query = f"SELECT id, url, coalesce(json_extract(payload, '$.canonical'), '') FROM urls WHERE {_WITH_LOOK}"
    return archive.run(f"{query} AND id != ? LIMIT 2", look, job.id).fetchall()


def _was_listed(archive: Archive, url: str) -> bool:
    query = "SELECT 1 FROM urls WHERE key = ? AND json_extract(payload, '$.look') NOT NULL"
    return bool(archive.values(query, article_key(url)))


def is_repeated(archive: Archive, job: Job, look: str, image_urls: Collection[str], *, run: int) -> bool:
    """Whether so many articles led to a page with this `look` that it is a stand-in.

    If it is, the earlier articles that gave it wait for a later `run`, and its photos there are superseded.
    """
    query = f"SELECT id, json_extract(payload, '$.seen_at') FROM urls WHERE {_WITH_LOOK}"
    alike = archive.run(query, look).fetchall()
    if len(alike) < _REPEATS:
        return False
    taken = {id: page for id, page in alike if id != job.id and page}
    pages = set(taken.values())
    _take_back(archive, pages, image_urls)
    archive.run(f"DELETE FROM rejections WHERE source = ? AND item {IN_LIST}", job.source, pages)
    archive.run(
        "UPDATE urls SET state = 'waiting', reason = ?, run = ?,"
        f" payload = json_remove(payload, '$.seen_at') WHERE id {IN_LIST}",
        STAND_IN,
        run,
        [*taken, job.id],
    )
    return True


def _take_back(archive: Archive, pages: set[str], image_urls: Collection[str]) -> None:
    query = f"SELECT row FROM sightings WHERE page_url {IN_LIST} AND image_url {IN_LIST}"
    archive.supersede(archive.values(query, pages, list(image_urls)))
    for page in pages:
        cancel_photos(archive, page, lambda sighting: sighting.image_url in image_urls)
    forget_pages(archive, pages)


def doubt(archive: Archive, rows: list[int]) -> None:
    """Have these articles read again, unless they were as often as `DAYS_BEFORE_A_LOOK` allows."""
    due = f"? + {_DAY} * json_extract(?, '$[' || {_LOOKS} || ']')"
    change = f"UPDATE urls SET payload = json_set(payload, '$.due', {due}) WHERE id {IN_LIST}"
    archive.run(
        f"{change} AND json_extract(payload, '$.due') IS NULL", time.time(), [*DAYS_BEFORE_A_LOOK], rows
    )


def trust(archive: Archive, rows: list[int]) -> None:
    """Undo `doubt`."""
    archive.run(f"UPDATE urls SET payload = json_remove(payload, '$.due') WHERE id {IN_LIST}", rows)


def reopen_doubted(archive: Archive, source: str) -> None:
    """Queue the source's doubted articles that are due. A time far ahead was written by a wrong clock."""
    archive.db.execute(
        f"UPDATE urls INDEXED BY urls_doubted SET {REOPEN},"
        f" payload = json_set(json_remove(payload, '$.due'), '$.again', 1, '$.looks', {_LOOKS} + 1)"
        " WHERE source = :source AND json_extract(payload, '$.due') NOT NULL"
        " AND json_extract(payload, '$.due') - :time NOT BETWEEN 0 AND :longest"
        " AND state != 'waiting' AND reason IN ('', 'no-photos')",
        {"source": source, "now": now_text(), "time": time.time(), "longest": _DAY * DAYS_BEFORE_A_LOOK[-1]},
    )
