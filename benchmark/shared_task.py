"""`score`: for an entrant to a shared task, who has an export and no workspace."""

import json
import math
import os
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..common.errors import CutlineError
from ..common.tables import open_table
from ..dataset.exporting.rows import label_column
from .metrics.aggregates import interval, stated
from .results.measures import MEASURES_OF
from .results.statistics import TOO_LITTLE
from .tasks.base import find_task
from .tasks.score_files import Mismatch

MOST_RECORD_BYTES = 1 << 20  # of one photo in a WebDataset shard


@dataclass(frozen=True)
class Score:
    """What `score` returns. `metrics` and `intervals` are as a `Result`'s, and empty for a hidden split."""

    task: str
    split: str
    photos: int
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float] | None]

    def rows(self) -> list[tuple[str, str, str]]:
        """The leaderboard's measures as text: heading, figure and interval."""
        return [
            (heading, f"{self.metrics[name]:.3f}", "{:.3f}–{:.3f}".format(*bounds) if bounds else TOO_LITTLE)
            for name, heading in MEASURES_OF[self.task].items()
            if name in self.metrics
            for bounds in [self.intervals[name]]
        ]


def score(
    export: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    split: str = "dev",
    task: str = "annotation",
    vocabulary: str | None = None,
    allow_missing: bool = False,
) -> Score:
    """Score a submission on one split of an export or, if that split is hidden, check its form.

    Nothing is stored.

    Parameters
    ----------
    export : str or path
        A folder that `cutline export` wrote: imagefolder, webdataset, csv, croissant or urls.
    path : str or path
        A file as `submit` takes it, for the photos of `split`.
    split : str, default='dev'
    task, vocabulary, allow_missing
        As for `submit`.

    Returns
    -------
    Score

    Raises
    ------
    CutlineError
        With each mistake for which `submit` would refuse the file.

    Examples
    --------
    >>> score("task", "dev.parquet", vocabulary="first-sentence").metrics["map"]  # doctest: +SKIP
    >>> score("task", "test.parquet", vocabulary="first-sentence", split="test")  # doctest: +SKIP
    """
    doing, table = find_task(task), read_export(Path(export))
    if not (photos := int((table["split"] == split).sum())):
        raise CutlineError(f"{export} has no split '{split}'; it has {', '.join(table['split'].unique())}")
    try:
        figures = doing.score_export(Path(path), table, split, vocabulary, allow_missing=allow_missing)
    except Mismatch as error:
        raise CutlineError(f"{error}. This is against the {split} split; --split names another") from None
    estimates = {name: figure.estimate() for name, figure in figures.items()}
    metrics = stated({name: estimate.value for name, estimate in estimates.items()})
    return Score(
        doing.name, split, photos, metrics, {n: interval(n, e, math.inf) for n, e in estimates.items()}
    )


def read_export(folder: Path) -> pd.DataFrame:
    """An export's row for each photo."""
    tables = [*folder.glob("photos.parquet")] or sorted(folder.glob("*/metadata.parquet"))
    try:
        table = (
            pd.concat(map(pd.read_parquet, tables), ignore_index=True)
            if tables
            else pd.DataFrame(_rows(folder))
        )
        if {"id", "split", "story", "published", "clean_caption"} <= set(table):
            published = pd.to_datetime(table["published"], utc=True, format="ISO8601")
            return table.assign(published=published).fillna({"clean_caption": "", "story": ""})
    except (ValueError, RecursionError, tarfile.TarError) as error:
        raise CutlineError(f"the export in {folder} is damaged: {error}") from error
    raise CutlineError(f"{folder} holds no table of photos that this version of 'cutline export' writes")


def _rows(folder: Path) -> Iterator[dict[str, Any]]:
    if (file := folder / "photos.csv").exists() and (table := open_table(file, lambda row: "id" in row)):
        header, rows = table
        for _, cells in rows:
            row = dict(zip(header, cells, strict=False))
            yield row | {
                n: [*filter(None, (row[n] or "").split(";"))] for n in row if n.startswith(label_column(""))
            }
    for path in sorted(folder.glob("*/*.tar")):
        with tarfile.open(path) as shard:
            for member in (member for member in shard if member.name.endswith(".json")):
                if member.size > MOST_RECORD_BYTES:
                    raise ValueError(f"{member.name} is too large for a record")
                if record := shard.extractfile(member):
                    yield json.load(record)
