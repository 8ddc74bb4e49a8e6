"""`bench`: tune each model on dev, fit it on train and dev, score it on test, and record the result."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from ..common.errors import CutlineError
from ..common.workspace import Workspace, WorkspaceLike
from .cost import Cost
from .fitting.external_models import one_line_errors
from .fitting.inputs import input_version
from .fitting.registry import choose
from .fitting.spec import ModelSpec
from .fitting.tuning import Trial, scored_models, tune
from .results.contamination import contamination
from .results.records import Result, read_result, result_path
from .settings import BenchSettings
from .tasks.annotation.experiment import TEST, Experiment, open_experiment, scorable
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
    seeds: int | None = None,
    training_data_ends: date | None = None,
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
        Of held-out photos and models' random numbers. The default is the setting, else 0.
    seeds : int, optional
        How many times a model that declares itself random is run. The default is the setting, else 3.
    training_data_ends : date, optional
        The last day of the models' pretraining data, in place of what they declare. Results keep it.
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
    settings = Workspace(workspace).settings("bench", BenchSettings, seed=seed, seeds=seeds)
    experiment = open_experiment(workspace, release, categories)
    chosen = choose(_listed(models) or settings.models, len(experiment.release.photos), encoder)
    names = scorable(experiment, _listed(vocabularies) or settings.vocabularies)
    digests = {name: words_digest(experiment, name) for name in names}
    report = BenchReport(experiment.release.name)
    specs = []
    for model in chosen:
        with _noting_failure(report, model.name):
            specs.append(model.load())
    # A day that is given for a mixed run says nothing of the models that learn from the release alone.
    dated = [spec for spec in specs if spec.pretrained is not False] or specs
    for spec in specs:
        results: dict[str, Result] = {}
        runs = range(settings.seed, settings.seed + (settings.seeds if spec.is_random else 1))
        with _noting_failure(report, spec.name), one_line_errors(ours=spec.is_built_in):
            # Read even when forced, so that a result in a newer format is refused.
            stored = _stored(experiment, spec, digests, runs)
            exposure = _exposure(experiment, spec, training_data_ends if spec in dated else None, stored)
            results |= (
                {} if force else {r.vocabulary: r.amended(experiment.workspace, exposure) for r in stored}
            )
            if todo := [name for name in names if name not in results]:
                log.info("Running %s on %s", spec.name, ", ".join(todo))
                results |= {r.vocabulary: r for r in _run(experiment, spec, todo, runs, exposure)}
        report.results += [results[name] for name in names if name in results]
    report.failures = {
        model.name: report.failures[model.name] for model in chosen if model.name in report.failures
    }
    return report


@contextmanager
def _noting_failure(report: BenchReport, model: str) -> Iterator[None]:
    try:
        yield
    except CutlineError as error:
        if os.environ.get("CUTLINE_DEBUG"):
            raise
        report.failures[model] = str(error)


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _stored(experiment: Experiment, spec: ModelSpec, digests: dict[str, str], seeds: range) -> list[Result]:
    """The results that a run would only make again."""
    release = experiment.release
    paths = (result_path(release.workspace, release.name, experiment.coverage, spec.name, v) for v in digests)
    current = release.fingerprint, spec.cache_key, seeds.start, len(seeds)
    return [
        r
        for r in filter(None, map(read_result, paths))
        if (r.fingerprint, r.recipe, r.seed, r.seeds) == current
        and r.words_digest == digests.get(r.vocabulary)
    ]


def _exposure(
    experiment: Experiment, spec: ModelSpec, given: date | None, stored: Iterable[Result]
) -> dict[str, Any]:
    """A result's fields about what the model may have seen. A user's day holds until the model changes."""
    earlier = next((result.training_data_ends for result in stored if result.cutoff_source == "user"), None)
    cutoff = spec.training_cutoff(given or earlier)
    return {
        "training_data_ends": cutoff.day,
        "cutoff_source": cutoff.source,
        "pretrained": spec.pretrained,
        "contamination": contamination(experiment.photos(TEST)["published"], cutoff.day, spec.pretrained),
    }


def _run(
    experiment: Experiment,
    spec: ModelSpec,
    vocabularies: Sequence[str],
    seeds: range,
    exposure: dict[str, Any],
) -> Iterator[Result]:
    known, test = experiment.known(spec, vocabularies), experiment.test(spec, vocabularies)
    outcomes: dict[str, Outcome] = {}
    with Cost() as cost:
        chosen = tune(spec, known, experiment.is_dev, seed=seeds.start)
        trials = [Trial(name, parameters) for name, parameters in chosen.items()]
        for seed in seeds:
            runs = scored_models(
                spec, trials, known, test, KS, f"Scoring {spec.name}", seed % 2**32, experiment.blocks
            )
            for (vocabulary, _), model, scorer in runs:
                with cost.paused():
                    if vocabulary in outcomes:
                        outcomes[vocabulary].add_run(scorer)
                    else:
                        outcomes[vocabulary] = Outcome(experiment, vocabulary, scorer)
                        outcomes[vocabulary].explain(spec, model, test.inputs)
    for vocabulary, outcome in outcomes.items():
        yield outcome.save(
            model=spec.name,
            parameters=spec.published(chosen[vocabulary]),
            inputs=input_version(spec.input_kind),
            encoder=spec.encoder,
            encoder_revision=spec.encoder_revision,
            text_prior=spec.text_prior,
            recipe=spec.cache_key,
            seed=seeds.start,
            seconds=round(cost.seconds / len(outcomes), 3),
            peak_memory_mb=round(cost.peak_memory_mb),
            **exposure,
        )
