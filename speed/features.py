"""Features.

Times are for one photo on one core. The peer for the grid is scikit-image's `gabor`, `rgb2lab` and `canny`,
and for regions its `slic` and `cut_normalized`, on a photo of the size that Cutline works at.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from skimage import color, feature, filters
from skimage.graph import cut_normalized, rag_mean_color
from skimage.segmentation import slic

from cutline.dataset import open_photo
from cutline.models import grid_features, segment
from cutline.models.features.grid import MIN_SIDE
from speed.harness import Given, Row, Target
from speed.timing import Timing, timed_each


def shrunk(image: np.ndarray, side: int) -> np.ndarray:
    small = Image.fromarray(image)
    small.thumbnail((side, side))
    return np.asarray(small)


def skimage_grid(image: np.ndarray) -> np.ndarray:
    image = shrunk(image, 160) / 255
    lab, grey = color.rgb2lab(image), color.rgb2gray(image)
    angles = np.arange(4) * np.pi / 4
    texture = [np.hypot(*filters.gabor(grey, frequency, a)) for frequency in (0.4, 0.2, 0.1) for a in angles]
    across, down = filters.sobel_v(grey), filters.sobel_h(grey)
    edges = [np.abs(across * np.cos(a) + down * np.sin(a)) for a in angles]
    planes = np.dstack([image, lab, *texture, *edges, feature.canny(grey)])
    strips = np.array_split(planes, 5)
    return np.array([cell.mean(axis=(0, 1)) for row in strips for cell in np.array_split(row, 5, axis=1)])


def skimage_segment(image: np.ndarray) -> np.ndarray:
    image = shrunk(image, 192)
    pieces = slic(image, n_segments=100, compactness=30, start_label=1)
    return cut_normalized(pieces, rag_mean_color(image, pieces, mode="similarity"), rng=0)


def each(work: Callable[[Any], object], items: list[Any], repeats: int = 2) -> Timing:
    return timed_each(lambda some: [work(item) is None for item in some], items, repeats)


def rows(given: Given) -> Iterator[Row]:
    size, paths = given.pick((192, 128), (3000, 2000)), []
    for source in given.photo_paths()[: given.pick(60, 10)]:
        paths.append(given.scratch / f"{len(paths)}.jpg")
        ImageOps.fit(Image.fromarray(open_photo(source)), size).save(paths[-1], quality=90)
    pixels = "{:,} by {:,} pixels".format(*size)
    photos = [open_photo(path, min_side=MIN_SIDE) for path in paths]
    grid, regions = each(skimage_grid, photos[:5], 1), each(skimage_segment, photos[:10], 1)
    ours = each(grid_features, photos)
    yield Row("`grid_features`", pixels, ours, "scikit-image", grid, Target(faster=40))
    yield Row("`segment`", pixels, each(segment, photos), "scikit-image", regions, Target(faster=8))
