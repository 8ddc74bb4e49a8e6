"""Thirty features for each region of a photo, after Duygulu et al. (ECCV 2002).

| columns | features |
|---|---|
| 0 to 5 | mean red, green, blue, L, a and b |
| 6 to 11 | their standard deviations |
| 12 to 23 | orientation energy at 3 scales by 4 angles |
| 24 to 26 | size, and position across and down |
| 27 to 29 | shape: boundary, moment of inertia and convexity |
"""

import numpy as np
from PIL import Image
from scipy.spatial import ConvexHull
from skimage.segmentation import find_boundaries

from .features.grid import gabor_energies, lab_planes
from .features.segmentation import MAX_REGIONS, partition, resized, segment

VERSION = 2
MIN_SIDE = 160
FEATURES = 30

WAVELENGTHS = (3, 6, 12)  # in pixels of the photo at twice the size of its label map
DRAWN_SIDE = 1024  # the longest side of a drawing
OUTLINE = (255, 214, 0)


def segment_features(image: np.ndarray) -> np.ndarray:
    """Describe each region of a photo by its colour, texture, place and shape.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3)
        uint8 RGB.

    Returns
    -------
    ndarray of shape (10, 30)
        float32. Row i is region i of `segment`, or NaN where there is none.

    Examples
    --------
    >>> from skimage import data
    >>> from cutline.models import segment_features
    >>> segment_features(data.chelsea()).shape
    (10, 30)
    """
    double, small = resized(image)
    return describe(double, small, partition(small))


def describe(double: np.ndarray, small: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The features of regions 0 to 9 of any label map, given the photo as `resized` returns it."""
    count = min(int(labels.max()) + 1, MAX_REGIONS)
    masks = labels == np.arange(count, dtype=labels.dtype)[:, None, None]  # (regions, height, width)
    members = masks.reshape(count, -1).astype(np.float64)
    areas = members.sum(axis=1)

    def means(planes: np.ndarray) -> np.ndarray:
        return members @ planes.reshape(len(planes), -1).T / areas[:, None]

    planes = np.concatenate(
        [small.transpose(2, 0, 1), lab_planes(small), np.indices(labels.shape)], dtype=float
    )
    centres = means(planes)
    variances = np.maximum(means(planes * planes) - centres * centres, 0)
    lightness = lab_planes(double)[0]
    energies = means(np.concatenate([gabor_energies(lightness, length, 2) for length in WAVELENGTHS]))

    padded = np.pad(masks, ((0, 0), (1, 1), (1, 1)))
    boundaries = np.diff(padded, axis=1).sum(axis=(1, 2)) + np.diff(padded, axis=2).sum(axis=(1, 2))
    geometry = [
        np.sqrt(areas / labels.size),
        (centres[:, 7] + 0.5) / labels.shape[1],
        (centres[:, 6] + 0.5) / labels.shape[0],
        np.log(boundaries / np.sqrt(areas)),
        np.log((variances[:, 6:].sum(axis=1) + 1 / 6) / areas),  # 1 / 6: a pixel's own inertia
        areas / [_hull_area(mask) for mask in masks],
    ]
    features = np.full((MAX_REGIONS, FEATURES), np.nan, np.float32)
    features[:count] = np.column_stack(
        [centres[:, :6], variances[:, :6] ** 0.25, np.sqrt(energies), *geometry]
    )
    return features


def _hull_area(mask: np.ndarray) -> float:
    """The area of the convex hull of a region's pixels, each a unit square."""
    rows = np.flatnonzero(mask.any(axis=1))
    left, right = mask[rows].argmax(axis=1), mask.shape[1] - mask[rows, ::-1].argmax(axis=1)
    corners = [np.concatenate([rows, rows + 1] * 2), np.concatenate([left, left, right, right])]
    return ConvexHull(np.stack(corners, axis=1)).volume


def draw_region(image: np.ndarray, region: int) -> np.ndarray:
    """Outline one region of a photo, and fade the rest.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3)
        uint8 RGB. Give the array that `segment_features` got: at another size a photo has other regions.
    region : int
        Its number in `segment`.

    Returns
    -------
    ndarray of shape (rows, columns, 3)
        uint8 RGB, at most 1,024 pixels long.

    Examples
    --------
    >>> from skimage import data
    >>> from cutline.models.region_features import draw_region
    >>> draw_region(data.chelsea(), 0).shape
    (300, 451, 3)
    """
    labels = segment(image)
    if not 0 <= region <= labels.max():
        raise ValueError(f"the photo has regions 0 to {labels.max()}, not {region}")
    photo = Image.fromarray(image)
    photo.thumbnail((DRAWN_SIDE, DRAWN_SIDE))
    mask = Image.fromarray((labels == region).astype(np.float32)).resize(photo.size, Image.Resampling.BICUBIC)
    inside = np.asarray(mask) >= 0.5
    faded = np.asarray(photo.convert("L"))[..., None] // 3 + 170
    drawing = np.where(inside[..., None], np.asarray(photo), faded)
    drawing[find_boundaries(inside)] = OUTLINE
    return drawing
