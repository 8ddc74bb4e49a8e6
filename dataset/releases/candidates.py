"""Finding the pairs of photos that may be copies, from signatures alone and without comparing all pairs.

Spots are sorted by part of their code, several times over. Only neighbours in that order are compared.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .keypoints import SPOTS

TABLES = 4
KEY_BITS = 24
STEADY_BITS = 40  # keys are drawn from the lowest frequencies, which alterations change least
NEIGHBOURS = 8  # bounds the work on a pattern that many photos share, such as an agency's logo
MAX_HIT_BITS = 11
MAX_MATCH_BITS = 17
MAX_SHIFT = 0.3  # of a spot, as a fraction of the side
MAX_ZOOM = 1.6
TOLERANCE = 0.03
MIN_AGREEING = 5
CLOSE_BITS = 10
MIN_CLOSENESS = 15  # summed over the agreeing spots: the bits by which each is nearer than CLOSE_BITS
CHUNK = 200
THREADS = 2  # each holds its own sorted copy of the codes


def candidate_pairs(signatures: np.ndarray) -> np.ndarray:
    """Pairs (n, 2) of rows of `signatures` (photos, SPOTS) that share several spots, or their whole look."""
    spots = signatures.ravel()
    used = np.flatnonzero(spots["size"].view("<u2"))
    codes = spots["code"][used]
    with ThreadPoolExecutor(THREADS) as pool:
        hits = list(pool.map(lambda table: used[_hits(codes, table)], range(TABLES)))
    a, b = np.concatenate(hits).T
    keep = _plausible(spots[a], spots[b]) & (a // SPOTS != b // SPOTS)
    numbers = np.unique(a[keep] // SPOTS * len(signatures) + b[keep] // SPOTS)
    pairs = np.stack(np.divmod(numbers, len(signatures)), axis=1)
    chunks = np.split(pairs, range(CHUNK, len(pairs), CHUNK))
    with ThreadPoolExecutor(THREADS) as pool:
        return pairs[np.concatenate(list(pool.map(lambda chunk: _promising(*signatures[chunk.T]), chunks)))]


def agreeing_spots(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For signatures (pairs, SPOTS): each spot's nearest in `b`, and the most that agree on one crop."""
    a, b = a[:, 1:], b[:, 1:]
    distance = _distances(a, b)
    nearest = np.take_along_axis(b, distance.argmin(axis=2), axis=1)
    matched = (distance.min(axis=2) <= MAX_MATCH_BITS) & _plausible(a, nearest)
    zoom = (_floats(nearest, "size") / np.maximum(_floats(a, "size"), 1e-6))[:, :, None]
    agree = matched[:, :, None] & matched[:, None, :]  # [pair, i, j]: spot j lies where spot i predicts
    for axis in "xy":
        here, there = _floats(a, axis), _floats(nearest, axis)
        apart = here[:, None, :] - here[:, :, None]
        error = there[:, None, :] - there[:, :, None] - zoom * apart
        agree &= np.abs(error) <= TOLERANCE + 0.2 * np.abs(apart)
    return nearest, agree[np.arange(len(a)), agree.sum(axis=2).argmax(axis=1)]


def _promising(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    distance = _distances(a, b)
    promising = distance[:, 0, 0] <= MAX_HIT_BITS
    closeness = CLOSE_BITS - np.minimum(distance[:, 1:, 1:].min(axis=2), CLOSE_BITS)
    unsure = ~promising & (closeness.sum(axis=1) >= MIN_CLOSENESS)
    agree = agreeing_spots(a[unsure], b[unsure])[1]
    enough = (closeness[unsure] * agree).sum(axis=1) >= MIN_CLOSENESS
    promising[unsure] = enough & (agree.sum(axis=1) >= MIN_AGREEING)
    return promising


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The bits in which each code of `a` differs from each of `b`: (pairs, spots, spots)."""
    return np.bitwise_count(a["code"].copy()[:, :, None] ^ b["code"].copy()[:, None, :])


def _hits(codes: np.ndarray, table: int) -> np.ndarray:
    """Pairs (n, 2) of codes that are equal in this table's bits, and close in all of them."""
    bits = sorted(range(STEADY_BITS), key=lambda bit: hashlib.sha256(bytes([table, bit])).digest())[:KEY_BITS]
    entries = (codes & np.uint64(sum(1 << bit for bit in bits))) * np.uint64(0x9E3779B97F4A7C15)
    index_bits = np.uint64(len(codes).bit_length())
    entries = (entries >> index_bits << index_bits) | np.arange(len(codes), dtype=np.uint64)
    entries.sort()
    keys, order = entries >> index_bits, (entries & (2**index_bits - np.uint64(1))).astype(np.int64)
    codes = codes[order]
    found, left = [], np.flatnonzero(keys[1:] == keys[:-1])
    for step in range(1, NEIGHBOURS + 1):
        left = left[: np.searchsorted(left, len(keys) - step)]
        left = left[keys[left] == keys[left + step]]
        close = left[np.bitwise_count(codes[left] ^ codes[left + step]) <= MAX_HIT_BITS]
        found.append(np.stack([order[close], order[close + step]], axis=1))
    return np.concatenate(found)


def _plausible(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether a crop could have moved spot `a` to `b`."""
    sizes = _floats(a, "size"), _floats(b, "size")
    shift = np.maximum(*(np.abs(_floats(a, axis) - _floats(b, axis)) for axis in "xy"))
    return (np.maximum(*sizes) < MAX_ZOOM * np.minimum(*sizes)) & (shift <= MAX_SHIFT)


def _floats(spots: np.ndarray, field: str) -> np.ndarray:
    return spots[field].astype(np.float32)
