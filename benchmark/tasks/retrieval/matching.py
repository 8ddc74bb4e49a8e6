"""The three ways in which a model matches photos with captions."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ....common.errors import CutlineError
from ....models.zero_shot import ZeroShot
from ...fitting.external_models import as_scores, copy_if_external, seed_globally
from ...fitting.inputs import photo_embeddings, reads_text, text_embeddings
from ...fitting.spec import ModelSpec
from ...fitting.tuning import Trial, fitted_models, predict, shared_step
from ..annotation.experiment import Experiment
from ..photos import TRAIN_AND_DEV
from .captions import query_likelihood
from .near_ties import near_ties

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
        if self.is_encoder:
            return iter([(trials[0], self._by_cosine(pool, captions))])
        inputs = self.data.inputs_of(pool, self.spec.input_kind)
        reads_captions = "captions" in inspect.signature(self.spec.cls.predict_scores).parameters
        return (self._by_captions if reads_captions else self._by_words)(
            trials, train, inputs, captions, seed
        )

    def _by_cosine(self, pool: pd.DataFrame, captions: Sequence[Captions]) -> list[np.ndarray]:
        kind, workspace = self.spec.input_kind, self.data.workspace
        if not reads_text(kind):
            raise CutlineError(f"the encoder {self.spec.encoder} reads no text")
        hashes, paths = pool["sha256"].to_numpy(), pool["path"].to_numpy()
        rows, texts = pd.factorize(np.array([text for some in captions for text in some.texts], object))
        rows = rows.reshape(len(captions), -1)
        photos = photo_embeddings(kind, workspace, [*hashes], [*paths])
        vectors = text_embeddings(kind, workspace, [*texts])
        doubtful, their_captions = near_ties(photos @ vectors[rows[0]].T, rows[0])
        if doubtful.any():
            again = rows[0][their_captions]
            photos[doubtful] = photo_embeddings(
                kind, workspace, [*hashes[doubtful]], [*paths[doubtful]], exact=True
            )
            vectors[again] = text_embeddings(kind, workspace, [*texts[again]], exact=True)
        scores = photos @ vectors.T
        return [scores[:, columns] for columns in rows]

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
