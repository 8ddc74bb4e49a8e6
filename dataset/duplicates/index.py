"""The signatures of all the archive's photos, and the pairs among them that may be copies.

The index lies in the cache, as one segment for each build that met new photos. A photo is read and searched
for once, when it is new.
"""

import hashlib
import io
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...common.cache import cached
from ...common.cache.ahead import AHEAD, caching_ahead
from ...common.errors import Rejected
from ...common.files import write_atomically
from ...common.workspace import Workspace
from .. import graphics
from ..archive import photo_path
from ..images import open_photo
from .candidates import candidate_pairs
from .keypoints import SPOT, SPOTS, VERSION, signature, thumbnail
from .padding import unpadded

# A file has one view of the whole picture and, if it seems to be padded, a second of what is inside.
VIEW = np.dtype([("sha256", "S64"), ("is_inside", "?"), ("is_graphic", "?"), ("spots", SPOT, SPOTS)])
_SIGNING: dict[str, Any] = {"description": "Reading photos", "batch_size": 128}


@dataclass(frozen=True)
class PhotoIndex:
    views: np.ndarray  # of VIEW, in the order in which their files were archived
    pairs: np.ndarray  # (n, 3): an earlier view, a later one, and 1 if one would mirror the other


def updated_index(workspace: Workspace, archived: Sequence[str]) -> PhotoIndex:
    """The index, with each sound file among the `archived` hashes, oldest first. Hold the builds' lock."""
    folder = signature_cache(workspace).with_suffix("")
    views, pairs = _read(folder)
    known = set(views["sha256"].tolist())
    new = {sha256: sha256 for sha256 in archived if sha256.encode() not in known}
    work = partial(sign, workspace)
    signed = dict(cached(signature_cache(workspace), work, new, **_SIGNING))
    # A file that could not be read is tried again, since it may have been restored.
    if added := b"".join(signed[sha256] or work([sha256])[0] for sha256 in new):
        start, views = len(views), np.concatenate([views, np.frombuffer(added, VIEW)])
        found = candidate_pairs(views["spots"], start)
        np.savez(segment := io.BytesIO(), views=views[start:], pairs=found)
        write_atomically(_segment(folder, start), segment.getvalue())
        pairs = np.concatenate([pairs, found])
    if folder.exists():
        folder.touch()  # or it would be pruned as unused
    return PhotoIndex(views, pairs)


def signing_ahead(workspace: Workspace, archived: Sequence[str]) -> AbstractContextManager[None]:
    """Let the workers sign the newest of the `archived` files while the caller does other work."""
    newest = {sha256: sha256 for sha256 in archived[-AHEAD:]}
    return caching_ahead(signature_cache(workspace), partial(sign, workspace), newest, batch_size=64)


def index_of(workspace: Workspace, files: Mapping[str, Path]) -> PhotoIndex:
    """An index, which is not kept, of the sound ones among any files, given by their hashes."""
    items = {sha256: (path, sha256) for sha256, path in files.items()}
    signed = dict(cached(signature_cache(workspace), _sign_files, items, **_SIGNING))
    views = np.frombuffer(b"".join(signed[sha256] for sha256 in files), VIEW)
    return PhotoIndex(views, candidate_pairs(views["spots"], 0) if len(views) else np.empty((0, 3), np.int64))


def signature_cache(workspace: Workspace) -> Path:
    """The cache of each file's views, from which an interrupted build resumes."""
    return workspace.cache / f"photo-views-{VERSION}-{graphics.VERSION}.sqlite"


def pixels_of(data: bytes | Path) -> np.ndarray:
    """A photo, decoded no larger than its views need. Raises `Rejected`."""
    return open_photo(data, min_side=graphics.MIN_SIDE)


def _segment(folder: Path, start: int) -> Path:
    return folder / f"{start:012}.npz"


def _read(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The segments up to the first that is missing or fails its checksum. The others are deleted."""
    views, pairs, unread = [np.empty(0, VIEW)], [np.empty((0, 3), np.int64)], set(folder.glob("*.npz"))
    count = 0
    while (path := _segment(folder, count)) in unread:
        try:
            with zipfile.ZipFile(path) as segment:  # NumPy would parse a member before its checksum is known
                more = [np.load(io.BytesIO(segment.read(f"{name}.npy"))) for name in ("views", "pairs")]
        except Exception:  # a flipped bit in a zip can show as almost any error
            break
        views.append(more[0])
        pairs.append(more[1])
        unread.remove(path)
        count += len(more[0])
    for path in unread:
        path.unlink()
    return np.concatenate(views), np.concatenate(pairs)


def sign(workspace: Workspace, hashes: Sequence[str]) -> list[bytes]:
    """Each file's views, or nothing if it is missing or damaged."""
    return _sign_files([(photo_path(workspace, sha256), sha256) for sha256 in hashes])


def _sign_files(files: Sequence[tuple[Path, str]]) -> list[bytes]:
    views, looks = dict[str, np.ndarray](), dict[str, list[np.ndarray]]()
    for path, sha256 in files:
        try:
            pixels = pixels_of(data := path.read_bytes())
        except (Rejected, OSError):
            continue
        if hashlib.sha256(data).hexdigest() == sha256:
            views[sha256], looks[sha256] = _views(pixels, sha256), graphics.looks(pixels)
    for each, is_graphic in zip(views.values(), graphics.are_graphics(list(looks.values())), strict=True):
        each["is_graphic"] = is_graphic
    return [views[sha256].tobytes() if sha256 in views else b"" for _, sha256 in files]


def _views(pixels: np.ndarray, sha256: str) -> np.ndarray:
    parts = enumerate((pixels, unpadded(pixels)))
    views = [
        (sha256, inside, False, signature(thumbnail(part))) for inside, part in parts if part is not None
    ]
    return np.array(views, VIEW)
