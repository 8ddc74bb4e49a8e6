"""The co-occurrence model of Mori, Takahashi and Oka, "Image-to-word transformation based on dividing and
vector quantizing images with words" (1999).

Each region inherits all the words of its photo. With n(b, J) blobs b and n(w, J) words w in photo J:

    P(w | b) ∝ Σ_J n(b, J) n(w, J)        P(w | I) = the mean of P(w | b) over the blobs of I
"""

import numpy as np
from scipy import sparse

from .base.blobs import LexiconModel


class Cooccurrence(LexiconModel):
    """Counts how often each word and each blob share a photo.

    Parameters
    ----------
    n_blobs : int, default=500
        The most k-means clusters, when the inputs are regions.
    seed : int, default=0
        Of that clustering.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import Cooccurrence
    >>> photos = np.array([[2, 0, 0, 1], [0, 3, 0, 1], [0, 0, 1, 1]])  # blob counts
    >>> Cooccurrence().fit(photos, np.eye(3)).predict_scores(photos).argmax(axis=1)
    array([0, 1, 2])
    """

    def _associate(self, words: sparse.csr_array) -> np.ndarray:
        return (self.blobs_.T @ words).toarray()
