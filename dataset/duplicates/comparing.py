"""Comparing the pixels of the files that the index has paired. Workers run this, so it imports little."""

from collections.abc import Sequence

import numpy as np

from ...common.errors import CutlineError, Rejected
from ...common.workspace import Workspace
from ..archive import photo_path
from .index import pixels_of
from .keypoints import mirrored
from .overlay import same_photo
from .padding import unpadded


def compare(workspace: Workspace, pairs: Sequence[tuple[np.ndarray, bool]]) -> list[bytes]:
    """For two views, and whether one is to be mirrored: b"same" if they show one photograph, else nothing."""
    verdicts = []
    for views, is_mirrored in pairs:
        hashes = views["sha256"].astype(str).tolist()
        try:
            a, b = (pixels_of(photo_path(workspace, sha256)) for sha256 in hashes)
        except Rejected as error:
            either = " or ".join(hashes)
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
