"""Compiled inner loops."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Any], Any]:
    """Numba's `njit`, without the GIL, and cached on disk if there is anywhere to write."""

    def compiled(function: Any) -> Any:
        try:
            return njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # neither the install nor the home is writable, so each process compiles
            return njit(function, nogil=True, **options)

    return compiled
