"""Deciding whether two photos are one: lay one over the other, and compare their detail block by block."""

import numpy as np

from .candidates import agreeing_spots
from .keypoints import gaussian_rows

GRID = 48  # samples along each side of the part that both photos show
BLOCK = 6
MIN_OVERLAP = 0.5
MIN_CORRELATION = 0.9
MIN_AGREEMENT = 0.6
FLAT = 1.5  # grey levels of detail below which a block says little
BLURS = (2.5, 1.5, 1.0, 1.0)

Mapping = np.ndarray  # (2, 2): for y and x, the scale and shift from fractions of one photo to the other's


def same_photo(a: np.ndarray, b: np.ndarray, spots_a: np.ndarray, spots_b: np.ndarray) -> bool:
    """Whether the thumbnails `a` and `b`, with these signatures, show the same photograph."""
    return any(agreement(a, b, guess) >= MIN_AGREEMENT for guess in guesses(a, b, spots_a, spots_b))


def guesses(a: np.ndarray, b: np.ndarray, spots_a: np.ndarray, spots_b: np.ndarray) -> list[Mapping]:
    """The crop that the agreeing spots suggest, and no crop at all."""
    uncropped = np.array([[1.0, 0.0], [1.0, 0.0]])
    (nearest,), (agree,) = agreeing_spots(spots_a[None], spots_b[None])
    if agree.sum() < 2:
        return [uncropped]
    here, there = (
        np.array([spots["y"], spots["x"]], float)[:, agree].T * grey.shape
        for spots, grey in ((spots_a[1:], a), (nearest, b))
    )
    zoom = np.sqrt((there.var(axis=0).sum() + 1) / (here.var(axis=0).sum() + 1))
    shift = np.median(there - zoom * here, axis=0)
    return [np.stack([zoom * np.divide(a.shape, b.shape), shift / b.shape], axis=1), uncropped]


def agreement(a: np.ndarray, b: np.ndarray, mapping: Mapping) -> float:
    """The share of the photos' common detail that matches, once `mapping` is refined."""
    for blur in BLURS:
        if not (views := _views(a, b, mapping, blur)):
            return 0.0
        mapping = _refined(mapping, *views)
    if not (views := _views(a, b, mapping, 0.7)):
        return 0.0
    one, other = _detail(views[0]), _detail(views[1])
    energies = (one * one).mean(axis=1), (other * other).mean(axis=1)
    correlation = (one * other).mean(axis=1) / np.sqrt(energies[0] * energies[1] + 1e-9)
    weight = np.minimum(np.minimum(*energies) / FLAT**2, 1) ** 2
    return float(weight[correlation >= MIN_CORRELATION].sum() / max(weight.sum(), 1e-9))


def _views(
    a: np.ndarray, b: np.ndarray, mapping: Mapping, blur: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The part that both show, sampled from each on one grid, and that grid (2, GRID) in fractions of `a`."""
    scale, shift = mapping.T
    if (scale < MIN_OVERLAP).any():
        return None
    start, stop = np.maximum(0, -shift / scale), np.minimum(1, (1 - shift) / scale)
    extent = np.maximum(stop - start, 0)
    if min(extent.prod(), (extent * scale).prod()) < MIN_OVERLAP:
        return None
    grid = start[:, None] + extent[:, None] * np.linspace(0.02, 0.98, GRID)
    sigma = blur * extent / GRID
    return _sampled(a, grid, sigma), _sampled(b, scale[:, None] * grid + shift[:, None], scale * sigma), grid


def _sampled(grey: np.ndarray, grid: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    rows, columns = (
        gaussian_rows(grid[axis] * length, max(sigma[axis] * length, 0.5), length)
        for axis, length in enumerate(grey.shape)
    )
    return rows @ grey @ columns.T


def _refined(mapping: Mapping, one: np.ndarray, other: np.ndarray, grid: np.ndarray) -> Mapping:
    """One Gauss-Newton step (Lucas and Kanade) that allows for brightness and contrast, and resists marks."""
    dy, dx = np.gradient(other, *(mapping[:, 0] * (grid[:, 1] - grid[:, 0])))
    terms = [dy * grid[0][:, None], dy, dx * grid[1], dx, one - one.mean(), np.ones_like(one)]
    design, difference = np.array(terms, float).reshape(len(terms), -1), (one - other).ravel()
    step, weight = np.zeros(len(terms)), 1.0
    for _ in range(3):
        weighted = design * weight
        step = np.linalg.solve(weighted @ design.T + 1e-3 * np.eye(len(terms)), weighted @ difference)
        error = np.abs(difference - step @ design)
        weight = 1 / (1 + (error / (error.mean() + 0.5)) ** 2)
    return mapping + step[:4].reshape(2, 2)


def _detail(view: np.ndarray) -> np.ndarray:
    """Blocks (blocks, BLOCK * BLOCK) less their mean and slope, in which any two smooth areas would agree."""
    blocks = (
        view.reshape(GRID // BLOCK, BLOCK, GRID // BLOCK, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK * BLOCK)
    )
    plane = np.vstack([np.ones(BLOCK * BLOCK), np.indices((BLOCK, BLOCK)).reshape(2, -1) - (BLOCK - 1) / 2])
    plane /= np.linalg.norm(plane, axis=1, keepdims=True)
    return blocks - blocks @ plane.T @ plane
