"""Blobs: a vocabulary of region clusters (Duygulu et al., ECCV 2002), and what the models on it share."""

import copy
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.validation import check_is_fitted

from ..features import kmeans
from ..features.bags import spread, unpack
from . import Labels, as_counts

Inputs = np.ndarray | sparse.sparray | sparse.spmatrix
"""Regions, (photos, slots, features) with NaN in empty slots, or blob counts, (photos, blobs)."""

MAX_CLUSTERED = 50_000  # regions; k-means sees a seeded sample of a larger set
MIN_BLOB_SIZE = 10  # regions, on average: a small training set gets fewer blobs


class BlobModel(BaseEstimator, ABC):
    """A model that knows a photo by its blob counts. The clustering serves every vocabulary."""

    inputs = "segments"
    pretrained = False
    is_random = True  # through its clustering
    word_counts = True
    word_parameters: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *, n_blobs: int = 500, seed: int = 0) -> None:
        self.n_blobs = n_blobs
        self.seed = seed

    def fit(self, inputs: Inputs, labels: Labels) -> Self:
        """Learn from the training photos.

        Parameters
        ----------
        inputs : ndarray of shape (photos, slots, features), or matrix of shape (photos, blobs)
            Regions with NaN in empty slots, which are clustered into blobs, or ready blob counts.
        labels : array or sparse matrix of shape (photos, terms)
            How often each term occurs in each photo's annotation.

        Returns
        -------
        self
        """
        if _are_regions(inputs):
            points, _ = unpack(np.asarray(inputs))
            self.mean_, self.scale_ = spread(points)
            self.centres_ = _cluster((points - self.mean_) / self.scale_, self.n_blobs, self.seed)
            self.blobs_ = self._quantize(np.asarray(inputs))
        else:
            self.mean_, self.scale_, self.centres_ = np.empty(0), np.empty(0), np.empty((0, 0))
            self.blobs_ = _as_blobs(inputs)
        self._learn(as_counts(labels, size(self.blobs_, 0)))
        return self

    def predict_scores(self, inputs: Inputs) -> np.ndarray:
        """Score every term for each photo.

        Parameters
        ----------
        inputs : ndarray of shape (photos, slots, features), or matrix of shape (photos, blobs)
            Regions with NaN in empty slots, which are clustered into blobs, or ready blob counts.

        Returns
        -------
        ndarray of shape (photos, terms)
            P(word | photo).
        """
        return self.scores_from(self.similarity(inputs))

    def with_words(self, labels: Labels, **word_parameters: Any) -> Self:
        """A fitted copy with the same blobs and other labels."""
        check_is_fitted(self)
        if unknown := word_parameters.keys() - self.word_parameters:
            raise ValueError(f"{', '.join(sorted(unknown))} cannot change without a new fit")
        model = copy.copy(self).set_params(**word_parameters)
        model._learn(as_counts(labels, size(self.blobs_, 0)))
        return model

    def similarity(self, inputs: Inputs) -> sparse.csr_array:
        """(photos, blobs) counts."""
        check_is_fitted(self)
        if _are_regions(inputs):
            if not self.centres_.size:
                raise ValueError("the model was fitted on blob counts, so it cannot score regions")
            return self._quantize(np.asarray(inputs))
        blobs = _as_blobs(inputs)
        if size(blobs, 1) != size(self.blobs_, 1):
            raise ValueError(f"the model was fitted on {size(self.blobs_, 1)} blobs, not {size(blobs, 1)}")
        return blobs

    def scores_and_ranking(self, similarity: sparse.csr_array) -> tuple[np.ndarray, None]:
        """The scores rank too, since they are float64 sums and do not underflow."""
        return self.scores_from(similarity), None

    @abstractmethod
    def scores_from(self, similarity: sparse.csr_array) -> np.ndarray:
        """(photos, terms): P(word | photo) from (photos, blobs) counts."""

    @abstractmethod
    def _learn(self, words: sparse.csr_array) -> None:
        """Set all state that depends on the training photos' (photos, terms) counts."""

    def _quantize(self, regions: np.ndarray) -> sparse.csr_array:
        points, present = unpack(regions, len(self.mean_))
        shape = (len(present), len(self.centres_))
        if not len(points):
            return sparse.csr_array(shape)
        nearest = pairwise_distances_argmin((points - self.mean_) / self.scale_, self.centres_)
        return sparse.csr_array((np.ones(len(points)), (np.nonzero(present)[0], nearest)), shape=shape)


class LexiconModel(BlobModel):
    """A model that learns P(word | blob), and averages it over a photo's blobs."""

    def scores_from(self, similarity: sparse.csr_array) -> np.ndarray:
        return normalized(similarity @ self.lexicon_, self.prior_)

    def _learn(self, words: sparse.csr_array) -> None:
        self.prior_ = words.sum(axis=0) / words.sum()
        self.lexicon_ = normalized(self._associate(words), self.prior_)  # (blobs, terms)

    @abstractmethod
    def _associate(self, words: sparse.csr_array) -> np.ndarray:
        """(blobs, terms): each row proportional to P(word | blob), or zero for a blob never seen."""


def normalized(rows: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    """`rows`, scaled in place to sum to one. A row of zeros becomes `otherwise`."""
    totals = rows.sum(axis=1)
    rows /= np.where(totals > 0, totals, 1)[:, None]
    rows[totals == 0] = otherwise
    return rows


def size(matrix: Any, axis: int) -> int:
    """`matrix.shape[axis]`, which SciPy's annotations say may not exist."""
    return matrix.shape[axis]


def _are_regions(inputs: Inputs) -> bool:
    return not sparse.issparse(inputs) and np.ndim(np.asarray(inputs)) != 2


def _as_blobs(inputs: Inputs) -> sparse.csr_array:
    blobs = sparse.csr_array(inputs, dtype=np.float64)
    if blobs.ndim != 2 or not (np.isfinite(blobs.data) & (blobs.data >= 0)).all():
        raise ValueError("blobs must be a (photos, blobs) matrix of counts of zero or more")
    return blobs


def _cluster(points: np.ndarray, n_blobs: int, seed: int) -> np.ndarray:
    if n_blobs < 1:
        raise ValueError(f"n_blobs must be at least 1, not {n_blobs}")
    sample = np.random.default_rng(seed).permutation(points.astype(np.float32))[:MAX_CLUSTERED]
    count = min(n_blobs, max(1, len(points) // MIN_BLOB_SIZE))
    return kmeans.centres(sample, count, rounds=30, seed=seed).astype(np.float64)
