"""A (photos, terms) matrix that arrives photo by photo and is read word by word, whatever its size."""

import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np

HELD_BYTES = 64_000_000  # in memory; a larger matrix goes to a nameless file, which not even a kill leaves


class Rankings:
    def __init__(self, terms: int, folder: Path | None = None) -> None:
        """`folder` takes the file. The system's temporary folder is the default, and may itself be memory."""
        self.terms, self.photos = terms, 0
        self._file = tempfile.SpooledTemporaryFile(HELD_BYTES, dir=folder and str(folder))  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._blocks: list[tuple[int, int, np.dtype]] = []  # where each starts, its photos, and its type

    def append(self, block: np.ndarray) -> None:
        """Take (terms, photos) for the next photos."""
        self._blocks.append((self._file.seek(0, 2), block.shape[1], block.dtype))
        self._file.write(np.ascontiguousarray(block).data)
        self.photos += block.shape[1]

    def __iter__(self) -> Iterator[np.ndarray]:
        """(terms, photos) for the next few terms."""
        dtype = np.result_type(np.float32, *{kind for _, _, kind in self._blocks})
        step = max(HELD_BYTES // (dtype.itemsize * self.photos), 1)
        for first in range(0, self.terms, step):
            rows, done = np.empty((min(step, self.terms - first), self.photos), dtype), 0
            for start, photos, kind in self._blocks:
                self._file.seek(start + first * photos * kind.itemsize)
                data = self._file.read(len(rows) * photos * kind.itemsize)
                rows[:, done : done + photos] = np.frombuffer(data, kind).reshape(-1, photos)
                done += photos
            yield rows
