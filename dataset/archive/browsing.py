"""The sightings that the web app shows, a page at a time."""

from typing import Any

from .store import Archive

_SIGHTINGS = (
    "SELECT row, sha256, caption, credit, published, page_url, source, file_name FROM current_sightings"
)


def first_sighting(archive: Archive, sha256: str) -> list[dict[str, Any]]:
    """The file's first sighting, or none if it is no longer in the archive."""
    return _rows(archive, "WHERE sha256 = ? ORDER BY row LIMIT 1", sha256)


def latest_sightings(archive: Archive, words: str, before: int, count: int) -> list[dict[str, Any]]:
    """The sightings before the row `before` whose caption or keywords hold `words`, latest first."""
    where = "WHERE row < ? AND instr(lower(caption || ' ' || keywords), lower(?))"
    return _rows(archive, f"{where} ORDER BY row DESC LIMIT ?", before, words, count)


def _rows(archive: Archive, rest: str, *values: object) -> list[dict[str, Any]]:
    rows = archive.db.execute(f"{_SIGHTINGS} {rest}", values)
    return [dict(zip((column[0] for column in rows.description), row, strict=True)) for row in rows]
