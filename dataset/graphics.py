"""Telling charts, maps, screenshots, logos and title cards from photographs.

A convolutional network of four layers looks at a thumbnail. It is small enough to run in NumPy in less time
than the picture takes to decode. `tests/dataset/graphics/training.py` makes its weights.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

VERSION = 2  # raised with any change to the weights or the steps, since verdicts are cached
MIN_SIDE = 112  # a larger decoding shows the network nothing more
SIZE = (128, 80)
LAYERS = 4
WEIGHTS_FILE = Path(__file__).with_suffix(".npz")


def is_graphic(pixels: np.ndarray) -> bool:
    """Whether a picture is a chart, map, screenshot, logo or title card, and no photograph.

    Parameters
    ----------
    pixels : ndarray of shape (height, width, 3), uint8
        The picture in RGB, as `open_photo` gives it. `min_side=MIN_SIDE` is enough.

    Returns
    -------
    is_graphic : bool
        A photograph of a sign or a screen, or with bars or a caption added, is still a photograph.

    Examples
    --------
    >>> chart = np.full((200, 300, 3), 255, np.uint8)
    >>> for bar in range(5):
    ...     chart[150 - 25 * bar : 180, 30 + 50 * bar : 65 + 50 * bar] = (20, 60, 160)
    >>> is_graphic(chart)
    True
    """
    return graphic_score(thumbnail(pixels)) > 0


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    """The picture squeezed to `SIZE`, whatever its shape: uint8 (80, 128, 3)."""
    return np.asarray(Image.fromarray(pixels).resize(SIZE, Image.Resampling.BOX, reducing_gap=2))


def channels(thumbnails: np.ndarray) -> np.ndarray:
    """The network's input (..., height, width, 4) for uint8 (..., height, width, 3): colour and roughness.

    Roughness is on a log scale, on which a flat fill stands apart from the faint grain of a sky or a wall.
    """
    colour = thumbnails.astype(np.float32)
    green = colour[..., 1]
    steps = sum(np.abs(green - np.roll(green, 1, axis)) for axis in (-1, -2))
    return np.concatenate([colour / 64 - 2, np.log1p(steps)[..., None] - 2], axis=-1)


def graphic_score(small: np.ndarray) -> float:
    """The network's output for a `thumbnail`: above zero for a graphic."""
    weights, maps = _weights(), channels(small)
    for layer in range(LAYERS):
        padded = np.pad(maps, ((1, 0), (1, 0), (0, 0)))
        windows = sliding_window_view(padded, (3, 3, maps.shape[2]))[::2, ::2, 0]
        maps = np.maximum(np.tensordot(windows, weights[f"kernel{layer}"], 3) + weights[f"bias{layer}"], 0)
    pooled = np.concatenate([maps.mean(axis=(0, 1)), maps.max(axis=(0, 1))])
    return float(pooled @ weights["output"] - weights["threshold"])


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FILE) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
