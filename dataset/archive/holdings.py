"""Which photos the archive can show, and what is said of them."""

import sqlite3

from .store import IN_LIST, Archive


def current_rows(archive: Archive, hashes: list[str] | None = None) -> dict[str, list[int]]:
    """The numbers of each photo's current sightings, the photo that was seen last first."""
    where, values = ("", ()) if hashes is None else (f"WHERE sha256 {IN_LIST}", (hashes,))
    rows: dict[str, list[int]] = {}
    for sha256, row in archive.run(
        f"SELECT sha256, row FROM current_sightings {where} ORDER BY row DESC", *values
    ):
        rows.setdefault(sha256, []).append(row)
    return rows


def sightings_of(archive: Archive, hashes: list[str]) -> list[sqlite3.Row]:
    """These photos' current sightings, oldest first."""
    return archive.records(f"SELECT * FROM current_sightings WHERE sha256 {IN_LIST} ORDER BY row", hashes)
