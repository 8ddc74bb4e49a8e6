"""What the CRM and the MBRM share: P(w | I) = sum over training photos J of P(w | J) P(J | I).

They differ only in P(w | J). P(J | I) is Jeon and Manmatha's equations 1, 2 and 4 to 7.
"""

import copy
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ..features import scaling
from ..kernels import density, index, voting
from ..kernels.checks import check_array
from ..kernels.words import WordShares, by_word, expected_shares, log_odds
from . import Grid, Labels, Limits, as_counts

Search = Literal["index", "exact", "voting"]

_BATCH_PAIRS = 16_000_000  # of a photo and a training photo: 64 MB of posteriors at a time
_QUERIES_A_TASK = 32  # they share their reading of the index


@dataclass(kw_only=True, eq=False, repr=False)
class RelevanceModel(BaseEstimator, ABC):
    """The parameters are described in `CRM`."""

    inputs = "grid"
    pretrained = False
    word_counts = True
    word_parameters: ClassVar[tuple[str, ...]] = ("smoothing",)
    query_parameters: ClassVar[tuple[str, ...]] = ("bandwidth", "position_weights", "window", "top")
    """The parameters of `similarity` that may be changed without fitting again."""
    tuning_grid: ClassVar[Grid] = {
        "decorrelation": (0.6,),
        "bandwidth": (1.0, 2.0, 0.5, 4.0, 8.0),
        "smoothing": (1.0, 0.9),
    }
    # The best bandwidth narrows as the training set grows, and a wide one keeps the index from saving work.
    tuning_limits: ClassVar[Limits] = {("bandwidth", 8.0): 10_000}

    bandwidth: float = 1.0
    smoothing: float = 1.0
    position_weights: bool = True
    standardize: bool = True
    decorrelation: float = 0.0
    search: Search = "index"
    window: int = 300
    top: int = 300

    @abstractmethod
    def _word_model(self, counts: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
        """The two parts that `smoothing` mixes: each photo's own (photos, terms), and the prior (terms,)."""

    def fit(self, regions: np.ndarray, labels: Labels) -> Self:
        """Learn from the training photos.

        Parameters
        ----------
        regions : ndarray of shape (photos, regions, features)
            Grid cells row by row, as `grid_features` gives them.
        labels : array or sparse matrix of shape (photos, terms)
            How often each term occurs in each photo's annotation.

        Returns
        -------
        self
        """
        self._check_parameters()
        regions = _as_regions(regions)
        position_weights(regions.shape[1], self.position_weights)  # refuse now what `similarity` would
        self._fit_words(labels, len(regions))
        self.mean_, self.scaling_ = scaling.learn(
            regions, standardize=self.standardize, decorrelation=self.decorrelation
        )
        regions = scaling.apply(regions, self.mean_, self.scaling_)
        self.training_ = density.pack(regions)
        self.index_ = index.build(self.training_) if self._search() == "index" else None
        self.sorted_lists_ = voting.sorted_lists(regions) if self._search() == "voting" else None
        return self

    def with_words(self, labels: Labels, **word_parameters: Any) -> Self:
        """Make a fitted copy that shares this model's photos, with other labels for them.

        Parameters
        ----------
        labels : array or sparse matrix of shape (training photos, terms)
        **word_parameters
            New values of `smoothing` or, for the CRM, `normalized`.

        Returns
        -------
        RelevanceModel
        """
        check_is_fitted(self, "training_")
        other = copy.copy(self).set_params(**word_parameters)
        other._check_parameters()
        other._fit_words(labels, len(self.training_))
        return other

    def predict_scores(self, regions: np.ndarray) -> np.ndarray:
        """Score every term for each photo.

        Parameters
        ----------
        regions : ndarray of shape (photos, regions, features)
            Grid cells row by row, as `grid_features` gives them.

        Returns
        -------
        ndarray of shape (photos, terms)
            P(word | photo), in float64.
        """
        batches = self._batches(regions)
        scores = np.empty((len(regions), len(self.prior_)))
        for batch in batches:
            scores[batch] = self.scores_from(self.similarity(regions[batch]))
        return scores

    def nearest(self, regions: np.ndarray, k: int = 5) -> tuple[np.ndarray, np.ndarray]:
        """Find the training photos behind each photo's scores.

        Parameters
        ----------
        regions : ndarray of shape (photos, regions, features)
            Grid cells row by row, as `grid_features` gives them.
        k : int, default=5
            How many to find for each photo.

        Returns
        -------
        photos : ndarray of shape (photos, k)
            Their rows in the training set, best first.
        weights : ndarray of shape (photos, k)
            Their posteriors, P(J | photo).
        """
        batches = self._batches(regions)
        if k < 1:
            raise ValueError(f"k must be 1 or more, not {k}")
        k = min(k, len(self.training_))
        photos, posteriors = np.empty((len(regions), k), np.intp), np.empty((len(regions), k))
        for batch in batches:
            for row, logs in enumerate(self.similarity(regions[batch]), batch.start):
                best = np.sort(np.argpartition(-logs, k - 1)[:k])
                photos[row] = best[np.argsort(-logs[best], kind="stable")]
                posteriors[row] = np.exp(logs[photos[row]], dtype=np.float64)
        return photos, posteriors

    def similarity(self, regions: np.ndarray) -> np.ndarray:
        """Compare photos with the training photos: the costly step, which does not depend on words.

        Parameters
        ----------
        regions : ndarray of shape (photos, regions, features)
            Grid cells row by row, as `grid_features` gives them.

        Returns
        -------
        ndarray of shape (photos, training photos)
            log P(J | photo), in float32.
        """
        check_is_fitted(self, "training_")
        self._check_parameters()
        count, cells, width = self.training_.shape
        regions = scaling.apply(_as_regions(regions, (cells, width - 1)), self.mean_, self.scaling_)
        weights = position_weights(cells, self.position_weights)
        out = np.empty((len(regions), count), np.float32)

        def work(part: slice) -> None:
            self._log_likelihoods(regions[part], weights, out[part])
            density.normalise(out[part])  # P(J) is constant, so Bayes' rule does no more

        density.in_threads(work, len(out), _QUERIES_A_TASK)
        return out

    def scores_from(self, similarity: np.ndarray) -> np.ndarray:
        """Turn a `similarity` into what `predict_scores` gives.

        Parameters
        ----------
        similarity : ndarray of shape (photos, training photos)

        Returns
        -------
        ndarray of shape (photos, terms)
            P(word | photo), in float64.
        """
        return self._smoothed(expected_shares(self._checked(similarity), self.words_))

    def ranking_from(self, similarity: np.ndarray) -> np.ndarray:
        """Turn a `similarity` into scores that rank a word's photos with no ties from rounding.

        Parameters
        ----------
        similarity : ndarray of shape (photos, training photos)

        Returns
        -------
        ndarray of shape (photos, terms)
            Log-odds before smoothing, each column ordered as in `scores_from`.
        """
        return self.scores_and_ranking(similarity)[1]

    def scores_and_ranking(self, similarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`scores_from` and `ranking_from`, for little more than the cost of one."""
        shares = expected_shares(self._checked(similarity), self.words_)
        ranking = log_odds(shares, similarity, self.words_)
        return self._smoothed(shares), ranking

    def check_state(self) -> None:
        """Raise unless the fitted state, which may come from anyone's file, is safe for the kernels."""
        if not hasattr(self, "training_"):
            return
        photos, regions, width = check_array(self.training_, "training set", np.float32, None, None, None)
        if not (photos and regions and width > 1):
            raise ValueError("its training set is empty")
        self._check_parameters()
        WordShares(*self.words_).check(photos)
        if self.index_ is not None:
            index.Index(*self.index_).check(photos, width)
        if self.sorted_lists_ is not None:
            voting.SortedLists(*self.sorted_lists_).check(photos, regions, width - 1)

    def _smoothed(self, shares: np.ndarray) -> np.ndarray:
        shares *= self.smoothing * self.words_.ceilings
        shares += (1 - self.smoothing) * self.prior_
        return shares

    def _fit_words(self, labels: Labels, photos: int) -> None:
        shares, self.prior_ = self._word_model(as_counts(labels, photos))
        self.words_ = by_word(shares)

    def _checked(self, similarity: np.ndarray) -> np.ndarray:
        check_is_fitted(self, "training_")
        if similarity.shape[1:] != self.training_.shape[:1]:  # the kernels do not check bounds
            raise ValueError(
                f"a similarity of {similarity.shape} is not to {len(self.training_)} training photos"
            )
        return similarity

    def _search(self) -> Search:
        return "exact" if self.search == "index" and len(self.training_) < index.MIN_PHOTOS else self.search

    def _log_likelihoods(self, regions: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
        search = self._search()
        if search == "exact":  # as one group, so that fewer lanes are left empty
            together = regions.reshape(1, -1, regions.shape[2])
            queries = density.lay_out(together, np.tile(weights, (len(regions), 1)), self.bandwidth)
            density.score(queries, 0, self.training_, np.arange(len(self.training_)), out)
            return
        queries = density.lay_out(regions, weights, self.bandwidth)
        if search == "index" and self.index_:
            index.search(queries, self.training_, self.index_, out)
        elif search == "voting" and self.sorted_lists_:
            out[:] = -np.inf
            for query, row in enumerate(out):
                chosen = voting.most_voted(regions[query], self.sorted_lists_, self.window, self.top)
                density.score(queries, query, self.training_, chosen, row[None])
        else:
            raise ValueError(f"the model must be fitted again to use search={search!r}")

    def _batches(self, regions: np.ndarray) -> list[slice]:
        check_is_fitted(self, "training_")
        step = max(_BATCH_PAIRS // len(self.training_), 128)
        return [slice(start, start + step) for start in range(0, len(regions), step)]

    def _check_parameters(self) -> None:
        if not (isinstance(self.bandwidth, Real) and 1e-12 <= self.bandwidth < math.inf):
            raise ValueError(f"bandwidth must be a finite number of 1e-12 or more, not {self.bandwidth!r}")
        if not (isinstance(self.smoothing, Real) and 0 < self.smoothing <= 1):
            raise ValueError(f"smoothing must be above 0 and at most 1, not {self.smoothing!r}")
        if not (isinstance(self.decorrelation, Real) and 0 <= self.decorrelation < 1):
            raise ValueError(f"decorrelation must be 0 or more and below 1, not {self.decorrelation!r}")
        if self.decorrelation and not self.standardize:
            raise ValueError("decorrelation needs standardize=True")
        if self.search not in ("index", "exact", "voting"):
            raise ValueError(f"search must be 'index', 'exact' or 'voting', not {self.search!r}")
        for name, value in (("window", self.window), ("top", self.top)):
            if not (isinstance(value, Integral) and value >= 1):
                raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}")


def position_weights(cells: int, wanted: bool = True) -> np.ndarray:
    """(cells, cells): equation 7, with positions counted in grid cells."""
    if not wanted:
        return np.ones((cells, cells))
    side = math.isqrt(cells)
    if side * side != cells:
        raise ValueError(f"{cells} regions do not form a square grid: set position_weights=False")
    rows, columns = np.divmod(np.arange(cells), side)
    return 1 / (np.hypot(rows - rows[:, None], columns - columns[:, None]) + 1)


def _as_regions(regions: np.ndarray, shape: tuple[int, int] | None = None) -> np.ndarray:
    regions = np.asarray(regions)
    if regions.ndim != 3 or regions.dtype.kind not in "fiu" or not all(regions.shape[1:]):
        raise ValueError(
            f"regions must be numbers of the shape (photos, regions, features), not {regions.shape}"
        )
    if shape and regions.shape[1:] != shape:
        raise ValueError(f"the model was fitted on (regions, features) of {shape}, not {regions.shape[1:]}")
    if not np.isfinite(regions).all():
        raise ValueError("regions must not hold NaN or infinity")
    return regions
