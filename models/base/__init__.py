"""What the benchmark asks of a model. The other files here hold what each family of estimators shares."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np
from scipy import sparse

Labels = sparse.sparray | sparse.spmatrix | np.ndarray
"""(photos, terms): how often each term occurs in each photo's annotation."""

Grid = Mapping[str, Sequence[Any]]
"""The values of each parameter that are tried on the dev split. A model may name one as `tuning_grid`."""

Limits = Mapping[tuple[str, Any], int]
"""As `tuning_limits`: the most training photos with which a parameter's value is still tried."""


class Model(Protocol):
    def fit(self, inputs: Any, labels: Labels, /) -> Self:
        """Learn from one input, such as an array of region features, for each row of `labels`."""
        ...

    def predict_scores(self, inputs: Any, /) -> np.ndarray:
        """(photos, terms): higher where a term is likelier to describe a photo."""
        ...


@runtime_checkable
class SimilarityModel(Model, Protocol):
    """A model whose costly part depends on photos alone, so that it serves every vocabulary and smoothing.

    ``predict_scores(inputs)`` equals ``scores_from(similarity(inputs))``.
    """

    word_parameters: ClassVar[tuple[str, ...]]
    """The parameters that `similarity` does not depend on."""

    def with_words(self, labels: Labels, **word_parameters: Any) -> Self:
        """A fitted copy that shares this model's photos, with other labels for them."""
        ...

    def similarity(self, inputs: Any, /) -> Any:
        """How each of these photos relates to the training photos, in a form of the model's own."""
        ...

    def scores_from(self, similarity: Any, /) -> np.ndarray:
        """(photos, terms): the scores by which each photo's words are chosen."""
        ...

    def scores_and_ranking(self, similarity: Any, /) -> tuple[np.ndarray, np.ndarray | None]:
        """`scores_from`; and its columns in the same order but free of ties by rounding, if it has any."""
        ...


def as_counts(labels: Labels, photos: int) -> sparse.csr_array:
    """`labels` as float64 counts, checked against the number of training photos."""
    counts = sparse.csr_array(labels, dtype=np.float64, copy=True)
    shape = counts.shape or ()
    if len(shape) != 2 or shape[0] != photos:
        raise ValueError(f"labels must have one row for each of the {photos} photos, not the shape {shape}")
    counts.sum_duplicates()
    counts.eliminate_zeros()
    if not counts.nnz or not np.isfinite(counts.data).all() or counts.data.min() < 0:
        raise ValueError("labels must be counts of zero or more, with at least one above zero")
    return counts
