"""The inner loops of Diverse Density. A miss is 1 - p, and a hit is a bag's P, as in `diverse_density`.

Points come as `blocks`, (blocks, features, LANES), with a point in each lane. Between scaled points, a plain
squared distance is -log2 p. A lane's value depends on no other lane, so not on how work is divided.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from . import kernel
from .simd import LANES, exp2, full, item, load, log2, maximum, store, total

MARGIN = 1e-4  # added to each distance: log DD stays finite where a negative bag holds a copy of the point
FAR = 30.0  # beyond this distance, a bag's probability is the plain sum of its instances'
LN2 = math.log(2)

_CHUNK = 4  # blocks that stay in the fastest cache while every candidate visits them


@njit(forceinline=True)
def _distances(blocks: Any, block: int, points: Any, point: int) -> Any:
    """Squared distances from one point to the LANES points of a block."""
    features = points.shape[1]
    at, own = block * features * LANES, point * features
    half = features >> 1  # two sums, so that neither waits for its last product
    last = full(item(points, own + features - 1)) - load(blocks, at + (features - 1) * LANES)
    low, high = full(np.float32(0)), last * last * (features & 1)
    for k in range(half):
        first = full(item(points, own + k)) - load(blocks, at + k * LANES)
        second = full(item(points, own + half + k)) - load(blocks, at + (half + k) * LANES)
        low, high = first * first + low, second * second + high
    return low + high


@kernel()
def add_misses(
    candidates: np.ndarray,
    roots: np.ndarray,
    blocks: np.ndarray,
    mask: np.ndarray,
    sums: np.ndarray,
    bar: float,
) -> None:
    """Add Σ log(1 - p) to each candidate's sum until it is below `bar`. `roots` has scaled the candidates."""
    features = len(roots)
    scaled = np.empty(_CHUNK * features * LANES, np.float32)
    one = full(np.float32(1))
    for start in range(0, len(blocks), _CHUNK):
        size = min(_CHUNK, len(blocks) - start)
        for block in range(size):
            for k in range(features):
                at = (block * features + k) * LANES
                store(scaled, at, load(blocks, start * features * LANES + at) * roots[k])
        alive = False
        for candidate in range(len(candidates)):
            if sums[candidate] >= bar:
                alive, missed = True, one
                for block in range(size):
                    log_p = load(mask, (start + block) * LANES) - _distances(
                        scaled, block, candidates, candidate
                    )
                    missed = missed * (one - exp2(log_p))
                sums[candidate] += total(log2(missed)) * LN2
        if not alive:
            return


@kernel()
def bag_logs(
    blocks: np.ndarray, block: int, points: np.ndarray, bounds: np.ndarray, odds: np.ndarray, sums: np.ndarray
) -> None:
    """Compare one block of candidates with each bag of `points`, both scaled.

    Fills `odds`, (bags, LANES), with log2(P / (1 - P)).
    Adds to `sums` LANES of Σ log2 P, then of Σ log2(1 - P).
    """
    zero, one = full(np.float32(0)), full(np.float32(1))
    most = 2  # `logs` also holds the two results
    for bag in range(len(odds)):
        most = max(most, bounds[bag + 1] - bounds[bag])
    logs = np.empty(most * LANES, np.float32)
    for bag in range(len(odds)):
        first, size = bounds[bag], bounds[bag + 1] - bounds[bag]
        nearest = full(np.float32(-np.inf))
        for j in range(size):
            log_p = zero - _distances(blocks, block, points, first + j) - MARGIN / LN2
            store(logs, j * LANES, log_p)
            nearest = maximum(nearest, log_p)
        shift = maximum(zero - nearest - FAR / LN2, 0.0)  # scales a far bag's P, lest it underflow
        hit, miss = zero, one
        for j in range(size):
            p = exp2(load(logs, j * LANES) + shift)
            hit, miss = miss * p + hit, miss * (one - p)
        hit, miss = log2(hit) - shift, log2(maximum(miss, 1e-37))  # ten copies of a candidate underflow
        store(odds, bag * LANES, hit - miss)
        store(logs, 0, hit)
        store(logs, LANES, miss)
        for lane in range(2 * LANES):
            sums[lane] += item(logs, lane)


@kernel()
def add_rows(
    table: np.ndarray, starts: np.ndarray, rows: np.ndarray, lists: np.ndarray, sums: np.ndarray
) -> None:
    """Add to `sums[i]` the rows of `table` in list `lists[i]`. `starts` and `rows` hold the lists as CSR."""
    for i in range(len(lists)):
        own = sums[i]
        for row in rows[starts[lists[i]] : starts[lists[i] + 1]]:
            for lane in range(LANES):
                own[lane] += item(table, row * LANES + lane)


@kernel()
def misses_with_gradient(
    centre: np.ndarray, rates: np.ndarray, blocks: np.ndarray, mask: np.ndarray, gradient: np.ndarray
) -> float:
    """Σ log(1 - p), where log2 p = Σ rates (x - centre)². Adds Σ p / (1 - p) (x - centre)² to `gradient`."""
    features, value = len(centre), 0.0
    lanes = np.zeros(features * LANES, np.float32)
    for block in range(len(blocks)):
        at, log_p = block * features * LANES, load(mask, block * LANES)
        for k in range(features):
            offset = load(blocks, at + k * LANES) - item(centre, k)
            log_p = offset * offset * item(rates, k) + log_p
        log_miss = log2(full(np.float32(1)) - exp2(log_p))
        value += total(log_miss)
        odds = exp2(log_p - log_miss)
        for k in range(features):
            offset = load(blocks, at + k * LANES) - item(centre, k)
            store(lanes, k * LANES, offset * offset * odds + load(lanes, k * LANES))
    for k in range(features):
        gradient[k] += total(load(lanes, k * LANES))
    return value * LN2
