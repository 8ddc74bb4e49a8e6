import numpy as np
from numba import njit

from cutline.models.kernels.simd import LANES, exp2, load, log2, store, wide_exp


@njit
def both(powers, numbers):
    for start in range(0, len(powers), LANES):
        store(powers, start, exp2(load(powers, start)))
        store(numbers, start, log2(load(numbers, start)))


def test_exp2_and_log2_are_as_accurate_as_they_claim():
    exponents = np.linspace(-100, 100, 500 * LANES, dtype=np.float32)
    numbers = np.geomspace(1e-30, 1e30, len(exponents), dtype=np.float32)
    powers, logs = exponents.copy(), numbers.copy()
    powers[0] = -np.inf
    both(powers, logs)
    np.testing.assert_allclose(powers, 2 ** exponents.astype(float), rtol=3e-7)
    np.testing.assert_allclose(logs, np.log2(numbers.astype(float)), atol=5e-7, rtol=1e-7)


@njit
def widened(exponents, out):
    for start in range(0, len(out), LANES):
        store(out, start, wide_exp(load(exponents, start)))


def test_wide_exp_keeps_its_digits_to_the_end_of_float64():
    exponents = np.linspace(-700, 0, 500 * LANES, dtype=np.float32)
    exponents[0], found = -np.inf, np.empty(len(exponents))
    widened(exponents, found)
    np.testing.assert_allclose(found, np.exp(exponents.astype(float)) * (exponents > -690), rtol=5e-7)
