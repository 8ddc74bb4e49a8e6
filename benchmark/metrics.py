"""Per-word and per-photo values, from which every reported figure is an aggregate.

The rule for ties: tied scores are taken to stand in a uniformly random order, and each count is its exact
expectation over those orders. So neither file order nor ids can change a value, and a constant scorer gets
what a random ranking gets on average.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

RECALL_LEVELS = np.arange(11) / 10
TOP_PHOTOS = 5
WORDS_A_PHOTO = 5


@dataclass(frozen=True)
class Annotation:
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
class Retrieval:
    """What came of ranking all photos for each word. Rows of words that no photo has are NaN."""

    average_precision: np.ndarray  # (terms,) the mean, over a word's photos, of the precision at their ranks
    top_precision: np.ndarray  # (terms,) the share of the first TOP_PHOTOS ranks that have the word
    curve: np.ndarray  # (terms, 11) the best precision at or beyond each of RECALL_LEVELS


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, and 0 where whole is 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)


def f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """The harmonic mean."""
    return ratio(2 * precision * recall, precision + recall)


class Scorer:
    """Takes one model's scores for the photos of `truth`, batch by batch, in their order."""

    def __init__(self, truth: sparse.sparray | np.ndarray, ks: Sequence[int] = (WORDS_A_PHOTO,)) -> None:
        self.truth = sparse.csr_array(sparse.csr_array(truth) > 0)
        self.photos, self.terms = self.truth.shape or (0, 0)
        relevant = np.bincount(self.truth.indices, minlength=self.terms)
        self.annotations = {
            k: Annotation(
                min(k, self.terms),
                np.zeros(self.terms),
                np.zeros(self.terms),
                relevant,
                np.zeros(self.photos),
                np.diff(self.truth.indptr),
            )
            for k in ks
        }
        self.ranking = np.empty((self.terms, 0))  # (terms, photos), so that each query is contiguous
        self.top_words = np.zeros((self.photos, min(WORDS_A_PHOTO, self.terms)), np.int32)  # for display only
        self._taken = 0

    def add(self, scores: np.ndarray, ranking: np.ndarray | None = None) -> None:
        """Take the next (photos, terms) scores. Photos are ranked by `ranking`, where a model has one."""
        ranking = scores if ranking is None else ranking
        rows = slice(self._taken, self._taken + len(scores))
        if np.isnan(scores).any() or (ranking is not scores and np.isnan(ranking).any()):
            raise ValueError("the scores hold NaN")
        if not self._taken:
            self.ranking = np.empty((self.terms, self.photos), np.result_type(ranking.dtype, np.float32))
        self.ranking[:, rows] = ranking.T
        self._taken = rows.stop

        # Only words at or above a photo's lowest cut can count. They are few, unless many tie.
        deepest = max(self.top_words.shape[1], *(annotation.k for annotation in self.annotations.values()))
        best = np.sort(np.partition(scores, -deepest, axis=1)[:, -deepest:], axis=1)[:, ::-1]
        photo, term = np.divmod(np.flatnonzero(scores >= best[:, -1:]), self.terms)
        value = scores[photo, term]
        right = self.truth[rows].toarray()[photo, term]
        for annotation in self.annotations.values():
            cut = best[:, annotation.k - 1]
            tied = value == cut[photo]
            places_left = annotation.k - (best > cut[:, None]).sum(axis=1)
            chance = places_left / np.bincount(photo, tied, len(scores))
            given = np.where(tied, chance[photo], value > cut[photo])
            annotation.predicted[:] += np.bincount(term, given, self.terms)
            annotation.correct[:] += np.bincount(term, given * right, self.terms)
            annotation.photo_correct[rows] = np.bincount(photo, given * right, len(scores))

        shown = self.top_words.shape[1]
        keep = value >= best[photo, shown - 1]
        photo, term, value = photo[keep], term[keep], value[keep]
        firsts = np.searchsorted(photo, np.arange(len(scores)))
        self.top_words[rows] = term[np.lexsort((-value, photo))][firsts[:, None] + np.arange(shown)]

    def retrieval(self) -> Retrieval:
        """Score each one-word query, once every photo has been added."""
        if self._taken != self.photos:
            raise ValueError(f"there are scores for {self._taken} of the {self.photos} photos")
        by_word = self.truth.tocsc()
        sizes = np.diff(by_word.indptr)
        word = np.repeat(np.arange(self.terms), sizes)
        # For each photo that has a word, best first: the photos above it and level with it, and of those,
        # the ones that have the word too.
        above, level, right_above, right_level = np.empty((4, len(word)), np.int64)
        for term in np.flatnonzero(sizes):
            span = slice(by_word.indptr[term], by_word.indptr[term + 1])
            scores = self.ranking[term]
            right = np.sort(scores[by_word.indices[span]])
            above[span], level[span] = _above_and_level(np.sort(scores), right[::-1])
            right_above[span], right_level[span] = _above_and_level(right, right[::-1])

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
        return Retrieval(
            average_precision=ratio(np.bincount(word, precision, self.terms), sizes) * asked,
            top_precision=np.bincount(word, in_top, self.terms) / TOP_PHOTOS * asked,
            curve=curve * asked[:, None],
        )

    def top_photos(self, count: int) -> np.ndarray:
        """(terms, count): each word's best photos, best first. For display only: ties fall as they may."""
        count = min(count, self.photos)
        best = np.empty((self.terms, count), np.int32)
        for term, scores in enumerate(self.ranking):
            rows = np.argpartition(scores, -count)[-count:]
            best[term] = rows[np.argsort(-scores[rows], kind="stable")]
        return best


def _above_and_level(ascending: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many of `ascending` are greater than each value, and how many equal."""
    not_above = ascending.searchsorted(values, "right")
    return len(ascending) - not_above, not_above - ascending.searchsorted(values, "left")
