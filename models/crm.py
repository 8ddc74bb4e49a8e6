"""The Continuous Relevance Model.

J. Jeon and R. Manmatha, "Automatic Image Annotation of News Images with Large Vocabularies and Low Quality
Training Data", section 3. This file has its word model, equation 3; `relevance.py` has the rest.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from .base import Grid, Limits
from .relevance import RelevanceModel


@dataclass(kw_only=True, eq=False, repr=False)
class CRM(RelevanceModel):
    """Scores a word by how much the training photos that bear it look like the photo.

    bandwidth: the paper's beta, the variance of the Gaussian kernel, in standardised units.
    smoothing: the paper's lambda, the weight of a training photo's own words against the word prior.
    normalized: divide word counts by the longest annotation's length, N*, rather than the photo's own.
    position_weights: weigh pairs of regions by 1 / (their distance in grid cells + 1), as in equation 7.
    standardize: scale each feature to unit variance over the training regions.
    decorrelation: how far to remove the correlations between features: 0 is none, and 1 would be all.
    search: "exact" scores every training photo; "index" scores those that matter and estimates the rest;
        "voting" scores the `top` photos with most votes from sorted-list windows of `window` values.
    """

    word_parameters: ClassVar[tuple[str, ...]] = ("smoothing", "normalized")
    tuning_grid: ClassVar[Grid] = {
        "decorrelation": (0.6,),
        "bandwidth": (1.0, 2.0, 0.5, 4.0, 8.0),
        "smoothing": (1.0, 0.9),
    }
    # The best bandwidth narrows as the training set grows, and a wide one keeps the index from saving work.
    tuning_limits: ClassVar[Limits] = {("bandwidth", 8.0): 10_000}

    normalized: bool = True

    def _word_model(self, counts: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
        lengths = np.asarray(counts.sum(axis=1))  # N_J
        prior = np.asarray(counts.sum(axis=0)) / lengths.sum()  # N_w / C
        counts.data /= lengths.max() if self.normalized else np.repeat(lengths, np.diff(counts.indptr))
        return counts, prior
