"""Comparing the pixels of the files that the index has paired. Workers run this, so it imports little."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...common.errors import CutlineError, Rejected
from .index import pixels_of
from .keypoints import mirrored
from .overlay import same_photo
from .padding import unpadded


def compare(pairs: Sequence[tuple[np.ndarray, bool, list[Path]]]) -> list[bytes]:
    """For two views, whether one is to be mirrored, and their files: b"same" if they show one photograph."""
    verdicts = []
    for views, is_mirrored, paths in pairs:
        try:
            a, b = map(pixels_of, paths)
        except Rejected as error:
            either = " or ".join(path.name for path in paths)
            raise CutlineError(f"the photo {either} has changed ({error}); run 'cutline verify'") from error
        a, b = (_seen(pixels, view) for pixels, view in zip((a, b), views, strict=True))
        spots_a, spots_b = views["spots"]
        if is_mirrored:
            b, spots_b = b[:, ::-1], mirrored(spots_b)
        verdicts.append(b"same" if same_photo(a, b, spots_a, spots_b) else b"")
    return verdicts


def _seen(pixels: np.ndarray, view: np.void) -> np.ndarray:
    inside = unpadded(pixels) if view["is_inside"] else None
    return pixels if inside is None else inside
