"""Timing a model's `fit` and `predict_scores`, the same way for every model."""

from typing import Any

from cutline.benchmark.tuning import BATCH_PHOTOS
from speed.harness import Row, Target
from speed.timing import timed

WARM_PHOTOS = 50


def model_row(
    name: str, model: Any, train: Any, labels: Any, test: Any, target: Target | None = None, **extra: Any
) -> Row:
    """Fit, then score in the batches that `bench` uses. A first small run loads the compiled kernels."""
    model.fit(train[:WARM_PHOTOS], labels[:WARM_PHOTOS], **extra).predict_scores(test[:1])

    def predict() -> None:
        for start in range(0, len(test), BATCH_PHOTOS):
            model.predict_scores(test[start : start + BATCH_PHOTOS])

    fitting = timed(lambda: model.fit(train, labels, **extra))
    return Row(
        f"`{name}`: `fit`, `predict_scores`",
        f"{len(train):,} by {len(test):,} photos, {labels.shape[1]:,} words",
        fitting + timed(predict),
        target=target,
        note=f"`fit` {fitting.wall:.2f} s",
    )
