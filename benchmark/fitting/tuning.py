"""Choosing a model's parameters on dev, and scoring it. A model sees labels only through `fit`."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...common.progress import task
from ...common.workers import run_batches
from ...models.base import Grid, Model, SimilarityModel
from ..metrics.aggregates import headline
from ..metrics.annotation import WORDS_A_PHOTO, Scorer, Tally, tally
from .external_models import as_scores, lent, seed_globally

BATCH_PHOTOS = 1000
BATCH_PAIRS = 64_000_000  # of a photo and a training photo; with more training photos, batches shrink
FEWEST_BATCH_PHOTOS = 64
HELD_OUT_SHARE = 0.2
MOST_DEV_PHOTOS = 2000

Parameters = dict[str, Any]


@dataclass(frozen=True)
class Part:
    """Some photos: a model's input for each, and their labels in each vocabulary."""

    inputs: Any  # indexed like an array, along its first axis
    labels: Mapping[str, sparse.csr_array]
    fit_arguments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by vocabulary
    scratch: Path | None = None  # a folder for those of their scores that do not fit in memory

    @property
    def size(self) -> int:
        return len(self.inputs)

    def take(self, rows: np.ndarray | slice) -> "Part":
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
    make: Callable[..., Model],
    grid: Grid,
    known: Part,
    is_dev: np.ndarray,
    *,
    seed: int = 0,
    name: str = "model",
) -> dict[str, Parameters]:
    """For each vocabulary, the values in `grid` with the best mAP + F1 on photos held out of `known`.

    A vocabulary with no word among those photos, or none among the rest, keeps the model's defaults.
    """
    candidates = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    if len(candidates) == 1:
        return dict.fromkeys(known.labels, candidates[0])
    rows = dev_rows(is_dev, seed)
    train, dev = known.take(np.setdiff1d(np.flatnonzero(~is_dev), rows)), known.take(rows)
    tunable = [v for v in known.labels if train.labels[v].nnz and dev.labels[v].nnz]
    trials = [Trial(vocabulary, parameters) for vocabulary in tunable for parameters in candidates]
    chosen: dict[str, Parameters] = {vocabulary: {} for vocabulary in known.labels}
    best = dict.fromkeys(tunable, -np.inf)
    for trial, _, scorer in scored_models(make, trials, train, dev, description=f"Tuning {name}", seed=seed):
        figures = headline(scorer)
        merit = round(figures["map"] + figures["f1"], 9)  # so that rounding cannot decide between equals
        if merit > best[trial.vocabulary]:
            best[trial.vocabulary], chosen[trial.vocabulary] = merit, trial.parameters
    return chosen


def scored_models(
    make: Callable[..., Model],
    trials: Sequence[Trial],
    train: Part,
    test: Part,
    ks: Sequence[int] = (WORDS_A_PHOTO,),
    description: str = "Scoring",
    seed: int = 0,
) -> Iterator[tuple[Trial, Model, Scorer]]:
    """Fit on `train` and score on `test`, doing only once whatever several trials share."""
    step = min(BATCH_PHOTOS, max(BATCH_PAIRS // train.size // FEWEST_BATCH_PHOTOS, 1) * FEWEST_BATCH_PHOTOS)
    photos = Part(test.inputs, test.labels)
    with task(description, len(trials) * test.size) as advance:
        for model, group in fitted_models(make, trials, train, seed):
            scorers = [Scorer(test.labels[trial.vocabulary], ks, test.scratch) for trial, _ in group]
            batches = (
                ((seed + start) % 2**32, photos.take(slice(start, start + step)))
                for start in range(0, test.size, step)
            )
            for tallies in run_batches(partial(_tallies, model, group, ks), batches, "caller"):
                for scorer, batch in zip(scorers, tallies, strict=True):
                    scorer.take(batch)
                    advance(len(batch.top_words))
            for trial, variant in group:
                yield trial, variant, scorers.pop(0)


def _tallies(
    model: Model, group: Sequence[tuple[Trial, Model]], ks: Sequence[int], batch: tuple[int, Part]
) -> list[Tally]:
    """One batch under each variant of a model. It has its own seed, so it may run anywhere, in any order."""
    seed, photos = batch
    seed_globally(seed)
    inputs, tallies = photos.inputs, []
    shared = model.similarity(lent(model, inputs)) if isinstance(model, SimilarityModel) else inputs
    for trial, variant in group:
        truth = photos.labels[trial.vocabulary]
        tallies.append(tally(truth, ks, *predict(variant, shared, truth.shape or (0, 0))))
    return tallies


def fit(make: Callable[..., Model], trial: Trial, train: Part, seed: int) -> Model:
    """A new model with the trial's parameters, fitted on its vocabulary."""
    seed_globally(seed)
    model, words = make(**trial.parameters), trial.vocabulary
    model.fit(
        lent(model, train.inputs), lent(model, train.labels[words]), **train.fit_arguments.get(words, {})
    )
    return model


def predict(model: Model, shared: Any, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray | None]:
    """Scores that choose words and, if the model has others, those that rank photos.

    `shared` is the model's `similarity` of the inputs, or the inputs themselves if it has no such step.
    """
    if isinstance(model, SimilarityModel):
        scores, ranking = model.scores_and_ranking(shared)
    else:
        scores, rank = model.predict_scores(lent(model, shared)), getattr(model, "predict_ranking", None)
        ranking = rank(lent(model, shared)) if rank else None
    return as_scores(scores, shape), None if ranking is None else as_scores(ranking, shape)


def fitted_models(
    make: Callable[..., Model], trials: Sequence[Trial], train: Part, seed: int
) -> Iterator[tuple[Model, list[tuple[Trial, Model]]]]:
    """Yield each distinct way of comparing photos, with the trials that share it and the model of each."""
    sample = make()
    shares = isinstance(sample, SimilarityModel)
    for_words = sample.word_parameters if isinstance(sample, SimilarityModel) else ()
    for_queries = getattr(sample, "query_parameters", ())

    def only(trial: Trial, names: Sequence[str]) -> Parameters:
        return {name: value for name, value in trial.parameters.items() if name in names}

    fits: dict[str, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        for_fit = [name for name in trial.parameters if name not in (*for_words, *for_queries)]
        key = repr((only(trial, for_fit), None if shares else trial.vocabulary))
        fits[key][repr(only(trial, for_queries))].append(trial)

    for groups in fits.values():
        fitted = fit(make, next(iter(groups.values()))[0], train, seed)
        for group in groups.values():
            model = copy.copy(fitted) if for_queries else fitted
            for name in for_queries:
                setattr(model, name, group[0].parameters.get(name, getattr(sample, name)))
            if isinstance(model, SimilarityModel):
                defaults = {name: getattr(sample, name) for name in for_words}
                variants = [
                    model.with_words(
                        train.labels[trial.vocabulary],
                        **{
                            **defaults,
                            **only(trial, for_words),
                            **train.fit_arguments.get(trial.vocabulary, {}),
                        },
                    )
                    for trial in group
                ]
            else:
                variants = [model] * len(group)
            yield model, list(zip(group, variants, strict=True))
