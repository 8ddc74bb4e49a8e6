"""The exact posterior at a fraction of its cost: estimate every training photo, then score those that matter.

Training regions are clustered into codewords, and a table holds each codeword's log density under each
training photo. The rows of a query's nearest codewords add up to a guess at its likelihoods. Photos are
scored exactly in that order until, judging by the errors so far, the rest hold almost none of the posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from ..features import kmeans
from . import kernel
from .checks import check_array
from .density import Queries, in_threads, lay_out, log2_densities, pack, score
from .simd import LANES, full, greater, item, load, maximum, store

MIN_PHOTOS = 1000
"""With fewer training photos, scoring them all is about as quick."""

_CODEWORDS = 1024
_SAMPLE = 24_000  # regions that are clustered
_TABLE_BANDWIDTH = 1.5  # times the features' mean variance. The guess is rescaled to any other bandwidth.
_BIAS_BANDWIDTHS = (1, 2, 4, 8)  # likewise
_TRIALS = 48  # training photos that act as queries, to learn the biases
_PICKS = 3  # codewords that stand for each region
_SHORTLIST = 320  # photos that are always scored
_STRANGE = 1.5  # times the usual misfit, beyond which the guess has wild errors and the shortlist grows
_PROBES = 32  # photos scored from all over the order, to see how likelihood falls along it
_TOLERANCE = 0.001  # the share of the posterior that the photos left unscored may be expected to hold
_BINS = 2048
_TILE = 4096  # photos whose part of the table stays in the cache while several queries read it


class Index(NamedTuple):
    codewords: np.ndarray  # packed (codewords, 1, features + 1)
    table: np.ndarray  # uint16 (codewords, photos): log density, above the row's lowest
    steps: np.ndarray  # (codewords,): the unit of each row
    bandwidths: np.ndarray  # (n,)
    biases: np.ndarray  # (n, photos): what to add to each photo's guess near each of those bandwidths
    usual_misfit: float  # the median photo's squared distance from its nearest codewords

    def check(self, photos: int, width: int) -> None:
        """Raise ValueError unless the kernels can read it, beside packed training photos of this size."""
        count, _, _ = check_array(self.codewords, "index", np.float32, None, 1, width)
        check_array(self.table, "index", np.uint16, count, photos)
        check_array(self.steps, "index", np.float32, count)
        check_array(
            self.biases, "index", np.float32, *check_array(self.bandwidths, "index", float, None), photos
        )
        if not (count and len(self.biases) and self.usual_misfit > 0):
            raise ValueError("its index is empty")


def build(training: np.ndarray) -> Index:
    """The index of packed training photos. It serves every bandwidth, with or without position weights."""
    random, points = np.random.default_rng(0), training.reshape(-1, training.shape[2])
    sample = points[random.choice(len(points), min(_SAMPLE, len(points)), replace=False), :-1]
    variance = float(sample.var(axis=0).mean()) or 1.0
    centres = kmeans.centres(sample, _CODEWORDS, rounds=6)
    table, steps = _tabulate(centres, training, _TABLE_BANDWIDTH * variance)
    bandwidths = variance * np.array(_BIAS_BANDWIDTHS)
    index = Index(pack(centres[:, None]), table, steps, bandwidths, np.zeros((0, 0), np.float32), 0.0)
    return _calibrated(index, training, random.choice(len(training), _TRIALS))


def _tabulate(centres: np.ndarray, training: np.ndarray, bandwidth: float) -> tuple[np.ndarray, np.ndarray]:
    photos, regions, _ = training.shape
    queries = lay_out(centres[None], np.ones((len(centres), regions)), bandwidth)
    table, steps = np.empty((len(centres), photos), np.uint16), np.empty(len(centres), np.float32)

    def work(part: slice) -> None:
        block, logs = part.start // LANES, np.empty((photos, LANES), np.float32)
        log2_densities(
            queries.slopes[0, block], queries.log_weights[block], training, np.arange(photos), logs
        )
        logs = logs[:, : part.stop - part.start]
        logs -= logs.min(axis=0)
        steps[part] = np.maximum(logs.max(axis=0), 1e-6) / 65_000
        table[part] = (logs / steps[part]).T

    in_threads(work, len(centres), LANES)
    return table, steps


def _calibrated(index: Index, training: np.ndarray, trials: np.ndarray) -> Index:
    """Codewords are more ordinary than the regions they stand for, so the table flatters ordinary photos.

    Learn by how much, by regressing exact likelihoods on the guess, a photo's mean over the table and the
    spread of its regions, with the training photos `trials` as queries.
    """
    photos, regions, _ = training.shape
    ordinary = np.einsum("c,cp->p", index.steps, index.table, dtype=np.float64) / len(index.steps)
    variances = -2 * training[..., -1].mean(axis=1) - (training[..., :-1].mean(axis=1) ** 2).sum(axis=1)
    traits = np.column_stack([ordinary, np.sqrt(np.maximum(variances, 0))])
    layouts = [lay_out(training[trials, :, :-1], np.ones((regions, regions)), b) for b in index.bandwidths]
    exact, guesses = np.empty((len(layouts), photos), np.float32), np.zeros((len(trials), photos), np.float32)
    found, misfits = [], _guess(layouts[0].slopes, regions, index, guesses)
    for query, (photo, guess) in enumerate(zip(trials, guesses, strict=True)):
        guess[photo] = -np.inf
        best = np.argsort(-guess, kind="stable")[: MIN_PHOTOS - 1]
        for queries, row in zip(layouts, exact, strict=True):
            score(queries, query, training, best, row[None])
        columns = np.column_stack([guess[best], traits[best], exact[:, best].T])
        found.append(columns - columns.mean(axis=0))
    inputs, outputs = np.split(np.vstack(found), [3], axis=1)
    of_guess, of_traits = np.split(np.linalg.lstsq(inputs, outputs, rcond=1e-6)[0], [1])
    weights = np.divide(of_traits, of_guess, out=np.zeros_like(of_traits), where=of_guess > 1e-6)
    biases = np.ascontiguousarray(((traits - traits.mean(axis=0)) @ weights).T, np.float32)
    return index._replace(biases=biases, usual_misfit=max(float(np.median(misfits)), 1e-12))


def search(queries: Queries, training: np.ndarray, index: Index, out: np.ndarray) -> list[np.ndarray]:
    """Set each row of `out` to log P(that query | each training photo), up to a constant.

    Returns, for each query, the photos that were scored exactly.
    """
    out[:] = index.biases[np.abs(np.log(index.bandwidths / queries.bandwidth)).argmin()]
    strangeness = _guess(queries.slopes, training.shape[1], index, out) / index.usual_misfit
    least = np.minimum(_SHORTLIST * np.maximum(strangeness / _STRANGE, 1) ** 2, len(training)).astype(int)
    guess, order, scored = np.empty(len(training), np.float32), np.empty(len(training), np.intp), []
    for query, (row, highest, mean) in enumerate(zip(out, out.max(axis=1), out.mean(axis=1), strict=True)):
        guess[:] = row
        _sort_roughly(guess, highest, mean, order)
        scored.append(order[: _refine(queries, query, training, guess, order, least[query], row)].copy())
    return scored


@kernel(fastmath={"contract"})
def _guess(slopes: np.ndarray, regions: int, index: Index, guesses: np.ndarray) -> np.ndarray:
    """Add to each query's guess the table's rows for its codewords. Returns each one's misfit."""
    words, misfits = np.empty((len(slopes), regions, _PICKS), np.intp), np.empty(len(slopes))
    for query in range(len(slopes)):
        misfits[query] = _pick(slopes[query], index, words[query])
    for start in range(0, guesses.shape[1], _TILE):
        tile = slice(start, start + _TILE)
        for query in range(len(slopes)):
            guess = guesses[query][tile]
            for region in range(regions):  # its three rows together, which spares two trips to the guess
                a, b, c = words[query, region]
                row_a, row_b, row_c = index.table[a][tile], index.table[b][tile], index.table[c][tile]
                step_a, step_b, step_c = index.steps[a], index.steps[b], index.steps[c]
                for photo in range(len(guess)):
                    summed = guess[photo] + step_a * np.float32(row_a[photo])
                    summed += step_b * np.float32(row_b[photo])
                    guess[photo] = summed + step_c * np.float32(row_c[photo])
    return misfits


@kernel()
def _pick(slopes: np.ndarray, index: Index, words: np.ndarray) -> float:
    """Set `words` (regions, _PICKS) to some codewords whose mean is near each region.

    The first is the nearest. Each later one is nearest to the region plus the error so far, which it cancels.
    Returns the misfit: the squared distances from the regions to their first codewords, summed.
    """
    count, _, width = index.codewords.shape
    target, chosen = np.empty((width, LANES), np.float32), np.empty(LANES, np.float32)
    misfit = 0.0
    for block in range(len(slopes)):
        own = slopes[block]
        for feature in range(width):
            store(target, feature * LANES, load(own, feature * LANES))
        for pick in range(_PICKS):
            best, nearest = full(np.float32(-np.inf)), full(np.float32(0))
            for word in range(0, count, 2):  # two at a time, as in `log2_densities`
                other = min(word + 1, count - 1)
                first = second = full(np.float32(0))
                for feature in range(width):
                    slope = load(target, feature * LANES)
                    first = slope * item(index.codewords, word * width + feature) + first
                    second = slope * item(index.codewords, other * width + feature) + second
                closer = maximum(first, second)
                nearest = maximum(nearest, greater(closer, best) * (greater(second, first) + word))
                best = maximum(best, closer)
            store(chosen, 0, nearest)
            for lane in range(min(LANES, len(words) - block * LANES)):
                word, scale = int(chosen[lane]), own[width - 1, lane]
                for feature in range(width - 1):
                    error = own[feature, lane] - scale * index.codewords[word, 0, feature]
                    target[feature, lane] += error
                    misfit += (error / scale) ** 2 if pick == 0 else 0.0
                words[block * LANES + lane, pick] = word
    return float(misfit)


@kernel()
def _sort_roughly(guess: np.ndarray, highest: float, mean: float, order: np.ndarray) -> None:
    """A counting sort, highest first."""
    scale = np.float32(_BINS / 4 / max(highest - mean, 1e-6))
    bins, ends = np.empty(len(guess), np.uint16), np.zeros(_BINS + 1, np.uint32)
    for photo in range(len(guess)):
        depth = (highest - guess[photo]) * scale
        bins[photo] = np.int32(depth if depth < _BINS - 1 else np.float32(_BINS - 1))  # NaN goes last too
    for photo in range(len(guess)):
        ends[bins[photo] + 1] += 1
    for position in range(_BINS):
        ends[position + 1] += ends[position]
    for photo in range(len(guess)):
        order[ends[bins[photo]]] = photo
        ends[bins[photo]] += 1


@kernel()
def _refine(
    queries: Queries,
    query: int,
    training: np.ndarray,
    guess: np.ndarray,
    order: np.ndarray,
    least: int,
    out: np.ndarray,
) -> int:
    """Score photos in `order` until the rest do not matter, and estimate those. Returns the number scored."""
    count = len(order)
    probes = np.empty(_PROBES, np.intp)
    for probe in range(_PROBES):
        probes[probe] = order[(2 * probe + 1) * count // (2 * _PROBES)]
    score(queries, query, training, probes, out[None])
    far_guess, far = _mean(guess, probes), _mean(out, probes)

    done, best, mass = 0, -np.inf, 0.0  # the scored photos' likelihoods add up to mass * exp(best)
    while True:
        fresh = order[done : max(least, done + done // 4)]
        score(queries, query, training, fresh, out[None])
        done += len(fresh)
        if done == count:
            return done
        for photo in fresh:
            if out[photo] > best:
                best, mass = float(out[photo]), mass * math.exp(best - out[photo])
            mass += math.exp(out[photo] - best)

        # Likelihood against guess: a line from the latest photos to the probes, and the scatter above it,
        # since only a photo that beats its guess can be missed.
        latest = order[done // 2 : done]
        near_guess, near = _mean(guess, latest), _mean(out, latest)
        slope = max(near - far, 0.0) / (near_guess - far_guess) if near_guess > far_guess else 0.0
        offset = near - slope * near_guess
        variance = 1e-9
        for photo in latest:
            variance += 2 * max(float(out[photo] - offset - slope * guess[photo]), 0.0) ** 2 / len(latest)
        if _share(guess, order, done, slope, offset - best - math.log(mass), variance) < _TOLERANCE:
            scored = np.empty(done, np.float32)  # set aside, as estimating all in a row is quicker
            for position in range(done):
                scored[position] = out[order[position]]
            for photo in range(count):
                out[photo] = offset + slope * guess[photo]
            for position in range(done):
                out[order[position]] = scored[position]
            return done


@kernel()
def _mean(values: np.ndarray, photos: np.ndarray) -> float:
    summed = 0.0
    for photo in photos:
        summed += values[photo]
    return float(summed / len(photos))


@kernel()
def _share(
    guess: np.ndarray, order: np.ndarray, start: int, slope: float, offset: float, variance: float
) -> float:
    """The expected share of the posterior in `order[start:]`, if errors are normal.

    A photo with e^x times the likelihood found so far takes at most min(1, e^x).
    """
    share, width = 0.0, math.sqrt(2 * variance)
    while start < len(order):
        run = min(start // 16, len(order) - start)  # neighbours in the order count as the first of them
        mean = offset + slope * guess[order[start]]
        z = (mean + variance) / width
        if z < 20:
            below = math.exp(mean + variance / 2) * math.erfc(z)
        else:  # the same, where its factors would overflow and underflow
            below = math.exp(-((mean / width) ** 2)) / (z * math.sqrt(math.pi))
        share += run * (math.erfc(-mean / width) + below) / 2
        start += run
    return float(share)
