"""The word side of the relevance models: the mean of P(w | J) over the posterior of training photos J."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from . import kernel
from .checks import check_array, check_range
from .density import in_threads
from .simd import LANES, full, item, load, prefetch, store, wide_exp

_TILE = 2048  # training photos whose posteriors stay in the cache together
_TURN = 64  # training photos that are turned from rows into lanes together
_AHEAD = 8  # words, whose entries lie far apart in memory
_FLOOR = -1e30  # the log-odds of the impossible


class WordShares(NamedTuple):
    """A word's unsmoothed share of each training photo's annotation: a (terms, photos) CSR matrix."""

    starts: np.ndarray
    photos: np.ndarray
    shares: np.ndarray  # relative to the word's ceiling
    ceilings: np.ndarray  # (terms,): each word's largest share

    def check(self, photos: int) -> None:
        """Raise ValueError unless the kernels can read it, with this many training photos."""
        (terms,) = check_array(self.ceilings, "table of words", np.float64, None)
        (entries,) = check_array(self.photos, "table of words", np.int32, None)
        check_array(self.shares, "table of words", np.float64, entries)
        check_array(self.starts, "table of words", np.intp, terms + 1)
        check_range(self.photos, "words' photos", 0, photos - 1)
        check_range(self.starts, "words' starts", 0, entries)
        sizes = np.diff(self.starts)
        if self.starts[0] or self.starts[-1] != entries or (sizes < 0).any():
            raise ValueError("its words' starts are not in order")
        if (np.diff(np.repeat(np.arange(terms), sizes) * photos + self.photos) <= 0).any():
            raise ValueError("its words' photos are not in order")


def by_word(shares: sparse.csr_array) -> WordShares:
    """`shares`: (photos, terms)."""
    columns = shares.tocsc().sorted_indices()
    ceilings = columns.max(axis=0).toarray().ravel()
    relative = columns.data / np.repeat(ceilings, np.diff(columns.indptr))
    return WordShares(columns.indptr.astype(np.intp), columns.indices.astype(np.int32), relative, ceilings)


def expected_shares(log_posterior: np.ndarray, words: WordShares) -> np.ndarray:
    """float64 (photos, terms): each word's expected share, as a fraction p of its ceiling."""
    logs = np.ascontiguousarray(log_posterior, np.float32)
    out = np.empty((len(logs), len(words.ceilings)))
    in_threads(lambda part: _expect(logs[part], words, out[part]), len(out), LANES)
    return out


def log_odds(shares: np.ndarray, log_posterior: np.ndarray, words: WordShares) -> np.ndarray:
    """log(p / (1 - p)) of `expected_shares`, which keeps its digits however near p is to 0 or to 1."""
    logs, out = np.ascontiguousarray(log_posterior, np.float32), shares.copy()
    in_threads(lambda part: _to_log_odds(logs[part], words, out[part]), len(out), LANES)
    return out


@kernel()
def _expect(logs: np.ndarray, words: WordShares, out: np.ndarray) -> None:
    """For up to LANES photos, one in each lane."""
    photos, terms = logs.shape[1], out.shape[1]
    turned = np.zeros((_TURN, LANES), np.float32)
    posterior, sums = np.zeros((_TILE, LANES)), np.zeros((terms + 1, LANES))
    entries = np.zeros(terms + _AHEAD, np.intp)  # each word's first entry that is not yet summed
    for word in range(terms):
        entries[word] = words.starts[word]
    mass = full(0.0)
    for first in range(0, photos, _TILE):
        last = min(first + _TILE, photos)
        for start in range(first, last, _TURN):
            count = min(_TURN, last - start)
            for lane in range(len(out)):
                for line in range(_TURN, 2 * _TURN, 16):
                    prefetch(logs, lane * photos + start + line)
                for photo in range(count):
                    turned[photo, lane] = item(logs, lane * photos + start + photo)
            for photo in range(count):
                weights = wide_exp(load(turned, photo * LANES))
                store(posterior, (start - first + photo) * LANES, weights)
                mass = mass + weights
        for word in range(terms):
            prefetch(words.photos, entries[word + _AHEAD])
            prefetch(words.shares, entries[word + _AHEAD])
            summed, entry, end = load(sums, word * LANES), entries[word], words.starts[word + 1]
            while entry < end and item(words.photos, entry) < last:
                weights = load(posterior, (item(words.photos, entry) - first) * LANES)
                summed = weights * item(words.shares, entry) + summed
                entry += 1
            store(sums, word * LANES, summed)
            entries[word] = entry
    store(sums, terms * LANES, mass)  # 1 but for rounding, which would hide differences near the ceiling
    for word in range(terms):
        for lane in range(len(out)):
            out[lane, word] = sums[word, lane] / sums[terms, lane]


@kernel()
def _to_log_odds(log_posterior: np.ndarray, words: WordShares, out: np.ndarray) -> None:
    """In place. Where p or 1 - p is too small to have kept its digits, sum it again in log space."""
    everyone = np.empty(log_posterior.shape[1], np.int32)
    rest = np.empty(len(everyone))
    for photo in range(len(everyone)):
        everyone[photo], rest[photo] = photo, 1.0
    for row in range(len(out)):
        for word in range(out.shape[1]):
            p = out[row, word]
            if 1e-280 < p < 1 - 1e-9:
                out[row, word] = math.log(p / (1 - p))
                continue
            start, stop = words.starts[word], words.starts[word + 1]
            photos, shares = words.photos[start:stop], words.shares[start:stop]
            if p < 0.5:
                out[row, word] = _log_sum(log_posterior[row], photos, shares)
                continue
            for entry in range(len(photos)):
                rest[photos[entry]] = 1 - shares[entry]
            out[row, word] = -_log_sum(log_posterior[row], everyone, rest)
            for photo in photos:
                rest[photo] = 1.0


@kernel()
def _log_sum(logs: np.ndarray, photos: np.ndarray, weights: np.ndarray) -> float:
    """log(sum(weights * exp(logs[photos])))"""
    best, summed = _FLOOR, 0.0
    for entry in range(len(photos)):
        value = np.float64(item(logs, photos[entry]))
        if value > best - 30 and weights[entry] > 0:
            if value > best:
                summed, best = summed * math.exp(best - value), value
            summed += weights[entry] * math.exp(value - best)
    return best + math.log(summed) if summed else _FLOOR
