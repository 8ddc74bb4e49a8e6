"""Zero-shot annotation: a photo's embedding against each term's, as in Radford et al.'s CLIP (2021)."""

from collections.abc import Sized
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from .base import Labels
from .base.embedding import unit
from .features.encoder import SIGLIP


class ZeroShot(BaseEstimator):
    """Scores a term by its cosine with the photo. It learns nothing from training photos or labels.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import ZeroShot
    >>> model = ZeroShot().fit([], np.zeros((0, 2)), term_embeddings=np.eye(2))
    >>> model.predict_scores(np.array([[3.0, 4.0]])).argmax(axis=1)
    array([1])
    """

    inputs = f"embeddings:{SIGLIP}"
    learns_from_photos = False  # so that they need not be embedded

    def fit(self, inputs: Sized, labels: Labels, term_embeddings: np.ndarray) -> Self:
        """Keep the terms' embeddings.

        Parameters
        ----------
        inputs, labels
            Not used.
        term_embeddings : ndarray of shape (terms, width)
            From the encoder that embeds the photos.

        Returns
        -------
        self
        """
        self.terms_ = unit(term_embeddings)
        return self

    def predict_scores(self, embeddings: np.ndarray) -> np.ndarray:
        """Score every term for each photo.

        Parameters
        ----------
        embeddings : ndarray of shape (photos, width)

        Returns
        -------
        ndarray of shape (photos, terms)
            Cosines.
        """
        return unit(embeddings) @ self.terms_.T
