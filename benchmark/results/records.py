"""Stored results: a JSON record for each model and vocabulary, with its per-word and per-photo values."""

import hashlib
import json
import logging
import re
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from ...common.errors import CutlineError
from ...common.files import write_together
from ...common.formats import RESULT as FORMAT_VERSION
from ...common.workspace import Workspace

Table = Literal["words", "photos"]
TABLES: tuple[Table, ...] = ("words", "photos")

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
    """One model's figures on one vocabulary of one release."""

    format_version: int = FORMAT_VERSION
    model: str
    vocabulary: str
    metrics: dict[str, int | float]
    intervals: dict[str, tuple[float, float]]
    parameters: dict[str, Any]  # as chosen on dev
    by_day: list[Day]
    release: str
    fingerprint: str
    coverage: PhotoSet
    words_digest: str  # of the words and their categories
    train_photos: int
    test_photos: int
    words: int  # that were scored
    words_left_out: int  # because no test photo has them
    category_words: dict[str, int]  # of those scored
    inputs: str  # the features' version
    encoder: str | None = None
    encoder_revision: str | None = None
    recipe: str
    training_data_ends: date | None = None
    cutline_version: str
    seed: int
    seconds: (
        float | None
    )  # of tuning, fitting and scoring, shared out over the vocabularies that ran together
    peak_memory_mb: float | None
    created: datetime

    def path(self, workspace: Workspace) -> Path:
        return result_path(workspace, self.release, self.coverage, self.model, self.vocabulary)

    def table(self, workspace: Workspace, table: Table) -> pd.DataFrame:
        """The values behind the figures: a row for each of the 'words', or for each of the test 'photos'."""
        path = table_path(self.path(workspace), table)
        try:
            return pd.read_parquet(path)
        except (ValueError, OSError) as error:
            raise CutlineError(f"{path} is damaged; 'cutline bench --force' makes it again") from error

    def save(self, workspace: Workspace, words: pd.DataFrame, photos: pd.DataFrame) -> None:
        """The record goes first and comes back last, so a record never stands beside another run's tables."""
        path = self.path(workspace)
        files = {
            table_path(path, "words"): words.to_parquet(index=False, compression="zstd"),
            table_path(path, "photos"): photos.to_parquet(index=False, compression="zstd"),
            path: self.model_dump_json(indent=1).encode(),
        }
        write_together(files, withdraw=path)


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
        if record["format_version"] > FORMAT_VERSION:
            raise CutlineError(f"{path} was written by a newer Cutline; upgrade Cutline")
        if with_tables and not all(table_path(path, table).exists() for table in TABLES):
            raise ValueError("its tables are missing")
        return Result.model_validate(record)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError):
        log.warning("The result %s is damaged and is left out; 'cutline bench' makes it again.", path)
        return None


def read_results(workspace: Workspace, release: str) -> list[Result]:
    """Every result stored for the release with this name."""
    paths = sorted((workspace.results / release).rglob("*.json"))
    return [result for result in map(read_result, paths) if result]


def read_thinned_results(workspace: Workspace, release: str) -> list[Result]:
    """The records that are left of a thinned release, without their tables."""
    paths = sorted(thinned_results(workspace, release).rglob("*.json"))
    return [result for path in paths if (result := read_result(path, with_tables=False))]


def thinned_results(workspace: Workspace, release: str) -> Path:
    return workspace.thinned / release / "results"


def table_path(record: Path, table: Table) -> Path:
    return record.with_suffix(f".{table}.parquet")
