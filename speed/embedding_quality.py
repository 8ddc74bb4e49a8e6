"""What the encoders' quick paths cost in mAP: `neural` on five folds of some of a manifest's training photos.

MANIFEST is a CSV file with the columns image, keywords and split, such as Corel5k's.
"""

import tempfile

import numpy as np

from cutline.benchmark.fitting.inputs import EMBEDDINGS, EXACT_EMBEDDINGS, load_inputs
from cutline.benchmark.metrics.aggregates import word_table
from cutline.benchmark.results.statistics import intervals
from cutline.common.hashes import file_hashes
from cutline.common.workspace import Workspace
from cutline.models import Neural
from cutline.models.features.encoder import DINOV2, SIGLIP
from speed.folds import cross_validated, training_sample


def main() -> None:
    paths, labels = training_sample(__doc__, np.random.RandomState(0).permutation)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(scratch)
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
