"""Jeon and Manmatha's 23 features (section 4.1) for each cell of a 5x5 grid."""

from functools import cache

import numpy as np
from PIL import Image

VERSION = 1
MIN_SIDE = 160
GRID = 5

_SIDE = 160
_ANGLES = np.arange(4) * np.pi / 4
_SCALES = ((4, 2), (8, 4), (16, 4))  # Gabor wavelength, and the step between the points where it is measured

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_XYZ = (_TO_XYZ / _TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)  # relative to white, D65


def lab_planes(image: np.ndarray) -> np.ndarray:
    """uint8 sRGB (height, width, 3) as float32 CIELAB (3, height, width)."""
    xyz = _TO_XYZ @ _LINEAR.take(image.reshape(-1, 3).T)
    root = np.exp(np.log(np.maximum(xyz, 0.008856)) / 3)  # several times faster than cbrt
    x, y, z = root + 7.787 * np.minimum(xyz - 0.008856, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)]).reshape(3, *image.shape[:2])


@cache
def _filter(length: int, sigma: float, frequency: float, step: int) -> np.ndarray:
    """A Gaussian times a wave, as a matrix that filters a mirrored line at every `step` pixels."""
    centres = np.arange(length // step)[:, None] * step + (step - 1) / 2
    reach = int(4 * sigma) + step
    offsets = np.arange(-reach, length + reach) - centres
    window = np.exp(-0.5 * (offsets / sigma) ** 2)
    taps = window / window.sum(axis=1, keepdims=True) * np.exp(2j * np.pi * frequency * offsets)
    mirror = np.eye(length)[np.pad(np.arange(length), reach, mode="symmetric")]
    return (taps @ mirror).astype(np.complex64)


def gabor_energies(plane: np.ndarray, wavelength: float, step: int) -> np.ndarray:
    """(4, height // step, width // step): the size of the response to Gabor filters at 0, 45, 90 and 135 degrees."""
    height, width = plane.shape
    sigma = 0.56 * wavelength  # a bandwidth of one octave
    blur = _filter(height, sigma, 0, step).real.copy() @ plane @ _filter(width, sigma, 0, step).real.T.copy()
    energies = []
    for angle in _ANGLES:
        down = _filter(height, sigma, np.sin(angle) / wavelength, step)
        across = _filter(width, sigma, np.cos(angle) / wavelength, step)
        rows = (plane @ across.T.copy().view(np.float32)).view(np.complex64)
        energies.append(np.abs(down @ rows - down[0].sum() * across[0].sum() * blur))
    return np.stack(energies)


def _cell_means(planes: np.ndarray) -> np.ndarray:
    count, height, width = planes.shape
    rows = planes.reshape(count, GRID, height // GRID, width).mean(axis=2, dtype=np.float32)
    return rows.reshape(count, GRID * GRID, width // GRID).mean(axis=2).T


def grid_features(image: np.ndarray) -> np.ndarray:
    """uint8 RGB (height, width, 3) as float32 (25, 23), the cells row by row."""
    small = np.asarray(Image.fromarray(image).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))
    lab = lab_planes(small)
    texture = [_cell_means(gabor_energies(lab[0], *scale)) for scale in _SCALES]
    blur = _filter(_SIDE, 1.0, 0, 1).real.copy()
    down, across = np.gradient(blur @ lab[0] @ blur.T)
    slopes = np.abs(np.stack([across, (across + down) * 0.5**0.5, down, (down - across) * 0.5**0.5]))
    edges = _cell_means(slopes.max(axis=0, keepdims=True) > 2)
    colour = [_cell_means(small.transpose(2, 0, 1)), _cell_means(lab)]
    return np.hstack([*colour, np.sqrt(np.hstack([*texture, _cell_means(slopes)])), edges])
