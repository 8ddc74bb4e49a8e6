"""Jeon and Manmatha's 23 features (section 4.1) for each cell of a 5x5 grid.

Every filter here is separable, so it is two small matrix products, made only at the points that are needed.
"""

import threading
from functools import cache, lru_cache

import numpy as np
from PIL import Image
from threadpoolctl import ThreadpoolController

VERSION = 2
"""Changes whenever the features do. It names their cache."""
MIN_SIDE = 192
"""A photo may be decoded at a reduced size, with no side below this."""
GRID = 5

SHORT_SIDE = 128
WAVELENGTHS = (2.2, 5, 12)  # of the Gabor filters, in pixels
_STEPS = (2, 4, 4)  # pixels between the points at which each is measured
_ANGLES = np.arange(4) * np.pi / 4
_FLAT = 0.05  # added to energies before their logarithm, in units of L: weaker texture is noise
_EDGE = 2.0  # the gradient of an edge pixel, in units of L a pixel

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_XYZ = (_TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)  # relative to white, D65

_LIMITING = threading.Lock()  # the limit on BLAS threads is the whole process's


def grid_features(image: np.ndarray) -> np.ndarray:
    """Describe each cell of a photo's 5x5 grid by its colour and texture.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3)
        uint8 RGB.

    Returns
    -------
    ndarray of shape (25, 23)
        float32, the cells row by row. Columns 0-2: mean RGB. 3-5: mean CIELAB. 6-17: log Gabor energy, four
        angles at each scale, finest first. 18-21: log edge energy at the same angles. 22: the log of the
        ratio of edge to non-edge pixels.

    Examples
    --------
    >>> from skimage import data
    >>> from cutline.models import grid_features
    >>> grid_features(data.chelsea()).shape
    (25, 23)
    """
    small = _resized(as_rgb(image))
    with _LIMITING, _blas().limit(limits=1):  # on matrices this small, threads only spin and alter rounding
        lab = lab_planes(small)
        colour = [_cell_means(small.transpose(2, 0, 1)), _cell_means(lab)]
        texture = [
            _cell_means(np.log(gabor_energies(lab[0], wavelength, step) + _FLAT))
            for wavelength, step in zip(WAVELENGTHS, _STEPS, strict=True)
        ]
        return np.hstack([*colour, *texture, *_edge_features(lab[0])])


def as_rgb(image: np.ndarray) -> np.ndarray:
    """`image` as an array, if it is a photo."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ValueError(f"a photo must be uint8 RGB (height, width, 3), not {image.dtype} {image.shape}")
    return image


def lab_planes(image: np.ndarray) -> np.ndarray:
    """uint8 sRGB (height, width, 3) as float32 CIELAB (3, height, width)."""
    xyz = _TO_XYZ @ _LINEAR.take(image.reshape(-1, 3).T)
    root = np.exp(np.log(np.maximum(xyz, 0.008856)) / 3)  # several times faster than cbrt
    x, y, z = root + 7.787 * np.minimum(xyz - 0.008856, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)]).reshape(3, *image.shape[:2])


def gabor_energies(plane: np.ndarray, wavelength: float, step: int) -> np.ndarray:
    """(4, height // step, width // step): the size of a float32 plane's response to four Gabor filters.

    Their waves run at 0, 45, 90 and 135 degrees clockwise from rightwards. A flat plane has no response.
    """
    height, width = plane.shape
    sigma = 0.56 * wavelength  # a bandwidth of one octave
    blur = _filter(height, sigma, 0, step).T @ (plane @ _filter(width, sigma, 0, step))
    energies = []
    for angle in _ANGLES:
        down = _filter(height, sigma, round(np.sin(angle) / wavelength, 9), step)
        across = _filter(width, sigma, round(np.cos(angle) / wavelength, 9), step)
        rows = (plane @ across.view(np.float32)).view(across.dtype)
        energies.append(np.abs(down.T @ rows - down[:, 0].sum() * across[:, 0].sum() * blur))
    return np.stack(energies)


def _resized(image: np.ndarray) -> np.ndarray:
    """With a short side of 128, and a long side in proportion: a multiple of 16, and 256 at most."""
    height, width = (
        min(16 * round(side / min(image.shape[:2]) * SHORT_SIDE / 16), 256) for side in image.shape[:2]
    )
    return np.asarray(
        Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
    )


def _edge_features(plane: np.ndarray) -> list[np.ndarray]:
    """Each 2x2 block's gradient counts towards the angle nearest to its own."""
    falling, rising = plane[1:, 1:] - plane[:-1, :-1], plane[1:, :-1] - plane[:-1, 1:]
    slopes = np.abs([(falling - rising) / 2, falling * 0.5**0.5, (falling + rising) / 2, rising * 0.5**0.5])
    gradient = np.sqrt(slopes[0] ** 2 + slopes[2] ** 2)
    energies = _cell_means((slopes == slopes.max(axis=0)) * np.sqrt(gradient))
    edges = _cell_means(gradient[None] > _EDGE)
    return [np.log(energies + _FLAT), np.log((edges + _FLAT) / (1 - edges + _FLAT))]


def _cell_means(planes: np.ndarray) -> np.ndarray:
    """(count, height, width) as (25, count)."""
    count, height, width = planes.shape
    return (
        (_cells(height) @ planes.astype(np.float32, order="C", copy=False) @ _cells(width).T)
        .reshape(count, -1)
        .T
    )


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@lru_cache(128)
def _cells(length: int) -> np.ndarray:
    """(GRID, length): each pixel's weight in each cell's mean. A pixel on a border is shared."""
    fifths = np.repeat(np.eye(GRID, dtype=np.float32), length, axis=1)
    return fifths.reshape(GRID, length, GRID).sum(axis=2) / length


@lru_cache(512)
def _filter(length: int, sigma: float, frequency: float, step: int) -> np.ndarray:
    """(length, length // step): a Gaussian times a wave, centred on each `step` pixels of a mirrored line."""
    reach = int(4 * sigma) + 1
    offsets = np.arange(-reach, length + reach)[:, None] - (np.arange(length // step) * step + (step - 1) / 2)
    window = np.exp(-0.5 * (offsets / sigma) ** 2) * (abs(offsets) <= 4 * sigma)
    mirror = np.eye(length)[:, np.pad(np.arange(length), reach, mode="symmetric")]
    taps = window / window.sum(axis=0)
    if not frequency:
        return (mirror @ taps).astype(np.float32)
    return (mirror @ (taps * np.exp(2j * np.pi * frequency * offsets))).astype(np.complex64)
