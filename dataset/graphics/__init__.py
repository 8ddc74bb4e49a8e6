"""Telling charts, maps, screenshots, logos and title cards from photographs.

A pretrained network describes a thumbnail, and a linear classifier scores that. Most photos are cleared at
a glance, and only the rest get a closer look. `tests/dataset/graphics/training.py` makes the weights.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from . import mobilenet

VERSION = 2  # raised with any change to the weights or the steps, since verdicts are cached
MIN_SIDE = 160  # a larger decoding shows the network nothing more
SIZES = ((96, 64), (256, 160))  # of the glance and of the closer look
AT_ONCE = 16  # pictures in the network, which halves the time of each
CLASSIFIERS_FILE = Path(__file__).with_name("classifiers.npz")


def is_graphic(pixels: np.ndarray) -> bool:
    """Whether a picture is a chart, map, screenshot, logo or title card, and no photograph.

    Parameters
    ----------
    pixels : ndarray of shape (height, width, 3), uint8
        The picture in RGB, as `open_photo` gives it. `min_side=MIN_SIDE` is enough.

    Returns
    -------
    is_graphic : bool
        A photograph with bars or a caption added is still a photograph.

    Examples
    --------
    >>> chart = np.full((200, 300, 3), 255, np.uint8)
    >>> for bar in range(5):
    ...     chart[150 - 25 * bar : 180, 30 + 50 * bar : 65 + 50 * bar] = (20, 60, 160)
    >>> is_graphic(chart)
    True
    """
    return bool(are_graphics([looks(pixels)])[0])


def looks(pixels: np.ndarray) -> list[np.ndarray]:
    """The picture squeezed to each of `SIZES`, whatever its shape."""
    image = Image.fromarray(pixels)
    return [np.asarray(image.resize(size, Image.Resampling.BILINEAR)) for size in SIZES]


def are_graphics(pictures: Sequence[list[np.ndarray]]) -> np.ndarray:
    """bool (pictures,): `is_graphic` for the `looks` of many."""
    scores, is_doubted = np.zeros(len(pictures)), np.ones(len(pictures), bool)
    for look, (weights, threshold) in enumerate(zip(*_classifiers(), strict=True)):
        doubted = np.flatnonzero(is_doubted)
        for start in range(0, len(doubted), AT_ONCE):
            rows = doubted[start : start + AT_ONCE]
            scores[rows] += mobilenet.features(np.array([pictures[row][look] for row in rows])) @ weights
        is_doubted &= scores > threshold
    return is_doubted


@cache
def _classifiers() -> tuple[np.ndarray, np.ndarray]:
    """For each of `SIZES`, the weights of the features, and the score so far that clears a picture."""
    with np.load(CLASSIFIERS_FILE) as arrays:
        return arrays["weights"], arrays["thresholds"]
