"""Zero-shot annotation: a photo's embedding against each term's, as in Radford et al.'s CLIP (2021)."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from .base import Grid, Labels
from .base.embedding import PROMPTS, unit
from .features.encoder import SIGLIP


@dataclass(kw_only=True, eq=False, repr=False)
class ZeroShot(BaseEstimator):
    """Scores a term by its cosine with the photo. It learns nothing from training photos or labels.

    Parameters
    ----------
    prompt : str, default="all"
        One of `prompts`, in which `{}` stands for the term; or "all", for the mean of their embeddings.
    centre : bool, default=False
        Subtract each photo's mean score, so that a photo that is near to every text does not top every word.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import ZeroShot
    >>> model = ZeroShot(centre=True).fit([], np.zeros((0, 2)), term_embeddings=np.eye(2))
    >>> model.predict_scores(np.array([[3.0, 4.0]])).round(2)
    array([[-0.1,  0.1]])
    """

    inputs = f"embeddings:{SIGLIP}"
    learns_from_photos = False  # so that only the photos that it is tuned and tested on are embedded
    prompts = PROMPTS
    tuning_grid: ClassVar[Grid] = {"centre": (True, False), "prompt": ("all", *PROMPTS)}

    prompt: str = "all"
    centre: bool = False

    def fit(self, inputs: Sized, labels: Labels, term_embeddings: np.ndarray) -> Self:
        """Keep the terms' embeddings.

        Parameters
        ----------
        inputs, labels
            Not used.
        term_embeddings : ndarray of shape (prompts, terms, width) or (terms, width)
            From the encoder that embeds the photos. With the second shape, `prompt` has no effect.

        Returns
        -------
        self
        """
        terms = np.asarray(term_embeddings)
        if terms.ndim == 3:
            if self.prompt not in ("all", *self.prompts):
                raise ValueError(f"prompt must be 'all' or one of {self.prompts}, not {self.prompt!r}")
            terms = terms.mean(axis=0) if self.prompt == "all" else terms[self.prompts.index(self.prompt)]
        terms = unit(terms)
        # A cosine is linear in the term, so centring the terms centres each photo's scores.
        self.terms_ = terms - terms.mean(axis=0) if self.centre else terms
        return self

    def predict_scores(self, embeddings: np.ndarray) -> np.ndarray:
        """Score every term for each photo.

        Parameters
        ----------
        embeddings : ndarray of shape (photos, width)

        Returns
        -------
        ndarray of shape (photos, terms)
            Cosines, less each photo's mean if `centre` is set.
        """
        return unit(embeddings) @ self.terms_.T
