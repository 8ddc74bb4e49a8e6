"""Synthetic inputs for timing models and the commands that use them. Words and pictures are unrelated."""

from collections.abc import Callable, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from PIL import Image, ImageOps
from scipy import sparse

from cutline.benchmark import bench
from cutline.benchmark.fitting.inputs import input_version
from cutline.common.workspace import Workspace
from cutline.dataset import load, open_photo
from cutline.dataset.captions.recipe import Recipe
from cutline.dataset.duplicates.index import signature_cache
from cutline.models import grid_features
from speed.build import beside
from speed.harness import Given
from speed.synthetic import PAPER_PHOTOS as ARCHIVED
from speed.synthetic_large import fill, stand_in_archive
from speed.timing import Timing, timed_cutline

PAPER_PHOTOS, PAPER_WORDS = 25_000, 4073  # to learn from, and as many again to test on
BASES = 4000
SUBMITTED = 100
WIDTH = 768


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


def built(given: Given, photos: int) -> tuple[Workspace, Timing]:
    """A scratch workspace with a release of small synthetic photos, and the time of its build."""
    shared = stand_in_archive(given, photos)
    get_reusable_executor(reuse=True).shutdown()
    workspace = beside(shared, given.scratch / f"released-{photos}")
    workspace.cache.mkdir()
    for path in (signature_cache(shared), Recipe.of().cache_file(shared)):
        (workspace.cache / path.name).symlink_to(path)
    return workspace, timed_cutline(workspace, "build")


def released(given: Given, large: bool) -> Workspace:
    """The workspace of `built`: of the paper's size, if `large`."""
    return built(given, ARCHIVED if large else 560)[0]


def cache_grid_features(given: Given, workspace: Workspace) -> None:
    """Each photo's is a mixture of two from variations of the given photos, with their spread."""
    name = input_version("grid")
    bases = variations(given.photo_paths(), BASES, grid_features, given.kept / f"{name}-bases.npy")
    hashes, mean = load(workspace).photos["sha256"].tolist(), bases.mean(axis=0)
    one, other = np.random.default_rng(0).integers(len(bases), size=(2, len(hashes)))
    mixtures = mean + (bases[one] + bases[other] - 2 * mean) * 0.5**0.5
    fill(
        workspace.cache / f"{name}.sqlite", dict(zip(hashes, map(np.ndarray.tobytes, mixtures), strict=True))
    )


def timed_retrieval(workspace: Workspace) -> Timing:
    """`bench --task retrieval` of `zero-shot`, once a first run has cached random embeddings."""
    random = np.random.default_rng(0)

    def vectors(_: object, batch: Sequence[object]) -> list[bytes]:
        return [vector.tobytes() for vector in random.standard_normal((len(batch), WIDTH), np.float32)]

    with patch("cutline.benchmark.fitting.inputs._Embedding.__call__", vectors):
        bench(workspace, ["zero-shot"], task="retrieval").raise_failures()
    return timed_cutline(workspace, "bench", "--task", "retrieval", "--model", "zero-shot", "--force")


def submission(workspace: Workspace, vocabulary: str, path: Path, split: str = "test") -> Path:
    """A Parquet file of SUBMITTED random scores for each photo of the split."""
    release, random = load(workspace), np.random.default_rng(list(path.name.encode()))
    ids, terms = release.photos["id"][release.photos["split"] == split], release.vocabulary(vocabulary)
    each = min(SUBMITTED, len(terms))
    columns = (random.integers(len(terms), size=(len(ids), 1)) + np.arange(each)).ravel() % len(terms)
    table = {"id": ids.repeat(each), "term": pd.Categorical.from_codes(columns, terms)}
    pd.DataFrame(table).assign(score=random.random(len(columns))).to_parquet(path, index=False)
    return path
