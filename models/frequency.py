"""The word prior, N_w / C: the floor that a model must beat by looking at the photo."""

from collections.abc import Sized
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from .base import Labels, as_counts


class Frequency(BaseEstimator):
    """Scores each word by its share of all training annotations, whatever the photo shows.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import Frequency
    >>> Frequency().fit(range(2), np.array([[1, 1], [2, 0]])).predict_scores(range(1))
    array([[0.75, 0.25]])
    """

    inputs = "photos"
    pretrained = False
    word_counts = True

    def fit(self, inputs: Sized, labels: Labels) -> Self:
        """Learn from the training photos.

        Parameters
        ----------
        inputs : sequence of length photos
            Only its length is used.
        labels : array or sparse matrix of shape (photos, terms)
            How often each term occurs in each photo's annotation.

        Returns
        -------
        self
        """
        totals = np.asarray(as_counts(labels, len(inputs)).sum(axis=0))
        self.prior_ = totals / totals.sum()
        return self

    def predict_scores(self, inputs: Sized) -> np.ndarray:
        """Score every term for each photo.

        Parameters
        ----------
        inputs : sequence of length photos
            Only its length is used.

        Returns
        -------
        ndarray of shape (photos, terms)
            The same row for every photo.
        """
        return np.tile(self.prior_, (len(inputs), 1))
