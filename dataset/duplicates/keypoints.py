"""A photo's signature: its most marked spots, each with a 64-bit code of the patch around it.

A spot is a peak of the determinant of the Hessian over position and scale, so it stays on the same detail
when the photo is resized or cropped, and a watermark spoils only the spots that it covers.
"""

from functools import lru_cache

import numpy as np
from PIL import Image

VERSION = 5
SIDE = 80  # a thumbnail has the area of a square with this side
SPOTS = 32  # the first stands for the whole photo
SIGMAS = (1.25 * 2 ** (np.arange(7) / 3)).astype(np.float32)
SAMPLES = 10  # a patch is SAMPLES by SAMPLES
REACH = 4.5  # and extends this many sigmas from its spot
MIN_RESPONSE = 0.25

# x and y are fractions of the photo's sides, and size is a fraction of SIDE. An unused spot has size 0.
SPOT = np.dtype([("code", "<u8"), ("x", "<f2"), ("y", "<f2"), ("size", "<f2")])

_CUBE = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_OFFSETS = ((np.arange(SAMPLES) + 0.5) * 2 / SAMPLES - 1).astype(np.float32)
_COSINES = np.cos(np.pi * np.arange(SAMPLES)[:, None] * (_OFFSETS + 1) / 2).astype(np.float32)
FREQUENCIES = np.argsort(np.hypot(*np.indices((SAMPLES, SAMPLES))), axis=None, kind="stable")[1:65]
_ODD_ACROSS = np.packbits(FREQUENCIES % SAMPLES % 2, bitorder="little").view("<u8")[0]


def thumbnail(pixels: np.ndarray, mode: str = "L") -> np.ndarray:
    """The photo in grey or another of Pillow's modes, float32, of about SIDE * SIDE."""
    image = Image.fromarray(pixels).convert(mode)
    stretch = min(max(image.width / image.height, 1 / 9), 9) ** 0.5
    size = round(SIDE * stretch), round(SIDE / stretch)
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR), np.float32)


def signature(grey: np.ndarray) -> np.ndarray:
    """The SPOTS spots of a thumbnail."""
    height, width = grey.shape
    y, x, sigma = _peaks(grey)
    y, x = np.append(height / 2, y), np.append(width / 2, x)
    rows = _samplers(y, np.append(height / 2, REACH * sigma), height)  # (spots, SAMPLES, height)
    columns = _samplers(x, np.append(width / 2, REACH * sigma), width)
    patches = (rows.reshape(-1, height) @ grey).reshape(len(y), SAMPLES, width) @ columns.mT
    spectra = (_COSINES @ patches @ _COSINES.T).reshape(len(y), -1).take(FREQUENCIES, axis=1)
    spots = np.zeros(SPOTS, SPOT)
    if np.ptp(patches[0]) > 1:  # a blank picture has nothing to know it by
        used = spots[: len(y)]
        used["code"] = np.packbits(spectra > 0, axis=1, bitorder="little").view("<u8")[:, 0]
        used["x"], used["y"], used["size"] = x / width, y / height, np.append(1, sigma / SIDE)
    return spots


def mirrored(spots: np.ndarray) -> np.ndarray:
    """The spots of the mirror image, in which each odd frequency across a patch has the other sign."""
    turned = spots.copy()
    turned["code"], turned["x"] = mirrored_codes(spots["code"]), 1 - spots["x"]
    return turned


def mirrored_codes(codes: np.ndarray) -> np.ndarray:
    return codes ^ _ODD_ACROSS


def gaussian_rows(centres: np.ndarray, sigmas: np.ndarray | float, length: int) -> np.ndarray:
    """Weights (..., length) that average a line of pixels around each centre. Pixel i spans i to i + 1."""
    pixels = np.arange(0.5, length, dtype=np.float32)
    steepness = np.asarray(0.5**0.5 / sigmas, np.float32)
    scaled = (pixels - centres.astype(np.float32)[..., None]) * steepness[..., None]
    weights = np.exp(-np.minimum(scaled * scaled, 30))  # bounded, since subnormal numbers are slow
    return weights / weights.sum(axis=-1, keepdims=True)


def _samplers(centres: np.ndarray, reaches: np.ndarray, length: int) -> np.ndarray:
    positions = (centres[:, None] + reaches[:, None] * _OFFSETS).clip(0, length)
    return gaussian_rows(positions, reaches[:, None] * (1.1 / SAMPLES), length)


@lru_cache(maxsize=128)
def _blurs(length: int) -> np.ndarray:
    return gaussian_rows(np.arange(0.5, length)[None], SIGMAS[:, None], length)


def _responses(grey: np.ndarray) -> np.ndarray:
    """The size of the Hessian's determinant, (scales, height, width), and zero along the border."""
    height, width = grey.shape
    blurred = _blurs(height) @ grey @ _blurs(width).mT
    dyy, dxx = np.diff(blurred[:, :, 1:-1], 2, axis=1), np.diff(blurred[:, 1:-1], 2, axis=2)
    dy = blurred[:, 2:] - blurred[:, :-2]
    dxy = (dy[:, :, 2:] - dy[:, :, :-2]) * 0.25
    return np.pad(np.abs(dxx * dyy - dxy * dxy) * SIGMAS[:, None, None] ** 4, ((0, 0), (1, 1), (1, 1)))


def _peaks(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The y, x and sigma of the strongest spots, preferring those that a crop would keep."""
    height, width = grey.shape
    line, steps = _responses(grey).ravel(), np.array([[grey.size], [width], [1]])
    inner = line[grey.size : -grey.size]
    is_peak = inner >= MIN_RESPONSE
    for step in (*steps[:, 0], *-steps[:, 0]):
        is_peak &= inner >= line[grey.size + step :][: len(inner)]
    index = np.flatnonzero(is_peak) + grey.size
    index = index[line[index] >= line.take(_CUBE @ steps + index).max(axis=0)]

    # The top of a parabola through each peak and its two neighbours, along each axis.
    before, peak, after = line[index - steps], line[index], line[index + steps]
    at = np.array(np.unravel_index(index, (len(SIGMAS), height, width)))
    level, y, x = at + (after - before) / (2 * (2 * peak - before - after) + 1e-9)
    y, x, sigma = y + 0.5, x + 0.5, SIGMAS[0] * 2 ** (level / 3)

    reach = REACH * sigma
    margin = np.minimum(
        (np.minimum(y, height - y) - reach) / height, (np.minimum(x, width - x) - reach) / width
    )
    merit = np.log(peak) + 20 * np.minimum(margin, 0.1)
    chosen = np.argsort(-merit, kind="stable")[: SPOTS - 1]
    return y[chosen], x[chosen], sigma[chosen]
