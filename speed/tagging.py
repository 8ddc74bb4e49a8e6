"""Tagging and search.

The model is a CRM of whole captions, trained with no features in the cache on a synthetic archive of 560 or
56,117 small photos. It tags the given photos, which it has not seen. `annotate` of one photo is the median of
5 runs, each with an empty cache.

Both searches use the small model. The folder holds copies of the training photos, so the first search finds
their features in the cache, and only checks and scores them. About 3,500 of the large folder's pictures
differ. A later search still looks at every file for changes. A query on an open index is the slowest of 20,
of three words each.
"""

import shutil
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from cutline.benchmark import SearchIndex, annotate, load_model, search, train
from cutline.common.workspace import Workspace
from cutline.dataset.archive import photo_path
from speed.harness import Given, Row, Target
from speed.stand_ins import released
from speed.timing import timed, timed_cutline

WORDS = "entire-caption"


def tagging(given: Given, model: Path, size: str) -> Iterator[Row]:
    photos, empty = given.photo_paths()[: given.pick(50, 500)], (given.scratch / f"new-{n}" for n in range(9))
    runs = [timed_cutline(next(empty), "annotate", photos[0], "--model", model) for _ in range(5)]
    median = sorted(runs, key=lambda run: run.wall)[2]
    yield Row("`cutline annotate`, one photo", size, median, target=Target(seconds=2))
    yield Row("`load_model`", size, timed(partial(load_model, model=model), repeats=2))
    many = timed(lambda: list(annotate(next(empty), photos, model=model)))
    yield Row("`annotate`", f"{len(photos)} photos; {size}", many)


def searching(given: Given, root: Workspace, photos: list[Path], model: Path) -> Iterator[Row]:
    (folder := given.scratch / "photos").mkdir()
    photos = list(islice(cycle(photos), given.pick(500, 100_000)))
    for number, path in enumerate(photos):
        shutil.copyfile(path, folder / f"{number}.jpg")
    index, size = SearchIndex(root, folder=folder, model=model), f"{len(photos):,} photos"
    words, random = index.model.terms, np.random.default_rng(0)
    yield Row("`SearchIndex.update`, the first", size, timed(index.update))
    queries = [" ".join(random.choice(words, 3, replace=False)) for _ in range(20)]
    slowest = max((timed(partial(index.query, query)) for query in queries), key=lambda run: run.wall)
    yield Row("`SearchIndex.query`", size, slowest, target=Target(seconds=0.1))
    yield Row("`search`", size, timed(partial(search, root, words[0], folder=folder, model=model)))
    whole = timed_cutline(root, "search", words[0], "--folder", folder, "--model", model, repeats=3)
    yield Row("`cutline search`", size, whole)


def rows(given: Given) -> Iterator[Row]:
    root = released(given, given.large)
    training = timed_cutline(root, "train", "--vocabulary", WORDS)
    saved = load_model(root)
    size = f"{len(saved.training_photos):,} photos, {len(saved.terms):,} words"
    yield Row("`cutline train`", size, training)
    yield from tagging(given, saved.path, f"a model of {size}")
    small = train(released(given, large=False), vocabulary=WORDS) if given.large else saved
    photos = [photo_path(root, sha256) for sha256 in saved.training_photos]
    yield from searching(given, root, photos, small.path)
