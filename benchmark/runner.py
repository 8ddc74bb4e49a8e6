"""`bench`: tune each model on dev, fit it on train and dev, score it on test, and record the result."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from ..common.errors import CutlineError
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset.releases import load
from .cost import Cost
from .fitting.external_models import one_line_errors
from .results.records import Result, read_result, result_path
from .settings import BenchSettings
from .tasks.base import Entrant, Task, Track, exposure, find_task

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
    task: str = "annotation",
    release: str | None = None,
    encoder: str | None = None,
    categories: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    training_data_ends: date | None = None,
    force: bool = False,
    **options: Any,
) -> BenchReport:
    """Tune models on dev, score them on test, and record the results. One that fails stops no other.

    Parameters
    ----------
    workspace : str, Path or Workspace
    models : iterable of str, optional
        Names, `module:Class` or "all". The default is the `[bench]` setting, else the quick ones.
    vocabularies : iterable of str, optional
        The default is the `[bench]` setting, else all of the release's.
    task : {'annotation', 'retrieval', 'captioning'}, default='annotation'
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
    **options
        Other `[bench]` settings, in place of those in cutline.toml.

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
    options |= {"seed": seed, "seeds": seeds, "categories": categories and str(Path(categories).absolute())}
    settings = Workspace(workspace).settings("bench", BenchSettings, **options)
    doing = find_task(task).open(load(workspace, release), settings)
    chosen = doing.models(_listed(models), encoder)
    tracks = doing.tracks(_listed(vocabularies))
    report, loaded = BenchReport(doing.data.release.name), list[Entrant]()
    for unloaded in chosen:
        with _noting_failure(report, unloaded.name):
            loaded.append(unloaded.load())
    # A day that is given for a mixed run says nothing of the models that learn from the release alone.
    dated = [model for model in loaded if model.pretrained is not False] or loaded
    for model in loaded:
        with _noting_failure(report, model.name), one_line_errors(ours=model.is_built_in):
            entered = doing.tracks_of(model, tracks)
            results = _results(doing, model, entered, training_data_ends if model in dated else None, force)
            order, done = [track.name for track in entered], len(report.results)
            report.results += results
            report.results[done:] = sorted(report.results[done:], key=lambda r: order.index(r.vocabulary))
    report.failures = {one.name: report.failures[one.name] for one in chosen if one.name in report.failures}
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


def _results(
    task: Task[Any], model: Entrant, tracks: Sequence[Track], ends: date | None, force: bool
) -> Iterator[Result]:
    """The stored results that still hold, and then new ones."""
    settings, recipe = task.settings, task.recipe(model)
    seeds = range(settings.seed, settings.seed + (settings.seeds if model.is_random else 1))
    # Read even when forced, so that a result in a newer format is refused.
    stored = {
        track.name: found for track in tracks if (found := _stored(task, model.name, track, recipe, seeds))
    }
    # A user's cut-off holds until the model changes.
    earlier = next((r.training_data_ends for r in stored.values() if r.cutoff_source == "user"), None)
    cutoff = model.training_cutoff(ends or earlier)
    seen = {track.name: exposure(track, cutoff, model.pretrained) for track in tracks}
    kept = {} if force else stored
    yield from (result.amended(task.data.workspace, seen[name]) for name, result in kept.items())
    if todo := [track for track in tracks if track.name not in kept]:
        log.info("Running %s on %s", model.name, ", ".join(track.name for track in todo))
        with Cost() as cost:
            all_scored = list(task.run(model, todo, seeds, cost))
        spent = {"seconds": round(cost.seconds / len(todo), 3), "peak_memory_mb": round(cost.peak_memory_mb)}
        for scored in all_scored:
            yield task.record(
                scored, model=model.name, recipe=recipe, seed=seeds.start, **spent, **seen[scored.track.name]
            )


def _stored(task: Task[Any], model: str, track: Track, recipe: str, seeds: range) -> Result | None:
    """The result that a run would only make again."""
    release = task.data.release
    r = read_result(result_path(release.workspace, release.name, task.data.coverage, model, track.name))
    current = release.fingerprint, track.digest, recipe, seeds.start, len(seeds)
    return r if r and (r.fingerprint, r.words_digest, r.recipe, r.seed, r.seeds) == current else None
