import numpy as np
import pytest
from scipy import stats

from cutline.benchmark.results.statistics import holm, intervals, paired_p_value


def test_the_interval_of_a_mean_is_the_textbook_one():
    values = np.random.default_rng(0).normal(size=400)
    low, high = intervals(lambda counts: {"mean": counts @ values / 400}, 400, seed=0)["mean"]
    assert (low, high) == pytest.approx(
        stats.norm.interval(0.95, values.mean(), stats.sem(values)), abs=0.012
    )


def test_the_paired_test_agrees_with_the_exact_one():
    first, second = np.random.default_rng(1).normal([[0.6], [0]], size=(2, 12))
    exact = stats.permutation_test((first - second,), np.mean, permutation_type="samples").pvalue
    assert paired_p_value(first, second) == pytest.approx(exact, abs=0.015)
    assert paired_p_value(first, first) == 1


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([]) == []
