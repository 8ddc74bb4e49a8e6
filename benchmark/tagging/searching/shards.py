"""The search index's files. Each is one NumPy record of arrays, which is mapped into memory, not read.

A text file of the same name has the shard's stamp, which any later write changes.
"""

import io
import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ....common.cache.hashes import file_stamp
from ....common.files import write_atomically
from .hits import Hit
from .holdings import Description

_DETAILS = [field.name for field in fields(Hit) if field.name not in ("path", "score")]


@dataclass(frozen=True, eq=False)
class Shard:
    """Some photos. The arrays with the widest items come first, which keeps them all aligned in a file."""

    keys: np.ndarray  # uint64 (photos,), as in a listing
    contents: np.ndarray  # uint64 (photos,): the start of the SHA-256
    starts: np.ndarray  # int64 (photos + 1,), in `details`
    codes: np.ndarray  # uint64, sorted: each word of each photo
    owners: np.ndarray  # int32: the photo that has each of `codes`
    days: np.ndarray  # int32 (photos,): YYYYMMDD, or 0
    vectors: np.ndarray  # float32 (photos, width)
    is_captioned: np.ndarray  # bool (photos,)
    details: np.ndarray  # uint8: a JSON list for each photo

    def holders(self, code: int) -> np.ndarray:
        """The photos that have this word."""
        wanted = np.uint64(code)
        return self.owners[self.codes.searchsorted(wanted) : self.codes.searchsorted(wanted, "right")]

    def about(self, row: int) -> dict[str, Any]:
        """The fields of a photo's `Hit`, but for its path and score."""
        about = dict(zip(_DETAILS, json.loads(self.packed(row)), strict=True))
        return about | {"keywords": tuple(about["keywords"])}

    def packed(self, row: int) -> bytes:
        return self.details[self.starts[row] : self.starts[row + 1]].tobytes()

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for array in vars(self).values())


def content_code(sha256: str) -> int:
    return int(sha256[:16] or "0", 16)


def new_shard(keys: Sequence[int], photos: Sequence[Description], vectors: np.ndarray) -> Shard:
    hits = [photo.hit for photo in photos]
    return _shard(
        np.array([code for photo in photos for code in photo.codes], np.uint64),
        np.repeat(np.arange(len(photos)), [len(photo.codes) for photo in photos]),
        [json.dumps([getattr(hit, name) for name in _DETAILS]).encode() for hit in hits],
        keys=np.array(keys, np.uint64),
        contents=np.array([content_code(hit.sha256) for hit in hits], np.uint64),
        days=np.array([int(hit.date.replace("-", "") or 0) for hit in hits], np.int32),
        vectors=np.asarray(vectors, np.float32),
        is_captioned=np.array([bool(hit.caption or hit.keywords) for hit in hits]),
    )


def merged(parts: Sequence[tuple[Shard, np.ndarray]]) -> Shard:
    """One shard of the photos that a mask keeps of each."""
    codes, owners, details = [], [], []
    for shard, is_kept in parts:
        stays = is_kept[shard.owners]
        codes.append(shard.codes[stays])
        owners.append((len(details) + np.cumsum(is_kept) - 1)[shard.owners[stays]])
        details += map(shard.packed, np.flatnonzero(is_kept).tolist())
    columns = {
        name: np.concatenate([getattr(shard, name)[is_kept] for shard, is_kept in parts])
        for name in ("keys", "contents", "days", "vectors", "is_captioned")
    }
    return _shard(np.concatenate(codes), np.concatenate(owners), details, **columns)


def open_shards(folder: Path) -> dict[Path, Shard]:
    """The shards in `folder`, oldest first. One that was altered is deleted."""
    shards = {}
    for path in {path.with_suffix(".npy") for path in (*folder.glob("*.npy"), *folder.glob("*.txt"))}:
        with suppress(OSError, ValueError):
            if path.with_suffix(".txt").read_text("ascii") == file_stamp(path):
                record = np.asarray(np.load(path, mmap_mode="r"))
                shard = Shard(**{field.name: record[field.name][0] for field in fields(Shard)})
                shards[path.stat().st_mtime_ns, path] = shard
                continue
        delete_shard(path)
    return {path: shards[time, path] for time, path in sorted(shards)}


def write_shard(folder: Path, shard: Shard) -> None:
    layout = [(name, array.dtype, array.shape) for name, array in vars(shard).items()]
    record = np.zeros(1, np.dtype(layout, align=True))
    for name, array in vars(shard).items():
        record[name] = array
    path, buffer = folder / f"{uuid.uuid4().hex}.npy", io.BytesIO()
    np.save(buffer, record)
    write_atomically(path, buffer.getvalue())
    write_atomically(path.with_suffix(".txt"), (file_stamp(path) or "").encode("ascii"))


def delete_shard(path: Path) -> None:
    for suffix in (".txt", ".npy"):
        path.with_suffix(suffix).unlink(missing_ok=True)


def _shard(codes: np.ndarray, owners: np.ndarray, details: list[bytes], **columns: np.ndarray) -> Shard:
    order = np.argsort(codes)
    return Shard(
        starts=np.cumsum([0, *map(len, details)], dtype=np.int64),
        codes=codes[order],
        owners=owners[order].astype(np.int32),
        details=np.frombuffer(b"".join(details), np.uint8),
        **columns,
    )
