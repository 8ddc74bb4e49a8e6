"""`bench`: tune each model on dev, fit it on train and dev, score it on test, and record the result."""

import logging
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ..dataset.errors import CutlineError
from ..dataset.releases import load
from ..dataset.workspace import WorkspaceLike
from .cost import Cost
from .experiment import KNOWN, TEST, Experiment
from .figures import all_figures, word_table
from .inputs import input_version
from .metrics import Scorer
from .registry import Entry, choose
from .results import Result, read_result, result_path
from .tuning import Parameters, Trial, run_trials, tune

WORDS_A_PHOTO = (5, 30)
PHOTOS_A_WORD = 5  # kept to show

log = logging.getLogger(__name__)


@dataclass
class BenchReport:
    release: str
    results: list[Result] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # each failed model's error


def bench(
    workspace: WorkspaceLike,
    models: Iterable[str] = (),
    vocabularies: Iterable[str] = (),
    *,
    release: str | None = None,
    seed: int = 0,
    force: bool = False,
) -> BenchReport:
    """Score `models` on `vocabularies` of a release: by default the quick ones, on all, of the newest.

    Stored results are reused unless `force` is set. A model that fails does not stop the others.
    """
    chosen = load(workspace, release)
    entries = choose(models, len(chosen.photos))
    experiment = Experiment(chosen)
    names = scorable(experiment, list(vocabularies))
    if missing := experiment.coverage.missing:
        log.warning("%d photos are absent or damaged, so these results are marked as partial.", missing)
    report = BenchReport(chosen.name)
    for entry in entries:
        results: dict[str, Result] = {}
        try:
            results |= {} if force else _stored(experiment, entry, names, seed)
            if todo := [name for name in names if name not in results]:
                log.info("Running %s on %s", entry.name, ", ".join(todo))
                results |= {result.vocabulary: result for result in _run(experiment, entry, todo, seed)}
        except Exception as error:
            cause = str(error) if isinstance(error, CutlineError) else f"{type(error).__name__}: {error}"
            report.failures[entry.name] = cause
            log.debug("%s failed", entry.name, exc_info=True)
        report.results += [results[name] for name in names if name in results]
    return report


def scorable(experiment: Experiment, asked: Sequence[str]) -> list[str]:
    """The vocabularies asked for, or else all, without any that has no word in the test split."""
    names = []
    for name in dict.fromkeys(name.lower() for name in asked) or experiment.release.vocabularies:
        if experiment.labels(name, TEST).nnz and experiment.labels(name, KNOWN).nnz:
            names.append(name)
        else:
            log.warning("The vocabulary %s cannot be scored: no test photo has any of its words.", name)
    if not names:
        raise CutlineError(
            f"the release {experiment.release.name} has nothing to score; it needs more photos"
        )
    return names


def choose_parameters(
    experiment: Experiment, entry: Entry, vocabularies: Sequence[str], seed: int
) -> dict[str, Parameters]:
    """Tune a model for each vocabulary. The global generators are seeded for models that use them."""
    random.seed(seed)
    np.random.seed(seed)
    known = experiment.part(KNOWN, entry.inputs, vocabularies, counts=entry.word_counts)
    is_dev = (experiment.photos(KNOWN)["split"] == "dev").to_numpy()
    return tune(entry.make, entry.grid, known, is_dev, seed=seed, name=entry.name)


def _stored(
    experiment: Experiment, entry: Entry, vocabularies: Sequence[str], seed: int
) -> dict[str, Result]:
    release = experiment.release
    current = (release.fingerprint, entry.recipe, seed)
    paths = (
        result_path(release.workspace, release.name, experiment.coverage, entry.name, v) for v in vocabularies
    )
    results = filter(None, map(read_result, paths))
    return {r.vocabulary: r for r in results if (r.fingerprint, r.recipe, r.seed) == current}


def _run(experiment: Experiment, entry: Entry, vocabularies: Sequence[str], seed: int) -> Iterator[Result]:
    known = experiment.part(KNOWN, entry.inputs, vocabularies, counts=entry.word_counts)
    test = experiment.part(TEST, entry.inputs, vocabularies)
    with Cost() as cost:
        chosen = choose_parameters(experiment, entry, vocabularies, seed)
        trials = [Trial(name, parameters) for name, parameters in chosen.items()]
        runs = run_trials(
            entry.make, trials, known, test, ks=WORDS_A_PHOTO, description=f"Scoring {entry.name}"
        )
        outcomes = [Outcome(experiment, trial.vocabulary, scorer, seed) for trial, scorer in runs]
    for outcome in outcomes:
        yield outcome.save(
            model=entry.name,
            parameters=chosen[outcome.vocabulary],
            inputs=input_version(entry.inputs),
            recipe=entry.recipe,
            training_data_ends=entry.training_data_ends,
            seconds=round(cost.seconds / len(outcomes), 3),
            peak_memory_mb=round(cost.peak_memory_mb),
        )


class Outcome:
    """All that is kept of one model's scores on the test split, which is small beside them."""

    def __init__(self, experiment: Experiment, vocabulary: str, scorer: Scorer, seed: int) -> None:
        self.experiment, self.vocabulary, self.seed = experiment, vocabulary, seed
        ids = experiment.photos(TEST)["id"].to_numpy(object)
        self.words = word_table(scorer)
        self.words.insert(0, "term", experiment.terms(vocabulary))
        self.words["top_photos"] = ids[scorer.top_photos(PHOTOS_A_WORD)].tolist()
        self.metrics, self.intervals = all_figures(self.words, scorer.annotations, seed)
        annotation = scorer.annotations[WORDS_A_PHOTO[0]]
        self.photos = pd.DataFrame(
            {
                "id": ids,
                "top_words": scorer.top_words.tolist(),
                "correct": annotation.photo_correct,
                "true_words": annotation.photo_relevant,
            }
        )

    def save(self, **about_the_model: Any) -> Result:
        release = self.experiment.release
        scored = int((self.words["test_photos"] > 0).sum())
        result = Result(
            vocabulary=self.vocabulary,
            metrics={name: round(v) if name.startswith("n_plus") else v for name, v in self.metrics.items()},
            intervals=self.intervals,
            release=release.name,
            fingerprint=release.fingerprint,
            coverage=self.experiment.coverage,
            train_photos=len(self.experiment.photos(KNOWN)),
            test_photos=len(self.photos),
            words=scored,
            words_left_out=len(self.words) - scored,
            cutline_version=version("cutline"),
            seed=self.seed,
            created=datetime.now(UTC).replace(microsecond=0),
            **about_the_model,
        )
        result.save(release.workspace, self.words, self.photos)
        return result
