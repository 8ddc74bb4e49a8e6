"""Zero-shot annotation: a photo's embedding against each term's, as in Radford et al.'s CLIP (2021)."""

from collections.abc import Sized
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from .base import Labels
from .embedded import unit


class ZeroShot(BaseEstimator):
    """Scores a term by its cosine with the photo. It learns nothing from training photos or labels."""

    learns_from_photos: ClassVar[bool] = False  # so that they need not be embedded

    def fit(self, inputs: Sized, labels: Labels, term_embeddings: np.ndarray) -> Self:
        """`term_embeddings`: (terms, width), from the encoder that embeds the photos."""
        self.terms_ = unit(term_embeddings)
        return self

    def predict_scores(self, embeddings: np.ndarray) -> np.ndarray:
        """(photos, width) -> (photos, terms)."""
        return unit(embeddings) @ self.terms_.T
