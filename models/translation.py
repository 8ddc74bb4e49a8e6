"""The translation model of Duygulu, Barnard, de Freitas and Forsyth, "Object recognition as machine
translation" (ECCV 2002).

Each word of a photo is the translation of one of its blobs, and EM learns which (IBM model 1):

    E step: a(b | w, J) = n(b, J) t(w | b) / Σ_b' n(b', J) t(w | b')
    M step: t(w | b) ∝ Σ_J n(w, J) a(b | w, J)
    P(w | I) = the mean of t(w | b) over the blobs of I
"""

from typing import ClassVar

import numpy as np
from scipy import sparse

from .base import Grid
from .base.blobs import LexiconModel, normalized, size


class Translation(LexiconModel):
    """Learns a table of blob-to-word translations by EM, from a uniform start.

    Parameters
    ----------
    iterations : int, default=30
        Rounds of EM. More rounds give a sharper table.
    n_blobs : int, default=500
        The most k-means clusters, when the inputs are regions.
    seed : int, default=0
        Of that clustering.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import Translation
    >>> photos = np.array([[2, 0, 0, 1], [0, 3, 0, 1], [0, 0, 1, 1]])  # blob counts
    >>> Translation().fit(photos, np.eye(3)).predict_scores(photos).argmax(axis=1)
    array([0, 1, 2])
    """

    word_parameters: ClassVar[tuple[str, ...]] = ("iterations",)
    tuning_grid: ClassVar[Grid] = {"iterations": (3, 10, 30)}

    def __init__(self, *, iterations: int = 30, n_blobs: int = 500, seed: int = 0) -> None:
        super().__init__(n_blobs=n_blobs, seed=seed)
        self.iterations = iterations

    def _associate(self, words: sparse.csr_array) -> np.ndarray:
        if self.iterations < 1:
            raise ValueError(f"iterations must be at least 1, not {self.iterations}")
        blobs, terms = size(self.blobs_, 1), size(words, 1)
        uses = words.tocoo()  # one entry for each word of each photo
        sources = self.blobs_[uses.row].tocoo()  # (uses, blobs): what each could be the translation of
        cells = sources.col.astype(np.int64) * terms + uses.col[sources.row]
        links = sparse.csr_array((sources.data, (sources.row, cells)), shape=(uses.nnz, blobs * terms))

        table = np.full((blobs, terms), 1 / terms)
        for _ in range(self.iterations):
            totals = links @ table.ravel()
            shares = np.divide(uses.data, totals, out=np.zeros(uses.nnz), where=totals > 0)
            table = normalized(table * (shares @ links).reshape(blobs, terms), 0.0)
        return table
