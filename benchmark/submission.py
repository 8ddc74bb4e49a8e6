"""`submit`: scoring predictions that were made elsewhere."""

import os
from datetime import date
from pathlib import Path

from ..common.errors import CutlineError
from ..common.files import file_sha256
from ..common.text import as_text
from ..common.workspace import WorkspaceLike
from .fitting.registry import installed
from .metrics.annotation import Scorer
from .results.contamination import contamination
from .results.records import Result
from .tasks.annotation.experiment import TEST, open_experiment, scorable
from .tasks.annotation.outcome import KS, Outcome
from .tasks.annotation.predictions import read_scores


def submit(
    workspace: WorkspaceLike,
    path: str | os.PathLike[str],
    *,
    name: str | None = None,
    vocabulary: str | None = None,
    release: str | None = None,
    training_data_ends: date | None = None,
    allow_missing: bool = False,
) -> Result:
    """Score predictions that were made elsewhere, and put them on the leaderboard.

    Parameters
    ----------
    workspace : str or path
        The folder that holds the release.
    path : str or path
        Scores for the test photos, higher for likelier: a long table (``id``, ``term``, ``score``), a wide
        one (``id`` and a column for each term) or a TREC run. A pair with no score ranks last.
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
    if not name or name.lower().partition("@")[0] in (*installed(), "chance"):
        raise CutlineError(
            f"'{name}' cannot name a submission, as it names a model; give another with --name"
        )
    digest = file_sha256(path)
    experiment = open_experiment(workspace, release)
    if not vocabulary and len(experiment.release.vocabularies) > 1:
        raise CutlineError(
            f"say which --vocabulary this is for: {', '.join(experiment.release.vocabularies)}"
        )
    (vocabulary,) = scorable(experiment, [vocabulary] if vocabulary else [])
    scorer = Scorer(experiment.labels(vocabulary, TEST), KS, experiment.workspace.cache, experiment.blocks)
    for scores in read_scores(experiment, vocabulary, path, allow_missing):
        scorer.add(scores)
    return Outcome(experiment, vocabulary, scorer).save(
        model=name,
        parameters={},
        inputs="submitted",
        recipe=digest[:16],
        training_data_ends=training_data_ends,
        cutoff_source="user" if training_data_ends else "",
        contamination=contamination(experiment.photos(TEST)["published"], training_data_ends),
        seed=0,
        seconds=None,
        peak_memory_mb=None,
    )
