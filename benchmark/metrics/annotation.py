"""Per-word and per-photo values, from which every reported figure is an aggregate.

The rule for ties: tied scores are taken to stand in a uniformly random order, and each count is its exact
expectation over those orders. So neither file order nor ids can change a value, and a constant scorer gets
what a random ranking gets on average.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from scipy import sparse

from ...common.workers import run_batches
from ..results.statistics import Blocks, leave_out
from . import queries
from .queries import TOP_PHOTOS, Ties, Values, ratio
from .rankings import Rankings

WORDS_A_PHOTO = 5
AS_MANY = 0  # in place of k: as many words as the photo truly has
SCORES_A_BATCH = 4_000_000  # that one thread judges at a time

Query = tuple[np.ndarray, np.ndarray]  # a word's scores, and the rows of its right photos


def suffix(k: int) -> str:
    """Figures at the usual five words a photo have plain names; others end in `_at_K`."""
    return "" if k == WORDS_A_PHOTO else f"_at_{k}"


@dataclass(frozen=True)
class Judged:
    """What came of one model's scores. A sample is all photos or, with `blocks`, all but one block."""

    asked: np.ndarray  # the terms that some photo has
    words: Values  # each (samples, asked)
    photos: Values  # each (photos,)
    ks: tuple[int, ...]  # the numbers of words that each photo was given
    blocks: Blocks | None = None


@dataclass(frozen=True)
class Tally:
    """What is needed of the scores of one batch of photos."""

    given: dict[int, sparse.coo_array]  # by k: (photos, terms) the chance of being among the k best words
    hits: dict[int, np.ndarray]  # by k, and for AS_MANY: that chance for each true label, in their order
    top_words: np.ndarray  # (photos, WORDS_A_PHOTO) best first. For display only
    top_ties: np.ndarray  # the same shape: whether a word that is not shown has the same score
    ranking: np.ndarray  # (terms, photos)


def tally(
    truth: sparse.csr_array, ks: Sequence[int], scores: np.ndarray, ranking: np.ndarray | None
) -> Tally:
    """From (photos, terms) labels and scores. Photos are ranked by `ranking`, where a model has one."""
    ranking = scores if ranking is None else ranking
    if np.isnan(scores).any() or (ranking is not scores and np.isnan(ranking).any()):
        raise ValueError("the scores hold NaN")
    photos, terms = scores.shape
    truth = _binary(truth)
    true_words, rows = np.diff(truth.indptr), np.arange(photos)
    deepest = min(max(WORDS_A_PHOTO + 1, *ks, true_words.max()), terms)
    best = np.sort(np.partition(scores, -deepest, axis=1)[:, -deepest:], axis=1)[:, ::-1]

    given, hits, labelled = {}, {}, np.repeat(rows, true_words)
    for k in dict.fromkeys((*ks, WORDS_A_PHOTO, AS_MANY)):
        places = np.clip(k or true_words, 1, terms)
        cut = best[rows, places - 1]
        # Only words at or above a photo's cut can count. They are few, unless many tie.
        reached = np.divmod(np.flatnonzero(scores >= cut[:, None]), terms)
        above = (best > cut[:, None]).sum(axis=1)
        share = (places - above) / (np.bincount(reached[0], minlength=photos) - above)
        hits[k] = _chances(scores, (labelled, truth.indices), cut, share)
        if k != AS_MANY:
            given[k] = sparse.coo_array((_chances(scores, reached, cut, share), reached), shape=scores.shape)

    shown, (photo, term) = min(WORDS_A_PHOTO, terms), given[WORDS_A_PHOTO].coords
    firsts = np.searchsorted(photo, rows)
    top_words = term[np.lexsort((-scores[photo, term], photo))][firsts[:, None] + np.arange(shown)]
    top_ties = (best[:, :shown, None] == best[:, None, shown : shown + 1]).any(axis=2)
    given = {k: given[k] for k in ks}
    return Tally(given, hits, top_words.astype(np.int32), top_ties, np.ascontiguousarray(ranking.T))


def _chances(
    scores: np.ndarray, cells: tuple[np.ndarray, ...], cut: np.ndarray, share: np.ndarray
) -> np.ndarray:
    """Of each (photo, term) cell being given: 1 above the photo's cut, and its `share` at the cut."""
    values, bars = scores[cells], cut[cells[0]]
    return np.where(values == bars, share[cells[0]], values > bars)


class Scorer:
    """Takes one model's scores for the photos of `truth`, batch by batch, in their order.

    With `blocks` it also judges them without each block, for intervals, and keeps each asked word's packed
    `places`. Scores that outgrow `rankings.HELD_BYTES` wait on disk, in `folder`.
    """

    def __init__(
        self,
        truth: sparse.sparray | np.ndarray,
        ks: Sequence[int] = (WORDS_A_PHOTO,),
        folder: Path | None = None,
        blocks: Blocks | None = None,
    ) -> None:
        self.truth = _binary(truth)
        self.photos, self.terms = self.truth.shape or (0, 0)
        self.ks, self.blocks = tuple(ks), blocks
        self.top_words = np.zeros((self.photos, min(WORDS_A_PHOTO, self.terms)), np.int32)
        self.top_word_ties = np.zeros(self.top_words.shape, bool)
        self.top_photos = np.zeros((self.terms, min(TOP_PHOTOS, self.photos)), int)
        self.top_photo_ties = np.zeros(self.top_photos.shape, bool)
        self.places: list[bytes] = []
        self._predicted = {k: np.zeros((self.terms, blocks.count if blocks else 1)) for k in ks}
        self._hits: dict[int, list[np.ndarray]] = {k: [] for k in (*ks, AS_MANY)}
        self._rankings = Rankings(self.terms, folder)

    def add(self, scores: np.ndarray, ranking: np.ndarray | None = None) -> None:
        """Take the next (photos, terms) scores."""
        start = self._rankings.photos
        self.take(tally(self.truth[start : start + len(scores)], self.ks, scores, ranking))

    def take(self, batch: Tally) -> None:
        """Take the next photos' tally."""
        rows = slice(self._rankings.photos, self._rankings.photos + len(batch.top_words))
        self._rankings.append(batch.ranking)
        self.top_words[rows], self.top_word_ties[rows] = batch.top_words, batch.top_ties
        block = self.blocks.block[rows] if self.blocks else np.zeros(len(batch.top_words), int)
        for k, total in self._predicted.items():
            total += _by_block(batch.given[k], block, total.shape[1])
        for k, hits in self._hits.items():
            hits.append(batch.hits[k])

    @cached_property
    def judged(self) -> Judged:
        """Every value, once every photo has been added. This also finds each word's top photos."""
        if self._rankings.photos != self.photos:
            raise ValueError(f"there are scores for {self._rankings.photos} of the {self.photos} photos")
        asked, step, parts = self._queries(), max(SCORES_A_BATCH // max(self.photos, 1), 1), []
        batches = iter(lambda: list(islice(asked, step)), [])
        prefer = "threads" if self.terms > step else "caller"
        for values, places in run_batches(self._judge, batches, prefer, local=True):
            parts.append(values)
            self.places += places
        hits = {k: np.concatenate(batches) for k, batches in self._hits.items()}
        return _judged(self.truth, queries.side_by_side(parts), self._predicted, hits, self.blocks)

    def _judge(self, asked: Sequence[Query]) -> tuple[Values, list[bytes]]:
        """Some words' values and, with `blocks`, their packed places."""
        if not self.blocks:
            ties = queries.ties_of((np.sort(scores), scores[right]) for scores, right in asked)
            return queries.query_values(ties), []
        places = [queries.places(*query) for query in asked]
        return queries.query_values(queries.ties_by_block(places, self.blocks)), [*map(queries.pack, places)]

    def _queries(self) -> Iterator[Query]:
        """That of each word which some photo has."""
        by_word, done, shown = self.truth.tocsc(), 0, self.top_photos.shape[1]
        rights = np.split(by_word.indices, by_word.indptr[1:-1])
        for block in self._rankings:
            rows, deepest = slice(done, done := done + len(block)), min(shown + 1, self.photos)
            best = np.argpartition(block, -deepest, axis=1)[:, -deepest:]
            best = np.take_along_axis(best, np.argsort(-np.take_along_axis(block, best, 1)), 1)
            values = np.take_along_axis(block, best, 1)
            self.top_photos[rows] = best[:, :shown]
            self.top_photo_ties[rows] = (values[:, :shown, None] == values[:, None, shown:]).any(axis=2)
            yield from (
                (scores, right) for scores, right in zip(block, rights[rows], strict=True) if len(right)
            )


def reference(truth: sparse.sparray, ks: Sequence[int], *, knows: bool) -> Judged:
    """What a `Scorer` makes of the true labels as scores or, unless `knows`, of equal scores, but quickly."""
    truth = _binary(truth)
    (photos, terms), true_words, sizes = truth.shape or (0, 0), truth.sum(axis=1), truth.sum(axis=0)
    sizes = sizes[sizes > 0, None]
    ties = Ties(np.arange(len(sizes)), 0 * sizes, sizes if knows else np.full_like(sizes, photos), sizes)
    predicted, hits = {}, {}
    for k in (*ks, AS_MANY):
        places = np.minimum(np.full(photos, k or true_words), terms)
        right = np.minimum(places, true_words) if knows else places * true_words / terms
        if_true, if_false = ratio(right, true_words), ratio(places - right, terms - true_words)
        predicted[k] = ((if_true - if_false) @ truth + if_false.sum())[:, None]
        hits[k] = np.repeat(if_true, true_words)
    return _judged(truth, queries.query_values([ties]), {k: predicted[k] for k in ks}, hits)


def _judged(
    truth: sparse.csr_array,
    words: Values,
    predicted: Mapping[int, np.ndarray],
    hits: Mapping[int, np.ndarray],
    blocks: Blocks | None = None,
) -> Judged:
    """Add to `words` what came of giving each photo k words. `predicted` holds (terms, blocks) photos.

    A photo is shared out evenly over its true words, so that a mean over photos is a ratio of sums over
    words, `share_of_…` over `share`, and its interval can account for words too.
    """
    labels, asked, true_words = truth.tocoo(), np.unique(truth.indices), np.diff(truth.indptr)
    block, count = (blocks.block, blocks.count) if blocks else (np.zeros_like(true_words), 1)
    photo, share = labels.row, 1 / true_words[labels.row]

    def samples(counts: np.ndarray) -> np.ndarray:
        return (leave_out(counts[asked]) if blocks else counts[asked]).T

    def summed(values: np.ndarray) -> np.ndarray:
        return samples(_by_block(sparse.coo_array((values, labels.coords), truth.shape), block, count))

    words |= {"share": summed(share), "share_of_r_precision": summed(share * hits[AS_MANY])}
    photos = {"true_words": true_words, "r_precision": np.bincount(photo, share * hits[AS_MANY], len(block))}
    for k in predicted:
        given, correct = samples(predicted[k]), summed(hits[k])
        found = {
            "predicted": given,
            "correct": correct,
            "precision": ratio(correct, given),
            "recall": ratio(correct, words["test_photos"]),
            "share_of_precision": correct / min(k, len(predicted[k])),
            "share_of_recall": summed(share * hits[k]),
        }
        words |= {name + suffix(k): values for name, values in found.items()}
        photos["correct" + suffix(k)] = np.bincount(photo, hits[k], len(block))
    return Judged(asked, words, photos, tuple(predicted), blocks)


def _by_block(values: sparse.coo_array, block: np.ndarray, blocks: int) -> np.ndarray:
    """(terms, blocks) sums of (photos, terms) values."""
    (photo, term), terms = values.coords, (values.shape or (0, 0))[1]
    return np.bincount(term * blocks + block[photo], values.data, terms * blocks).reshape(terms, blocks)


def _binary(labels: sparse.sparray | np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(sparse.csr_array(labels) > 0).sorted_indices()
