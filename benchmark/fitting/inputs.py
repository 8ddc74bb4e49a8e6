"""What models are given for each photo: cached features or embeddings, or the photos themselves.

A kind of input is named by a string: 'grid', 'segments', 'photos', or 'embeddings:ENCODER'. Encoders
joined by '+' give their vectors side by side.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, overload

import numpy as np

from ...common.cache import cached
from ...common.cache.hashes import file_hashes
from ...common.errors import CutlineError, Rejected
from ...common.workspace import Workspace
from ...dataset.images import inspect_photo, open_photo
from ...models.features import encoder as encoders
from ..digests import digest

EMBEDDINGS = "embeddings:"
ENCODER_BATCH = 16
DECODED_SIDE = 1024  # a larger JPEG is decoded at a fraction of its size, which no encoder can tell
PROMPT = "a photo of {}."


class Photos(Sequence[np.ndarray]):
    """Photos, decoded when asked for, each as uint8 RGB (height, width, 3). `paths` names their files."""

    def __init__(self, paths: Sequence[Path], workspace: Workspace) -> None:
        self.paths, self._workspace = list(paths), workspace

    def as_inputs(self, kind: str) -> Any:
        """These photos' inputs of any kind."""
        if kind == "photos":
            return self
        hashes = [sha256 or "" for sha256 in file_hashes(self._workspace, self.paths)]
        return load_inputs(kind, self._workspace, hashes, self.paths)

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
            return Photos(self.paths[index], self._workspace)
        if isinstance(index, int | np.integer):
            return open_photo(self.paths[index])
        return Photos([self.paths[row] for row in np.arange(len(self))[index]], self._workspace)


@dataclass(frozen=True)
class RegionFeatures:
    """A function in `cutline.models` from a photo to a float32 array. Its module has VERSION and MIN_SIDE."""

    module: str
    function: str
    shape: tuple[int, int]

    def source(self) -> Any:
        return import_module(f"...models.{self.module}", __package__)

    def compute(self, paths: Sequence[Path]) -> list[bytes]:
        source = self.source()
        features: Callable[[np.ndarray], np.ndarray] = getattr(source, self.function)
        return [features(open_photo(path, min_side=source.MIN_SIDE)).tobytes() for path in paths]


REGION_FEATURES = {
    "grid": RegionFeatures("features.grid", "grid_features", (25, 23)),
    "segments": RegionFeatures("region_features", "segment_features", (10, 30)),
}


def encoder_names(kind: str) -> list[str]:
    """The hub names and absolute folders of the encoders that make inputs of this kind, if any do."""
    if not kind.startswith(EMBEDDINGS):
        return []
    joined = kind.removeprefix(EMBEDDINGS)
    names = [joined] if Path(joined).expanduser().is_dir() else joined.split("+")
    return [str(path.resolve()) if (path := Path(name).expanduser()).is_dir() else name for name in names]


def encoder_label(kind: str) -> str:
    """Those encoders' names, without the places of folders."""
    return "+".join(Path(name).name if Path(name).is_absolute() else name for name in encoder_names(kind))


def encoders_of(kind: str) -> list[encoders.Encoder]:
    return [_encoder(name, None) for name in encoder_names(kind)]


@cache
def _encoder(name: str, revision: str | None) -> encoders.Encoder:
    try:
        return encoders.Encoder(name, revision=revision)
    except encoders.EncoderError as error:
        raise CutlineError(str(error)) from error


def _version(encoder: encoders.Encoder) -> str:
    return f"embeddings-{encoders.VERSION}-{encoder.revision}"


def reads_text(kind: str) -> bool:
    """Whether words can be embedded in the space of the last encoder."""
    return any(encoder.reads_text for encoder in encoders_of(kind)[-1:])


def input_version(kind: str) -> str:
    """A name that changes whenever inputs of this kind do."""
    if kind in REGION_FEATURES:
        return f"{kind}-{REGION_FEATURES[kind].source().VERSION}"
    if encoders_of(kind):
        return "+".join(map(_version, encoders_of(kind)))
    if kind != "photos":
        raise CutlineError(
            f"a model's `inputs` must be grid, segments, photos or {EMBEDDINGS}NAME, not {kind!r}"
        )
    return kind


def load_inputs(kind: str, workspace: Workspace, hashes: Sequence[str], paths: Sequence[Path]) -> Any:
    """The inputs of the photos at `paths`, whose SHA-256 `hashes` are their keys in the cache."""
    files = dict(zip(hashes, map(Path.absolute, paths), strict=True))
    if features := REGION_FEATURES.get(kind):
        path = workspace.cache / f"{input_version(kind)}.sqlite"
        found = cached(path, features.compute, files, description=f"Features ({kind})", batch_size=200)
        return _stacked(hashes, found).reshape(-1, *features.shape)
    parts = [_embedded(workspace, encoder, "photos", hashes, files) for encoder in encoders_of(kind)]
    return np.hstack(parts) / np.float32(len(parts) ** 0.5) if parts else Photos(paths, workspace)


def readable_inputs(kind: str, workspace: Workspace, paths: Sequence[Path]) -> tuple[Any, dict[Path, str]]:
    """The inputs of those of a user's files that are photos, and why each of the others is not."""
    hashes = dict(zip(paths, file_hashes(workspace, paths), strict=True))
    files = {sha256: path for path, sha256 in hashes.items() if sha256}
    path = workspace.cache / "faults-2.sqlite"
    faults = dict(
        cached(
            path, _faults, files, description="Checking photos", batch_size=200, prefer="threads", local=True
        )
    )
    errors = {}
    for path, sha256 in hashes.items():
        if fault := faults[sha256].decode() if sha256 else "missing-file: it is absent or cannot be read":
            errors[path] = fault
    good = [path for path in paths if path not in errors]
    return load_inputs(kind, workspace, [hashes[path] or "" for path in good], good) if good else [], errors


def _faults(paths: Sequence[Path]) -> list[bytes]:
    faults = []
    for path in paths:
        try:
            inspect_photo(path)
            faults.append(b"")
        except Rejected as error:
            faults.append(str(error).encode(errors="replace"))
    return faults


def term_embeddings(
    kind: str, workspace: Workspace, terms: Sequence[str], prompts: Sequence[str] = ()
) -> np.ndarray:
    """(terms, width) of each term in the usual prompt, or with `prompts`, (prompts, terms, width)."""
    texts = [prompt.replace("{}", term) for prompt in prompts or [PROMPT] for term in terms]
    vectors = text_embeddings(kind, workspace, texts)
    return vectors.reshape(len(prompts), len(terms), -1) if prompts else vectors


def text_embeddings(
    kind: str, workspace: Workspace, texts: Sequence[str], *, exact: bool = False
) -> np.ndarray:
    """(texts, width), in the space of the embeddings of the last encoder. `exact` is as `Encoder`'s."""
    if not encoders_of(kind):
        raise CutlineError("a model that asks for term_embeddings must have embeddings as its inputs")
    keys = [digest(text, digits=32) for text in texts]  # not the texts, which would outlast a take-down
    by_length = sorted(zip(keys, texts, strict=True), key=lambda pair: len(pair[1]))  # a batch is padded
    return _embedded(workspace, encoders_of(kind)[-1], "texts", keys, dict(by_length), exact)


def photo_embeddings(
    kind: str, workspace: Workspace, hashes: Sequence[str], paths: Sequence[Path], *, exact: bool = False
) -> np.ndarray:
    """(photos, width) by the last encoder alone, which is the one that `text_embeddings` match."""
    files = dict(zip(hashes, map(Path.absolute, paths), strict=True))
    return _embedded(workspace, encoders_of(kind)[-1], "photos", hashes, files, exact)


def _embedded(
    workspace: Workspace,
    encoder: encoders.Encoder,
    what: str,
    keys: Sequence[str],
    items: dict[str, Any],
    exact: bool = False,
) -> np.ndarray:
    path = workspace.cache / f"{what}-{_version(encoder)}{'-exact' if exact else ''}.sqlite"
    work = _Embedding(encoder, what, exact)
    share = math.ceil(len(items) / (os.cpu_count() or 1))  # so that few items use all cores
    options = {
        "batch_size": min(ENCODER_BATCH, share),
        "prefer": "threads",
        "setup": encoders.one_thread_each,
    }
    return _stacked(
        keys, cached(path, work, items, description=f"Embedding {what} ({encoder.name})", **options)
    )


class _Embedding:
    """Work for the cache. It pickles as its encoder's name and revision, which a worker loads once."""

    def __init__(self, encoder: encoders.Encoder | tuple[str, str], what: str, exact: bool) -> None:
        self.encoder = _encoder(*encoder) if isinstance(encoder, tuple) else encoder
        self.what, self.exact = what, exact

    def __call__(self, batch: Sequence[Any]) -> list[bytes]:
        if self.what == "texts":
            return [vector.tobytes() for vector in self.encoder.embed_text(batch, exact=self.exact)]
        photos = [open_photo(path, min_side=None if self.exact else DECODED_SIDE) for path in batch]
        return [vector.tobytes() for vector in self.encoder.embed(photos, exact=self.exact)]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Embedding, ((self.encoder.name, self.encoder.revision), self.what, self.exact)


def _stacked(keys: Sequence[str], found: Iterator[tuple[str, bytes]]) -> np.ndarray:
    """float32 (keys, width)."""
    rows: dict[str, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    stacked = np.empty((len(keys), 0), np.float32)
    for key, data in found:
        if not stacked.size:
            stacked = np.empty((len(keys), len(data) // 4), np.float32)
        stacked[rows[key]] = np.frombuffer(data, np.float32)
    return stacked
