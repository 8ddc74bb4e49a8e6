"""The co-occurrence model of Mori, Takahashi and Oka, "Image-to-word transformation based on dividing and
vector quantizing images with words" (1999).

Each region inherits all the words of its photo. With n(b, J) blobs b and n(w, J) words w in photo J:

    P(w | b) ∝ Σ_J n(b, J) n(w, J)        P(w | I) = the mean of P(w | b) over the blobs of I
"""

from typing import ClassVar

import numpy as np
from scipy import sparse

from .base import Grid
from .features.blobs import LexiconModel


class Cooccurrence(LexiconModel):
    """Counts how often each word and each blob share a photo.

    n_blobs, seed: the k-means clustering, when the inputs are regions.
    """

    tuning_grid: ClassVar[Grid] = {}

    def _associate(self, words: sparse.csr_array) -> np.ndarray:
        return (self.blobs_.T @ words).toarray()
