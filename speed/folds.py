"""Cross-validation on training photos, for the scripts that measure what a shortcut costs in accuracy."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import KFold

from cutline.benchmark.metrics.annotation import Scorer


def training_sample(
    description: str | None, shuffle: Callable[[int], np.ndarray]
) -> tuple[list[Path], sparse.csr_array]:
    """Some training photos of the manifest on the command line, and their keywords."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--photos", type=int, default=1000)
    options = parser.parse_args()
    rows = pd.read_csv(options.manifest, keep_default_na=False).query("split == 'train'")
    rows = rows.iloc[shuffle(len(rows))[: options.photos]]
    labels = sparse.csr_array(rows["keywords"].str.get_dummies(";").to_numpy())
    return list(options.manifest.parent / rows["image"]), labels


def cross_validated(model: type, inputs: np.ndarray, labels: sparse.csr_array) -> Scorer:
    """Each photo scored by a model that was fitted on the four other fifths."""
    scorer = Scorer(labels)
    for train, test in KFold(5).split(inputs):
        scorer.add(model().fit(inputs[train], labels[train]).predict_scores(inputs[test]))
    return scorer
