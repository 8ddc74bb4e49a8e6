"""The cross-media relevance model of Jeon, Lavrenko and Manmatha, "Automatic image annotation and retrieval
using cross-media relevance models" (SIGIR 2003).

With |J| the number of words and blobs in training photo J, and T the whole training set:

    P(w | J) = (1 - alpha) n(w, J) / |J| + alpha n(w, T) / |T|
    P(b | J) = (1 - beta) n(b, J) / |J| + beta n(b, T) / |T|
    P(w | I) ∝ Σ_J P(w | J) Π_{b in I} P(b | J)
"""

from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import softmax

from .base import Grid
from .base.blobs import BlobModel, normalized, size

BATCH = 64  # photos scored at once, each against every training photo


class CMRM(BlobModel):
    """Averages the words of the training photos, each weighted by how likely it is to give a photo's blobs.

    Parameters
    ----------
    alpha : float, default=0.1
        How far a photo's words are smoothed toward those of the whole set.
    beta : float, default=0.9
        The same for its blobs.
    n_blobs : int, default=500
        The most k-means clusters, when the inputs are regions.
    seed : int, default=0
        Of that clustering.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import CMRM
    >>> photos = np.array([[2, 0, 0, 1], [0, 3, 0, 1], [0, 0, 1, 1]])  # blob counts
    >>> CMRM(beta=0.3).fit(photos, np.eye(3)).predict_scores(photos).argmax(axis=1)
    array([0, 1, 2])
    """

    word_parameters: ClassVar[tuple[str, ...]] = ("alpha", "beta")
    tuning_grid: ClassVar[Grid] = {"beta": (0.3, 0.5, 0.7, 0.9)}

    def __init__(self, *, alpha: float = 0.1, beta: float = 0.9, n_blobs: int = 500, seed: int = 0) -> None:
        super().__init__(n_blobs=n_blobs, seed=seed)
        self.alpha = alpha
        self.beta = beta

    def _learn(self, words: sparse.csr_array) -> None:
        if not (0 < self.alpha <= 1 and 0 < self.beta <= 1):
            raise ValueError(
                f"alpha and beta must be above 0 and at most 1, not {self.alpha} and {self.beta}"
            )
        sizes = words.sum(axis=1) + self.blobs_.sum(axis=1)  # |J|
        shares = sparse.diags_array(_inverse(sizes))
        self.words_ = sparse.csr_array((1 - self.alpha) * shares @ words)
        self.background_ = self.alpha * words.sum(axis=0) / sizes.sum()
        # P(b | J) over its background term, which is the same for every J: one unless J has the blob.
        rarity = sparse.diags_array(_inverse(self.beta * self.blobs_.sum(axis=0) / sizes.sum()))
        self.evidence_ = sparse.csr_array(((1 - self.beta) * shares @ self.blobs_ @ rarity).log1p().T)

    def scores_from(self, similarity: sparse.csr_array) -> np.ndarray:
        scores = np.empty((size(similarity, 0), len(self.background_)))
        for start in range(0, len(scores), BATCH):
            log_likelihood = (similarity[start : start + BATCH] @ self.evidence_).toarray()
            scores[start : start + BATCH] = softmax(log_likelihood, axis=1) @ self.words_ + self.background_
        return normalized(scores, 0.0)


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 0)
