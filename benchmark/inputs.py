"""What models are given for each photo: cached features, or the photos themselves."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, overload

import numpy as np

from ..dataset.cache import cached
from ..dataset.errors import CutlineError
from ..dataset.images import open_photo
from ..dataset.workspace import Workspace


class Photos(Sequence[np.ndarray]):
    """Photos, decoded when asked for, each as uint8 RGB (height, width, 3). `paths` names their files."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = list(paths)

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(open_photo, self.paths)

    @overload
    def __getitem__(self, index: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "Photos": ...
    def __getitem__(self, index: int | slice | np.ndarray) -> "np.ndarray | Photos":
        if isinstance(index, slice):
            return Photos(self.paths[index])
        if isinstance(index, int | np.integer):
            return open_photo(self.paths[index])
        return Photos([self.paths[row] for row in np.arange(len(self))[index]])


@dataclass(frozen=True)
class RegionFeatures:
    """A function in `cutline.models` from a photo to a float32 array. Its module has VERSION and MIN_SIDE."""

    module: str
    function: str
    shape: tuple[int, int]

    def source(self) -> Any:
        return import_module(f"..models.{self.module}", __package__)

    def compute(self, paths: Sequence[Path]) -> list[bytes]:
        source = self.source()
        features: Callable[[np.ndarray], np.ndarray] = getattr(source, self.function)
        return [features(open_photo(path, min_side=source.MIN_SIDE)).tobytes() for path in paths]


REGION_FEATURES = {
    "grid": RegionFeatures("grid", "grid_features", (25, 23)),
    "segments": RegionFeatures("region_features", "segment_features", (10, 30)),
}
KINDS = (*REGION_FEATURES, "photos")


def input_version(kind: str) -> str:
    """A name that changes whenever inputs of this kind do."""
    if kind not in KINDS:
        raise CutlineError(f"a model's `inputs` must be one of {', '.join(KINDS)}, not {kind!r}")
    return f"{kind}-{REGION_FEATURES[kind].source().VERSION}" if kind in REGION_FEATURES else kind


def load_inputs(kind: str, workspace: Workspace, hashes: Sequence[str], paths: Sequence[Path]) -> Any:
    """The inputs of the photos at `paths`, whose SHA-256 `hashes` are their keys in the cache."""
    if kind not in REGION_FEATURES:
        return Photos(paths)
    features = REGION_FEATURES[kind]
    files = dict(zip(hashes, paths, strict=True))
    cache = workspace.cache / f"{input_version(kind)}.sqlite"
    rows: dict[str, list[int]] = {}
    for row, sha256 in enumerate(hashes):
        rows.setdefault(sha256, []).append(row)
    inputs = np.empty((len(hashes), *features.shape), np.float32)
    for sha256, data in cached(
        cache, features.compute, files, description=f"Features ({kind})", batch_size=200
    ):
        inputs[rows[sha256]] = np.frombuffer(data, np.float32).reshape(features.shape)
    return inputs


def file_hashes(workspace: Workspace, paths: Sequence[Path]) -> list[str | None]:
    """Each file's SHA-256, or None where it cannot be read. A file is read again only once it has changed."""
    keys = [_stamp(path) for path in paths]
    files = {key: path for key, path in zip(keys, paths, strict=True) if key}
    cache = workspace.cache / "hashes-1.sqlite"
    digests = dict(
        cached(cache, _digests, files, description="Checking photos", batch_size=500, prefer="threads")
    )
    return [(digests[key].hex() or None) if key else None for key in keys]


def _digests(paths: Sequence[Path]) -> list[bytes]:
    return [_digest(path) for path in paths]


def _stamp(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}:{path.name}"


def _digest(path: Path) -> bytes:
    try:
        return hashlib.sha256(path.read_bytes()).digest()
    except OSError:
        return b""
