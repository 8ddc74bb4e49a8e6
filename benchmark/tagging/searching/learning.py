"""Learning what a query looks like from the photos whose captions have its words.

No encoder knows a town's councillors, or what one desk calls a forum. So each query fits a kernel ridge
regression from the captioned photos' vectors to how well their captions match it. A photo that is like none
of the matching ones gets about 0, which leaves it to the encoder.
"""

import numpy as np

from .library import Library
from .words import caption_match

# These three were chosen on the earlier 70% of two collections of news photos.
SHARPNESS = 5.0  # of the Gaussian kernel, exp(SHARPNESS * (cosine - 1))
PENALTY = 0.5
WEIGHT = 16.0  # standard deviations of the encoder's score that a predicted match of 1 is worth

# These bound a query's time, however large the library is.
MOST_EXAMPLES, MOST_MATCHES = 768, 192
SHORTLIST = 1500
LEAST_MATCH = 0.01


def learned_evidence(library: Library, text: str, prior: np.ndarray) -> np.ndarray:
    """(photos,): what to add to `prior`, which is the encoder's evidence for the text."""
    evidence = np.zeros(len(library))
    _, matches = caption_match(library.example_has, text, library.example_count)
    if matches.max(initial=0) < LEAST_MATCH:
        return evidence
    chosen = np.sort(_chosen(matches))
    examples, targets = library.example_vectors(chosen), matches[chosen] - matches[chosen].mean()
    kernel = _kernel(examples, examples) + PENALTY * np.eye(len(chosen), dtype=np.float32)
    weights = np.linalg.solve(kernel, targets).astype(np.float32)
    rows = np.arange(len(library))
    if len(rows) > SHORTLIST:
        rough = library.photos.products(weights @ examples)  # the regression's linear part
        rows = np.union1d(_best(rough, 2 * SHORTLIST // 3), _best(prior, SHORTLIST // 3))
    evidence[rows] = WEIGHT * (_kernel(library.photos.vectors(rows), examples) @ weights)
    return evidence


def _chosen(matches: np.ndarray) -> np.ndarray:
    """The best matches, and an even sample of the other examples."""
    if len(matches) <= MOST_EXAMPLES:
        return np.arange(len(matches))
    shuffled = np.random.default_rng(0).permutation(len(matches))
    good = shuffled[matches[shuffled] >= LEAST_MATCH]
    best = good[np.argsort(-matches[good], kind="stable")[:MOST_MATCHES]]
    others = shuffled[:MOST_EXAMPLES]
    return np.concatenate([best, others[~np.isin(others, best)]])[:MOST_EXAMPLES]


def _best(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-values, count)[:count]


def _kernel(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp(SHARPNESS * (some @ others.T - 1))
