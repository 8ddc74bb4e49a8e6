"""Average precision of every word, beside scikit-learn's word by word, on synthetic scores and labels."""

import argparse
import tracemalloc

import numpy as np
from scipy import sparse
from sklearn.metrics import average_precision_score

from cutline.benchmark.figures import all_figures, word_table
from cutline.benchmark.metrics import Scorer
from cutline.benchmark.outcome import KS
from cutline.benchmark.tuning import BATCH_PHOTOS
from speed.timing import timed

WORDS_A_CAPTION = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=25_000)
    parser.add_argument("--words", type=int, default=4073)
    options = parser.parse_args()
    random, shape = np.random.default_rng(0), (options.photos, options.words)
    zipf = 1 / (np.arange(options.words) + 20)
    truth = random.random(shape, np.float32) < (WORDS_A_CAPTION * zipf / zipf.sum()).astype(np.float32)
    scores, labels = random.standard_normal(shape, np.float32) + truth, sparse.csr_array(truth)
    asked, means = np.flatnonzero(truth.any(axis=0)), {}

    def ours() -> None:
        scorer = Scorer(labels, KS)
        for start in range(0, len(scores), BATCH_PHOTOS):
            scorer.add(scores[start : start + BATCH_PHOTOS])
        means["ours"] = all_figures(word_table(scorer), scorer.annotations, seed=0)[0]["map"]

    def theirs() -> None:
        means["theirs"] = np.mean([average_precision_score(truth[:, w], scores[:, w]) for w in asked])

    baseline, cutline = timed(theirs), timed(ours, repeats=2)
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    print(f"scikit-learn, mAP only:                {baseline.wall:5.1f} s, mAP {means['theirs']:.6f}")
    print(f"Cutline, all figures and intervals:    {cutline.wall:5.1f} s, mAP {means['ours']:.6f}")
    print(
        f"{baseline.wall / cutline.wall:.1f}x, with {peak:.0f} MB; scores take {scores.nbytes / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    main()
