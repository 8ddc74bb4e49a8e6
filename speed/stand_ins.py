"""Synthetic inputs for timing models and the commands that use them. Words and pictures are unrelated."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from PIL import Image, ImageOps
from scipy import sparse

from cutline.common.workspace import Workspace
from cutline.dataset import open_photo
from cutline.dataset.captions.recipe import Recipe
from cutline.dataset.duplicates.index import signature_cache
from speed.build import beside
from speed.harness import Given
from speed.synthetic import PAPER_PHOTOS as ARCHIVED
from speed.synthetic_large import stand_in_archive
from speed.timing import timed_cutline

PAPER_PHOTOS, PAPER_WORDS = 25_000, 4073  # to learn from, and as many again to test on


def labels(photos: int, words: int, each: int = 30) -> sparse.csr_array:
    """`each` random words a photo, with frequencies that fall as a caption vocabulary's do."""
    odds = 1 / (np.arange(words) + 30)
    columns = np.random.default_rng(0).choice(words, photos * each, p=odds / odds.sum())
    rows = np.arange(len(columns)) // each
    return sparse.csr_array((np.ones(len(columns)), (rows, columns)), (photos, words))


def variations(
    paths: Sequence[Path], count: int, describe: Callable[[np.ndarray], np.ndarray], kept: Path
) -> np.ndarray:
    """`describe` of `count` random crops of the photos, mirrored and tinted. They are saved as `kept`."""
    if not kept.exists():
        each = -(-count // len(paths))
        made = Parallel(-1)(delayed(_vary)(path, each, n, describe) for n, path in enumerate(paths[:count]))
        everything = np.concatenate([np.asarray(some) for some in made])
        np.save(kept, np.random.default_rng(0).permutation(everything)[:count])
        get_reusable_executor(reuse=True).shutdown()  # or the workers' memory counts against what is timed
    return np.load(kept)


def _vary(
    path: Path, count: int, seed: int, describe: Callable[[np.ndarray], np.ndarray]
) -> list[np.ndarray]:
    random, photo, found = np.random.default_rng(seed), open_photo(path, min_side=256), []
    photo = np.asarray(ImageOps.contain(Image.fromarray(photo), (256, 256)))
    for _ in range(count):
        height, width = (np.array(photo.shape[:2]) * random.uniform(0.6, 1)).astype(int)
        top, left = random.integers(0, np.array(photo.shape[:2]) - (height, width) + 1)
        crop = photo[top : top + height, left : left + width][:, :: random.choice([1, -1])]
        tint = (random.uniform(0.8, 1.2) * random.uniform(0.95, 1.05, 3)).astype(np.float32)
        found.append(describe(np.minimum(crop * tint, 255).astype(np.uint8)))
    return found


def released(given: Given, large: bool) -> Workspace:
    """A scratch workspace with a release of small synthetic photos: of the paper's size, if `large`."""
    photos = ARCHIVED if large else 560
    shared = stand_in_archive(given, photos)
    workspace = beside(shared, given.scratch / f"released-{photos}")
    workspace.cache.mkdir()
    for path in (signature_cache(shared), Recipe.of().cache_file(shared)):
        (workspace.cache / path.name).symlink_to(path)
    timed_cutline(workspace, "build")
    get_reusable_executor(reuse=True).shutdown()
    return workspace
