"""The three ways in which a model matches photos with captions."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ....common.errors import CutlineError
from ....models.base.embedding import unit
from ....models.zero_shot import ZeroShot
from ...fitting.external_models import as_scores, copy_if_external, seed_globally
from ...fitting.inputs import reads_text, text_embeddings
from ...fitting.spec import ModelSpec
from ...fitting.tuning import Trial, fitted_models, predict, shared_step
from ..annotation.experiment import Experiment
from ..photos import TRAIN_AND_DEV
from .captions import query_likelihood

WORDS = "entire-caption"


@dataclass(frozen=True)
class Captions:
    """A caption for each photo of a pool."""

    texts: list[str]
    words: sparse.csr_array  # (captions, terms) counts of WORDS


# For each trial, the (photos, captions) scores of each set of captions.
Matches = Iterator[tuple[Trial, list[np.ndarray]]]


@dataclass(frozen=True)
class Matcher:
    data: Experiment
    spec: ModelSpec

    @property
    def is_encoder(self) -> bool:
        """Whether it is a CLIP-like encoder alone, which has nothing to tune or to fit."""
        return self.spec.cls is ZeroShot

    def matches(
        self,
        trials: Sequence[Trial],
        train: np.ndarray,
        pool: pd.DataFrame,
        captions: Sequence[Captions],
        seed: int,
    ) -> Matches:
        """Fit on these rows of TRAIN_AND_DEV, and score the pool's photos."""
        kind = self.spec.input_kind
        if self.is_encoder and not reads_text(kind):
            raise CutlineError(f"the encoder {self.spec.encoder} reads no text")
        inputs = self.data.inputs_of(pool, kind)
        if self.is_encoder:
            texts = [unit(text_embeddings(kind, self.data.workspace, some.texts)) for some in captions]
            photos = unit(inputs[:, -texts[0].shape[1] :])  # of several encoders, the last reads the text
            return iter([(trials[0], [photos @ vectors.T for vectors in texts])])
        reads_captions = "captions" in inspect.signature(self.spec.cls.predict_scores).parameters
        return (self._by_captions if reads_captions else self._by_words)(
            trials, train, inputs, captions, seed
        )

    def _by_captions(
        self,
        trials: Sequence[Trial],
        train: np.ndarray,
        inputs: object,
        captions: Sequence[Captions],
        seed: int,
    ) -> Matches:
        spec, known = self.spec, self.data.photos(TRAIN_AND_DEV).iloc[train]
        known_inputs = self.data.inputs_of(known, spec.input_kind if spec.learns_from_photos else "photos")
        shape = len(captions[0].texts), len(captions[0].texts)
        for trial in trials:
            seed_globally(seed)
            model: Any = spec.make(**spec.seeded(seed) | trial.parameters)
            model.fit(copy_if_external(model, known_inputs), known["clean_caption"].tolist())
            given = (
                model.predict_scores(copy_if_external(model, inputs), [*some.texts]) for some in captions
            )
            yield trial, [as_scores(scores, shape) for scores in given]

    def _by_words(
        self,
        trials: Sequence[Trial],
        train: np.ndarray,
        inputs: object,
        captions: Sequence[Captions],
        seed: int,
    ) -> Matches:
        known = self.data.known(self.spec, [WORDS]).take(train)
        prior = self.data.labels(WORDS, TRAIN_AND_DEV, counts=True)[train].sum(axis=0)
        if not prior.any():
            return
        for model, group in fitted_models(self.spec, trials, known, seed):
            seed_globally(seed)
            shared = shared_step(self.spec, model, inputs)
            for trial, variant in group:
                scores = predict(self.spec, variant, shared, (len(captions[0].texts), len(prior)))[0]
                yield trial, [query_likelihood(scores, some.words, prior) for some in captions]
