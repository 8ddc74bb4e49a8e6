"""The indexed photos at one moment, as one table. It never changes, so any thread may read it."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from .hits import Hit
from .holdings import Holdings
from .shards import Shard, content_code
from .words import name_code

_NO_KEYS = np.empty(0, np.uint64)


class Table:
    """The photos of `shards` that are among the keys `listed`, each once. A row is a photo."""

    def __init__(
        self, holdings: Holdings, shards: Sequence[Shard] = (), listed: np.ndarray = _NO_KEYS
    ) -> None:
        self._holdings, self._shards = holdings, list(shards)
        self._starts = np.cumsum([0, *(len(shard.keys) for shard in shards)])
        keys = np.concatenate([_NO_KEYS, *(shard.keys for shard in shards)])
        places = look_up(keys, listed)
        self._places = places[places >= 0]  # of each row among the photos of all shards
        self.keys = keys[self._places]
        self.contents = self._column(lambda shard: shard.contents, np.uint64)
        self.days = self._column(lambda shard: shard.days, np.int32)
        self.is_captioned = self._column(lambda shard: shard.is_captioned, np.bool_)

    def __len__(self) -> int:
        return len(self.keys)

    def masks(self) -> list[np.ndarray]:
        """For each shard, which of its photos are in the table."""
        is_used = np.zeros(self._starts[-1], bool)
        is_used[self._places] = True
        return np.split(is_used, self._starts[1:])[:-1]

    def products(self, vector: np.ndarray) -> np.ndarray:
        """(photos,): the product of each photo's vector with this one."""
        return self._column(lambda shard: shard.vectors @ vector.astype(np.float32), np.float32)

    def component(self, number: int) -> np.ndarray:
        """(photos,): one number of each photo's vector."""
        return self._column(lambda shard: shard.vectors[:, number], np.float32)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """(rows, width)."""
        places, found = (
            self._places[rows],
            np.empty((len(rows), self._shards[0].vectors.shape[1]), np.float32),
        )
        numbers = self._starts.searchsorted(places, "right") - 1
        for number in np.unique(numbers):
            here = numbers == number
            found[here] = self._shards[number].vectors[places[here] - self._starts[number]]
        return found

    def has(self, code: int) -> np.ndarray:
        """(photos,): whether each has this word."""
        found = np.zeros(self._starts[-1], bool)
        for start, shard in zip(self._starts, self._shards, strict=False):
            found[start + shard.holders(code)] = True
        return found[self._places]

    def rows_of(self, key: str) -> np.ndarray:
        """The photos with this SHA-256, or in a folder the one with this name."""
        if not re.fullmatch("[0-9a-f]{64}", key):
            return np.flatnonzero(self.has(name_code(key)))
        rows = np.flatnonzero(self.contents == content_code(key))
        return rows[[self.hit(row).sha256 == key for row in rows.tolist()]] if len(rows) else rows

    def hit(self, row: int, score: float = 0.0) -> Hit:
        place = self._places[row]
        number = int(self._starts.searchsorted(place, "right")) - 1
        about = self._shards[number].about(place - self._starts[number])
        return Hit(self._holdings.path(about["name"], about["sha256"]), score, **about)

    def are_current(self, rows: Sequence[int]) -> list[bool]:
        """Whether each of these photos is still there."""
        return self._holdings.are_current(list(map(self.hit, rows)), self.keys[list(rows)].tolist())

    def _column(self, of: Callable[[Shard], np.ndarray], dtype: type) -> np.ndarray:
        return np.concatenate([np.empty(0, dtype), *map(of, self._shards)])[self._places]


def look_up(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A place in `keys` of each of `wanted`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys)
    places = order[keys[order].searchsorted(wanted).clip(max=len(keys) - 1)]
    return np.where(keys[places] == wanted, places, -1)
