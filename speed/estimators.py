"""Timing a model's `fit` and `predict_scores`, the same way for every model."""

from typing import Any

from cutline.benchmark.fitting.tuning import BATCH_PHOTOS
from cutline.models import CRM, MBRM
from cutline.models.kernels import index
from speed.harness import Row, Target
from speed.harness.rows import duration
from speed.timing import timed


def model_row(
    name: str, model: Any, train: Any, labels: Any, test: Any, target: Target | None = None, **extra: Any
) -> Row:
    """Fit, then score in the batches that `bench` uses. A first small run loads the compiled kernels."""
    few = index.MIN_PHOTOS if isinstance(model, CRM | MBRM) else 50
    model.fit(train[:few], labels[:few], **extra).predict_scores(test[:1])

    def predict() -> None:
        for start in range(0, len(test), BATCH_PHOTOS):
            model.predict_scores(test[start : start + BATCH_PHOTOS])

    fitting = timed(lambda: model.fit(train, labels, **extra))
    return Row(
        f"`{name}`: `fit`, `predict_scores`",
        f"{len(train):,} by {len(test):,} photos, {labels.shape[1]:,} words",
        fitting + timed(predict),
        target=target,
        note=f"`fit` {duration(fitting.wall)}",
    )
