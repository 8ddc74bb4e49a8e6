"""`submit`: scoring predictions that were made elsewhere."""

import os
from datetime import date
from pathlib import Path
from typing import Any

from ..common.errors import CutlineError
from ..common.files import file_sha256
from ..common.text import as_text
from ..common.workspace import WorkspaceLike
from ..dataset.releases import load
from .fitting.cutoffs import Cutoff
from .fitting.registry import installed
from .results.records import Result
from .settings import BenchSettings
from .tasks.base import exposure, find_task
from .tasks.score_files import Mismatch


def submit(
    workspace: WorkspaceLike,
    path: str | os.PathLike[str],
    *,
    task: str = "annotation",
    name: str | None = None,
    vocabulary: str | None = None,
    release: str | None = None,
    training_data_ends: date | None = None,
    allow_missing: bool = False,
    **options: Any,
) -> Result:
    """Score predictions that were made elsewhere, and put them on the leaderboard.

    Parameters
    ----------
    workspace : str or path
        The folder that holds the release.
    path : str or path
        Scores for the test photos, higher for likelier: a long table (``id``, ``term``, ``score``), a wide
        one (``id`` and a column for each term) or a TREC run. A pair with no score ranks last.
    task : {'annotation', 'retrieval', 'captioning'}, default='annotation'
        The page of each of the other two gives the forms of its files.
    name : str, optional
        The name on the leaderboard, by default the file's. An earlier result of that name is replaced.
    vocabulary : str, optional
        The one that the scores are for. It may be left out if the release has only one.
    release : str, optional
        By default the newest.
    training_data_ends : date, optional
        The last day of the data that the model learned from, the release aside. Without it, contamination
        is 'unknown'.
    allow_missing : bool, default=False
        Accept test photos that have no score at all.
    **options
        `[bench]` settings, in place of those in cutline.toml.

    Returns
    -------
    Result
        As it was stored.

    Raises
    ------
    CutlineError
        If the file has unknown ids or terms, duplicate pairs or NaN. The message names them all.

    Examples
    --------
    >>> result = submit("workspace", "scores.parquet", name="mine", vocabulary="first-sentence")
    >>> result.metrics["map"], result.intervals["map"]
    """
    path = Path(path)
    name = as_text(name or path.stem)
    if not name or name.lower().partition("@")[0] in (
        *installed(),
        *find_task(task).reserved_names,
        "chance",
    ):
        raise CutlineError(
            f"'{name}' cannot name a submission, as it names a model; give another with --name"
        )
    digest, chosen = file_sha256(path), load(workspace, release)
    doing = find_task(task).open(chosen, chosen.workspace.settings("bench", BenchSettings, **options))
    track = doing.track_of_file(vocabulary)
    try:
        scored = doing.score_file(path, track, allow_missing=allow_missing)
    except Mismatch as error:
        raise CutlineError(
            f"{error}. This is against the release {chosen.name}; --release names another"
        ) from None
    seen = exposure(track, Cutoff(training_data_ends, "user" if training_data_ends else ""))
    return doing.record(scored, model=name, inputs="submitted", recipe=digest[:16], seed=0, **seen)
