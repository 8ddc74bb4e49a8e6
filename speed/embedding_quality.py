"""What the encoders' quick paths cost in mAP: `neural` on five folds of some of a manifest's training photos.

MANIFEST is a CSV file with the columns image, keywords and split, such as Corel5k's.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from cutline.benchmark.figures import word_table
from cutline.benchmark.inputs import EMBEDDINGS, EXACT_EMBEDDINGS, file_hashes, load_inputs
from cutline.benchmark.registry import DINOV2, SIGLIP
from cutline.benchmark.statistics import intervals
from cutline.dataset.workspace import Workspace
from cutline.models import Neural
from speed.regions import cross_validated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a workspace whose cache keeps the embeddings")
    options = parser.parse_args()
    rows = pd.read_csv(options.manifest, keep_default_na=False).query("split == 'train'")
    rows = rows.sample(options.photos, random_state=0)
    labels = sparse.csr_array(rows["keywords"].str.get_dummies(";").to_numpy())
    paths = list(options.manifest.parent / rows["image"])
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(options.keep or scratch)
        hashes = [sha256 or "" for sha256 in file_hashes(workspace, paths)]

        def precisions(kind: str) -> np.ndarray:
            scorer = cross_validated(Neural, load_inputs(kind, workspace, hashes, paths), labels)
            return word_table(scorer)["average_precision"].to_numpy()

        for name in (DINOV2, SIGLIP, f"{DINOV2}+{SIGLIP}"):
            exact, quick = precisions(EXACT_EMBEDDINGS + name), precisions(EMBEDDINGS + name)
            gain = quick - exact
            low, high = intervals(lambda n, gain=gain: {"": n @ gain / len(gain)}, len(gain), seed=0)[""]
            print(
                f"{name}: mAP {exact.mean():.4f} exact, {quick.mean():.4f} quick ({low:+.4f} to {high:+.4f})"
            )


if __name__ == "__main__":
    main()
