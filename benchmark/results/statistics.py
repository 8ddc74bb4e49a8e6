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
    draws = (
        random.multinomial(size, np.full(size, 1 / size), _AT_ONCE) for _ in range(RESAMPLES // _AT_ONCE)
    )
    chunks = [aggregate(counts.astype(float)) for counts in draws]
    replicates = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    return {name: tuple(np.percentile(values, (2.5, 97.5)).tolist()) for name, values in replicates.items()}


def paired_p_value(first: np.ndarray, second: np.ndarray, seed: int = 0) -> float:
    """Two-sided randomization test that paired values have the same mean: each pair may be swapped."""
    signs = np.random.default_rng(seed).choice(np.int8([-1, 1]), (PERMUTATIONS, len(first)))
    as_extreme = np.count_nonzero(abs(signs @ (first - second)) >= abs((first - second).sum()) - 1e-9)
    return float(as_extreme + 1) / (PERMUTATIONS + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: the chance of any false claim among these tests stays under the level used."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()
