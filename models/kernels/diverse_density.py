"""Diverse Density with the noisy-or model (Maron and Lozano-Pérez, NIPS 1997), in log space.

For a point t, feature weights a, and the instances x of each bag B:

    p(x) = exp(-Σ_k a_k (x_k - t_k)² - MARGIN)        P(B) = 1 - Π_{x in B} (1 - p(x))
    log DD = Σ_{positive B} log P(B) + Σ_{negative B} log(1 - P(B))

The second sum is Σ log(1 - p(x)) over the negative instances, so it needs no bags, only a mask.
"""

import numpy as np
from scipy import sparse

from .density import in_threads
from .noisy_or import FAR, LN2, MARGIN, add_misses, add_rows, bag_logs, misses_with_gradient
from .simd import LANES

BAGS_A_TASK = 64
GROUP = 128  # candidates that are tried before the bar to beat is raised


class Bags:
    """`points`: float32 (instances, features). Bag i holds those from `bounds[i]` up to `bounds[i + 1]`."""

    def __init__(self, points: np.ndarray, bounds: np.ndarray) -> None:
        self.points, self.bounds = points, bounds
        self.owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        # Central instances come first: they are near to most candidates, so they rule them out soonest.
        self.order = np.argsort(np.square(points).sum(axis=1), kind="stable")
        self.blocks = _in_blocks(points[self.order])

    def densest(self, labels: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
        """(words,): each word's instance of highest DD under shared `weights`, or -1 if no bag has it.

        An instance's P(B) is computed once for all the words of its bag, since
        log DD = Σ_{all B} log(1 - P(B)) + Σ_{positive B} log(P(B) / (1 - P(B))).
        """
        scaled, by_word = self.points * _roots(weights), labels.tocsc()
        starts, rows = by_word.indptr.astype(np.intp), by_word.indices.astype(np.intp)
        # For each entry of `labels`, a bag with one of its words: the best of that bag's instances.
        densities, instances = np.full(labels.nnz, -np.inf), np.zeros(labels.nnz, np.intp)

        def work(part: slice) -> None:
            first, last = self.bounds[part.start], self.bounds[part.stop]
            blocks = _in_blocks(scaled[first:last])
            odds = np.empty((len(self.bounds) - 1, LANES), np.float32)
            for block, start in enumerate(range(first, last, LANES)):
                totals = np.zeros(2 * LANES)
                bag_logs(blocks, block, scaled, self.bounds, odds, totals)
                owners = self.owners[start : min(start + LANES, last)]
                lows, highs = labels.indptr[owners], labels.indptr[owners + 1]  # each lane's entries
                entries = np.arange(lows.min(), highs.max())
                words, word_of = np.unique(labels.indices[entries].astype(np.intp), return_inverse=True)
                sums = np.tile(totals[LANES:], (len(words), 1))
                add_rows(odds, starts, rows, words, sums)
                own = (lows <= entries[:, None]) & (entries[:, None] < highs)
                sums = np.where(own, sums[word_of, : len(owners)], -np.inf)  # (entries, lanes)
                better = sums.max(axis=1) > densities[entries]
                densities[entries[better]] = sums[better].max(axis=1)
                instances[entries[better]] = start + sums[better].argmax(axis=1)

        in_threads(work, len(self.bounds) - 1, BAGS_A_TASK)
        order = np.argsort(-densities, kind="stable")
        words, firsts = np.unique(labels.indices[order], return_index=True)
        best = np.full(len(starts) - 1, -1)
        best[words] = instances[order[firsts]]
        return best


class Concept:
    """One word's problem, given the bags that are `positive`. Its candidates are their instances."""

    def __init__(self, bags: Bags, positive: np.ndarray) -> None:
        self.bags = bags
        is_member = np.isin(bags.owners, positive, kind="table")
        self.members = np.flatnonzero(is_member)
        self.candidates = bags.points[self.members]
        self.bounds = np.flatnonzero(np.diff(bags.owners[self.members], prepend=-1, append=-1))
        self.negative = np.full(len(bags.blocks) * LANES, -np.inf, np.float32)  # added to each lane's log2 p
        self.negative[: len(is_member)][~is_member[bags.order]] = -MARGIN / LN2

    def slope(self, instance: int, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """log DD at one instance, and its gradient in the weights."""
        centre, starts = self.bags.points[instance], self.bounds[:-1]
        gradient = np.zeros(len(weights))
        rates = (weights / -LN2).astype(np.float32)
        value = misses_with_gradient(centre, rates, self.bags.blocks, self.negative, gradient)

        squares = np.square(self.candidates - centre, dtype=np.float64)
        distances, sizes = squares @ weights + MARGIN, np.diff(self.bounds)
        shift = np.maximum(np.minimum.reduceat(distances, starts) - FAR, 0)  # scales P(B), lest it underflow
        p = np.exp(np.repeat(shift, sizes) - distances)
        log_miss = np.add.reduceat(np.log1p(-p), starts)
        hit = -np.expm1(log_miss)
        gradient -= (p / (1 - p) * np.repeat(np.exp(log_miss) / hit, sizes)) @ squares
        return value + float(np.sum(np.log(hit) - shift)), gradient

    def densest(self, weights: np.ndarray, guess: int) -> int:
        """The instance of highest DD, exactly, by branch and bound.

        A negative instance can only lower log DD, so a candidate is dropped as soon as its running sum falls
        below the best whole sum. A good `guess` sets that bar high from the start.
        """
        roots = _roots(weights)
        scaled = self.candidates * roots
        sums = self._log_hits(scaled)
        order = np.argsort(-sums, kind="stable")
        rest = order[self.members[order] != guess]
        best, bar = guess, -np.inf
        for group in [np.flatnonzero(self.members == guess), *np.split(rest, range(GROUP, len(rest), GROUP))]:
            running = sums[group]
            if not len(group) or running[0] < bar:
                break
            add_misses(scaled[group], roots, self.bags.blocks, self.negative, running, bar)
            if running.max() > bar:
                best, bar = int(self.members[group[running.argmax()]]), running.max()
        return best

    def _log_hits(self, scaled: np.ndarray) -> np.ndarray:
        """(candidates,): Σ log P(B) over the positive bags."""
        blocks = _in_blocks(scaled)
        odds, sums = np.empty((len(self.bounds) - 1, LANES), np.float32), np.zeros((len(blocks), 2 * LANES))
        for block in range(len(blocks)):
            bag_logs(blocks, block, scaled, self.bounds, odds, sums[block])
        return sums[:, :LANES].ravel()[: len(scaled)] * LN2


def _in_blocks(points: np.ndarray) -> np.ndarray:
    """(blocks, features, LANES), padded with zeros."""
    padded = np.pad(points, ((0, -len(points) % LANES), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, LANES, points.shape[1]).swapaxes(1, 2))


def _roots(weights: np.ndarray) -> np.ndarray:
    """The factors that make a plain squared distance equal to -log2 p."""
    return np.sqrt(weights / LN2).astype(np.float32)
