"""`bench`: tune each model on dev, fit it on train and dev, score it on test, and record the result."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common.errors import CutlineError
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset.releases import load
from .cost import Cost
from .fitting.external_models import one_line_errors
from .fitting.inputs import encoder_revision, input_version
from .fitting.registry import Entry, choose
from .fitting.tuning import Parameters, Part, Trial, scored_models, tune
from .results.records import Result, read_result, result_path
from .settings import BenchSettings
from .tasks.annotation.experiment import KNOWN, TEST, VISUAL, Experiment
from .tasks.annotation.outcome import KS, Outcome, words_digest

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
    encoder: str | None = None,
    categories: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    force: bool = False,
) -> BenchReport:
    """Score `models` on `vocabularies` of a release: by default the quick ones, on all, of the newest.

    Stored results are reused unless `force` is set. A model that fails does not stop the others.
    """
    settings = Workspace(workspace).settings("bench", BenchSettings, seed=seed)
    experiment = open_experiment(workspace, release, categories)
    entries = choose(_listed(models) or settings.models, len(experiment.release.photos), encoder)
    names = scorable(experiment, _listed(vocabularies) or settings.vocabularies)
    digests = {name: words_digest(experiment, name) for name in names}
    report = BenchReport(experiment.release.name)
    for entry in entries:
        results: dict[str, Result] = {}
        try:
            with one_line_errors(ours=entry.is_ours):
                # Read even when forced, so that a result in a newer format is refused.
                stored = _stored(experiment, entry, digests, settings.seed)
                results |= {} if force else stored
                if todo := [name for name in names if name not in results]:
                    log.info("Running %s on %s", entry.name, ", ".join(todo))
                    results |= {r.vocabulary: r for r in _run(experiment, entry, todo, settings.seed)}
        except CutlineError as error:
            if os.environ.get("CUTLINE_DEBUG"):
                raise
            report.failures[entry.name] = str(error)
        report.results += [results[name] for name in names if name in results]
    return report


def open_experiment(
    workspace: WorkspaceLike, release: str | None, categories: str | os.PathLike[str] | None = None
) -> Experiment:
    """A release, with the words' categories from this file or else from the one that the settings name."""
    chosen = load(workspace, release)
    configured = chosen.workspace.settings("bench", BenchSettings).categories
    overrides = Path(categories) if categories else chosen.workspace.root / configured if configured else None
    experiment = Experiment(chosen, overrides)
    if missing := experiment.coverage.missing:
        log.warning(
            "%d photos of the release are absent or damaged, so results are marked as partial.", missing
        )
    return experiment


def scorable(experiment: Experiment, asked: Sequence[str]) -> list[str]:
    """The vocabularies asked for, or else the release's, without any that has no word in the test split."""
    names = list(dict.fromkeys(name.lower() for name in asked)) or experiment.release.vocabularies
    empty = [v for v in names if not (experiment.labels(v, TEST).nnz and experiment.labels(v, KNOWN).nnz)]
    problem = f"cannot score {', '.join(empty)}: no word is in both a training photo and a test photo"
    if VISUAL in empty and not experiment.terms(VISUAL):
        problem += "; no word of this release counts as visual, but --categories can name some"
    if empty == names:
        raise CutlineError(problem)
    if empty:
        log.warning("%s", problem)
    return [name for name in names if name not in empty]


def choose_parameters(experiment: Experiment, entry: Entry, known: Part, seed: int) -> dict[str, Parameters]:
    """Tune a model for each vocabulary."""
    return tune(entry.make, entry.grid_for(known.size), known, experiment.is_dev, seed=seed, name=entry.name)


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _stored(experiment: Experiment, entry: Entry, digests: dict[str, str], seed: int) -> dict[str, Result]:
    release, recipe, stored = experiment.release, entry.recipe, {}
    for vocabulary, digest in digests.items():
        r = read_result(
            result_path(release.workspace, release.name, experiment.coverage, entry.name, vocabulary)
        )
        if r and (r.fingerprint, r.words_digest, r.recipe, r.seed) == (
            release.fingerprint,
            digest,
            recipe,
            seed,
        ):
            stored[vocabulary] = r
    return stored


def _run(experiment: Experiment, entry: Entry, vocabularies: Sequence[str], seed: int) -> Iterator[Result]:
    known, test = experiment.known(entry, vocabularies), experiment.test(entry, vocabularies)
    outcomes = []
    with Cost() as cost:
        chosen = choose_parameters(experiment, entry, known, seed)
        trials = [Trial(name, parameters) for name, parameters in chosen.items()]
        for trial, model, scorer in scored_models(
            entry.make, trials, known, test, KS, f"Scoring {entry.name}", seed
        ):
            with cost.paused():
                outcomes.append(Outcome(experiment, trial.vocabulary, scorer, seed))
                outcomes[-1].explain(model, test.inputs)
    for outcome in outcomes:
        yield outcome.save(
            model=entry.name,
            parameters=json.loads(json.dumps(chosen[outcome.vocabulary], default=repr)),
            inputs=input_version(entry.inputs),
            encoder=entry.encoder,
            encoder_revision=encoder_revision(entry.inputs),
            recipe=entry.recipe,
            training_data_ends=entry.training_data_ends,
            seconds=round(cost.seconds / len(outcomes), 3),
            peak_memory_mb=round(cost.peak_memory_mb),
        )
