"""Choosing a model's parameters on dev, and scoring it. A model sees labels only through `fit`."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...common.progress import task
from ...common.workers import run_batches
from ...models.base import Model
from ..metrics.aggregates import headline
from ..metrics.annotation import WORDS_A_PHOTO, Scorer, Tally, tally
from ..results.statistics import Blocks
from .external_models import as_scores, copy_if_external, seed_globally
from .inputs import Photos
from .spec import ModelSpec, Parameters

BATCH_PHOTOS = 1000
BATCH_PAIRS = 64_000_000  # of a photo and a training photo; with more training photos, batches shrink
FEWEST_BATCH_PHOTOS = 64
HELD_OUT_SHARE = 0.2
MOST_DEV_PHOTOS = 2000
AMPLE_DEV_PHOTOS = 300


@dataclass(frozen=True)
class LabelledInputs:
    """Some photos: a model's input for each, and their labels in each vocabulary."""

    inputs: Any  # indexed like an array, along its first axis
    labels: Mapping[str, sparse.csr_array]
    fit_arguments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by vocabulary
    scratch: Path | None = None  # a folder for those of their scores that do not fit in memory

    @property
    def size(self) -> int:
        return len(self.inputs)

    def take(self, rows: np.ndarray | slice) -> "LabelledInputs":
        labels = {name: matrix[rows] for name, matrix in self.labels.items()}
        return replace(self, inputs=self.inputs[rows], labels=labels)


class Trial(NamedTuple):
    vocabulary: str
    parameters: Parameters


def dev_rows(is_dev: np.ndarray, seed: int) -> np.ndarray:
    """The rows to tune on: the dev split or, where there is none, a random fifth. At most MOST_DEV_PHOTOS."""
    random = np.random.default_rng(seed)
    if is_dev.any():
        rows = random.permutation(np.flatnonzero(is_dev))
    else:
        rows = random.permutation(len(is_dev))[: int(len(is_dev) * HELD_OUT_SHARE)]
    return np.sort(rows[:MOST_DEV_PHOTOS])


def tune(
    spec: ModelSpec, known: LabelledInputs, is_dev: np.ndarray, *, seed: int = 0
) -> dict[str, Parameters]:
    """For each vocabulary, the grid's values with the best mAP + F1 on photos held out of `known`.

    A vocabulary with no word among those photos, or none among the rest, keeps the model's defaults.
    """

    def qualities(
        trials: Sequence[Trial], train_rows: np.ndarray, rows: np.ndarray
    ) -> Iterator[tuple[Trial, float]]:
        train, dev = known.take(train_rows), known.take(rows)
        trials = [t for t in trials if train.labels[t.vocabulary].nnz and dev.labels[t.vocabulary].nnz]
        for trial, _, scorer in scored_models(
            spec, trials, train, dev, description=f"Tuning {spec.name}", seed=seed
        ):
            figures = headline(scorer)
            yield trial, figures["map"] + figures["f1"]

    return best_parameters(spec, list(known.labels), is_dev, qualities, seed)


def best_parameters(
    spec: ModelSpec,
    vocabularies: Sequence[str],
    is_dev: np.ndarray,
    qualities: Callable[[Sequence[Trial], np.ndarray, np.ndarray], Iterable[tuple[Trial, float]]],
    seed: int,
) -> dict[str, Parameters]:
    """For each vocabulary, the grid's values with the highest quality, in any task.

    `qualities` fits trials on some rows and judges them on others. Where it judges none, the defaults stay.
    """
    size, grid = len(is_dev), spec.grid_for(len(is_dev))
    candidates = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    if len(candidates) == 1:
        return dict.fromkeys(vocabularies, candidates[0])
    rows = dev_rows(is_dev, seed)
    if not spec.learns_from_photos:  # it can spare training photos, and a choice on a few dozen is luck
        spare = np.random.default_rng(seed).permutation(np.setdiff1d(np.arange(size), rows))
        rows = np.union1d(rows, spare[: max(min(AMPLE_DEV_PHOTOS, size // 2) - len(rows), 0)])
    trials = [Trial(vocabulary, parameters) for vocabulary in vocabularies for parameters in candidates]
    chosen: dict[str, Parameters] = {vocabulary: {} for vocabulary in vocabularies}
    best = dict.fromkeys(vocabularies, -np.inf)
    for trial, quality in qualities(trials, np.setdiff1d(np.flatnonzero(~is_dev), rows), rows):
        if round(quality, 9) > best[trial.vocabulary]:  # so that rounding cannot decide between equals
            best[trial.vocabulary], chosen[trial.vocabulary] = round(quality, 9), trial.parameters
    return chosen


def scored_models(
    spec: ModelSpec,
    trials: Sequence[Trial],
    train: LabelledInputs,
    test: LabelledInputs,
    ks: Sequence[int] = (WORDS_A_PHOTO,),
    description: str = "Scoring",
    seed: int = 0,
    blocks: Blocks | None = None,
) -> Iterator[tuple[Trial, Model, Scorer]]:
    """Fit on `train` and score on `test`, doing only once whatever several trials share."""
    step = min(BATCH_PHOTOS, max(BATCH_PAIRS // train.size // FEWEST_BATCH_PHOTOS, 1) * FEWEST_BATCH_PHOTOS)
    photos = LabelledInputs(test.inputs, test.labels)
    if isinstance(test.inputs, Photos):  # as are the dev photos of a model that learns from none
        photos = replace(photos, inputs=test.inputs.as_inputs(spec.input_kind))
    with task(description, len(trials) * test.size) as advance:
        for model, group in fitted_models(spec, trials, train, seed):
            scorers = [Scorer(test.labels[trial.vocabulary], ks, test.scratch, blocks) for trial, _ in group]
            batches = (
                ((seed + start) % 2**32, photos.take(slice(start, start + step)))
                for start in range(0, test.size, step)
            )
            for tallies in run_batches(partial(_tallies, spec, model, group, ks), batches, "caller"):
                for scorer, batch in zip(scorers, tallies, strict=True):
                    scorer.take(batch)
                    advance(len(batch.top_words))
            for trial, variant in group:
                yield trial, variant, scorers.pop(0)


def _tallies(
    spec: ModelSpec,
    model: Model,
    group: Sequence[tuple[Trial, Model]],
    ks: Sequence[int],
    batch: tuple[int, LabelledInputs],
) -> list[Tally]:
    """One batch under each variant of a model. It has its own seed, so it may run anywhere, in any order."""
    seed, photos = batch
    seed_globally(seed)
    shared, tallies = shared_step(spec, model, photos.inputs), []
    for trial, variant in group:
        truth = photos.labels[trial.vocabulary]
        tallies.append(tally(truth, ks, *predict(spec, variant, shared, truth.shape or (0, 0))))
    return tallies


def fit(spec: ModelSpec, trial: Trial, train: LabelledInputs, seed: int) -> Model:
    """A new model with the trial's parameters, fitted on its vocabulary."""
    seed_globally(seed)
    model, words = spec.make(**spec.seeded(seed) | trial.parameters), trial.vocabulary
    inputs, labels = (copy_if_external(model, data) for data in (train.inputs, train.labels[words]))
    model.fit(inputs, labels, **train.fit_arguments.get(words, {}))
    return model


def shared_step(spec: ModelSpec, model: Any, inputs: Any) -> Any:
    """What `predict` takes: the model's `similarity` of the inputs, or the inputs if it has no such step."""
    return model.similarity(copy_if_external(model, inputs)) if spec.shares_similarity else inputs


def predict(spec: ModelSpec, model: Any, shared: Any, shape: tuple[int, int]) -> tuple[np.ndarray, Any]:
    """Scores that choose words, and those that rank photos, or None if the model has no others."""
    if spec.shares_similarity:
        scores, ranking = model.scores_and_ranking(shared)
    else:
        scores = model.predict_scores(copy_if_external(model, shared))
        ranking = model.predict_ranking(copy_if_external(model, shared)) if spec.has_ranking else None
    return as_scores(scores, shape), None if ranking is None else as_scores(ranking, shape)


def fitted_models(
    spec: ModelSpec, trials: Sequence[Trial], train: LabelledInputs, seed: int
) -> Iterator[tuple[Model, list[tuple[Trial, Model]]]]:
    """Yield each distinct way of comparing photos, with the trials that share it and the model of each."""
    for_words, for_queries, defaults = spec.word_parameters, spec.query_parameters, spec.make()

    def values(trial: Trial, names: Sequence[str]) -> Parameters:
        return {name: trial.parameters.get(name, getattr(defaults, name, None)) for name in names}

    def variant(model: Any, trial: Trial) -> Model:
        arguments = {**values(trial, for_words), **train.fit_arguments.get(trial.vocabulary, {})}
        return model.with_words(train.labels[trial.vocabulary], **arguments)

    fits: dict[str, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        for_fit = [name for name in trial.parameters if name not in (*for_words, *for_queries)]
        key = repr((values(trial, for_fit), None if spec.shares_similarity else trial.vocabulary))
        fits[key][repr(values(trial, for_queries))].append(trial)

    for groups in fits.values():
        fitted = fit(spec, next(iter(groups.values()))[0], train, seed)
        for group in groups.values():
            model = copy.copy(fitted) if for_queries else fitted
            for name, value in values(group[0], for_queries).items():
                setattr(model, name, value)
            yield (
                model,
                [(trial, variant(model, trial) if spec.shares_similarity else model) for trial in group],
            )
