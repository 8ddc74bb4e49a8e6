"""The kernels check no bounds, so whatever reaches them from a file is checked here first."""

import numpy as np
from numpy.typing import DTypeLike


def check_array(array: object, name: str, dtype: DTypeLike, *shape: int | None) -> tuple[int, ...]:
    """The shape of `array`, if it is C-ordered and finite, with this type and these sizes. None is any."""
    if not (isinstance(array, np.ndarray) and array.dtype == dtype and array.flags.c_contiguous):
        raise ValueError(f"its {name} is not an array of {np.dtype(dtype)}")
    if array.ndim != len(shape) or any(
        size not in (None, n) for size, n in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"its {name} has the shape {array.shape}, not {shape}")
    if array.dtype.kind == "f" and not np.isfinite([array.min(initial=0), array.max(initial=0)]).all():
        raise ValueError(f"its {name} holds NaN or infinity")
    return array.shape


def check_range(array: np.ndarray, name: str, low: float, high: float) -> None:
    """Raise unless every value is from `low` to `high`."""
    if array.size and not low <= array.min() <= array.max() <= high:
        raise ValueError(f"its {name} must be from {low:g} to {high:g}")
