"""Finding the page that a site gives in place of several articles, and taking back what it gave."""

from collections.abc import Collection

from ..articles import forget_pages
from ..store import IN_LIST, Archive
from .jobs import Job
from .retries import cancel_photos

STAND_IN = "stand-in-page"
_REPEATS = 3  # one article may well have two addresses
_WITH_LOOK = "json_extract(payload, '$.look') = ? AND json_extract(payload, '$.look') NOT NULL"


def is_repeated(
    archive: Archive, job: Job, url: str, look: str, image_urls: Collection[str], *, run: int
) -> bool:
    """Note the `look` of the page that a job found at a `page_url`, and say whether it is a stand-in.

    If it is, the earlier articles that gave it wait for a later `run`, and its photos there are superseded.
    """
    note = "UPDATE urls SET payload = json_set(payload, '$.look', ?, '$.seen_at', ?) WHERE id = ?"
    archive.run(note, look, url, job.id)
    query = f"SELECT id, json_extract(payload, '$.seen_at') FROM urls WHERE {_WITH_LOOK}"
    alike = archive.run(query, look).fetchall()
    if len(alike) < _REPEATS:
        return False
    taken = {id: page for id, page in alike if id != job.id and page}
    pages = set(taken.values())
    query = f"SELECT row FROM sightings WHERE page_url {IN_LIST} AND image_url {IN_LIST}"
    archive.supersede(archive.values(query, pages, list(image_urls)))
    for page in pages:
        cancel_photos(archive, page, lambda sighting: sighting.image_url in image_urls)
    forget_pages(archive, pages)
    archive.run(f"DELETE FROM rejections WHERE source = ? AND item {IN_LIST}", job.source, pages)
    archive.run(
        "UPDATE urls SET state = 'waiting', reason = ?, run = ?,"
        f" payload = json_remove(payload, '$.seen_at') WHERE id {IN_LIST}",
        STAND_IN,
        run,
        [*taken, job.id],
    )
    return True
