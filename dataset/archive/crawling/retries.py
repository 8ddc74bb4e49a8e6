"""Having URLs that were settled wait again, and ending the wait of photos that a page no longer shows."""

from collections.abc import Callable, Collection

from ..queue import REOPEN, PendingPhoto, article_key
from ..sighting import Sighting, now_text
from ..store import IN_LIST, Archive


def requeue(
    archive: Archive, source: str, reason: str, *, unless_stored: bool = False, host: str = ""
) -> int:
    """Try anew what failed for `reason`, and give how many.

    With `unless_stored`, articles whose page is kept are left, since they can be read without a request.
    With `host`, only its URLs and the photos of its pages are tried.
    """
    unknown = 0 if host or reason == "removed" else _reopen_possible_articles(archive, source, reason)
    cursor = archive.db.execute(
        f"UPDATE urls SET {REOPEN} WHERE source = :source AND state != 'done' AND reason = :reason"
        " AND kind != 'listing' AND (kind != 'photo' OR payload != '{}')"
        " AND (kind != 'article' OR source IN (SELECT url FROM sources))"
        " AND (:host IN ('', host)"
        " OR json_extract(payload, '$.sighting.page_url') LIKE '%://' || :host || '/%')"
        " AND NOT (:unless_stored AND EXISTS (SELECT 1 FROM articles WHERE url = urls.url AND page != ''))",
        {"source": source, "reason": reason, "unless_stored": unless_stored, "host": host, "now": now_text()},
    )
    return unknown + cursor.rowcount


def _reopen_possible_articles(archive: Archive, source: str, reason: str) -> int:
    """Format 1 forgot the caption and the article of a photo that it dropped, so that article is read again.

    A page's photos were queued together. It is therefore the page of the stored photo just before or after,
    or else one that gave no photo and that format 2 has not read.
    """
    query = (
        "SELECT id FROM urls WHERE source = ?1 AND kind = 'photo' AND state = 'dropped' AND reason = ?2"
        " AND payload = '{}' AND ?1 IN (SELECT url FROM sources)"
    )
    if not (dropped := archive.values(query, source, reason)):
        return 0
    beside = (
        "SELECT page_url FROM sightings WHERE +source = ?1 AND sha256 = (SELECT sha256 FROM urls"
        " WHERE id {} ?2 AND sha256 != '' AND source = ?1 ORDER BY id {} LIMIT 1)"
    )
    pages = archive.values(
        "SELECT url FROM urls WHERE source = ? AND kind = 'article' AND state = 'done'"
        " AND NOT EXISTS (SELECT 1 FROM sightings WHERE page_url = urls.url)"
        " AND NOT EXISTS (SELECT 1 FROM articles WHERE url = urls.url) AND id < ?",
        source,
        max(dropped),
    )
    for id in dropped:
        for query in (beside.format("<", "DESC"), beside.format(">", "ASC")):
            pages |= archive.values(query, source, id)
    reopen = f"UPDATE urls SET {REOPEN} WHERE key = :key AND state = 'done'"
    archive.db.executemany(reopen, ({"key": article_key(url), "now": now_text()} for url in pages))
    archive.run(f"DELETE FROM urls WHERE id {IN_LIST}", dropped)
    return len(dropped)


def failure_reasons(archive: Archive) -> dict[str, set[str]]:
    """For each source, why its URLs were dropped or still wait."""
    found: dict[str, set[str]] = {}
    query = "SELECT DISTINCT source, reason FROM urls WHERE state != 'done' "
    query += " AND reason NOT IN ('', 'listing') AND kind != 'listing'"
    for source, reason in archive.run(query):
        found.setdefault(source, set()).add(reason)
    return found


def return_to_article(archive: Archive, url: str, *, at_most: int) -> bool:
    """Have the crawled article at a `page_url` read again for new URLs of its photos, `at_most` so often."""
    returns = "coalesce(json_extract(payload, '$.returns'), 0)"
    return bool(
        archive.db.execute(
            f"UPDATE urls SET {REOPEN}, payload = json_set(payload, '$.returns', {returns} + 1)"
            f" WHERE key = :key AND state = 'done' AND {returns} < :most"
            " AND source IN (SELECT url FROM sources)",
            {"key": article_key(url), "most": at_most, "now": now_text()},
        ).rowcount
    )


def reopen_article(archive: Archive, url: str) -> None:
    """Have the article at a `page_url` read again, as one that may have changed."""
    archive.db.execute(
        f"UPDATE urls SET {REOPEN}, payload = json_set(payload, '$.again', 1)"
        " WHERE key = :key AND state = 'done'",
        {"key": article_key(url), "now": now_text()},
    )


def adopted_listings(archive: Archive, source: str, limit: int) -> list[str]:
    """The newest of the source's URLs that were listed as articles, and proved to be listings."""
    query = (
        "SELECT url FROM urls INDEXED BY urls_adopted WHERE reason = 'listing' AND source = ?"
        " ORDER BY id DESC LIMIT ?"
    )
    return [url for (url,) in archive.run(query, source, limit)]


def cancel_photos(archive: Archive, page_url: str, is_outdated: Callable[[Sighting], bool]) -> None:
    """Drop the page's photos that are not yet stored and are outdated."""
    query = (
        "SELECT id, payload FROM urls INDEXED BY urls_by_page WHERE kind = 'photo' AND state != 'done'"
        " AND json_extract(payload, '$.sighting.page_url') = ?"
    )
    for row, payload in archive.run(query, page_url).fetchall():
        if is_outdated(said := PendingPhoto.from_json(payload).sighting):
            archive.run("UPDATE urls SET state = 'dropped', reason = '', payload = '{}' WHERE id = ?", row)
            archive.clear_rejection(said.source, said.image_url)


def last_reading(archive: Archive, url: str) -> tuple[str, str]:
    """The crawled source under which the article at a `page_url` was last read, and its `listed`, or ''."""
    query = (
        "SELECT source, listed FROM articles WHERE url = ?1 AND source IN (SELECT url FROM sources)"
        " ORDER BY row DESC LIMIT 1"
    )
    earlier = "SELECT source, '' FROM sightings WHERE page_url = ?1 AND source IN (SELECT url FROM sources)"
    return archive.run(query, url).fetchone() or archive.run(earlier, url).fetchone() or ("", "")


def sources_with_pages(archive: Archive) -> Collection[str]:
    return sorted(archive.values("SELECT DISTINCT source FROM articles WHERE page != ''"))
