"""What a task provides. Reusing, recording, marking, ranking and comparing results are the same for all.

A new task is a name in `common/tasks.py`, a subclass of `Task` in `tasks/NAME/task.py`, and its measures in
`results/measures.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

import pandas as pd

from ...common.errors import CutlineError
from ...common.tasks import TASK_NAMES, TaskName
from ...common.workspace import Workspace
from ...dataset.releases import Release
from ..cost import Cost
from ..fitting.cutoffs import Cutoff
from ..fitting.inputs import input_version
from ..fitting.spec import ModelSpec, Parameters
from ..metrics.aggregates import interval, stated
from ..results.contamination import contamination
from ..results.records import Result, replicates_table
from ..results.statistics import Replicates
from ..settings import BenchSettings
from .photos import TRAIN_AND_DEV, ReleasePhotos


class Entrant(Protocol):
    """What is recorded of any task's model. `ModelSpec` is one, and describes the members."""

    @property
    def name(self) -> str: ...
    @property
    def cache_key(self) -> str: ...
    @property
    def is_built_in(self) -> bool: ...
    @property
    def is_random(self) -> bool: ...
    @property
    def pretrained(self) -> bool | None: ...
    def training_cutoff(self, given: date | None = None) -> Cutoff: ...


Model = TypeVar("Model", bound=Entrant, covariant=True)


class Unloaded(Protocol[Model]):
    """A model that is not imported yet, so that one which cannot be stops no other."""

    @property
    def name(self) -> str: ...
    def load(self) -> Model: ...


@dataclass(frozen=True)
class Track:
    """One board of a task."""

    name: str  # a result's `vocabulary`, and part of its file's name; no two tasks share one
    digest: str  # of what else must be the same on one board, such as the words or a sample of photos
    photos: pd.DataFrame  # the test photos that are scored


@dataclass(frozen=True)
class Scored:
    """What a task made of one model on one track."""

    track: Track
    runs: Sequence[Mapping[str, Replicates]]  # for each seed, every figure
    tables: Mapping[
        str, pd.DataFrame
    ]  # 'photos', which has the column id, and any others in `records.TABLES`
    fields: Mapping[str, Any] = field(default_factory=dict)  # of `Result`, such as `parameters` and `chance`


class Paired(NamedTuple):
    """Two results' first measure on the same photos."""

    a: Replicates
    b: Replicates
    words: int = 0


class Task(ABC, Generic[Model]):
    """One task on one release."""

    name: ClassVar[TaskName]
    reserved_names: ClassVar[tuple[str, ...]] = ()  # of its own models, which no submission may take

    def __init__(self, data: ReleasePhotos, settings: BenchSettings) -> None:
        self.data, self.settings = data, settings

    @classmethod
    def open(cls, release: Release, settings: BenchSettings) -> "Task[Model]":
        return cls(ReleasePhotos(release), settings)

    @abstractmethod
    def tracks(self, vocabularies: Sequence[str]) -> list[Track]:
        """The boards to score, from the user's `--vocabulary` options and the settings."""

    def track_of_file(self, vocabulary: str | None) -> Track:
        """The one board that a submission is for."""
        (track,) = self.tracks([vocabulary] if vocabulary else [])
        return track

    def tracks_of(self, model: Any, tracks: Sequence[Track]) -> Sequence[Track]:
        """The boards that one model is scored on, where that depends on the model."""
        return tracks

    @abstractmethod
    def models(self, names: Sequence[str], encoder: str | None) -> Sequence[Unloaded[Model]]:
        """The models with these names or, with none, those that run by default."""

    def recipe(self, model: Any) -> str:
        """Changes with whatever would change the model's figures, so that a stale result is run again."""
        return model.cache_key

    @abstractmethod
    def run(self, model: Any, tracks: Sequence[Track], seeds: range, cost: Cost) -> Iterable[Scored]:
        """Tune, fit and score a model. What is not the model's own work goes in `cost.paused()`."""

    @abstractmethod
    def score_file(self, path: Path, track: Track, *, allow_missing: bool) -> Scored:
        """Score a submission."""

    @classmethod
    def score_export(
        cls, path: Path, export: pd.DataFrame, split: str, vocabulary: str | None, *, allow_missing: bool
    ) -> Mapping[str, Replicates]:
        """Score a submission on one split of an export's table, or on a hidden one only check its form."""
        raise CutlineError(f"{cls.name} cannot be scored from an export")

    @classmethod
    @abstractmethod
    def rejudge(
        cls, pair: Sequence[Result], workspace: Workspace, subsets: Sequence[pd.DataFrame]
    ) -> tuple[list[Paired | None], dict[str, Paired]]:
        """From two results' tables: their first measure on each subset, and by category on the first.

        A subset is rows of `Release.photos`, and the first holds all the others. None is for one that has
        nothing to score.
        """

    def record(self, scored: Scored, **about_the_model: Any) -> Result:
        """Store a result, with the means over its seeds and their intervals."""
        release, track = self.data.release, scored.track
        pooled = {name: Replicates.of_seeds([run[name] for run in scored.runs]) for name in scored.runs[0]}
        estimates = {name: figure.estimate() for name, figure in pooled.items()}
        words = scored.fields.get("words", 0)
        result = Result(
            task=self.name,
            vocabulary=track.name,
            words_digest=track.digest,
            metrics=stated({name: estimate.value for name, estimate in estimates.items()}),
            intervals={name: interval(name, estimate, words) for name, estimate in estimates.items()},
            release=release.name,
            fingerprint=release.fingerprint,
            coverage=self.data.coverage,
            train_photos=len(self.data.photos(TRAIN_AND_DEV)),
            test_photos=len(track.photos),
            stories=track.photos["story"].nunique(),
            cutline_version=version("cutline"),
            seeds=len(scored.runs),
            created=datetime.now(UTC).replace(microsecond=0),
            **{**scored.fields, **about_the_model},
        )
        result.save(release.workspace, {**scored.tables, "replicates": replicates_table(self.name, pooled)})
        return result


def find_task(name: str) -> type[Task[Any]]:
    """The task with this name. No other is imported, since each has heavy libraries of its own."""
    if name.lower() not in TASK_NAMES:
        raise CutlineError(f"there is no task '{name}'; use {', '.join(TASK_NAMES)}")
    import_module(f"{__package__}.{name.lower()}.task")
    return next(task for task in Task.__subclasses__() if task.name == name.lower())


def exposure(track: Track, cutoff: Cutoff, pretrained: bool | None = None) -> dict[str, Any]:
    """A result's fields about what its model may have seen."""
    return {
        "training_data_ends": cutoff.day,
        "cutoff_source": cutoff.source,
        "pretrained": pretrained,
        "contamination": contamination(track.photos["published"], cutoff.day, pretrained),
    }


def described(spec: ModelSpec, parameters: Parameters) -> dict[str, Any]:
    """A result's fields about a model that was fitted with these parameters."""
    return {
        "parameters": spec.published(parameters),
        "inputs": input_version(spec.input_kind),
        "encoder": spec.encoder,
        "encoder_revision": spec.encoder_revision,
        "text_prior": spec.text_prior,
    }
