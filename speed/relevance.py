"""Speed of the grid features and the CRM, beside scikit-image and plain NumPy.

    python -m speed.relevance PHOTOS [--train 25000] [--test 25000] [--words 4073] [--keep FOLDER]

PHOTOS is a folder of real photos. The large inputs are synthetic: features of random crops of those photos,
mirrored and tinted at random, with random words. No photo supplies both training and test crops.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from threadpoolctl import threadpool_limits

from cutline.dataset.images import open_photo
from cutline.models import CRM, grid_features
from cutline.models import index as crm_index
from cutline.models.density import lay_out
from cutline.models.relevance import position_weights
from cutline.models.scaling import apply
from speed.timing import timed, timed_command

DECORRELATION = CRM.tuning_grid["decorrelation"][0]
BANDWIDTHS = (0.5, 1, 2, 4, 8)


def crops(path: Path, count: int, seed: int) -> list[np.ndarray]:
    """The features of `count` variations on one photo."""
    random, photo, found = np.random.default_rng(seed), open_photo(path, min_side=256), []
    for _ in range(count):
        height, width = (np.array(photo.shape[:2]) * random.uniform(0.6, 1)).astype(int)
        top, left = random.integers(0, np.array(photo.shape[:2]) - (height, width) + 1)
        crop = photo[top : top + height, left : left + width][:, :: random.choice([1, -1])]
        tint = (random.uniform(0.8, 1.2) * random.uniform(0.95, 1.05, 3)).astype(np.float32)
        found.append(grid_features(np.minimum(crop * tint, 255).astype(np.uint8)))
    return found


def synthetic_regions(paths: list[Path], count: int, file: Path) -> np.ndarray:
    if not file.exists():
        each = -(-count // len(paths))
        made = Parallel(-1)(delayed(crops)(path, each, seed) for seed, path in enumerate(paths[:count]))
        np.save(
            file,
            np.random.default_rng(0).permutation(np.concatenate([np.asarray(some) for some in made]))[:count],
        )
    return np.load(file)


def synthetic_labels(photos: int, words: int) -> sparse.csr_array:
    """Thirty words a photo, with frequencies that fall as a caption vocabulary's do."""
    odds = 1 / (np.arange(words) + 30)
    columns = np.random.default_rng(0).choice(words, photos * 30, p=odds / odds.sum())
    return sparse.csr_array(
        (np.ones(len(columns)), (np.arange(len(columns)) // 30, columns)), (photos, words)
    )


def skimage_features(image: np.ndarray) -> np.ndarray:
    """The same kinds of feature from scikit-image, with the long side at 160 pixels."""
    from skimage import color, feature, filters, transform

    image = transform.rescale(image, 160 / max(image.shape), channel_axis=2)
    lab, grey = color.rgb2lab(image), color.rgb2gray(image)
    angles = np.arange(4) * np.pi / 4
    texture = [np.hypot(*filters.gabor(grey, frequency, a)) for frequency in (0.4, 0.2, 0.1) for a in angles]
    across, down = filters.sobel_v(grey), filters.sobel_h(grey)
    edges = [np.abs(across * np.cos(a) + down * np.sin(a)) for a in angles]
    planes = np.dstack([image, lab, *texture, *edges, feature.canny(grey)])
    rows = np.array_split(planes, 5)
    return np.array([cell.mean(axis=(0, 1)) for row in rows for cell in np.array_split(row, 5, axis=1)])


def numpy_posteriors(model: CRM, queries: np.ndarray) -> np.ndarray:
    """The exact log posteriors by a float32 matrix product and log-sum-exp, in place where NumPy can."""
    points = model.training_.reshape(-1, model.training_.shape[2])
    log_weights = np.log(position_weights(25), dtype=np.float32)[:, None]
    rows = []
    for query in apply(queries, model.mean_, model.scaling_):
        slopes = np.hstack([query, np.ones((25, 1), np.float32)]) / np.float32(model.bandwidth)
        terms = (slopes @ points.T).reshape(25, -1, 25)
        terms += log_weights
        best = terms.max(axis=2)
        terms -= best[..., None]
        logs = (np.log(np.exp(terms, out=terms).sum(axis=2)) + best).sum(axis=0)
        rows.append(logs - logs.max() - np.log(np.exp(logs - logs.max()).sum()))
    return np.array(rows)


def milliseconds(work: Callable[..., object], items: np.ndarray | list[np.ndarray]) -> float:
    """CPU time an item, once compiled and warm."""
    work(items[:1])
    return timed(partial(work, items), repeats=2).cpu / len(items) * 1000


def report(name: str, ours: float, baseline: float) -> None:
    print(f"{name:<32}{ours:8.2f} ms a photo against {baseline:6.1f}: {baseline / ours:5.1f}x", flush=True)


def compare_features(paths: list[Path]) -> None:
    photos = [open_photo(path) for path in paths[:100]]
    baseline = milliseconds(lambda some: list(map(skimage_features, some)), photos[:5])
    report("grid features", milliseconds(lambda some: list(map(grid_features, some)), photos), baseline)


def compare_searches(train: np.ndarray, test: np.ndarray, labels: sparse.csr_array) -> None:
    """Ours are timed up to the posteriors, where the baseline stops, and then on to the word scores."""
    models = {
        search: CRM(search=search, decorrelation=DECORRELATION).fit(train, labels)
        for search in ("exact", "index", "voting")
    }
    exact, model = models["exact"], models["index"]
    np.testing.assert_allclose(exact.similarity(test[:1]), numpy_posteriors(exact, test[:1]), atol=0.01)
    baseline = milliseconds(partial(numpy_posteriors, exact), test[:5])
    for search, photos in (("exact", 60), ("index", 640), ("voting", 320)):
        report(f"CRM, {search}", milliseconds(models[search].similarity, test[:photos]), baseline)
        report("    with word scores", milliseconds(models[search].predict_scores, test[:photos]), baseline)

    sample = test[:100]
    for bandwidth in BANDWIDTHS if model.index_ else ():
        truth, found, voted = (
            np.exp(each.set_params(bandwidth=bandwidth).similarity(sample)) for each in models.values()
        )
        queries = lay_out(apply(sample, model.mean_, model.scaling_), position_weights(25), bandwidth)
        scratch = np.empty(len(train), np.float32)
        scored = [
            crm_index.search(queries, q, model.training_, model.index_, scratch) for q in range(len(sample))
        ]
        kept = [row[photos].sum() for row, photos in zip(truth, scored, strict=True)]
        report(f"index at bandwidth {bandwidth}", milliseconds(model.similarity, test[:200]), baseline)
        print(
            f"    scores {np.mean([len(photos) for photos in scored]):.0f} photos, "
            f"with {np.mean(kept):.2%} of the posterior (least {min(kept):.2%}); "
            f"misplaces {np.abs(truth - found).sum(axis=1).mean() / 2:.3%}; "
            f"voting keeps {(truth * (voted > 0)).sum(axis=1).mean():.1%}"
        )


def whole_job(train: str, test: str, words: str) -> None:
    regions = np.load(train)
    model = CRM(decorrelation=DECORRELATION).fit(regions, synthetic_labels(len(regions), int(words)))
    model.predict_scores(np.load(test))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--train", type=int, default=25_000)
    parser.add_argument("--test", type=int, default=25_000)
    parser.add_argument("--words", type=int, default=4073)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the synthetic features between runs")
    options = parser.parse_args()
    paths = sorted(path for path in options.photos.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if len(paths) < 5:
        parser.error(f"{options.photos} has fewer than five JPEG photos")

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        files = folder / f"train-{options.train}.npy", folder / f"test-{options.test}.npy"
        train = synthetic_regions([path for n, path in enumerate(paths) if n % 5], options.train, files[0])
        test = synthetic_regions(paths[::5], options.test, files[1])
        with threadpool_limits(1):  # idle BLAS threads spin, which would count against the baselines
            compare_features(paths)
            compare_searches(train, test, synthetic_labels(len(train), options.words))
        job = "import sys, speed.relevance as speed; speed.whole_job(*sys.argv[1:])"
        cost = timed_command(sys.executable, "-c", job, *files, options.words)
    print(
        f"{len(train):,} x {len(test):,} photos x {options.words:,} words, in a new process, with fitting: "
        f"{cost.wall:.1f} s, {cost.cpu:.1f} s of CPU, {cost.peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    main()
