"""Cutline's best supervised model: kernel ridge regression on embeddings, with a prior from each word's text.

    score(w | x) = prior(w) + k(x, landmarks) α_w + text_weight · (softmax_w(2 z) + z / 15)

k(x, y) = exp(sharpness · (cos(x, y) − 1)). α is the ridge solution on at most `landmarks` training photos
(Nyström's method), which all words share one factorization for. z is the photo's cosine with the word's own
embedding, less its mean over the words, standardised over the training photos: it lets a rare word borrow
what the encoder already knows.
Squared loss suits captions, whose missing and stray words only add noise to the target.

`balance` then changes which words a photo gets, but not how a word ranks its photos. Rare words' scores are
stretched, so that good evidence for one wins a place, and common words are lifted, so that they take the
places for which there is no evidence:

    score · (prior / the mean prior)^(−balance / 4) + balance · prior
"""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from scipy import linalg, sparse

from .base import Grid, Labels
from .base.embedding import PROMPTS, EmbeddingModel, unit

ROWS_AT_ONCE = 2000
MIN_CENTRED_TERMS = 10  # the mean of fewer says more about those words than about the photo
JITTER = 1e-4  # keeps the system solvable when two landmarks are the same photo


class Neural(EmbeddingModel):
    """Kernel ridge regression from embeddings to words, with a prior from each word's text.

    Parameters
    ----------
    ridge : float, default=0.1
        The penalty: larger for noisier labels.
    text_weight : float, default=0.2
        The weight of the text prior. It has no effect without `term_embeddings`.
    balance : float, default=1.0
        How far rare words are stretched and common ones lifted. It changes no word's ranking of photos.
    sharpness : float, default=1.5
        How fast the kernel fades with cosine distance.
    landmarks : int, default=6000
        The most training photos that a photo is compared with.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import Neural
    >>> photos = np.random.default_rng(0).normal(size=(3, 16))
    >>> Neural().fit(photos, np.eye(3)).predict_scores(photos).argmax(axis=1)
    array([0, 1, 2])
    """

    prompts = PROMPTS
    word_parameters: ClassVar[tuple[str, ...]] = ("text_weight", "balance")
    tuning_grid: ClassVar[Grid] = {
        "ridge": (0.1, 1.0),
        "text_weight": (0.2, 0.05, 0.8),
        "balance": (1.0, 2.0, 0.0),
    }

    def __init__(
        self,
        *,
        ridge: float = 0.1,
        text_weight: float = 0.2,
        balance: float = 1.0,
        sharpness: float = 1.5,
        landmarks: int = 6000,
    ) -> None:
        self.ridge = ridge
        self.text_weight = text_weight
        self.balance = balance
        self.sharpness = sharpness
        self.landmarks = landmarks

    def fit(self, embeddings: np.ndarray, labels: Labels, term_embeddings: np.ndarray | None = None) -> Self:
        """Learn from the training photos.

        Parameters
        ----------
        embeddings : ndarray of shape (photos, width)
        labels : array or sparse matrix of shape (photos, terms)
            How often each term occurs in each photo's annotation.
        term_embeddings : ndarray of shape (terms, text width) or (prompts, terms, text width), optional
            In the space of the last columns of `embeddings`. Prompts are averaged.

        Returns
        -------
        self
        """
        self._text_width = 0 if term_embeddings is None else term_embeddings.shape[-1]
        return super().fit(embeddings, labels)._fit_text(term_embeddings)

    def with_words(
        self, labels: Labels, term_embeddings: np.ndarray | None = None, **parameters: Any
    ) -> Self:
        return super().with_words(labels, **parameters)._fit_text(term_embeddings)

    def similarity(self, embeddings: np.ndarray) -> np.ndarray:
        """(photos, width + landmarks): each photo's unit vector, then its kernel values."""
        vectors = self._unit(embeddings)
        return np.hstack([vectors, self._kernel(vectors)])

    def scores_from(self, similarity: np.ndarray) -> np.ndarray:
        """(photos, terms): near 0 for an absent word and near 1 or above for a sure one; no probability."""
        vectors, kernel = np.split(similarity, [len(self.mean_)], axis=1)
        scores = self.prior_ + kernel @ self.alphas_
        if self.text_ is not None:
            z = vectors[:, -len(self.text_) :] @ self.text_ - self.text_offsets_
            odds = np.exp(2 * (z - z.max(axis=1, keepdims=True)))
            scores += self.text_weight * (odds / odds.sum(axis=1, keepdims=True) + z / 15)
        prior = np.maximum(self.prior_, 1 / len(self.training_))
        return scores * (prior / prior.mean()) ** (-self.balance / 4) + self.balance * self.prior_

    def __getstate__(self) -> dict[str, Any]:
        """Without the factorization and the solutions, which are large and serve only `with_words`."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def _scales(self, embeddings: np.ndarray) -> np.ndarray:
        """The encoder that reads text counts for at least as much as all those beside it, however wide."""
        scales, width = super()._scales(embeddings), self._text_width
        if 0 < 2 * width < len(scales):
            scales[-width:] *= (width / (len(scales) - width)) ** 0.5
        return scales

    def _fit_photos(self) -> None:
        if self.ridge <= 0 or self.landmarks < 1:
            raise ValueError("ridge and landmarks must be above zero")
        self.landmarks_ = np.sort(np.random.default_rng(0).permutation(len(self.training_))[: self.landmarks])
        system = self.ridge * self._kernel(self.training_[self.landmarks_]).astype(np.float64)
        for _, kernel in self._training_kernels():
            system += kernel.T @ kernel
        system[np.diag_indices(len(system))] += JITTER
        self._factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        self._solved: dict[str | None, np.ndarray] = {}  # by labels; copies share it

    def _fit_words(self, labels: sparse.csr_array) -> None:
        self.prior_ = np.asarray(labels.sum(axis=0) / len(self.training_), np.float32)
        if (key := joblib.hash((labels.shape, labels.indptr, labels.indices))) not in self._solved:
            targets = np.zeros((len(self.prior_), len(self.landmarks_)))
            for rows, kernel in self._training_kernels():
                targets += labels[rows].T @ kernel - np.outer(self.prior_, kernel.sum(axis=0))
            self._solved[key] = linalg.cho_solve(self._factor, targets.T, overwrite_b=True).astype(np.float32)
        self.alphas_ = self._solved[key]

    def _fit_text(self, term_embeddings: np.ndarray | None) -> Self:
        self.text_ = self.text_offsets_ = None
        if term_embeddings is not None:
            terms = unit(term_embeddings.mean(axis=0) if term_embeddings.ndim == 3 else term_embeddings)
            terms = terms - terms.mean(axis=0) if len(terms) >= MIN_CENTRED_TERMS else terms
            width = terms.shape[1]
            photos, text = self.training_[:, -width:], (terms * self.scale_[-width:]).T
            spread = np.sqrt(((np.cov(photos.T, bias=True) @ text) * text).sum(axis=0).clip(1e-30))
            self.text_ = (text / spread).astype(np.float32)  # (width, terms)
            self.text_offsets_ = photos.mean(axis=0) @ self.text_
        return self

    def _kernel(self, vectors: np.ndarray) -> np.ndarray:
        return np.exp(self.sharpness * (vectors @ self.training_[self.landmarks_].T - 1))

    def _training_kernels(self) -> Iterator[tuple[slice, np.ndarray]]:
        for start in range(0, len(self.training_), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            yield rows, self._kernel(self.training_[rows]).astype(np.float64)
