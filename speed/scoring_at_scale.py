"""Scoring at ten times the paper's size.

`bench` scores every test photo, on `entire-caption`, of the synthetic archive that is built at that size
above. Cached grid features stand in for computing them, which is linear: each is a mixture of two from
variations of the given photos. The model is `crm` with its bandwidth fixed at 2, since tuning on unrelated
words picks one by chance.

The CRM weighs every training photo for every test photo, so the job grows with the number of such pairs.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from cutline.benchmark.fitting.inputs import input_version
from cutline.benchmark.results.records import read_results
from cutline.common.cache import cached
from cutline.common.workspace import Workspace
from cutline.dataset import load
from cutline.models import CRM, grid_features
from cutline.models.base import Grid
from speed.build import beside
from speed.harness import Given, Row, Target
from speed.stand_ins import variations
from speed.synthetic import PAPER_PHOTOS
from speed.synthetic_large import LARGEST, stand_in_archive
from speed.timing import timed_cutline

BASES = 4000
MODEL = f"{__name__}:FixedCRM"


class FixedCRM(CRM):
    word_counts = True
    tuning_grid: ClassVar[Grid] = {**CRM.tuning_grid, "bandwidth": (2.0,)}


def rows(given: Given) -> Iterator[Row]:
    costs = []
    for photos in given.pick((5_600,), (PAPER_PHOTOS, LARGEST)):
        workspace = _ready(given, photos)
        timing = timed_cutline(workspace, "bench", "--model", MODEL, "--vocabulary", "entire-caption")
        result = read_results(workspace, load(workspace).name)[0]
        costs.append(timing.wall / result.train_photos / result.test_photos)
        sizes = f"{result.train_photos:,} by {result.test_photos:,}, {result.words:,} words"
        note = f"{sizes}; {costs[-1] * 1e9:.0f} ns a pair"
        target = Target(mb=8000, also={"no slower a pair": costs[-1] <= costs[0]}) if costs[1:] else None
        yield Row("`cutline bench`", f"{photos:,} photos", timing, target=target, note=note)


def _ready(given: Given, photos: int) -> Workspace:
    """A workspace with a release, whose grid features are cached."""
    shared = stand_in_archive(given, photos)
    timed_cutline(shared, "build")
    bases = variations(
        given.photo_paths(), BASES, grid_features, given.kept / f"{input_version('grid')}-bases.npy"
    )
    hashes = {sha256: sha256 for sha256 in load(shared).photos["sha256"]}
    path, work = shared.cache / f"{input_version('grid')}.sqlite", partial(_mixtures, bases)
    for _ in cached(path, work, hashes, description="Mixing features", batch_size=10_000, prefer="caller"):
        pass
    workspace = beside(shared, given.scratch / f"scored-{photos}")
    for folder in ("releases", "cache"):
        Path(workspace, folder).symlink_to(Path(shared, folder))
    return workspace


def _mixtures(bases: np.ndarray, hashes: Sequence[str]) -> list[bytes]:
    """With the spread of `bases`."""
    one, other = np.array([divmod(int(sha256[:12], 16), len(bases)) for sha256 in hashes]).T % len(bases)
    mean = bases.mean(axis=0)
    return [row.tobytes() for row in mean + (bases[one] + bases[other] - 2 * mean) * 0.5**0.5]
