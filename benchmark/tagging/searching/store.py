"""Keeping a vector and the words of each photo in the cache, as photos come, change and go."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....common.cluster import current_cluster
from ....common.errors import Rejected
from ....common.locks import exclusive
from ....common.progress import task
from ....common.workspace import Workspace
from ...fitting.inputs import ENCODER_BATCH, readable_inputs
from .holdings import Holdings, Listing
from .shards import delete_shard, merged, new_shard, open_shards, write_shard
from .table import Table, look_up
from .words import code_of

VERSION = 5
FIRST_BATCH = ENCODER_BATCH * (os.cpu_count() or 1)  # so that no core waits
LARGEST_BATCH = 4096
BATCH_SECONDS = (
    4  # batches grow until they take this long, so the first hits come soon and the cost stays low
)
FULL_BYTES = 32 << 20  # a shard that is this large is no longer merged with others
MOST_SMALL_SHARDS = 8

Progress = Callable[[int, int], object]


class Vectoriser(NamedTuple):
    """How a photo gets its vector: an encoder's embedding, or a trained model's score for each term."""

    version: str
    inputs: str  # their kind
    finish: Callable[[Any], np.ndarray] = np.asarray  # from inputs to (photos, width)


class Store:
    """The index of some holdings by one vectoriser. `table` is replaced whenever its photos change."""

    def __init__(self, workspace: Workspace, holdings: Holdings, vectoriser: Vectoriser) -> None:
        self._workspace, self._holdings, self._vectoriser = workspace, holdings, vectoriser
        scope = code_of(f"{vectoriser.version}\n{holdings.place}")
        self.home = workspace.cache / f"search-{holdings.kind}-{VERSION}-{scope:016x}"
        self.table, self._files = Table(holdings), list[Path]()
        self.skipped: dict[Path, str] = {}

    def update(
        self, listing: Listing, wanted: Callable[[str], bool] | None = None, progress: Progress | None = None
    ) -> bool:
        """Forget what is not listed, and add what is new, if it is `wanted`. Returns whether any was."""
        self.home.mkdir(parents=True, exist_ok=True)
        listed = np.fromiter(listing, np.uint64, len(listing))
        with exclusive(self.home / "lock", "Waiting for another search to finish indexing.", wait=True):
            self.home.touch()  # or it would be pruned as unused
            self._tidy(listed)
            new = listed[look_up(self.table.keys, listed) < 0].tolist()
            new = [key for key in new if not wanted or wanted(listing[key])]
            skipped = self._add_all(new, listing, listed, progress) if new else {}
        self.skipped = skipped
        return len(new) > len(skipped)

    def _add_all(
        self, keys: list[int], listing: Listing, listed: np.ndarray, progress: Progress | None
    ) -> dict[Path, str]:
        least = LARGEST_BATCH if current_cluster() else FIRST_BATCH
        done, size, skipped = 0, least, {}
        with task(f"Indexing {self._holdings.label}", len(keys)) as advance:
            while batch := keys[done : done + size]:
                if progress:
                    progress(done, len(keys))
                started = time.monotonic()
                skipped |= self._add(batch, [listing[key] for key in batch])
                self._tidy(listed)
                is_quick = time.monotonic() - started < BATCH_SECONDS
                size = min(2 * size, LARGEST_BATCH) if is_quick else max(size // 2, least)
                done += len(batch)
                advance(len(batch))
        if progress:
            progress(done, len(keys))
        return skipped

    def _add(self, keys: Sequence[int], names: Sequence[str]) -> dict[Path, str]:
        """Write one shard. Returns why each file that it lacks could not be read."""
        paths = list(map(self._holdings.path, names))
        try:
            inputs, errors = readable_inputs(self._vectoriser.inputs, self._workspace, paths)
        except Rejected as error:  # a file was moved or spoilt after it had been checked
            if len(paths) == 1:
                return {paths[0]: str(error)}
            half = len(paths) // 2
            return self._add(keys[:half], names[:half]) | self._add(keys[half:], names[half:])
        if good := [row for row, path in enumerate(paths) if path not in errors]:
            vectors = self._vectoriser.finish(inputs)
            photos = self._holdings.describe([names[row] for row in good])
            write_shard(self.home, new_shard([keys[row] for row in good], photos, vectors))
        return errors

    def _tidy(self, listed: np.ndarray) -> None:
        """Open the shards. Write again those that are a quarter unused, and merge the small ones if many."""
        while True:
            shards = open_shards(self.home)
            table = Table(self._holdings, list(shards.values()), listed)
            masks = dict(zip(shards, table.masks(), strict=True))
            small = [path for path, shard in shards.items() if shard.size < FULL_BYTES]
            stale = [path for path in shards if masks[path].mean() <= 0.75]
            if not (due := stale[:1] or (small if len(small) > MOST_SMALL_SHARDS else [])):
                if list(shards) != self._files or not np.array_equal(table.keys, self.table.keys):
                    self.table, self._files = table, list(shards)
                return
            if any(masks[path].any() for path in due):
                write_shard(self.home, merged([(shards[path], masks[path]) for path in due]))
            for path in due:
                delete_shard(path)
