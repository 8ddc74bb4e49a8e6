"""Reading from the archive only the rows that a release can use, however large the archive is.

Whether a row is in scope depends on its source, its split and its day. So one row is read for each tally of
rows that agree in those, and the others only if that one is still in when the period has been chosen.
"""

import json
from functools import cached_property
from itertools import chain

import pandas as pd

from .store import IN_VIEW, Archive

CHUNK = 20_000  # rows that are Python objects at one time

# A row whose date is in any doubt, or which SQLite might round into the next day, is a tally of its own.
_TALLIES = f"""
    SELECT min(row), count(*), json_group_array(row) FROM sightings
    WHERE {IN_VIEW}
    GROUP BY CASE
        WHEN published >= '1971' AND julianday(published) - julianday(first_seen) < 0.99
            AND NOT instr(published, ':59.999')
        THEN date(published) ELSE row END, source, split
"""
_OTHERS = """
    SELECT row, sha256, published, first_seen, coalesce(superseded_at <= ?3, 0) AND EXISTS (
        SELECT 1 FROM sightings AS later INDEXED BY sightings_by_file
        WHERE later.sha256 = old.sha256 AND later.row > old.row AND later.row <= ?3
        AND (later.page_url, later.file_name) = (old.page_url, old.file_name)
    ) FROM sightings AS old WHERE sha256 IN (SELECT value FROM json_each(?1))
    AND +row NOT IN (SELECT value FROM json_each(?2)) AND +row <= ?3
"""


class Tallies:
    """The archive's rows up to `cutoff`."""

    def __init__(self, archive: Archive, cutoff: int) -> None:
        self.archive, self.cutoff = archive, cutoff
        tallies = archive.db.execute(_TALLIES, {"cutoff": cutoff}).fetchall()
        self._sizes = {first: size for first, size, _ in tallies}
        self._members = {first: members for first, _, members in tallies}

    def __len__(self) -> int:
        return sum(self._sizes.values())

    def samples(self) -> pd.DataFrame:
        """The first row of each tally, with the tally's size as `group_size`."""
        rows = self._read(sorted(self._sizes))
        return rows.assign(group_size=rows["row"].map(self._sizes))

    def rows_like(self, samples: pd.DataFrame) -> pd.DataFrame:
        """All the rows that these samples stand for."""
        members = (json.loads(self._members[first]) for first in samples["row"].tolist())
        return self._read(sorted(chain.from_iterable(members))).assign(group_size=1)

    @cached_property
    def files(self) -> list[str]:
        """The hashes of all the files, in the order of their arrival."""
        query = "SELECT sha256 FROM sightings WHERE +row <= ? GROUP BY sha256 ORDER BY min(row)"
        return [sha256 for (sha256,) in self.archive.run(query, self.cutoff)]

    def other_sightings(self, hashes: list[str], rows: list[int]) -> pd.DataFrame:
        """The row, sha256 and times of each sighting of these files but `rows`, superseded or not.

        `is_restated` says that a later statement about the same file, from the same place, has replaced it.
        """
        found = self.archive.run(_OTHERS, hashes, rows, self.cutoff).fetchall()
        others = pd.DataFrame(found, columns=["row", "sha256", "published", "first_seen", "is_restated"])
        for column in ("published", "first_seen"):
            others[column] = pd.to_datetime(others[column], utc=True, format="ISO8601").dt.as_unit("us")
        return others.astype({"row": int, "is_restated": bool})

    def first_rows_by_day(self) -> dict[str, int]:
        """For each day on which rows were archived, by the clock of the time, the first of those rows."""
        query = "SELECT date(first_seen), min(row) FROM sightings WHERE +row <= ? GROUP BY 1"
        return dict(self.archive.run(query, self.cutoff))

    def _read(self, numbers: list[int]) -> pd.DataFrame:
        chunks = (numbers[start : start + CHUNK] for start in range(0, len(numbers), CHUNK))
        return pd.concat([self.archive.photos(self.cutoff, rows=rows) for rows in chunks], ignore_index=True)
