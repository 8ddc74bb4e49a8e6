"""What imports of WARC files keep for one another, and what they must not keep."""

from collections import Counter
from collections.abc import Collection

from ...publishers import publisher_of
from ..articles import delete_pages
from ..signals import opt_outs
from ..store import IN_LIST, Archive

FINISHED = -1


def warc_offset(archive: Archive, file: str, filters: str) -> int:
    """The byte from which a file has yet to be read under these filters, or `FINISHED`."""
    query = "SELECT offset FROM warc_progress WHERE file = ? AND filters = ?"
    return min(archive.values(query, file, filters), default=0)


def keep_warc_offset(archive: Archive, file: str, filters: str, offset: int) -> None:
    archive.run("INSERT OR REPLACE INTO warc_progress VALUES (?, ?, ?)", file, filters, offset)


def photos_taken(archive: Archive, sources: Collection[str]) -> Counter[str]:
    """How many photos each source has stored or waiting."""
    query = (
        f"SELECT source FROM current_sightings WHERE source {IN_LIST} UNION ALL"
        f" SELECT source FROM urls WHERE state = 'waiting' AND kind = 'photo' AND source {IN_LIST}"
    )
    return Counter(source for (source,) in archive.run(query, list(sources), list(sources)))


def forget_refused_pages(archive: Archive, sources: Collection[str]) -> None:
    """Delete the pages that gave no photo and whose publisher proved to opt out, as a crawl has none."""
    if publishers := opt_outs(archive):
        query = (
            f"SELECT url, page FROM articles WHERE source {IN_LIST} AND page != ''"
            " AND NOT EXISTS (SELECT 1 FROM sightings WHERE page_url = url)"
        )
        with archive.transaction():
            rows = archive.run(query, list(sources))
            delete_pages(archive, {page for url, page in rows if publisher_of(url) in publishers})
