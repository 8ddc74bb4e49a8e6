"""Tagging.

The model is a CRM of whole captions, trained and calibrated from an empty cache on a synthetic archive. It
tags the given photos, which it has not seen. One photo's time is the median of 5 runs, each with no cache.
"""

from collections.abc import Iterator
from pathlib import Path

from cutline.benchmark import annotate, load_model
from speed.harness import Given, Row, Target
from speed.stand_ins import released
from speed.timing import timed, timed_cutline

WORDS = "entire-caption"


def tagging(given: Given, model: Path, size: str) -> Iterator[Row]:
    photos, empty = given.photo_paths()[: given.pick(50, 500)], (given.scratch / f"new-{n}" for n in range(9))
    runs = [timed_cutline(next(empty), "annotate", photos[0], "--model", model) for _ in range(5)]
    median = sorted(runs, key=lambda run: run.wall)[2]
    yield Row("`cutline annotate`, one photo", size, median, target=Target(seconds=2))
    many = timed(lambda: list(annotate(next(empty), photos, model=model)))
    yield Row("`annotate`, a folder", f"{len(photos)} photos", many)


def rows(given: Given) -> Iterator[Row]:
    root = released(given, given.large)
    training = timed_cutline(root, "train", "--model", "crm", "--vocabulary", WORDS)
    saved = load_model(root)
    size = f"{len(saved.training_photos):,} photos, {len(saved.terms):,} words"
    yield Row("`cutline train`", size, training)
    yield from tagging(given, saved.path, f"a model of {size}")
