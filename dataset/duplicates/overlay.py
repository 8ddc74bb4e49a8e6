"""Deciding whether two photos are one: lay one over the other, and compare their detail block by block.

Studio portraits of different people agree in outline, but only a copy agrees in nearly every detail that a
watermark leaves uncovered.
"""

from dataclasses import dataclass

import numpy as np

from .candidates import MIN_AGREEING, agreeing_spots
from .keypoints import gaussian_rows, thumbnail

GRID = 48  # samples along each side of the part that both photos show
BLOCK = 4
BLUR = 0.6  # in samples
MIN_OVERLAP = 0.5  # of each photo's area
MIN_CORRELATION = 0.97  # for a block to match
MIN_AGREEMENT = 0.5
PROMISING = (0.1, 0.35, MIN_AGREEMENT)  # at each try, the agreement that is worth another
FLAT = 2.5  # grey levels of detail below which a block says little
ONE_SIDED = 0.2  # the weight of a block that has detail in only one photo, as under a mark on the sky
MIN_WEIGHT = 30  # blocks, so that a shared logo cannot join two plain photos
SAME_GREY = 8  # photos too plain to compare by detail may differ nowhere by more
PLAIN_SHARE = 0.8  # of the pixels of a drawing or a title card, and of hardly any photo, are level
LEVEL = 2  # grey levels between neighbouring pixels
PLAIN_GREY = 16  # two plain pictures may differ nowhere by more
PLAIN_COLOUR = 20  # nor in the mean colour of a block: JPEG keeps colour at a lower resolution
NO_COLOUR = 2
NO_CROP = [[1.0, 0.0], [1.0, 0.0]]

_PLANE = np.vstack([np.ones(BLOCK * BLOCK), np.indices((BLOCK, BLOCK)).reshape(2, -1) - (BLOCK - 1) / 2])
_PLANE /= np.linalg.norm(_PLANE, axis=1, keepdims=True)
_WITHOUT_PLANE = (np.eye(BLOCK * BLOCK) - _PLANE.T @ _PLANE).astype(np.float32)
_POSITIONS = np.linspace(0.02, 0.98, GRID)


@dataclass(frozen=True)
class Overlay:
    """The part that two photos both show, sampled from each on one grid."""

    mapping: np.ndarray  # (2, 2): for y and x, the scale and shift from fractions of one photo to the other's
    grid: np.ndarray  # (2, GRID), in fractions of the first
    one: np.ndarray  # (GRID, GRID)
    other: np.ndarray


def same_photo(one: np.ndarray, other: np.ndarray, spots_a: np.ndarray, spots_b: np.ndarray) -> bool:
    """Whether two pictures, with these signatures, show the same photograph."""
    a, b = thumbnail(one), thumbnail(other)
    mapping = _first_mapping(spots_a, spots_b)
    for promising in PROMISING:
        if not (overlay := _overlay(a, b, mapping)):
            break
        if (agreement := _agreement(overlay)) >= MIN_AGREEMENT:
            return not (_is_plain(a) and _is_plain(b)) or _same_everywhere(one, other, overlay)
        if agreement < promising:
            break
        mapping = _refined(overlay)
    return False


def _is_plain(grey: np.ndarray) -> bool:
    steps = np.maximum(np.abs(np.diff(grey, axis=0))[:, 1:], np.abs(np.diff(grey, axis=1))[1:])
    return bool((steps <= LEVEL).mean() >= PLAIN_SHARE)


def _same_everywhere(one: np.ndarray, other: np.ndarray, overlay: Overlay) -> bool:
    """The test for plain pictures, where one digit or one colour may be all that tells two apart."""
    a, b = (thumbnail(pixels, "YCbCr").transpose(2, 0, 1) for pixels in (one, other))
    if min(np.abs(a[1:] - 128).max(), np.abs(b[1:] - 128).max()) <= NO_COLOUR:
        a, b = a[:1], b[:1]
    mapping = np.array(NO_CROP)
    for _ in range(4):  # as they are, and then ever better aligned
        planes = [plane for pair in zip(a, b, strict=True) if (plane := _overlay(*pair, mapping))]
        if not planes:
            break
        errors = np.array([plane.one - plane.other for plane in planes])
        colours = np.abs(_blocks(errors).mean(axis=-1)[1:])
        if np.abs(errors[0]).max() <= PLAIN_GREY and (colours <= PLAIN_COLOUR).all():
            return True
        mapping = _refined(planes[0] if mapping.tolist() != NO_CROP else overlay)
    return False


def _first_mapping(spots_a: np.ndarray, spots_b: np.ndarray) -> np.ndarray:
    """The crop that the agreeing spots suggest (by Theil and Sen's median slope), or else no crop."""
    mapping = np.array(NO_CROP)
    (nearest,), (agree,) = agreeing_spots(spots_a[None], spots_b[None])
    if agree.sum() >= MIN_AGREEING:
        for row, axis in enumerate("yx"):
            here, there = spots_a[1:][axis][agree].astype(float), nearest[axis][agree].astype(float)
            run, rise = np.subtract.outer(here, here), np.subtract.outer(there, there)
            scale = np.median(rise[run > 0.1] / run[run > 0.1]) if (run > 0.1).any() else 1
            mapping[row] = scale, np.median(there - scale * here)
    return mapping


def _overlay(a: np.ndarray, b: np.ndarray, mapping: np.ndarray) -> Overlay | None:
    scale, shift = mapping.T
    if (scale < MIN_OVERLAP).any():
        return None
    start, stop = np.maximum(0, -shift / scale), np.minimum(1, (1 - shift) / scale)
    extent = np.maximum(stop - start, 0)
    if min(extent.prod(), (extent * scale).prod()) < MIN_OVERLAP:
        return None
    grid, sigma = start[:, None] + extent[:, None] * _POSITIONS, BLUR * extent / GRID
    mapped = scale[:, None] * grid + shift[:, None]
    return Overlay(mapping, grid, _sampled(a, grid, sigma), _sampled(b, mapped, scale * sigma))


def _sampled(grey: np.ndarray, grid: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    rows, columns = (
        gaussian_rows(grid[axis] * length, max(sigma[axis] * length, 0.5), length)
        for axis, length in enumerate(grey.shape)
    )
    return rows @ grey @ columns.T


def _agreement(overlay: Overlay) -> float:
    """The share of the photos' detail that matches."""
    if np.abs(overlay.one - overlay.other).max() <= SAME_GREY:
        return 1.0
    correlation, energies = _correlation(_detail(overlay.one), _detail(overlay.other))
    less, more = np.minimum(np.sort(energies, axis=0) / FLAT**2, 1) ** 2
    total = less.sum() + ONE_SIDED * (more - less).sum()
    return float(less[correlation >= MIN_CORRELATION].sum() / max(total, MIN_WEIGHT))


def _refined(overlay: Overlay) -> np.ndarray:
    """One Gauss-Newton step (Lucas and Kanade) on the detail, led by the blocks that already agree best."""
    (y, x), scale = overlay.grid, overlay.mapping[:, 0]
    dy, dx = np.gradient(overlay.other, scale[0] * (y[1] - y[0]), scale[1] * (x[1] - x[0]))
    terms = _detail(np.array([dy * y[:, None], dy, dx * x, dx, overlay.one, overlay.other], float))
    one, other = terms[4:]
    error = ((one - other) ** 2).mean(axis=1)
    weight = np.maximum(_correlation(one, other)[0], 0) ** 2 / (error + np.median(error) + 1)
    design, weighted = terms[:5].reshape(5, -1), (terms[:5] * weight[:, None]).reshape(5, -1)
    step = np.linalg.solve(weighted @ design.T + 1e-3 * np.eye(5), weighted @ (one - other).ravel())
    return overlay.mapping + step[:4].reshape(2, 2)  # the fifth unknown is the change in contrast


def _correlation(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each block's correlation, and its mean square (2, blocks) in each photo."""
    energies = np.array([(one * one).mean(axis=1), (other * other).mean(axis=1)])
    return (one * other).mean(axis=1) / np.sqrt(energies.prod(axis=0) + 1e-9), energies


def _detail(views: np.ndarray) -> np.ndarray:
    """Blocks (..., blocks, BLOCK * BLOCK) less their mean and slope, in which all smooth areas agree."""
    return _blocks(views) @ _WITHOUT_PLANE


def _blocks(views: np.ndarray) -> np.ndarray:
    leading, across = views.shape[:-2], GRID // BLOCK
    blocks = views.reshape(*leading, across, BLOCK, across, BLOCK).swapaxes(-3, -2)
    return blocks.reshape(*leading, -1, BLOCK * BLOCK)
