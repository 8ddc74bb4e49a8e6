"""The relevance models' log P(photo | training photo): Jeon and Manmatha's equations 2 and 4 to 7.

A vector's lanes are regions of the photos to annotate, so the sum over a training photo's regions needs no
shuffling, and a pair of photos gets the same value whatever else is computed with it.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numba.core import config

from . import kernel
from .simd import LANES, exp2, full, item, load, log2, maximum, prefetch, store, total

LN2 = math.log(2)
_CHUNK = 64


class Queries(NamedTuple):
    """Groups of photos laid out for the kernel: each group's regions run on, in blocks of LANES.

    log2(K(r, r_i) W(r, r_i)) is, up to a constant, `own` of r + `log_weights` + `slopes` of r . packed r_i.
    """

    slopes: np.ndarray  # (groups, blocks, features + 1, LANES)
    own: np.ndarray  # (groups, blocks, LANES)
    log_weights: np.ndarray  # (blocks, training regions, LANES)
    bandwidth: float


def pack(regions: np.ndarray) -> np.ndarray:
    """float32 (photos, regions, features + 1): each training region, then minus half its squared length."""
    packed = np.empty((*regions.shape[:2], regions.shape[2] + 1), np.float32)
    packed[..., :-1] = regions
    packed[..., -1] = -0.5 * np.einsum("prf,prf->pr", regions, regions, dtype=np.float64)
    return packed


def lay_out(regions: np.ndarray, weights: np.ndarray, bandwidth: float) -> Queries:
    """`regions`: (groups, regions, features). `weights`: (regions, training regions), equation 7 or ones."""
    scale = 1 / (bandwidth * LN2)
    slopes = pack(regions) * np.float32(scale)
    own = _in_lanes(slopes[..., -1:])[:, :, 0]
    slopes[..., -1] = scale
    return Queries(_in_lanes(slopes), own, _in_lanes(np.log2(weights)), float(bandwidth))


def _in_lanes(values: np.ndarray) -> np.ndarray:
    """(..., regions, n) as float32 (..., blocks, n, LANES), padded with zeros."""
    *outer, regions, n = values.shape
    blocks = -(-regions // LANES)
    padded = np.zeros((*outer, blocks * LANES, n), np.float32)
    padded[..., :regions, :] = values
    return _aligned(padded.reshape(*outer, blocks, LANES, n).swapaxes(-1, -2))


def _aligned(values: np.ndarray) -> np.ndarray:
    """A C-ordered copy that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(values.size + 64, values.dtype)
    start = -spare.ctypes.data % 64 // values.itemsize
    copy = spare[start : start + values.size].reshape(values.shape)
    copy[...] = values
    return copy


def in_threads(work: Callable[[slice], object], count: int, step: int) -> None:
    """Call `work` on each slice of `step` items out of `count`, on Numba's number of threads.

    Unlike Numba's own pools, plain threads are safe beside the caller's threads and forks, and let Ctrl-C in.
    """
    parts = [slice(start, min(start + step, count)) for start in range(0, count, step)]
    with ThreadPoolExecutor(config.NUMBA_NUM_THREADS) as pool:  # pyright: ignore[reportAttributeAccessIssue]
        list(pool.map(work, parts))


def normalise(logs: np.ndarray) -> None:
    """Shift each row of float32 logarithms, in place, so that its probabilities add up to 1."""
    logs -= logs.max(axis=1, keepdims=True)
    _divide_by_sums(logs)


@kernel()
def _divide_by_sums(logs: np.ndarray) -> None:
    whole = logs.shape[1] // LANES * LANES
    for row in logs:
        summed = 0.0
        for start in range(0, whole, LANES):
            summed += total(exp2(load(row, start) * (1 / LN2)))
        for photo in range(whole, len(row)):
            summed += math.exp(row[photo])
        shift = np.float32(math.log(summed))
        for photo in range(len(row)):
            row[photo] -= shift


@kernel()
def log2_densities(
    slopes: np.ndarray, log_weights: np.ndarray, training: np.ndarray, photos: np.ndarray, out: np.ndarray
) -> None:
    """For one block of regions, out (photos, LANES): log2 of the sum of K W over each photo, less `own`."""
    _, regions, width = training.shape
    terms = np.empty(regions * LANES, np.float32)
    for position in range(len(photos)):
        start = photos[position] * regions
        following = photos[min(position + 1, len(photos) - 1)] * regions
        best = full(np.float32(-np.inf))
        for i in range(0, regions, 2):  # two at a time: eight sums in flight keep the multipliers busy
            j = min(i + 1, regions - 1)
            for line in range(3):  # of the next photo, which in a shortlist may be anywhere in memory
                prefetch(training, (following + i) * width + 16 * line)
            first, second = load(log_weights, i * LANES), load(log_weights, j * LANES)
            for feature in range(width):
                slope = load(slopes, feature * LANES)
                first = slope * item(training, (start + i) * width + feature) + first
                second = slope * item(training, (start + j) * width + feature) + second
            store(terms, i * LANES, first)
            store(terms, j * LANES, second)
            best = maximum(best, maximum(first, second))
        summed = full(np.float32(0))
        for i in range(regions):
            summed = exp2(load(terms, i * LANES) - best) + summed
        store(out, position * LANES, log2(summed) + best)


@kernel()
def score(queries: Queries, group: int, training: np.ndarray, photos: np.ndarray, out: np.ndarray) -> None:
    """Set `out[q, photos]` to log P(the group's photo q | each such training photo), up to a constant."""
    regions = training.shape[1]
    logs, sums = np.empty((_CHUNK, LANES), np.float32), np.empty(_CHUNK)
    for start in range(0, len(photos), _CHUNK):
        chunk = photos[start : start + _CHUNK]
        for region in range(len(out) * regions):
            block, lane = region // LANES, region % LANES
            if lane == 0:
                log2_densities(
                    queries.slopes[group, block], queries.log_weights[block], training, chunk, logs
                )
            if region % regions == 0:
                sums[:] = 0
            own = queries.own[group, block, lane]
            for position in range(len(chunk)):
                sums[position] += item(logs, position * LANES + lane) + own
            if region % regions == regions - 1:
                for position, photo in enumerate(chunk):
                    out[region // regions, photo] = sums[position] * LN2
