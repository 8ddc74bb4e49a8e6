"""The Continuous Relevance Model.

J. Jeon and R. Manmatha, "Automatic Image Annotation of News Images with Large Vocabularies and Low Quality
Training Data", section 3. This file has its word model, equation 3; `base/relevance.py` has the rest.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from .base.relevance import RelevanceModel


@dataclass(kw_only=True, eq=False, repr=False)
class CRM(RelevanceModel):
    """Scores a word by how much the training photos that bear it look like the photo.

    Parameters
    ----------
    bandwidth : float, default=1.0
        The paper's beta: the variance of the Gaussian kernel, in standardised units.
    smoothing : float, default=1.0
        The paper's lambda: the weight of a training photo's own words against the word prior.
    position_weights : bool, default=True
        Weigh pairs of regions by 1 / (their distance in grid cells + 1), as in equation 7.
    standardize : bool, default=True
        Scale each feature to unit variance over the training regions.
    decorrelation : float, default=0.0
        How far to remove the correlations between features: 0 is none, and 1 would be all.
    search : {"index", "exact", "voting"}, default="index"
        "exact" scores every training photo. "index" scores those that matter and estimates the rest.
        "voting" scores only those with most votes.
    window, top : int, default=300
        For voting: the values around each feature that vote, and the photos that are then scored.
    normalized : bool, default=True
        Divide word counts by the longest annotation's length, N*, rather than the photo's own.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import CRM
    >>> photos = np.random.default_rng(0).normal(size=(3, 25, 23))
    >>> CRM().fit(photos, np.eye(3)).predict_scores(photos).argmax(axis=1)
    array([0, 1, 2])
    """

    word_parameters: ClassVar[tuple[str, ...]] = ("smoothing", "normalized")

    normalized: bool = True

    def _word_model(self, counts: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
        lengths = np.asarray(counts.sum(axis=1))  # N_J
        prior = np.asarray(counts.sum(axis=0)) / lengths.sum()  # N_w / C
        counts.data /= lengths.max() if self.normalized else np.repeat(lengths, np.diff(counts.indptr))
        return counts, prior
