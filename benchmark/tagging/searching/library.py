"""The photos that a query ranks, together with what the archive knows of them."""

from dataclasses import replace

import numpy as np

from .hits import Hit
from .table import Table, look_up

_BORROWED = ("caption", "credit", "keywords", "date", "page_url")


class Library:
    """`photos` are ranked. Beside a folder, `archive` gives imported photos their captions, and examples."""

    def __init__(self, photos: Table, archive: Table | None) -> None:
        self.photos, self.archive = photos, archive
        self._twins = look_up(archive.contents, photos.contents) if archive else np.full(len(photos), -1)
        self._imported = np.flatnonzero(self._twins >= 0)
        self.days = photos.days.copy()
        self.captioned = int(np.count_nonzero(photos.is_captioned | (self._twins >= 0)))
        if archive:
            undated = self._imported[self.days[self._imported] == 0]
            self.days[undated] = archive.days[self._twins[undated]]
        # The examples are the photos of both tables that have a caption or keywords, each once.
        self._examples = [(photos, np.flatnonzero(photos.is_captioned & (self._twins < 0)))]
        if archive:
            self._examples.append((archive, np.flatnonzero(archive.is_captioned)))
        self.example_count = sum(len(rows) for _, rows in self._examples)

    def __len__(self) -> int:
        return len(self.photos)

    def has(self, code: int) -> np.ndarray:
        """(photos,): whether each has this word."""
        found = self.photos.has(code)
        if self.archive and len(self._imported):
            found[self._imported] |= self.archive.has(code)[self._twins[self._imported]]
        return found

    def has_all(self, codes: list[int]) -> np.ndarray:
        """(photos,): whether each has all of these words. None has, if there are none."""
        return np.all([self.has(code) for code in codes], axis=0) if codes else np.zeros(len(self), bool)

    def example_has(self, code: int) -> np.ndarray:
        """(examples,): whether each has this word."""
        return np.concatenate([table.has(code)[rows] for table, rows in self._examples])

    def example_vectors(self, numbers: np.ndarray) -> np.ndarray:
        """(numbers, width), for examples in rising order."""
        own = len(self._examples[0][1])
        parts = zip(self._examples, (numbers[numbers < own], numbers[numbers >= own] - own), strict=False)
        return np.vstack([table.vectors(rows[some]) for (table, rows), some in parts])

    def hits(self, rows: list[int], scores: list[float]) -> list[Hit]:
        """What an imported photo's file does not say is filled in from the archive."""
        hits, twins = list(map(self.photos.hit, rows, scores)), self._twins[rows]
        if self.archive and len(imported := np.flatnonzero(twins >= 0)):
            for place in imported[self.archive.are_current(twins[imported].tolist())]:
                own, said = hits[place], self.archive.hit(int(twins[place]))
                hits[place] = replace(
                    own, **{name: getattr(own, name) or getattr(said, name) for name in _BORROWED}
                )
        return hits

    def first_current(self, rows: np.ndarray, count: int) -> tuple[list[int], int]:
        """The first of `rows` that are still there, and how many of all may be."""
        found, done = [], 0
        while len(found) < count and (batch := rows[done : done + max(count - len(found), done)].tolist()):
            found += np.compress(self.photos.are_current(batch), batch).tolist()
            done += len(batch)
        return found[:count], len(rows) - (done - len(found))
