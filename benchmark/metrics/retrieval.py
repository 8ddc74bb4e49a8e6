"""A caption finds its photo, and a photo its caption: each query's values.

Tied scores are taken to stand in a uniformly random order, as in annotation. As in trec_eval, an answer with
no score (-inf) is never found.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .queries import places

DIRECTIONS = ("photo", "caption")  # what is found
RECALL_AT = (1, 5, 10)
NDCG_AT = 10
METRICS = (*(f"recall_at_{k}" for k in RECALL_AT), "mrr", f"ndcg_at_{NDCG_AT}")

_GAINS = np.concatenate(([0], np.cumsum(1 / np.log2(np.arange(2, NDCG_AT + 2)))))  # of the first n ranks


def ranked(scores: np.ndarray, same: np.ndarray) -> list[np.ndarray]:
    """Each query's `places`, from (queries, answers) scores. Right answers share its value in `same`."""
    if np.isnan(scores).any():
        raise ValueError("the scores hold NaN")
    rights = (np.flatnonzero((same == own) & (row > -np.inf)) for own, row in zip(same, scores, strict=True))
    return [
        places(row, right) if len(right) else np.zeros(len(row), np.uint8)
        for row, right in zip(scores, rights, strict=True)
    ]


def judge(rankings: Sequence[np.ndarray], same: np.ndarray, pools: np.ndarray | None = None) -> pd.DataFrame:
    """A row of METRICS for each query, which chooses among the answers that have its value in `pools`.

    The row is NaN where all of those are right.
    """
    pools = np.zeros(len(same)) if pools is None else pools
    rows = []
    for found, own, pool in zip(rankings, same, pools, strict=True):
        answers = pools == pool
        right = int(np.count_nonzero(same[answers] == own))
        rows.append(_values(found[answers], right) if right < answers.sum() else [np.nan] * len(METRICS))
    return pd.DataFrame(rows, columns=METRICS)


def _values(found: np.ndarray, right_answers: int) -> list[float]:
    counts = np.bincount(found, minlength=3 * (int(found.max()) // 3 + 1)).reshape(-1, 3)
    level = counts[:, 1] + counts[:, 2]
    above, level, right = np.array([np.cumsum(counts[:, 0] + level) - level, level, counts[:, 2]])[
        :, counts[:, 2] > 0
    ]
    if not len(right):
        return [0.0] * len(METRICS)
    # The chance that the first right answer is at each place of the best tie that has one.
    left = np.arange(level[0], right[0] - 1, -1)
    chance = np.cumprod(np.concatenate(([1], 1 - right[0] / left[:-1]))) * right[0] / left
    ranks = above[0] + 1 + np.arange(len(left))
    gain = right / level @ (_GAINS[np.minimum(above + level, NDCG_AT)] - _GAINS[np.minimum(above, NDCG_AT)])
    ndcg = gain / _GAINS[min(right_answers, NDCG_AT)]
    return [*(chance[ranks <= k].sum() for k in RECALL_AT), chance @ (1 / ranks), ndcg]
