"""Diverse Density with the noisy-or model (Maron and Lozano-Pérez, NIPS 1997), in log space.

For a point t, feature weights a, and the instances x of each bag B:

    p(x) = exp(-Σ_k a_k (x_k - t_k)² - MARGIN)        P(B) = 1 - Π_{x in B} (1 - p(x))
    log DD = Σ_{positive B} log P(B) + Σ_{negative B} Σ_{x in B} log(1 - p(x))

The second sum needs no bags, only a mask over all instances, and it holds nearly all the work.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from .simd import LANES, exp2, full, item, load, log2, maximum, store, total

MARGIN = 1e-4  # keeps log DD finite where a negative bag holds an exact copy of t
FAR = 30.0  # beyond this distance, a bag's probability is the plain sum of its instances'
CHUNK = 4  # blocks of instances that stay in the fastest cache while every candidate visits them
GROUP = 128  # candidates that are tried before the bar to beat is raised
LN2 = math.log(2)


class Instances:
    """Points laid out for the kernels: (blocks, features, LANES), a point to each lane."""

    def __init__(self, points: np.ndarray) -> None:
        self.count = len(points)
        padded = np.zeros((-(-self.count // LANES) * LANES, points.shape[1]), np.float32)
        padded[: self.count] = points
        self.blocks = np.ascontiguousarray(padded.reshape(-1, LANES, points.shape[1]).swapaxes(1, 2))

    def mask(self, without: np.ndarray | None = None) -> np.ndarray:
        """Added to each lane's log2 p: minus the margin, or minus infinity for padding and for `without`."""
        mask = np.full(len(self.blocks) * LANES, -MARGIN / LN2, np.float32)
        mask[self.count :] = -np.inf
        if without is not None:
            mask[without] = -np.inf
        return mask


def log_misses(candidates: np.ndarray, weights: np.ndarray, instances: Instances) -> np.ndarray:
    """(candidates,): Σ log(1 - p(x)) over all `instances`, as if every bag were negative."""
    sums, roots = np.zeros(len(candidates)), _roots(weights)
    _add_misses(candidates * roots, roots, instances.blocks, instances.mask(), sums, -np.inf)
    return sums


class Concept:
    """One word's problem. Its candidates are the instances of its positive bags.

    `points`: float32 (instances, features), and `everything` the same laid out. `members`: the rows in positive
    bags, bag after bag. `bounds`: where each of those bags starts in `members`, and where the last one ends.
    """

    def __init__(
        self, points: np.ndarray, everything: Instances, members: np.ndarray, bounds: np.ndarray
    ) -> None:
        self.candidates = points[members]
        self.bounds = bounds
        self.positive = Instances(self.candidates)
        self.everything = everything
        self.negative = everything.mask(without=members)

    def densities(self, weights: np.ndarray, all_misses: np.ndarray) -> np.ndarray:
        """(candidates,): log DD, given each candidate's `log_misses` over every instance."""
        return self._log_hits(weights) + all_misses - log_misses(self.candidates, weights, self.positive)

    def densest(self, weights: np.ndarray, guess: int) -> int:
        """The candidate of highest DD, exactly, by branch and bound.

        A negative instance can only lower log DD, so a candidate is dropped as soon as its running sum falls
        below the best whole sum. A good `guess` sets that bar high from the start.
        """
        sums, roots = self._log_hits(weights), _roots(weights)
        order = np.argsort(-sums, kind="stable")
        order = order[order != guess]
        best, bar = guess, -np.inf
        for group in [np.array([guess]), *np.split(order, range(GROUP, len(order), GROUP))]:
            running = sums[group]
            if not len(group) or running[0] < bar:
                break
            _add_misses(
                self.candidates[group] * roots, roots, self.everything.blocks, self.negative, running, bar
            )
            if running.max() > bar:
                best, bar = int(group[running.argmax()]), running.max()
        return best

    def slope(self, candidate: int, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """log DD at one candidate, and its gradient in the weights."""
        centre, starts = self.candidates[candidate], self.bounds[:-1]
        gradient = np.zeros(len(weights))
        rates = (weights / -LN2).astype(np.float32)
        value = _misses_with_gradient(centre, rates, self.everything.blocks, self.negative, gradient)

        squares = np.square(self.candidates - centre, dtype=np.float64)
        distances, sizes = squares @ weights + MARGIN, np.diff(self.bounds)
        shift = np.maximum(np.minimum.reduceat(distances, starts) - FAR, 0)  # scales P(B), lest it underflow
        p = np.exp(np.repeat(shift, sizes) - distances)
        log_miss = np.add.reduceat(np.log1p(-p), starts)
        hit = -np.expm1(log_miss)
        gradient -= (p / (1 - p) * np.repeat(np.exp(log_miss) / hit, sizes)) @ squares
        return value + float(np.sum(np.log(hit) - shift)), gradient

    def _log_hits(self, weights: np.ndarray) -> np.ndarray:
        """(candidates,): Σ log P(B) over the positive bags."""
        roots = _roots(weights)
        sums = np.zeros(len(self.positive.blocks) * LANES)
        scratch = np.empty(np.diff(self.bounds).max() * LANES, np.float32)
        _add_hits(self.positive.blocks * roots[:, None], self.candidates * roots, self.bounds, scratch, sums)
        return sums[: self.positive.count]


def _roots(weights: np.ndarray) -> np.ndarray:
    """The factors that make a plain squared distance equal to -log2 p."""
    return np.sqrt(weights / LN2).astype(np.float32)


@njit(forceinline=True)
def _distances(blocks: Any, block: int, points: Any, point: int) -> Any:
    """Squared distances from one point to the LANES points of a block."""
    features = points.shape[1]
    at, own = block * features * LANES, point * features
    even = odd = full(np.float32(0))  # two sums, so that neither waits for its last product
    for k in range(0, features - 1, 2):
        first = load(blocks, at + k * LANES) - item(points, own + k)
        second = load(blocks, at + (k + 1) * LANES) - item(points, own + k + 1)
        even, odd = first * first + even, second * second + odd
    if features % 2:
        last = load(blocks, at + (features - 1) * LANES) - item(points, own + features - 1)
        even = last * last + even
    return even + odd


@njit(cache=True, nogil=True)
def _add_misses(
    candidates: np.ndarray,
    roots: np.ndarray,
    blocks: np.ndarray,
    mask: np.ndarray,
    sums: np.ndarray,
    bar: float,
) -> None:
    """Add Σ log(1 - p) to each candidate's sum, until that is below `bar`. Candidates come scaled by `roots`."""
    features = len(roots)
    scaled = np.empty(CHUNK * features * LANES, np.float32)
    one = full(np.float32(1))
    for start in range(0, len(blocks), CHUNK):
        size = min(CHUNK, len(blocks) - start)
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


@njit(cache=True, nogil=True)
def _add_hits(
    blocks: np.ndarray, points: np.ndarray, bounds: np.ndarray, scratch: np.ndarray, sums: np.ndarray
) -> None:
    """Add Σ log P(B), over the bags of `points`, for each candidate in `blocks`. Both come scaled."""
    zero, one = full(np.float32(0)), full(np.float32(1))
    for block in range(len(blocks)):
        for bag in range(len(bounds) - 1):
            first, size = bounds[bag], bounds[bag + 1] - bounds[bag]
            nearest = full(np.float32(-np.inf))
            for j in range(size):
                log_p = zero - _distances(blocks, block, points, first + j) - MARGIN / LN2
                store(scratch, j * LANES, log_p)
                nearest = maximum(nearest, log_p)
            shift = maximum(zero - nearest - FAR / LN2, 0.0)
            hit = zero
            for j in range(size):
                hit = (one - hit) * exp2(load(scratch, j * LANES) + shift) + hit
            store(scratch, 0, log2(hit) - shift)
            for lane in range(LANES):
                sums[block * LANES + lane] += item(scratch, lane) * LN2


@njit(cache=True, nogil=True)
def _misses_with_gradient(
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
