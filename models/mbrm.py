"""The Multiple Bernoulli Relevance Model.

S. L. Feng, R. Manmatha and V. Lavrenko, "Multiple Bernoulli Relevance Models for Image and Video Annotation",
CVPR 2004. Each word is present or absent, however often it occurs and however long the annotation is:

    P(w | J) = (mu * [w is in J] + N_w) / (mu + N)

for N training photos, of which N_w have the word. `base/relevance.py` has the image side.
"""

import numpy as np
from scipy import sparse

from .base.relevance import RelevanceModel


class MBRM(RelevanceModel):
    """The CRM with words that are present or absent, rather than counted.

    Parameters
    ----------
    smoothing : float, default=1.0
        mu / (mu + N), which means the same at any number N of training photos.
    bandwidth, position_weights, standardize, decorrelation, search, window, top
        As in `CRM`.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import MBRM
    >>> photos = np.random.default_rng(0).normal(size=(3, 25, 23))
    >>> MBRM().fit(photos, np.eye(3)).predict_scores(photos).argmax(axis=1)
    array([0, 1, 2])
    """

    def _word_model(self, counts: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
        counts.data[:] = 1
        return counts, np.asarray(counts.mean(axis=0))
