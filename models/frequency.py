"""The word prior, N_w / C: the floor that a model must beat by looking at the photo."""

from collections.abc import Sized
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from .base import Labels, as_counts


class Frequency(BaseEstimator):
    """Scores each word by its share of all training annotations, whatever the photo shows."""

    def fit(self, inputs: Sized, labels: Labels) -> Self:
        """`inputs`: anything with one item a photo. `labels`: (photos, terms) counts."""
        totals = np.asarray(as_counts(labels, len(inputs)).sum(axis=0))
        self.prior_ = totals / totals.sum()
        return self

    def predict_scores(self, inputs: Sized) -> np.ndarray:
        """(photos, terms): the same row for every photo."""
        return np.tile(self.prior_, (len(inputs), 1))
