"""Finding the pairs of photos that may be copies, from signatures alone and without comparing all pairs.

Spots are sorted by part of their code, several times over. A spot, and its mirror image, are compared only
with the latest spots before it that have the same part. So a new photo never changes the older photos' pairs.
"""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from .keypoints import SPOTS, mirrored, mirrored_codes

TABLES = 4
KEY_BITS = 24
STEADY_BITS = 40  # keys are drawn from the lowest frequencies, which alterations change least
NEIGHBOURS = 16  # bounds the work on a pattern that many photos share, such as an agency's logo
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
INDEX_MASK = np.uint64(2**32 - 1)
SIEVE_BITS = 24


def candidate_pairs(signatures: np.ndarray, start: int = 0) -> np.ndarray:
    """The pairs of `signatures` (photos, SPOTS) that share several spots, or their whole look.

    Each of the (n, 3) rows has a photo, a later one from `start` on, and 1 if one would mirror the other.
    They come in the order of the later photo.
    """
    used = np.flatnonzero(signatures["size"].view("<u2"))
    all_codes = signatures["code"].copy()
    codes, first = all_codes.ravel()[used], int(np.searchsorted(used, start * SPOTS))

    def numbered_pairs(table: int) -> np.ndarray:
        numbers = [np.empty(0, np.int64)]
        for earlier, later, is_mirrored in _hits(codes, first, table):
            a, b = np.divmod(used[earlier], SPOTS), np.divmod(used[later], SPOTS)
            there = mirrored(signatures[b]) if is_mirrored else signatures[b]
            keep = _plausible(signatures[a], there) & (a[0] != b[0])
            numbers.append(2 * (b[0][keep] * len(signatures) + a[0][keep]) + is_mirrored)
        return np.concatenate(numbers)

    with ThreadPoolExecutor(THREADS) as pool:
        numbers = np.sort(np.concatenate(list(pool.map(numbered_pairs, range(TABLES)))))
        numbers = numbers[np.diff(numbers, prepend=-1) > 0]
        later, earlier = np.divmod(numbers // 2, len(signatures))
        chunks = np.split(np.stack([earlier, later, numbers % 2], axis=1), range(CHUNK, len(numbers), CHUNK))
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
    # The test is not symmetrical, and must not depend on which of the two was archived first.
    rows = np.where((codes[pairs[:, 0], 0] > codes[pairs[:, 1], 0])[:, None], pairs[:, 1::-1], pairs[:, :2])
    a, b = (codes[some].T.copy() for some in rows.T)  # (SPOTS, pairs), so that NumPy's loops are long
    b = np.where(pairs[:, 2], mirrored_codes(b), b)
    promising = np.bitwise_count(a[0] ^ b[0]) <= MAX_HIT_BITS
    nearest = np.full(a[1:].shape, CLOSE_BITS, np.uint8)
    for code in b[1:]:
        np.minimum(nearest, np.bitwise_count(a[1:] ^ code), out=nearest)
    closeness = (CLOSE_BITS - nearest).T
    unsure = ~promising & (closeness.sum(axis=1) >= MIN_CLOSENESS)
    here, there = signatures[rows[unsure].T]
    agree = agreeing_spots(here, np.where(pairs[unsure, 2:], mirrored(there), there))[1]
    enough = (closeness[unsure] * agree).sum(axis=1) >= MIN_CLOSENESS
    promising[unsure] = enough & (agree.sum(axis=1) >= MIN_AGREEING)
    return pairs[promising]


def _hits(codes: np.ndarray, first: int, table: int) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Codes and later ones, from `first` on, that are equal in this table's bits and close in all of them."""
    bits = sorted(range(STEADY_BITS), key=lambda bit: hashlib.sha256(bytes([table, bit])).digest())[:KEY_BITS]
    key_mask, shift = np.uint64(sum(1 << bit for bit in bits)), np.uint64(64 - SIEVE_BITS)

    def entries_of(some: np.ndarray, start: int) -> np.ndarray:
        """A hash of each key above the code's index, so that one sort orders both."""
        hashes = (some & key_mask) * np.uint64(0x9E3779B97F4A7C15)
        return hashes & ~INDEX_MASK | np.arange(start, start + len(some), dtype=np.uint64)

    queries = [np.sort(entries_of(new, first)) for new in (codes[first:], mirrored_codes(codes[first:]))]
    entries = queries[0]
    if first:  # an older code is only sieved, and is sorted only if a new one may have its key
        is_asked = np.zeros(1 << SIEVE_BITS, bool)
        is_asked[np.concatenate(queries) >> shift] = True
        blocks = (entries_of(codes[:first][at : at + BLOCK], at) for at in range(0, first, BLOCK))
        entries = np.sort(np.concatenate([entries, *(old[is_asked[old >> shift]] for old in blocks)]))
    ordered = codes.take((entries & INDEX_MASK).view(np.int64))
    for is_mirrored, start in np.ndindex(2, -(-len(queries[0]) // BLOCK)):
        asked = queries[is_mirrored][start * BLOCK :][:BLOCK]
        places, own = np.searchsorted(entries, asked), codes.take((asked & INDEX_MASK).view(np.int64))
        own, found = mirrored_codes(own) if is_mirrored else own, []
        for _ in range(NEIGHBOURS):
            same_key = np.flatnonzero((places > 0) & (entries[places - 1] ^ asked <= INDEX_MASK))
            asked, own, places = asked[same_key], own[same_key], places[same_key] - 1
            close = np.bitwise_count(ordered[places] ^ own) <= MAX_HIT_BITS
            found.append([entries[places[close]], asked[close]])
        earlier, later = (np.hstack(found) & INDEX_MASK).view(np.int64)
        yield earlier, later, is_mirrored


def _plausible(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether a crop could have moved spot `a` to `b`."""
    sizes = _floats(a, "size"), _floats(b, "size")
    shift = np.maximum(*(np.abs(_floats(a, axis) - _floats(b, axis)) for axis in "xy"))
    return (np.maximum(*sizes) < MAX_ZOOM * np.minimum(*sizes)) & (shift <= MAX_SHIFT)


def _floats(spots: np.ndarray, field: str) -> np.ndarray:
    return spots[field].astype(np.float32)
