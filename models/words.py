"""The word side of the relevance models: the expectation of P(w | J) over the posterior of training photos J."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from .density import aligned, in_threads
from .simd import LANES, full, item, load, store

_LOG_TINY = -708.0  # float64 loses digits below this
_FLOOR = -1e30  # the log-odds of the impossible


class Words(NamedTuple):
    """A word's unsmoothed share of each training photo's annotation: a (terms, photos) CSR matrix."""

    starts: np.ndarray
    photos: np.ndarray
    shares: np.ndarray  # relative to the word's ceiling
    ceilings: np.ndarray  # (terms,): each word's largest share


def by_word(shares: sparse.csr_array) -> Words:
    """`shares`: (photos, terms)."""
    columns = shares.tocsc()
    ceilings = columns.max(axis=0).toarray().ravel()
    relative = columns.data / np.repeat(ceilings, np.diff(columns.indptr))
    return Words(columns.indptr.astype(np.intp), columns.indices.astype(np.int32), relative, ceilings)


def expected_shares(log_posterior: np.ndarray, words: Words, *, as_log_odds: bool) -> np.ndarray:
    """float64 (photos, terms): each word's expected share, as a fraction p of its ceiling.

    Or log(p / (1 - p)), which keeps its digits however near p is to 0 or to 1.
    """
    out = np.empty((len(log_posterior), len(words.ceilings)))

    def work(part: slice) -> None:
        rows = log_posterior[part]
        posterior = aligned(np.zeros((rows.shape[1], LANES)))
        _expect(rows, words, posterior, out[part])
        if as_log_odds:
            _to_log_odds(rows, words, out[part])

    in_threads(work, len(out), LANES)
    return out


@njit(cache=True, nogil=True)
def _expect(log_posterior: np.ndarray, words: Words, posterior: np.ndarray, out: np.ndarray) -> None:
    """Up to LANES photos at once, one in each lane."""
    mass = full(0.0)
    for photo in range(len(posterior)):
        for lane in range(len(out)):
            value = np.float64(log_posterior[lane, photo])
            posterior[photo, lane] = math.exp(value) if value > _LOG_TINY else 0.0
        mass = mass + load(posterior, photo * LANES)
    masses, sums = np.empty(LANES), np.empty(LANES)
    store(masses, 0, mass)  # 1 but for float32's rounding, which would hide differences near the ceiling
    for word in range(out.shape[1]):
        summed = full(0.0)
        for entry in range(words.starts[word], words.starts[word + 1]):
            summed = load(posterior, item(words.photos, entry) * LANES) * item(words.shares, entry) + summed
        store(sums, 0, summed)
        for lane in range(len(out)):
            out[lane, word] = sums[lane] / masses[lane]


@njit(cache=True, nogil=True)
def _to_log_odds(log_posterior: np.ndarray, words: Words, out: np.ndarray) -> None:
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


@njit(cache=True)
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
