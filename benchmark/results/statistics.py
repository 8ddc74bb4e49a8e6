"""Bootstrap intervals, and paired tests between models."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

RESAMPLES = 1000
PERMUTATIONS = 10_000
SIGNIFICANCE = 0.05
_AT_ONCE = 50  # resamples held in memory


def intervals(
    aggregate: Callable[[np.ndarray], Mapping[str, np.ndarray]], size: int, seed: int
) -> dict[str, tuple[float, float]]:
    """95% percentile intervals of figures over `size` units, such as words.

    `aggregate` takes (resamples, size) counts of each unit, and gives each figure's value in each resample.
    """
    random = np.random.default_rng(seed)
    chunks = []
    for _ in range(RESAMPLES // _AT_ONCE):
        drawn = random.integers(size, size=(_AT_ONCE, size)) + size * np.arange(_AT_ONCE)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        chunks.append(aggregate(counts.astype(float)))
    names = list(chunks[0])
    replicates = np.array([np.concatenate([chunk[name] for chunk in chunks]) for name in names])
    low, high = np.percentile(replicates, (2.5, 97.5), axis=1).tolist()
    return dict(zip(names, zip(low, high, strict=True), strict=True))


def paired_p_value(first: np.ndarray, second: np.ndarray, seed: int = 0) -> float:
    """Two-sided randomization test that paired values have the same mean: each pair may be swapped."""
    differences = first - second
    observed = abs(differences.sum()) - 1e-9
    random = np.random.default_rng(seed)
    as_extreme = 0
    for _ in range(PERMUTATIONS // _AT_ONCE):
        swapped = random.integers(2, size=(_AT_ONCE, len(differences)), dtype=bool)
        as_extreme += np.count_nonzero(abs(differences.sum() - 2 * (swapped @ differences)) >= observed)
    return float(as_extreme + 1) / (PERMUTATIONS + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: the chance of any false claim among these tests stays under the level used."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()
