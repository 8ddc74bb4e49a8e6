"""A stored result's mAP on any of its photos and words, with no model at hand."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....common.errors import CutlineError
from ....common.workspace import Workspace
from ...metrics import queries
from ...metrics.aggregates import mean_average_precision, over_words
from ...results.records import Result
from ...results.statistics import Blocks, Replicates


@dataclass(frozen=True)
class Rejudged:
    """Each word's values on some photos."""

    terms: pd.Index  # those that one of the photos has
    runs: list[queries.Values]  # for each seed
    degrees: float

    def mean(self, chosen: np.ndarray) -> Replicates:
        """mAP over some of the terms."""
        runs = ({name: values[:, chosen] for name, values in run.items()} for run in self.runs)
        return Replicates.of_seeds(
            [over_words(mean_average_precision, run, self.degrees)["map"] for run in runs]
        )


def rejudge(
    result: Result, workspace: Workspace, terms: Collection[str], subsets: Sequence[pd.DataFrame]
) -> list[Rejudged]:
    """Judge the result's rankings for `terms` within each subset, which is rows of `Release.photos`."""
    photos, stored = result.table(workspace, "photos"), result.table(workspace, "places")
    stored = stored[stored["term"].isin(terms)]
    try:
        runs = [
            [queries.unpack(word, len(photos)) for word in run["places"]] for _, run in stored.groupby("run")
        ]
    except (zlib.error, ValueError, TypeError) as error:
        raise CutlineError(f"the stored rankings of {result.model} are damaged; score it again") from error
    names, ids, found = pd.Index(stored["term"].unique()), pd.Index(photos["id"]), []
    for subset in subsets:
        rows, blocks = ids.get_indexer(pd.Index(subset["id"])), Blocks.of(subset)
        values, asked = [], []
        for run in runs:
            words = list(queries.among(run, rows))
            asked = [word is not None for word in words]
            ties = queries.ties_by_block((word for word in words if word is not None), blocks)
            values.append(queries.query_values(ties, [queries.average_precision]))
        found.append(
            Rejudged(names[asked], values, blocks.degrees(photos["true_words"].to_numpy()[rows] > 0))
        )
    return found
