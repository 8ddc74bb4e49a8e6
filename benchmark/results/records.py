"""Stored results: a JSON record for each model and vocabulary, with its per-word and per-photo values."""

import hashlib
import json
import logging
import re
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from ...common.errors import CutlineError
from ...common.files import write_together
from ...common.formats import RESULT, check_format
from ...common.workspace import Workspace, WorkspaceLike

TABLES = ("words", "photos")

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


class Result(BaseModel):
    """One model's figures on one vocabulary of one release, as `bench` and `submit` return and store them.

    Attributes
    ----------
    model, vocabulary, release : str
        What was scored, and on what.
    metrics : dict of str to float
        Each figure by its name, such as ``map``.
    intervals : dict of str to (float, float)
        The 95% interval of each figure.
    parameters : dict
        The model's, as chosen on dev.
    by_day : list of Day
        Precision for each number of days since the last training day.
    fingerprint : str
        The release's.
    coverage : PhotoSet
        How many of the release's photos were used and missing.
    train_photos, test_photos, words : int
        What was learned from, and what was scored.
    words_left_out : int
        Words that were not scored, because no test photo has them.
    category_words : dict of str to int
        The scored words of each category.
    inputs, encoder, encoder_revision, cutline_version, seed, created
        What made it. `inputs` is the version of the features.
    recipe, words_digest : str
        Hashes of the model's code and settings, and of the words and their categories.
    training_data_ends : date or None
        The last day of the model's pretraining data.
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
    vocabulary: str
    metrics: dict[str, int | float]
    intervals: dict[str, tuple[float, float]]
    parameters: dict[str, Any]
    by_day: list[Day]
    release: str
    fingerprint: str
    coverage: PhotoSet
    words_digest: str
    train_photos: int
    test_photos: int
    words: int
    words_left_out: int
    category_words: dict[str, int]
    inputs: str
    encoder: str | None = None
    encoder_revision: str | None = None
    recipe: str
    training_data_ends: date | None = None
    cutline_version: str
    seed: int
    seconds: float | None
    peak_memory_mb: float | None
    created: datetime

    def path(self, workspace: Workspace) -> Path:
        return result_path(workspace, self.release, self.coverage, self.model, self.vocabulary)

    def table(self, workspace: WorkspaceLike, table: str) -> pd.DataFrame:
        """The values behind the figures: a row for each of the 'words', or for each of the test 'photos'."""
        path = table_path(self.path(Workspace(workspace)), table)
        try:
            return pd.read_parquet(path)
        except (ValueError, OSError) as error:
            raise CutlineError(f"{path} is damaged; 'cutline bench --force' makes it again") from error

    def save(self, workspace: Workspace, tables: Mapping[str, pd.DataFrame]) -> None:
        """The record goes first and comes back last, so a record never stands beside another run's tables."""
        path = self.path(workspace)
        files = {
            table_path(path, name): t.to_parquet(index=False, compression="zstd")
            for name, t in tables.items()
        }
        write_together(files | {path: self.model_dump_json(indent=1).encode()}, withdraw=path)


def results_folder(workspace: Workspace, release: str, coverage: PhotoSet) -> Path:
    return workspace.results / release / (f"partial-{coverage.digest}" if coverage.missing else "")


def result_path(workspace: Workspace, release: str, coverage: PhotoSet, model: str, vocabulary: str) -> Path:
    return results_folder(workspace, release, coverage) / f"{slug(model)}.{vocabulary}.json"


def slug(name: str) -> str:
    """A file name for any text, which differs for names that differ, also where letter case is ignored."""
    safe = re.sub(r"[^a-z0-9-]+", "-", name.lower())[:60]
    return safe if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def read_result(path: Path, *, with_tables: bool = True) -> Result | None:
    """The record at `path`, or None if it is absent or damaged. One in a newer format is an error."""
    try:
        record = json.loads(path.read_bytes())
        check_format(path, record["format_version"], RESULT)
        if with_tables and not all(table_path(path, table).exists() for table in TABLES):
            raise ValueError("its tables are missing")
        return Result.model_validate(record)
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
