"""Synthetic inputs for timing models and the commands that use them. Words and pictures are unrelated."""

import csv
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from PIL import Image, ImageOps
from scipy import sparse

from cutline.dataset import build, import_path, open_photo
from speed.harness import Given

PAPER_PHOTOS, PAPER_WORDS = 25_000, 4073  # to learn from, and as many again to test on
THUMBNAIL_SIDE = 128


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
        _end_workers()
    return np.load(kept)


def _vary(
    path: Path, count: int, seed: int, describe: Callable[[np.ndarray], np.ndarray], side: int = 256
) -> list[np.ndarray]:
    random, photo, found = np.random.default_rng(seed), open_photo(path, min_side=side // 2), []
    photo = np.asarray(ImageOps.contain(Image.fromarray(photo), (side, side)))
    for _ in range(count):
        height, width = (np.array(photo.shape[:2]) * random.uniform(0.6, 1)).astype(int)
        top, left = random.integers(0, np.array(photo.shape[:2]) - (height, width) + 1)
        crop = photo[top : top + height, left : left + width][:, :: random.choice([1, -1])]
        tint = (random.uniform(0.8, 1.2) * random.uniform(0.95, 1.05, 3)).astype(np.float32)
        found.append(describe(np.minimum(crop * tint, 255).astype(np.uint8)))
    return found


def keyword_manifest(given: Given, photos: int, words: int, each: int, tested: float = 0.5) -> Path:
    """A manifest of distinct thumbnails with random keywords. The share `tested` is its test split."""
    folder = given.kept / f"keywords-{photos}-{words}-{each}-{tested}"
    manifest, sources = folder / "manifest.csv", given.photo_paths()
    if not manifest.exists():
        folder.mkdir(exist_ok=True)
        Parallel(-1)(
            delayed(_write_thumbnails)(path, folder, range(n, photos, len(sources)))
            for n, path in enumerate(sources[:photos])
        )
        terms = labels(photos, words, each).tolil().rows
        rows = (
            (
                f"{n}.jpg",
                ";".join(f"w{term}" for term in terms[n]),
                "test" if n < photos * tested else "train",
            )
            for n in range(photos)
        )
        with manifest.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("image", "keywords", "split"), *rows])
    return manifest


def _write_thumbnails(path: Path, folder: Path, numbers: range) -> None:
    crops = _vary(path, len(numbers), numbers[0], np.asarray, THUMBNAIL_SIDE)
    for number, pixels in zip(numbers, crops, strict=True):
        Image.fromarray(pixels).save(folder / f"{number}.jpg", comment=str(number))


def keyword_workspace(given: Given, large: bool) -> Path:
    """A scratch workspace with a release of such thumbnails, the paper's size if `large`, and no cache."""
    size = (2 * PAPER_PHOTOS, PAPER_WORDS, 30) if large else (1000, 260, 4)
    manifest = keyword_manifest(given, *size)
    kept, own = manifest.parent / "workspace", given.scratch / f"workspace-{size[0]}"
    if not any(kept.glob("releases/[!.]*")):
        import_path(kept, manifest)
        build(kept, split="given")
        _end_workers()
    shutil.copytree(kept / "releases", own / "releases")
    (own / "archive").symlink_to(kept / "archive")
    return own


def _end_workers() -> None:
    """So that their memory does not count against what is timed next."""
    get_reusable_executor(reuse=True).shutdown()
