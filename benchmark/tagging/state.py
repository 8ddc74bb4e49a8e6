"""A fitted model as JSON and arrays. Reading them back calls no code that the file chooses.

Objects are rebuilt by setting attributes, and only of these classes: Cutline's models and their named tuples,
scikit-learn's estimators, and the class of the model itself, which the caller has already decided to trust.
A file names ours as `cutline:Name`, and scikit-learn's by their public packages, so modules may move.
"""

import pkgutil
import re
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from ... import models

_PARTS = {"Index": "index:Index", "SortedLists": "voting:SortedLists", "Words": "words:WordShares"}
_SKLEARN = re.compile(r"sklearn(\.(?!__|tests|conftest|externals)\w+)*:[A-Za-z]\w*")
_SPARSE = {
    cls.__name__: cls for cls in (sparse.csr_array, sparse.csc_array, sparse.csr_matrix, sparse.csc_matrix)
}


def flatten(value: Any, arrays: dict[str, np.ndarray], own: type) -> Any:
    """`value` as JSON, with its arrays moved into `arrays`. Raises TypeError for what cannot be saved."""

    def each(values: Any) -> list[Any]:
        return [flatten(item, arrays, own) for item in values]

    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if issubclass(kind, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays[key := f"array-{len(arrays)}"] = np.asarray(value)
        return {"array" if issubclass(kind, np.ndarray) else "scalar": key}
    if kind in _SPARSE.values():
        return {
            "sparse": kind.__name__,
            "parts": each([value.data, value.indices, value.indptr, value.shape]),
        }
    if kind in (list, tuple):
        return {kind.__name__: each(value)}
    if kind is dict:
        return {"dict": each(value), "values": each(value.values())}
    name = "" if kind is own else stored_name(kind)
    if name and trusted_class(name) is not kind:
        raise TypeError(f"it holds a {kind.__module__}.{kind.__qualname__}")
    state = tuple(value) if isinstance(value, tuple) else value.__getstate__()
    return {"object": name, "state": flatten(state, arrays, own)}


def restore(node: Any, arrays: Mapping[str, np.ndarray], own: type) -> Any:
    """The inverse of `flatten`. Raises ValueError, KeyError or TypeError for what that never writes."""

    def each(nodes: Any) -> list[Any]:
        return [restore(item, arrays, own) for item in nodes]

    match node:
        case None | bool() | int() | float() | str():
            return node
        case {"array": key}:
            return arrays[key]
        case {"scalar": key}:
            return arrays[key][()]
        case {"sparse": name, "parts": parts}:
            *content, shape = each(parts)
            matrix = _SPARSE[name](tuple(content), shape=shape)
            matrix.check_format()
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # SciPy passes this over in an empty matrix
                raise ValueError("it holds a sparse matrix whose rows are not in order")
            return matrix
        case {"list": items}:
            return each(items)
        case {"tuple": items}:
            return tuple(each(items))
        case {"dict": keys, "values": values}:
            return dict(zip(each(keys), each(values), strict=True))
        case {"object": name, "state": state} if cls := trusted_class(name) if name else own:
            return _rebuilt(cls, restore(state, arrays, own))
    raise ValueError(f"it holds something that a model may not: {str(node)[:80]}")


def stored_name(cls: type) -> str:
    """What a file calls a class."""
    module, name = cls.__module__, cls.__qualname__
    if module.startswith("cutline.models."):
        return "cutline:" + next((key for key, part in _PARTS.items() if part.endswith(f":{name}")), name)
    public = module.partition("._")[0]
    is_public = module.startswith("sklearn.") and hasattr(sys.modules[public], name)
    return f"{public if is_public else module}:{name}"


def trusted_class(stored: str) -> type | None:
    """The class with this stored name, if any file may use it. Format 1 put our modules before the colon."""
    module, _, name = stored.partition(":")
    if module == "cutline" or module.startswith("cutline.models."):
        if name in _PARTS:
            return pkgutil.resolve_name(f"cutline.models.kernels.{_PARTS[name]}")
        cls = getattr(models, name, None)
    else:
        cls = pkgutil.resolve_name(stored) if _SKLEARN.fullmatch(stored) else None
    return cls if isinstance(cls, type) and issubclass(cls, BaseEstimator) else None


def _rebuilt(cls: Any, state: Any) -> Any:
    if issubclass(cls, tuple):
        return tuple.__new__(cls, state)
    instance = object.__new__(cls)
    if hasattr(instance, "__setstate__"):
        instance.__setstate__(state)
    else:
        vars(instance).update(state or {})
    if hasattr(cls, "check_state"):
        cls.check_state(instance)
    return instance
