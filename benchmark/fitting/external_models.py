"""Running other people's models, so that their habits and mistakes reach no other model's figures."""

import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from ...common.errors import CutlineError, explain


@contextmanager
def one_line_errors(prefix: str = "", *, ours: bool = False) -> Iterator[None]:
    """Turn whatever a model raises, `sys.exit` too, into a CutlineError, unless CUTLINE_DEBUG is set."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if os.environ.get("CUTLINE_DEBUG") or isinstance(error, CutlineError):
            raise
        plain = ours and isinstance(error, ValueError)
        raise CutlineError(
            f"{prefix}{'' if plain else f'{type(error).__name__}: '}{explain(error)}"
        ) from error


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("cutline.")


def copy_if_external(model: object, data: Any) -> Any:
    """Inputs or labels for `model`. Another's model gets a copy, as it may well standardize them in place."""
    is_array = isinstance(data, np.ndarray) or sparse.issparse(data)
    return data.copy() if is_array and not is_built_in(type(model)) else data


def seed_globally(seed: int) -> None:
    """For a model that draws on the global generators, so that what ran before it cannot matter."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def as_scores(given: Any, shape: tuple[int, int]) -> np.ndarray:
    """A model's (photos, terms) scores, which may be lists, integers or sparse, as an array of floats."""
    scores = np.asarray(given.toarray() if sparse.issparse(given) else given)
    if scores.shape != shape:
        raise ValueError(f"scores have the shape {scores.shape}, not {shape}")
    return scores if scores.dtype.kind == "f" else scores.astype(float)
