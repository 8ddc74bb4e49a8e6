"""`bench`: tune each model on dev, fit it on train and dev, score it on test, and record the result."""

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
from .fitting.inputs import input_version
from .fitting.registry import choose
from .fitting.spec import ModelSpec
from .fitting.tuning import Trial, scored_models, tune
from .results.records import Result, read_result, result_path
from .settings import BenchSettings
from .tasks.annotation.experiment import TEST, TRAIN_AND_DEV, VISUAL, Experiment
from .tasks.annotation.outcome import KS, Outcome, words_digest

log = logging.getLogger(__name__)


@dataclass
class BenchReport:
    release: str
    results: list[Result] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # each failed model's error

    def raise_failures(self) -> None:
        if self.failures:
            raise CutlineError("; ".join(f"{name} failed: {cause}" for name, cause in self.failures.items()))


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
    """Tune models on dev, score them on test, and record the results. One that fails stops no other.

    Parameters
    ----------
    workspace : str, Path or Workspace
    models : iterable of str, optional
        Names, `module:Class` or "all". The default is the `[bench]` setting, else the quick ones.
    vocabularies : iterable of str, optional
        The default is the `[bench]` setting, else all of the release's.
    release : str, optional
        The default is the newest.
    encoder : str, optional
        A hub model or a folder, for each model that uses an encoder and names none with `@`.
    categories : str or Path, optional
        A table of words and their categories, which overrides Cutline's.
    seed : int, optional
        Of held-out photos, models' random numbers and intervals. The default is the setting, else 0.
    force : bool, default=False
        Run again what is recorded. Otherwise a result is reused until its code, words or inputs change.

    Returns
    -------
    BenchReport
        The `release`'s name, the `results`, and the `failures`: each failed model's error.

    Examples
    --------
    >>> from cutline.benchmark import bench
    >>> (result,) = bench("workspace", ["crm"], ["first-sentence"]).results  # doctest: +SKIP
    >>> result.metrics["map"]  # doctest: +SKIP
    """
    settings = Workspace(workspace).settings("bench", BenchSettings, seed=seed)
    experiment = open_experiment(workspace, release, categories)
    chosen = choose(_listed(models) or settings.models, len(experiment.release.photos), encoder)
    names = scorable(experiment, _listed(vocabularies) or settings.vocabularies)
    digests = {name: words_digest(experiment, name) for name in names}
    report = BenchReport(experiment.release.name)
    for model in chosen:
        results: dict[str, Result] = {}
        try:
            spec = model.load()
            with one_line_errors(ours=spec.is_built_in):
                # Read even when forced, so that a result in a newer format is refused.
                stored = _stored(experiment, spec, digests, settings.seed)
                results |= {} if force else stored
                if todo := [name for name in names if name not in results]:
                    log.info("Running %s on %s", spec.name, ", ".join(todo))
                    results |= {r.vocabulary: r for r in _run(experiment, spec, todo, settings.seed)}
        except CutlineError as error:
            if os.environ.get("CUTLINE_DEBUG"):
                raise
            report.failures[model.name] = str(error)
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
    empty = [
        v for v in names if not (experiment.labels(v, TEST).nnz and experiment.labels(v, TRAIN_AND_DEV).nnz)
    ]
    problem = f"cannot score {', '.join(empty)}: no word is in both a training photo and a test photo"
    if VISUAL in empty and not experiment.terms(VISUAL):
        problem += "; no word of this release counts as visual, but --categories can name some"
    if empty == names:
        raise CutlineError(problem)
    if empty:
        log.warning("%s", problem)
    return [name for name in names if name not in empty]


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _stored(experiment: Experiment, spec: ModelSpec, digests: dict[str, str], seed: int) -> dict[str, Result]:
    release = experiment.release
    paths = (result_path(release.workspace, release.name, experiment.coverage, spec.name, v) for v in digests)
    current = {(release.fingerprint, spec.cache_key, seed, *words) for words in digests.items()}
    stored = filter(None, map(read_result, paths))
    return {
        r.vocabulary: r
        for r in stored
        if (r.fingerprint, r.recipe, r.seed, r.vocabulary, r.words_digest) in current
    }


def _run(experiment: Experiment, spec: ModelSpec, vocabularies: Sequence[str], seed: int) -> Iterator[Result]:
    known, test = experiment.known(spec, vocabularies), experiment.test(spec, vocabularies)
    outcomes = []
    with Cost() as cost:
        chosen = tune(spec, known, experiment.is_dev, seed=seed)
        trials = [Trial(name, parameters) for name, parameters in chosen.items()]
        for trial, model, scorer in scored_models(
            spec, trials, known, test, KS, f"Scoring {spec.name}", seed
        ):
            with cost.paused():
                outcomes.append(Outcome(experiment, trial.vocabulary, scorer, seed))
                outcomes[-1].explain(spec, model, test.inputs)
    for outcome in outcomes:
        yield outcome.save(
            model=spec.name,
            parameters=spec.published(chosen[outcome.vocabulary]),
            inputs=input_version(spec.input_kind),
            encoder=spec.encoder,
            encoder_revision=spec.encoder_revision,
            recipe=spec.cache_key,
            training_data_ends=spec.training_data_ends,
            seconds=round(cost.seconds / len(outcomes), 3),
            peak_memory_mb=round(cost.peak_memory_mb),
        )
