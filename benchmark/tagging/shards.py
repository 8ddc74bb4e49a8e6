"""The search index's files. A shard is float32 (terms, photos), so a query reads only its own rows.

A text file of the same name has the shard's stamp, which any later write changes, and then the photos' keys.
"""

import io
import uuid
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...common.cache.hashes import file_stamp
from ...common.files import write_atomically


class ScoreShard(NamedTuple):
    keys: list[str]
    scores: np.ndarray


def open_shards(folder: Path, photos: Container[str]) -> list[ScoreShard]:
    """The shards in `folder`. One that was altered, or has none of `photos` left, is deleted."""
    shards = []
    for path in sorted({path.with_suffix(".npy") for path in (*folder.glob("*.npy"), *folder.glob("*.txt"))}):
        with suppress(OSError, ValueError):
            stamp, *keys = path.with_suffix(".txt").read_text("ascii").split("\n")
            if stamp == file_stamp(path) and any(key in photos for key in keys):
                scores = np.load(path, mmap_mode="r")
                if scores.shape[1] == len(keys):
                    shards.append(ScoreShard(keys, np.asarray(scores)))
                    continue
        for suffix in (".npy", ".txt"):
            path.with_suffix(suffix).unlink(missing_ok=True)
    return shards


def write_shard(folder: Path, keys: Sequence[str], scores: np.ndarray) -> None:
    """`scores`: (photos, terms)."""
    path, buffer = folder / f"{uuid.uuid4().hex}.npy", io.BytesIO()
    np.save(buffer, np.ascontiguousarray(scores.T, np.float32))
    write_atomically(path, buffer.getvalue())
    write_atomically(path.with_suffix(".txt"), "\n".join([file_stamp(path) or "", *keys]).encode("ascii"))
