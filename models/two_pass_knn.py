"""2PKNN: Verma and Jawahar, "Image Annotation Using Metric Learning in Semantic Neighbourhoods" (ECCV 2012).

The first pass takes each word's nearest training photos, so that rare words have as many as common ones. The
second lets that neighbourhood vote:

    P(w | I) ∝ Σ_{J in the neighbourhood, J has w} exp(-sharpness · D(I, J))

D is the cosine distance of embeddings, which stands in for the paper's learned metric.
"""

from numbers import Integral
from typing import ClassVar

import numpy as np
from scipy import sparse

from .base import Grid
from .base.embedding import EmbeddingModel
from .kernels import kernel


class TwoPassKNN(EmbeddingModel):
    """Lets each word's nearest training photos vote.

    Parameters
    ----------
    neighbours : int, default=5
        The paper's K1: photos taken for each word.
    sharpness : float, default=12.0
        How fast votes fade with cosine distance.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import TwoPassKNN
    >>> photos = np.random.default_rng(0).normal(size=(3, 16))
    >>> TwoPassKNN().fit(photos, np.eye(3)).predict_scores(photos).argmax(axis=1)
    array([0, 1, 2])
    """

    word_parameters: ClassVar[tuple[str, ...]] = ("neighbours", "sharpness")
    tuning_grid: ClassVar[Grid] = {"neighbours": (2, 5), "sharpness": (6.0, 12.0, 24.0)}

    def __init__(self, *, neighbours: int = 5, sharpness: float = 12.0) -> None:
        self.neighbours = neighbours
        self.sharpness = sharpness

    def similarity(self, embeddings: np.ndarray) -> np.ndarray:
        """(photos, training photos) cosines."""
        return self._cosines(embeddings)

    def scores_from(self, similarity: np.ndarray) -> np.ndarray:
        """float64 (photos, terms): P(word | photo)."""
        self._check(similarity.shape[1])
        most = min(self.neighbours, similarity.shape[1])
        near = _neighbourhoods(similarity, self.labels_.indptr, self.labels_.indices, most)
        rows, photos = np.nonzero(near)
        gaps = similarity[rows, photos] - similarity.max(axis=1)[rows]
        votes = sparse.csr_array((np.exp(self.sharpness * gaps, dtype=float), (rows, photos)), near.shape)
        scores = sparse.csr_array(votes @ self.labels_).toarray()
        return scores / np.maximum(scores.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def _fit_words(self, labels: sparse.csr_array) -> None:
        self.labels_ = labels.tocsc()
        self._check(len(self.training_))

    def _check(self, photos: int) -> None:
        """The kernel checks no bounds, and the model may come from anyone's file."""
        if not (isinstance(self.neighbours, Integral) and self.neighbours >= 1):
            raise ValueError(f"neighbours must be 1 or more, not {self.neighbours}")
        if not (isinstance(self.labels_, sparse.csc_array) and (self.labels_.shape or ())[:1] == (photos,)):
            raise ValueError(f"the model's labels are not those of {photos} training photos")


@kernel()
def _neighbourhoods(cosines: np.ndarray, starts: np.ndarray, photos: np.ndarray, k: int) -> np.ndarray:
    """bool (photos, training photos): whether each is among the k nearest that have some word."""
    near = np.zeros(cosines.shape, np.bool_)
    best, values = np.empty(k, np.int64), np.empty(k, cosines.dtype)
    for row in range(len(cosines)):
        for word in range(len(starts) - 1):
            kept = 0
            for photo in photos[starts[word] : starts[word + 1]]:
                value = cosines[row, photo]
                if kept < k or value > values[k - 1]:
                    kept = min(kept + 1, k)
                    place = kept - 1
                    while place and values[place - 1] < value:
                        best[place], values[place] = best[place - 1], values[place - 1]
                        place -= 1
                    best[place], values[place] = photo, value
            for place in range(kept):
                near[row, best[place]] = True
    return near
