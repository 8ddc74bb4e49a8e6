"""Finding the pairs of photos that may be copies, from signatures alone and without comparing all pairs.

Spots are sorted by part of their code, several times over. Only neighbours in that order are compared.
"""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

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
CHUNK = 1024  # pairs, and
BLOCK = 1 << 15  # codes, that fit in the processor's cache
THREADS = 2  # each holds its own sorted copy of the codes


def candidate_pairs(signatures: np.ndarray) -> np.ndarray:
    """Pairs (n, 2) of rows of `signatures` (photos, SPOTS) that share several spots, or their whole look."""
    spots, all_codes = signatures.ravel(), signatures["code"].copy()
    used = np.flatnonzero(spots["size"].view("<u2"))
    codes = all_codes.ravel()[used]

    def numbered_pairs(table: int) -> np.ndarray:
        a, b = used[_hits(codes, table)].T
        keep = _plausible(spots[a], spots[b]) & (a // SPOTS != b // SPOTS)
        return a[keep] // SPOTS * len(signatures) + b[keep] // SPOTS

    with ThreadPoolExecutor(THREADS) as pool:
        numbers = np.sort(np.concatenate(list(pool.map(numbered_pairs, range(TABLES)))))
        pairs = np.stack(np.divmod(numbers[np.diff(numbers, prepend=-1) > 0], len(signatures)), axis=1)
        chunks = np.split(pairs, range(CHUNK, len(pairs), CHUNK))
        return np.concatenate(list(pool.map(partial(_promising, signatures, all_codes), chunks)))


def agreeing_spots(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For signatures (pairs, SPOTS): each spot's nearest in `b`, and the most that agree on one crop."""
    a, b = a[:, 1:], b[:, 1:]
    distance = np.bitwise_count(a["code"].copy()[:, :, None] ^ b["code"].copy()[:, None, :])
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


def _promising(signatures: np.ndarray, codes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Those of the `pairs` whose pixels are worth comparing."""
    a, b = (codes[rows].T.copy() for rows in pairs.T)  # (SPOTS, pairs), so that NumPy's loops are long
    promising = np.bitwise_count(a[0] ^ b[0]) <= MAX_HIT_BITS
    nearest = np.full(a[1:].shape, CLOSE_BITS, np.uint8)
    for code in b[1:]:
        np.minimum(nearest, np.bitwise_count(a[1:] ^ code), out=nearest)
    closeness = (CLOSE_BITS - nearest).T
    unsure = ~promising & (closeness.sum(axis=1) >= MIN_CLOSENESS)
    agree = agreeing_spots(*signatures[pairs[unsure].T])[1]
    enough = (closeness[unsure] * agree).sum(axis=1) >= MIN_CLOSENESS
    promising[unsure] = enough & (agree.sum(axis=1) >= MIN_AGREEING)
    return pairs[promising]


def _hits(codes: np.ndarray, table: int) -> np.ndarray:
    """Pairs (n, 2) of codes that are equal in this table's bits, and close in all of them."""
    bits = sorted(range(STEADY_BITS), key=lambda bit: hashlib.sha256(bytes([table, bit])).digest())[:KEY_BITS]
    key_mask, index_mask = (
        np.uint64(sum(1 << bit for bit in bits)),
        np.uint64(2 ** len(codes).bit_length() - 1),
    )
    entries = np.empty_like(codes)  # a hash of the key above the code's index, so that one sort orders both
    for start in range(0, len(codes), BLOCK):
        hashes = (codes[start : start + BLOCK] & key_mask) * np.uint64(0x9E3779B97F4A7C15)
        indices = np.arange(start, start + len(hashes), dtype=np.uint64)
        entries[start : start + BLOCK] = hashes & ~index_mask | indices
    entries.sort()
    found = [np.empty((0, 2), np.int64)]
    for start in range(0, len(codes), BLOCK):
        block = entries[start : start + BLOCK + NEIGHBOURS]
        keys, order = block & ~index_mask, (block & index_mask).view(np.int64)
        ordered = codes.take(order)
        for step in range(1, NEIGHBOURS + 1):
            close = np.flatnonzero(np.bitwise_count(ordered[:-step] ^ ordered[step:])[:BLOCK] <= MAX_HIT_BITS)
            close = close[keys[close] == keys[close + step]]
            found.append(np.stack([order[close], order[close + step]], axis=1))
    return np.concatenate(found)


def _plausible(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether a crop could have moved spot `a` to `b`."""
    sizes = _floats(a, "size"), _floats(b, "size")
    shift = np.maximum(*(np.abs(_floats(a, axis) - _floats(b, axis)) for axis in "xy"))
    return (np.maximum(*sizes) < MAX_ZOOM * np.minimum(*sizes)) & (shift <= MAX_SHIFT)


def _floats(spots: np.ndarray, field: str) -> np.ndarray:
    return spots[field].astype(np.float32)
