"""What the supervised models on embeddings share: the training photos as unit vectors, and their cosines."""

import copy
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted

from ..features.encoder import DINOV2, SIGLIP
from . import Labels, as_counts

BATCH_PHOTOS = 500
PROMPTS = ("a photo of {}.", "{}", "a news photo of {}.")


class EmbeddingModel(BaseEstimator, ABC):
    inputs = f"embeddings:{DINOV2}+{SIGLIP}"
    word_parameters: ClassVar[tuple[str, ...]] = ()

    def fit(self, embeddings: np.ndarray, labels: Labels) -> Self:
        """Learn from the training photos.

        Parameters
        ----------
        embeddings : ndarray of shape (photos, width)
        labels : array or sparse matrix of shape (photos, terms)
            How often each term occurs in each photo's annotation. A term counts once a photo.

        Returns
        -------
        self
        """
        embeddings = check_array(embeddings, dtype="float32")
        self.mean_, self.scale_ = embeddings.mean(axis=0), self._scales(embeddings)
        self.training_ = self._unit(embeddings)
        self._fit_photos()
        self._fit_words(self._presence(labels))
        return self

    def with_words(self, labels: Labels, **word_parameters: Any) -> Self:
        """A fitted copy that shares this model's photos, with other labels for them."""
        other = copy.copy(self).set_params(**word_parameters)
        other._fit_words(self._presence(labels))
        return other

    def predict_scores(self, embeddings: np.ndarray) -> np.ndarray:
        """Score every term for each photo.

        Parameters
        ----------
        embeddings : ndarray of shape (photos, width)

        Returns
        -------
        ndarray of shape (photos, terms)
            Higher where a term is likelier.
        """
        return np.vstack([self.scores_from(self.similarity(batch)) for batch in _batches(embeddings)])

    def nearest(self, embeddings: np.ndarray, k: int = 5) -> tuple[np.ndarray, np.ndarray]:
        """Find the training photos behind each photo's scores.

        Parameters
        ----------
        embeddings : ndarray of shape (photos, width)
        k : int, default=5
            How many to find for each photo.

        Returns
        -------
        photos : ndarray of shape (photos, k)
            Their rows in the training set, best first.
        weights : ndarray of shape (photos, k)
            Their cosines with the photo, after standardising.
        """
        photos, cosines = [], []
        for batch in map(self._cosines, _batches(embeddings)):
            photos.append(np.argsort(-batch, axis=1, kind="stable")[:, :k].copy())
            cosines.append(np.take_along_axis(batch, photos[-1], axis=1))
        return np.vstack(photos), np.vstack(cosines)

    def scores_and_ranking(self, similarity: np.ndarray) -> tuple[np.ndarray, None]:
        """Cosines are bounded, so the scores themselves never round to ties."""
        return self.scores_from(similarity), None

    @abstractmethod
    def similarity(self, embeddings: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def scores_from(self, similarity: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _fit_words(self, labels: sparse.csr_array) -> None: ...

    def _scales(self, embeddings: np.ndarray) -> np.ndarray:
        """(width,): what each column is divided by."""
        spread = embeddings.std(axis=0)
        return np.maximum(spread, max(0.1 * spread.mean(), 1e-12))

    def _fit_photos(self) -> None:
        """Whatever depends on the training photos but not on their words."""

    def _presence(self, labels: Labels) -> sparse.csr_array:
        return sparse.csr_array(as_counts(labels, len(self.training_)) > 0, dtype=np.float32)

    def _cosines(self, embeddings: np.ndarray) -> np.ndarray:
        return self._unit(embeddings) @ self.training_.T

    def _unit(self, embeddings: np.ndarray) -> np.ndarray:
        """Standardised first: vectors share a large part that tells nothing, and encoders differ in scale."""
        check_is_fitted(self, "mean_")
        embeddings = check_array(embeddings, dtype="float32")
        if embeddings.shape[1] != len(self.mean_):
            raise ValueError(
                f"the model was fitted on a width of {len(self.mean_)}, not {embeddings.shape[1]}"
            )
        return unit((embeddings - self.mean_) / self.scale_)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row at length 1, or 0 if it has none."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _batches(embeddings: np.ndarray) -> list[np.ndarray]:
    return np.split(np.asarray(embeddings), range(BATCH_PHOTOS, len(embeddings), BATCH_PHOTOS))
