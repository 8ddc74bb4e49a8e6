"""A photo as a bag of regions: (photos, slots, features), with a row of NaN in each empty slot."""

import numpy as np
from numpy.typing import ArrayLike


def unpack(regions: ArrayLike, features: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The regions that exist, (regions, features) in photo order, and their slots, (photos, slots) bool."""
    regions = np.asarray(regions, dtype=np.float32)
    if regions.ndim != 3 or 0 in regions.shape[1:]:
        raise ValueError(f"regions must have the shape (photos, regions, features), not {regions.shape}")
    if features not in (None, regions.shape[2]):
        raise ValueError(f"the model was fitted on {features} features a region, not {regions.shape[2]}")
    present = np.asarray(np.isfinite(regions).all(axis=2))
    if not np.isnan(regions[~present]).all():
        raise ValueError("a region's features must be all finite, or all NaN where there is no region")
    empty = np.flatnonzero(~present.any(axis=1))
    if len(empty):
        raise ValueError(f"photo {empty[0]} has no region")
    return regions[present], present


def spread(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and standard deviation. A constant feature gets a deviation of one."""
    deviation = points.std(axis=0, dtype=np.float64)
    return points.mean(axis=0, dtype=np.float64), np.where(np.ptp(points, axis=0) > 0, deviation, 1.0)


def bounds(present: np.ndarray) -> np.ndarray:
    """(photos + 1,): photo i owns the unpacked regions from `bounds[i]` up to `bounds[i + 1]`."""
    return np.concatenate([[0], np.cumsum(present.sum(axis=1))])
