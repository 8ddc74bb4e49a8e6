"""Reading from the archive only the rows that a release can use, however large the archive is.

Whether a row is in scope depends on its source, its split and its day. So one row is read for each tally of
rows that agree in those, and the others only if that one is still in when the period has been chosen.
"""

import json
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


class Tallies:
    """The archive's rows up to `cutoff`."""

    def __init__(self, archive: Archive, cutoff: int) -> None:
        self._archive, self._cutoff = archive, cutoff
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

    def _read(self, numbers: list[int]) -> pd.DataFrame:
        chunks = (numbers[start : start + CHUNK] for start in range(0, len(numbers), CHUNK))
        return pd.concat(
            [self._archive.photos(self._cutoff, rows=rows) for rows in chunks], ignore_index=True
        )


def banned_values(archive: Archive) -> list[str]:
    """The hashes, URLs and sources that were taken down."""
    return [value for (value,) in archive.db.execute("SELECT value FROM removed")]


def has_caption(archive: Archive, sha256: str, caption: str) -> bool:
    """Whether any source still gives this photo this caption."""
    query = "SELECT 1 FROM sightings WHERE sha256 = ? AND caption = ?"
    return archive.db.execute(query, (sha256, caption)).fetchone() is not None
