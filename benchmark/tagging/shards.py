"""The search index's files. A shard is float32 (terms, photos), so a query reads only its own rows.

Each row ends in its checksum. The photos' keys are the lines of a text file of the same name.
"""

import io
import uuid
import zlib
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError

import numpy as np

from ...common.files import write_together


class DamagedShard(Exception):
    pass


class Shard:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.keys = path.with_suffix(".txt").read_text("ascii").split("\n")
            self.rows = np.asarray(np.load(path, mmap_mode="r"))
        except (OSError, ValueError, EOFError, SyntaxError, TokenError):  # the header is parsed as Python
            self.keys, self.rows = [], np.empty(0)

    def scores(self, term: int) -> np.ndarray:
        row = np.ascontiguousarray(self.rows[term])
        if zlib.crc32(row[:-1].data) != row.view(np.uint32)[-1]:
            raise DamagedShard
        return row[:-1]

    def discard_if_damaged(self) -> None:
        with suppress(DamagedShard):
            for term in range(len(self.rows)):
                self.scores(term)
            return
        self.discard()

    def discard(self) -> None:
        for suffix in (".npy", ".txt"):
            self.path.with_suffix(suffix).unlink(missing_ok=True)


def open_shards(folder: Path, terms: int, photos: Container[str]) -> list[Shard]:
    """The shards in `folder`. One that cannot be read, or has none of `photos` left, is deleted."""
    shards = []
    paths = {path.with_suffix(".npy") for pattern in ("*.npy", "*.txt") for path in folder.glob(pattern)}
    for shard in map(Shard, sorted(paths)):
        whole = shard.rows.shape == (terms, len(shard.keys) + 1) and shard.rows.dtype == np.float32
        if whole and any(key in photos for key in shard.keys):
            shards.append(shard)
        else:
            shard.discard()
    return shards


def write_shard(folder: Path, keys: Sequence[str], scores: np.ndarray) -> None:
    """`scores`: (photos, terms)."""
    rows = np.empty((scores.shape[1], len(keys) + 1), np.float32)
    rows[:, :-1] = scores.T
    rows.view(np.uint32)[:, -1] = [zlib.crc32(row[:-1].data) for row in rows]
    path, buffer = folder / f"{uuid.uuid4().hex}.npy", io.BytesIO()
    np.save(buffer, rows)
    write_together({path.with_suffix(".txt"): "\n".join(keys).encode("ascii"), path: buffer.getvalue()})
