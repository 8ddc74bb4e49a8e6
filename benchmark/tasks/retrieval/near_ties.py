"""Which photos and captions an encoder has to embed again in full precision.

A processor that multiplies in 16 bits is nearly twice as fast, but its rounding decides a few queries of
every pool. Recall would then differ from machine to machine, and from that of other tools.
"""

import numpy as np

from ...metrics.retrieval import RECALL_AT

MARGIN = 0.002  # between two cosines; over three standard deviations of what 16 bits do to it


def near_ties(scores: np.ndarray, same: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The photos and the captions on whose rounding a recall depends, as two (pool,) masks.

    `scores` is (photos, captions) cosines, and captions with one value in `same` are one text.
    """
    is_right = same[:, None] == same
    asking_photos, captions = _in_doubt(scores, is_right)
    asking_captions, photos = _in_doubt(scores.T, is_right)
    return photos | asking_photos, np.isin(same, same[captions | asking_captions])


def _in_doubt(scores: np.ndarray, is_right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose first right answer may lie on either side of a cut, and the columns near that one."""
    lead = scores - np.where(is_right, scores, -np.inf).max(axis=1, keepdims=True)
    is_near = abs(lead) < MARGIN
    above = (lead >= MARGIN).sum(axis=1, keepdims=True)
    beside = (is_near & ~is_right).sum(axis=1, keepdims=True)
    queries = ((above < RECALL_AT) & (above + beside >= RECALL_AT)).any(axis=1)
    return queries, is_near[queries].any(axis=0)
