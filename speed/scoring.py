"""Scoring.

Cutline computes every metric of a result from synthetic scores, with intervals. scikit-learn computes only
mAP, with none. It is timed on 500 of the words at most, and scaled. The two must agree on those words.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from cutline.benchmark.fitting.tuning import BATCH_PHOTOS
from cutline.benchmark.metrics.aggregates import replicates, word_table
from cutline.benchmark.metrics.annotation import Scorer
from cutline.benchmark.results.statistics import Blocks
from cutline.benchmark.tasks.annotation.outcome import KS
from speed.harness import Given, Row, Target
from speed.stand_ins import PAPER_PHOTOS, PAPER_WORDS, labels
from speed.timing import Timing, timed

PEER = Path(__file__).parent / "peers" / "average_precision.py"
PEER_WORDS = 500


def score(scores: np.ndarray, truth: sparse.csr_array, blocks: Blocks | None = None) -> pd.DataFrame:
    scorer = Scorer(truth, KS, blocks=blocks)
    for start in range(0, len(scores), BATCH_PHOTOS):
        scorer.add(scores[start : start + BATCH_PHOTOS])
    for figure in replicates(scorer.judged).values():
        figure.estimate().interval()
    return word_table(scorer)


def rows(given: Given) -> Iterator[Row]:
    shape, random = given.pick((500, 260), (PAPER_PHOTOS, PAPER_WORDS)), np.random.default_rng(0)
    truth, scores = labels(*shape, each=20).sign(), random.standard_normal(shape, np.float32)
    scores[truth.nonzero()] += 1
    asked = np.unique(truth.indices)
    sample = random.permutation(asked)[:PEER_WORDS]
    precisions = score(scores, truth)["average_precision"].to_numpy()

    files = given.scratch / "scores.npy", given.scratch / "truth.npy"
    for file, columns in zip(files, (scores[:, sample], truth[:, sample].toarray() > 0), strict=True):
        np.save(file, np.ascontiguousarray(columns.T))
    seconds, mean = map(float, given.timed_peer(PEER, *files).output.split())
    np.testing.assert_allclose(precisions[sample].mean(), mean, atol=1e-5)
    theirs = Timing(seconds, seconds).scaled(len(asked) / len(sample))
    size = "{:,} photos, {:,} words".format(*shape)
    blocks = Blocks.of(pd.DataFrame({"story": np.arange(len(scores)) // 3, "published": pd.NaT}))
    ours = timed(lambda: score(scores, truth, blocks))
    yield Row("all metrics, with intervals", size, ours, "scikit-learn", theirs, Target(seconds=60))
