"""Ranking all photos for a word: each query's values, on all photos and with each block left out.

Tied scores are taken to stand in a uniformly random order, and each value is its mean over those orders.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..results.statistics import Blocks, leave_out

RECALL_PERCENTS = range(0, 101, 10)
TOP_PHOTOS = 5
RIGHT_PHOTOS_AT_ONCE = 4000  # bounds memory, which is some 4 KB for each

Values = dict[str, np.ndarray]


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, and 0 where whole is 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)


@dataclass(frozen=True)
class Ties:
    """Where some words' right photos stand: a row for each score that one of them has, by word, best first.

    A column is a sample of the photos. The first holds them all, and every word has a right photo in it.
    """

    word: np.ndarray  # (rows,) from 0
    above: np.ndarray  # (rows, samples) photos with a higher score
    level: np.ndarray  # (rows, samples) photos with this score
    right: np.ndarray  # (rows, samples) those of them that have the word

    def total(self, values: np.ndarray) -> np.ndarray:
        """(words, samples) sums of (rows, samples) values."""
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.word, prepend=-1)))

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.total(self.right)

    @cached_property
    def right_above(self) -> np.ndarray:
        earlier_words = np.cumsum(self.sizes, axis=0) - self.sizes
        return np.cumsum(self.right, axis=0) - self.right - earlier_words[self.word]


def average_precision(ties: Ties) -> Values:
    """The mean, over a word's photos, of the precision at their ranks."""
    # At place j of n level photos, r of them right, a right photo has (j - 1)(r - 1) / (n - 1) right ones
    # before it on average. Averaging its precision over j leaves a difference of harmonic numbers.
    above, level = ties.above, np.maximum(ties.level, 1)
    harmonic = np.concatenate(([0], np.cumsum(1 / np.arange(1, (above + level).max() + 1))))
    density = ratio(ties.right - 1.0, level - 1)
    inverse_rank = np.where(level > 1, (harmonic[above + level] - harmonic[above]) / level, 1 / (above + 1))
    precision = density + (ties.right_above + 1 - density * (above + 1)) * inverse_rank
    return {
        "test_photos": ties.sizes,
        "average_precision": ratio(ties.total(precision * ties.right), ties.sizes),
    }


def top_precision(ties: Ties) -> Values:
    """The share of the first TOP_PHOTOS ranks that have the word."""
    in_top = np.clip(ratio(TOP_PHOTOS - ties.above, ties.level), 0, 1)
    return {"top_precision": ties.total(in_top * ties.right) / TOP_PHOTOS}


def curve(ties: Ties) -> Values:
    """The best precision at or beyond each level of recall. A tied right photo takes its expected rank."""
    most = ties.right[:, 0]
    row = np.repeat(np.arange(len(most)), most)
    nth = (np.arange(len(row)) - (np.cumsum(most) - most)[row] + 1)[:, None]
    word, right, found = ties.word[row], ties.right[row], ties.right_above[row] + nth
    rank = ties.above[row] + nth * (ties.level[row] + 1) / (right + 1)
    tenths = np.minimum(found * 10 // np.maximum(ties.sizes, 1)[word], 10)
    words, samples = ties.sizes.shape
    best = np.zeros((len(RECALL_PERCENTS), words, samples))
    cells = (tenths * words + word[:, None]) * samples + np.arange(samples)
    np.maximum.at(best.reshape(-1), cells.ravel(), (found / rank * (nth <= right)).ravel())
    best = np.maximum.accumulate(best[::-1])[::-1]
    return {f"curve_{percent}": values for percent, values in zip(RECALL_PERCENTS, best, strict=True)}


MEASURES = (average_precision, top_precision, curve)


def query_values(ties: Iterable[Ties], measures: Iterable[Callable[[Ties], Values]] = MEASURES) -> Values:
    """Each measure's (samples, words) values, for the words of `ties` in their order."""
    return side_by_side([{name: v.T for each in measures for name, v in each(some).items()} for some in ties])


def side_by_side(parts: Sequence[Values]) -> Values:
    """The (samples, words) values of several runs of words, as one."""
    return {name: np.hstack([part[name] for part in parts]) for name in (parts[0] if parts else ())}


def ties_of(rankings: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[Ties]:
    """From each word's ascending scores and the scores of its right photos. There is one sample."""
    below, not_above, photos = [], [], 0
    for ascending, right in rankings:
        below.append(ascending.searchsorted(right))
        not_above.append(ascending.searchsorted(right, "right"))
        photos = len(ascending)
    if below:
        word, ends = np.repeat(np.arange(len(below)), list(map(len, below))), np.concatenate(not_above)
        _, first, right = np.unique(word * (photos + 1) - ends, return_index=True, return_counts=True)
        level = ends - np.concatenate(below)
        yield Ties(word[first], photos - ends[first, None], level[first, None], right[:, None])


def places(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(photos,) all that is needed of a word's scores to judge it again on any of the photos.

    A photo's place is 3 for each distinct score of a right photo that is above its own, plus 1 if it ties
    with a right photo, or 2 if it is one. `right` holds the rows of those.
    """
    bars = np.unique(scores[right])
    reached = bars.searchsorted(scores, "right")
    found = 3 * (len(bars) - reached) + (bars[reached - 1] == scores)
    found[right] += 1
    return found.astype(np.min_scalar_type(3 * len(bars)))


def among(words: Iterable[np.ndarray], rows: np.ndarray) -> Iterator[np.ndarray | None]:
    """Each word's `places` among some of the photos, or None if none of those is right for it."""
    for found in (found[rows] for found in words):
        stays = np.bincount(found, minlength=3 * (int(found.max()) // 3 + 1))[2::3] > 0
        renumbered = 3 * (np.cumsum(stays) - stays)[:, None] + np.outer(stays, range(3))
        yield renumbered.ravel().astype(found.dtype)[found] if stays.any() else None


def pack(found: np.ndarray) -> bytes:
    """`places` as they are stored: all low bytes and then all higher ones, which compress better apart."""
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    planes = found.astype(found.dtype.newbyteorder("<")).view(np.uint8).reshape(len(found), -1).T
    return packer.compress(planes.tobytes()) + packer.flush()


def unpack(packed: bytes, photos: int) -> np.ndarray:
    planes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(-1, photos)
    return np.ascontiguousarray(planes.T).view(f"<u{len(planes)}").ravel()


def ties_by_block(words: Iterable[np.ndarray], blocks: Blocks) -> Iterator[Ties]:
    """From the `places` of words that some photo has. The samples are all photos, then all but each block."""
    count, held, size = blocks.count, [], 0
    for found in words:
        cells = (int(found.max()) // 3 + 1) * 3 * count
        counts = np.bincount(found * np.intp(count) + blocks.block, minlength=cells).reshape(-1, 3, count)
        level = counts[:, 1] + counts[:, 2]
        above = np.cumsum(counts[:, 0] + level, axis=0) - level
        right = counts[:, 2].sum(axis=1)
        held.append(np.array([above, level, counts[:, 2]])[:, right > 0])
        if (size := size + right.sum()) >= RIGHT_PHOTOS_AT_ONCE:
            yield _joined(held)
            held, size = [], 0
    if held:
        yield _joined(held)


def _joined(words: list[np.ndarray]) -> Ties:
    word = np.repeat(np.arange(len(words)), [counts.shape[1] for counts in words])
    return Ties(word, *leave_out(np.concatenate(words, axis=1)))
