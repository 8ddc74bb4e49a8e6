"""Per-word and per-photo values, from which every reported figure is an aggregate.

The rule for ties: tied scores are taken to stand in a uniformly random order, and each count is its exact
expectation over those orders. So neither file order nor ids can change a value, and a constant scorer gets
what a random ranking gets on average.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from .rankings import Rankings

RECALL_LEVELS = np.arange(11) / 10
TOP_PHOTOS = 5
WORDS_A_PHOTO = 5


@dataclass(frozen=True)
class WordCounts:
    """What came of giving each photo its `k` best words."""

    k: int
    predicted: np.ndarray  # (terms,) photos given the word
    correct: np.ndarray  # (terms,) those of them that have it
    relevant: np.ndarray  # (terms,) photos that have it
    photo_correct: np.ndarray  # (photos,) right words among the k
    photo_relevant: np.ndarray  # (photos,) true words

    @property
    def precision(self) -> np.ndarray:
        """(terms,) correct / predicted, and 0 for a word that was never given."""
        return ratio(self.correct, self.predicted)

    @property
    def recall(self) -> np.ndarray:
        """(terms,) correct / relevant."""
        return ratio(self.correct, self.relevant)


@dataclass(frozen=True)
class QueryScores:
    """What came of ranking all photos for each word. The figures of words that no photo has are NaN."""

    average_precision: np.ndarray  # (terms,) the mean, over a word's photos, of the precision at their ranks
    top_precision: np.ndarray  # (terms,) the share of the first TOP_PHOTOS ranks that have the word
    curve: np.ndarray  # (terms, 11) the best precision at or beyond each of RECALL_LEVELS
    top_photos: np.ndarray  # (terms, TOP_PHOTOS) best first. For display only: ties fall as they may


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, and 0 where whole is 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)


def f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """The harmonic mean."""
    return ratio(2 * precision * recall, precision + recall)


@dataclass(frozen=True)
class Tally:
    """What is needed of the scores of one batch of photos."""

    annotations: dict[int, WordCounts]
    top_words: np.ndarray  # (photos, WORDS_A_PHOTO) best first. For display only
    ranking: np.ndarray  # (terms, photos)


def tally(
    truth: sparse.csr_array, ks: Sequence[int], scores: np.ndarray, ranking: np.ndarray | None
) -> Tally:
    """From (photos, terms) labels and scores. Photos are ranked by `ranking`, where a model has one."""
    ranking = scores if ranking is None else ranking
    if np.isnan(scores).any() or (ranking is not scores and np.isnan(ranking).any()):
        raise ValueError("the scores hold NaN")
    photos, terms = scores.shape
    truth = sparse.csr_array(truth > 0)
    relevant, photo_relevant = np.bincount(truth.indices, minlength=terms), np.diff(truth.indptr)

    # Only words at or above a photo's lowest cut can count. They are few, unless many tie.
    deepest = min(max(WORDS_A_PHOTO, *ks), terms)
    best = np.sort(np.partition(scores, -deepest, axis=1)[:, -deepest:], axis=1)[:, ::-1]
    photo, term = np.divmod(np.flatnonzero(scores >= best[:, -1:]), terms)
    value, right = scores[photo, term], truth.toarray()[photo, term]
    annotations = {}
    for asked in ks:
        k = min(asked, terms)
        cut = best[:, k - 1]
        tied = value == cut[photo]
        chance = (k - (best > cut[:, None]).sum(axis=1)) / np.bincount(photo, tied, photos)
        given = np.where(tied, chance[photo], value > cut[photo])
        predicted, correct = np.bincount(term, given, terms), np.bincount(term, given * right, terms)
        photo_correct = np.bincount(photo, given * right, photos)
        annotations[asked] = WordCounts(k, predicted, correct, relevant, photo_correct, photo_relevant)

    shown = min(WORDS_A_PHOTO, terms)
    keep = value >= best[photo, shown - 1]
    photo, term, value = photo[keep], term[keep], value[keep]
    firsts = np.searchsorted(photo, np.arange(photos))
    top_words = term[np.lexsort((-value, photo))][firsts[:, None] + np.arange(shown)]
    return Tally(annotations, top_words.astype(np.int32), np.ascontiguousarray(ranking.T))


class Scorer:
    """Takes one model's scores for the photos of `truth`, batch by batch, in their order.

    Scores that outgrow `rankings.HELD_BYTES` wait on disk, in `folder`.
    """

    def __init__(
        self,
        truth: sparse.sparray | np.ndarray,
        ks: Sequence[int] = (WORDS_A_PHOTO,),
        folder: Path | None = None,
    ) -> None:
        self.truth = sparse.csr_array(sparse.csr_array(truth) > 0)
        self.photos, self.terms = self.truth.shape or (0, 0)
        self.annotations = {
            k: WordCounts(
                min(k, self.terms),
                *(np.zeros(self.terms, kind) for kind in (float, float, int)),
                *(np.zeros(self.photos, kind) for kind in (float, np.int32)),
            )
            for k in ks
        }
        self.top_words = np.zeros((self.photos, min(WORDS_A_PHOTO, self.terms)), np.int32)
        self._rankings = Rankings(self.terms, folder)

    def add(self, scores: np.ndarray, ranking: np.ndarray | None = None) -> None:
        """Take the next (photos, terms) scores."""
        start = self._rankings.photos
        self.take(tally(self.truth[start : start + len(scores)], list(self.annotations), scores, ranking))

    def take(self, batch: Tally) -> None:
        """Take the next photos' tally."""
        rows = slice(self._rankings.photos, self._rankings.photos + len(batch.top_words))
        self._rankings.append(batch.ranking)
        self.top_words[rows] = batch.top_words
        for k, total in self.annotations.items():
            part = batch.annotations[k]
            total.predicted[:] += part.predicted
            total.correct[:] += part.correct
            total.relevant[:] += part.relevant
            total.photo_correct[rows], total.photo_relevant[rows] = part.photo_correct, part.photo_relevant

    def retrieval(self) -> QueryScores:
        """Score each one-word query, once every photo has been added."""
        if self._rankings.photos != self.photos:
            raise ValueError(f"there are scores for {self._rankings.photos} of the {self.photos} photos")
        by_word = self.truth.tocsc()
        sizes = np.diff(by_word.indptr)
        word = np.repeat(np.arange(self.terms), sizes)
        # For each photo that has a word, best first: the photos above it and level with it, and of those,
        # the ones that have the word too.
        (above, level), top_photos = self._places(by_word)
        keys = word * self.photos + above
        order = np.argsort(keys)
        keys, above, level = keys[order], above[order], level[order]
        first = keys.searchsorted(keys)
        right_above, right_level = first - by_word.indptr[word], keys.searchsorted(keys, "right") - first

        # At place j of n level photos, r of them right, a right photo has (j - 1)(r - 1) / (n - 1) right ones
        # before it on average. Averaging its precision over j leaves a difference of harmonic numbers.
        harmonic = np.concatenate(([0], np.cumsum(1 / np.arange(1, self.photos + 1))))
        density = ratio(right_level - 1.0, level - 1)
        inverse_rank = np.where(
            level > 1, (harmonic[above + level] - harmonic[above]) / level, 1 / (above + 1)
        )
        precision = density + (right_above + 1 - density * (above + 1)) * inverse_rank
        in_top = np.clip((TOP_PHOTOS - above) / level, 0, 1)

        # The curve takes the i-th right photo of a tie at its expected rank.
        found = np.arange(len(word)) - by_word.indptr[word] + 1
        rank = above + (found - right_above) * (level + 1) / (right_level + 1)
        curve = np.zeros((self.terms, len(RECALL_LEVELS)))
        np.maximum.at(curve, (word, found * 10 // sizes[word]), found / rank)
        curve = np.maximum.accumulate(curve[:, ::-1], axis=1)[:, ::-1]

        asked = np.where(sizes > 0, 1.0, np.nan)
        return QueryScores(
            average_precision=ratio(np.bincount(word, precision, self.terms), sizes) * asked,
            top_precision=np.bincount(word, in_top, self.terms) / TOP_PHOTOS * asked,
            curve=curve * asked[:, None],
            top_photos=top_photos,
        )

    def _places(self, by_word: sparse.csc_array) -> tuple[np.ndarray, np.ndarray]:
        """For each entry of `by_word`, the photos above it and level with it. And each word's top photos."""
        lower, not_higher = np.empty((2, by_word.nnz), np.int64)
        spans = map(slice, by_word.indptr[:-1].tolist(), by_word.indptr[1:].tolist())
        shown, top_photos = min(TOP_PHOTOS, self.photos), []
        for block in self._rankings:
            best = np.argpartition(block, -shown, axis=1)[:, -shown:]
            top_photos.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(block, best, 1)), 1))
            for scores, ascending, span in zip(block, np.sort(block), spans, strict=False):
                right = scores[by_word.indices[span]]
                lower[span], not_higher[span] = (
                    ascending.searchsorted(right),
                    ascending.searchsorted(right, "right"),
                )
        return np.array([self.photos - not_higher, not_higher - lower]), np.vstack(top_photos)
