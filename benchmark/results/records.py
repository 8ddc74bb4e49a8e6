"""Stored results: a JSON record for each model and vocabulary, with its per-word and per-photo values."""

import json
import logging
import re
from collections.abc import Collection, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from ...common.errors import CutlineError
from ...common.files import write_atomically, write_together
from ...common.formats import RESULT, check_format
from ...common.tasks import TaskName
from ...common.workspace import Workspace, WorkspaceLike
from ..digests import digest
from .contamination import MARKS, Contamination, contamination
from .measures import MEASURES_OF
from .parameters import publishable
from .statistics import TOO_LITTLE, Replicates

TABLES = ("photos", "words", "replicates", "places")  # all that a result may have
LEGACY_MARK = "‡"
# Our models that learned from the release alone. No other model could take one of their names.
_NOT_PRETRAINED_IN_FORMAT_1 = (
    *("frequency", "crm", "crm-original", "crm-voting", "mbrm"),
    *("cooccurrence", "translation", "cmrm", "pwdd", "pwdd-unweighted"),
)

log = logging.getLogger(__name__)


class PhotoSet(BaseModel):
    """Which of a release's photos were at hand. Results are compared only where `digest` is the same."""

    digest: str
    used: int
    missing: int


class Day(BaseModel):
    """The test photos of one day."""

    days: int  # since the last day that the model learned from
    photos: int
    precision: float  # the share of right words among each photo's best five
    chance: float | None = None  # what equal scores get; not in format 1


class Result(BaseModel):
    """One model's figures on one vocabulary of one release, as `bench` and `submit` return and store them.

    Attributes
    ----------
    model, task, vocabulary, release : str
        What was scored, and on what. A task without words names its board in `vocabulary`.
    metrics : dict of str to float
        Each figure by its name, such as ``map``.
    intervals : dict of str to (float, float) or None
        The 95% interval of each figure, over stories, words and seeds. None where there is too little data.
    chance, truth : dict of str to float
        The same figures for equal scores, and for the true labels.
    contamination : {'none', 'possible', 'unknown'}
        Whether the model may have seen the test photos before.
    parameters : dict
        The model's, as chosen on dev.
    by_day : list of Day
        Precision for each number of days since the last training day.
    fingerprint : str
        The release's.
    coverage : PhotoSet
        How many of the release's photos were used and missing.
    train_photos, test_photos, stories, words : int
        What was learned from, and what was scored.
    sample : str or None
        Which of the test photos were scored, where it may not be all: a pool of retrieval, for one.
    seeds : int
        The runs that the figures are means of. The tables of words and photos are the first run's.
    words_left_out : int
        Words that were not scored, because no test photo has them.
    category_words : dict of str to int
        The scored words of each category.
    inputs, encoder, encoder_revision, text_prior, cutline_version, seed, created
        What made it. `inputs` is the version of the features.
    recipe, words_digest : str
        Hashes of the model's code and settings, and of the words and their categories.
    training_data_ends : date or None
        The last day of the model's pretraining data.
    cutoff_source : str
        Where that day came from: 'user', 'declared', 'table' or 'revision'.
    pretrained : bool or None
        False if the model learned from the release alone, and None if that is not known.
    seconds, peak_memory_mb : float or None
        Of tuning, fitting and scoring. The time is shared among the vocabularies that ran together.

    Examples
    --------
    >>> result = bench("workspace", ["crm"], ["first-sentence"]).results[0]
    >>> result.metrics["map"], result.intervals["map"]
    >>> result.table("workspace", "words").nlargest(10, "average_precision")
    """

    format_version: int = RESULT
    model: str
    task: TaskName = "annotation"
    vocabulary: str
    metrics: dict[str, int | float]
    intervals: dict[str, tuple[float, float] | None]
    chance: dict[str, int | float] = {}
    truth: dict[str, int | float] = {}
    contamination: Contamination = "unknown"
    parameters: dict[str, Any] = {}
    by_day: list[Day] = []
    release: str
    fingerprint: str
    coverage: PhotoSet
    words_digest: str
    train_photos: int
    test_photos: int
    stories: int | None = None
    sample: str | None = None
    words: int = 0
    words_left_out: int = 0
    category_words: dict[str, int] = {}
    inputs: str = ""
    encoder: str | None = None
    encoder_revision: str | None = None
    text_prior: bool = False
    recipe: str
    training_data_ends: date | None = None
    cutoff_source: str = ""
    pretrained: bool | None = None
    cutline_version: str
    seed: int
    seeds: int = 1
    seconds: float | None = None
    peak_memory_mb: float | None = None
    created: datetime

    @property
    def is_legacy(self) -> bool:
        """Whether it is in format 1, whose intervals are over words alone, and which cannot be tested."""
        return self.format_version < 2

    @property
    def tables(self) -> tuple[str, ...]:
        """The tables that it cannot do without."""
        if self.task != "annotation":
            return "photos", "replicates"
        return ("photos", "words") if self.is_legacy else ("photos", "words", "replicates")

    def has_rankings(self, workspace: Workspace) -> bool:
        """Whether it can be scored again on a part of its photos. See `drop_rankings`."""
        return self.task == "captioning" or table_path(self.path(workspace), "places").exists()

    @property
    def metric(self) -> str:
        """The one that its task ranks by."""
        return next(iter(MEASURES_OF[self.task]))

    @property
    def score(self) -> float:
        return self.metrics[self.metric]

    @property
    def label(self) -> str:
        """The model's name, marked unless it is known never to have seen the test photos."""
        return self.model + MARKS[self.contamination]

    @property
    def about(self) -> str:
        """What a row says beside the model's name."""
        facts = {
            self.encoder or "": self.encoder,
            "text prior": self.text_prior,
            "submitted": self.inputs == "submitted",
            f"{self.seeds} seeds": self.seeds > 1,
        }
        return ", ".join(fact for fact, holds in facts.items() if holds)

    def interval_text(self, name: str) -> str:
        if not (interval := self.intervals.get(name)):
            return TOO_LITTLE
        low, high = (format(bound, ".0f" if name.startswith("n_plus") else ".3f") for bound in interval)
        return f"{low}–{high}" + (f" {LEGACY_MARK}" if self.is_legacy else "")

    def as_shown(self, first_test_day: date | None) -> "Result":
        """A record in format 1 with its contamination, if that can be told, and without the user's paths."""
        if not self.is_legacy:
            return self
        published = pd.to_datetime(pd.Series([first_test_day]), utc=True)
        pretrained = False if self.model in _NOT_PRETRAINED_IN_FORMAT_1 else None
        shown = {
            "pretrained": pretrained,
            "contamination": contamination(published, self.training_data_ends, pretrained),
            "parameters": publishable(self.parameters),
            "encoder": self.encoder and re.sub(r"(?<![^+])/[^+]*/", "", self.encoder),
        }
        return self.model_copy(update=shown)

    def replicates(self, workspace: WorkspaceLike, name: str) -> Replicates:
        """One of its leaderboard's measures under the jackknife, to be paired with another model's."""
        row = self.table(workspace, "replicates").set_index("metric").to_dict("index")[name]
        return Replicates(row["grids"].reshape(row["shape"]), row["degrees"], unseen=row.get("unseen", 0))

    def path(self, workspace: Workspace) -> Path:
        return result_path(workspace, self.release, self.coverage, self.model, self.vocabulary)

    def table(self, workspace: WorkspaceLike, table: str) -> pd.DataFrame:
        """The values behind the figures: a row for each of the 'words', or for each of the test 'photos'."""
        path = table_path(self.path(Workspace(workspace)), table)
        try:
            return pd.read_parquet(path)
        except (ValueError, OSError) as error:
            raise CutlineError(f"{path} is damaged; 'cutline bench --force' makes it again") from error

    def amended(self, workspace: Workspace, fields: Mapping[str, Any]) -> "Result":
        """The same figures with other facts about the model, stored in place of this record."""
        if (changed := self.model_copy(update=fields)) != self:
            write_atomically(self.path(workspace), changed.model_dump_json(indent=1).encode())
        return changed

    def save(self, workspace: Workspace, tables: Mapping[str, pd.DataFrame]) -> None:
        """The record goes first and comes back last, so a record never stands beside another run's tables."""
        path = self.path(workspace)
        files = {table_path(path, name): table_bytes(table) for name, table in tables.items()}
        write_together(files | {path: self.model_dump_json(indent=1).encode()}, withdraw=path)


def table_bytes(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def drop_rankings(workspace: Workspace, release: str, models: Collection[str]) -> None:
    """Delete these models' tables `places`, which grow as photos times words and so dwarf the others.

    Every figure, interval and test on the whole test split stays, but `compare` loses its breakdowns. So
    nothing is deleted where another model has such a table, which someone may compare with these.
    """
    paths = list((workspace.results / release).rglob("*.places.parquet"))
    if {path.name.partition(".")[0] for path in paths} <= set(map(slug, models)):
        for path in paths:
            path.unlink(missing_ok=True)


def replicates_table(task: str, figures: Mapping[str, Replicates]) -> pd.DataFrame:
    """The table that `Result.replicates` reads."""
    rows = [
        (name, f.grids.ravel(), f.grids.shape, f.degrees, f.unseen)
        for name, f in figures.items()
        if name in MEASURES_OF[task]
    ]
    return pd.DataFrame(rows, columns=["metric", "grids", "shape", "degrees", "unseen"])


def results_folder(workspace: Workspace, release: str, coverage: PhotoSet) -> Path:
    return workspace.results / release / (f"partial-{coverage.digest}" if coverage.missing else "")


def result_path(workspace: Workspace, release: str, coverage: PhotoSet, model: str, vocabulary: str) -> Path:
    return results_folder(workspace, release, coverage) / f"{slug(model)}.{vocabulary}.json"


def slug(name: str) -> str:
    """A file name for any text, which differs for names that differ, also where letter case is ignored."""
    safe = re.sub(r"[^a-z0-9-]+", "-", name.lower())[:60]
    return safe if safe == name else f"{safe}-{digest(name, digits=8)}"


def read_result(path: Path, *, with_tables: bool = True) -> Result | None:
    """The record at `path`, or None if it is absent or damaged. One in a newer format is an error."""
    try:
        record = json.loads(path.read_bytes())
        check_format(path, record["format_version"], RESULT)
        result = Result.model_validate(record)
        if with_tables and not all(table_path(path, table).exists() for table in result.tables):
            raise ValueError("its tables are missing")
        return result
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError):
        log.warning("The result %s is damaged and is left out; 'cutline bench' makes it again.", path)
        return None


def read_results(workspace: Workspace, release: str, *, thinned: bool = False) -> list[Result]:
    """Every result of the release with this name or, if `thinned`, those left without their tables."""
    paths = (thinned_results(workspace, release) if thinned else workspace.results / release).rglob("*.json")
    return [result for path in sorted(paths) if (result := read_result(path, with_tables=not thinned))]


def thinned_results(workspace: Workspace, release: str) -> Path:
    return workspace.thinned / release / "results"


def table_path(record: Path, table: str) -> Path:
    return record.with_suffix(f".{table}.parquet")
