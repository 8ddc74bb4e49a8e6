"""Speed of the segmentation, beside scikit-image's, and of PWDD.

    python -m speed.regions MANIFEST [--compare 1000] [--train 25000] [--test 25000] [--words 4073]

MANIFEST is a CSV file with the columns image, keywords and split, such as Corel5k's. The two segmentations
are compared on folds of its training photos. The large input is synthetic: regions of those photos with added
noise, and random words. Zero for --compare or --train leaves that part out.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from PIL import Image
from scipy import sparse
from skimage.graph import cut_normalized, rag_mean_color
from skimage.segmentation import slic
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from cutline.benchmark.figures import headline, word_table
from cutline.benchmark.metrics import Scorer
from cutline.benchmark.statistics import paired_p_value
from cutline.benchmark.tuning import BATCH_PHOTOS, Part, Trial, scored_models, tune
from cutline.dataset.images import open_photo
from cutline.models import CMRM, PWDD, Translation, segment, segment_features
from cutline.models.region_features import MIN_SIDE, VERSION, describe
from cutline.models.segmentation import by_size, resized
from speed.relevance import synthetic_labels
from speed.timing import timed, timed_command

WORDS = "keywords"


def skimage_segment(image: np.ndarray) -> np.ndarray:
    pieces = slic(image, n_segments=100, compactness=30, start_label=1)
    return cut_normalized(pieces, rag_mean_color(image, pieces, mode="similarity"), rng=0)


def skimage_features(image: np.ndarray) -> np.ndarray:
    """Our 30 features, of the ten largest regions that scikit-image finds."""
    double, small = resized(image)
    labels = Image.fromarray(skimage_segment(image).astype(np.int32))
    return describe(
        double, small, by_size(np.asarray(labels.resize(small.shape[1::-1], Image.Resampling.NEAREST)))
    )


def features(paths: pd.Series, file: Path, *, ours: bool) -> np.ndarray:
    def one(path: Path) -> np.ndarray:
        return (segment_features if ours else skimage_features)(open_photo(path, min_side=MIN_SIDE))

    if not file.exists():
        np.save(file, np.array(Parallel(-1)(map(delayed(one), paths))))
    return np.load(file)


def compare_times(paths: pd.Series) -> None:
    photos = [open_photo(path, min_side=MIN_SIDE) for path in paths[:30]]
    costs = []
    with threadpool_limits(1):  # idle BLAS threads spin, which would count against the baseline
        for work in (skimage_segment, segment, segment_features):
            work(photos[0])
            costs.append(timed(lambda work=work: list(map(work, photos))).cpu / len(photos) * 1000)
    baseline, ours, described = costs
    print(f"segmentation: {ours:.1f} ms a photo against {baseline:.0f}: {baseline / ours:.1f}x")
    print(f"with the 30 features: {described:.1f} ms", flush=True)


def cross_validated(model: type, regions: np.ndarray, labels: sparse.csr_array) -> Scorer:
    """Each photo scored by a model that was fitted on the four other fifths."""
    scorer = Scorer(labels)
    for train, test in KFold(5).split(regions):
        scorer.add(model().fit(regions[train], labels[train]).predict_scores(regions[test]))
    return scorer


def compare_quality(ours: np.ndarray, theirs: np.ndarray, labels: sparse.csr_array) -> None:
    print(f"five folds of {len(ours):,} training photos, our regions against scikit-image's:")
    for model in (PWDD, Translation, CMRM):
        scorers = [cross_validated(model, regions, labels) for regions in (ours, theirs)]
        a, b = map(headline, scorers)
        p = paired_p_value(
            *(word_table(scorer)["average_precision"].dropna().to_numpy() for scorer in scorers)
        )
        print(
            f"    {model.__name__:<12} F1 {a['f1']:.3f} against {b['f1']:.3f}, "
            f"mAP {a['map']:.3f} against {b['map']:.3f} (p = {p:.3f})",
            flush=True,
        )


def bench_pwdd(known: Part, test: Part) -> None:
    """What `cutline bench` does once it has the features."""
    parameters = tune(PWDD, PWDD.tuning_grid, known, np.zeros(known.size, bool))[WORDS]
    list(scored_models(PWDD, [Trial(WORDS, parameters)], known, test))


def synthetic_regions(real: np.ndarray, count: int, seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    drawn = real[random.integers(len(real), size=count)]
    return drawn + 0.3 * np.nanstd(real, axis=(0, 1)) * random.standard_normal(drawn.shape, np.float32)


def whole_job(file: str, train: str, test: str, words: str) -> None:
    real = np.load(file)
    model = PWDD().fit(synthetic_regions(real, int(train), 0), synthetic_labels(int(train), int(words)))
    regions = synthetic_regions(real, int(test), 1)
    for start in range(0, len(regions), BATCH_PHOTOS):
        model.predict_scores(regions[start : start + BATCH_PHOTOS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--compare", type=int, default=1000, help="photos that both segmentations get")
    parser.add_argument("--train", type=int, default=25_000)
    parser.add_argument("--test", type=int, default=25_000)
    parser.add_argument("--words", type=int, default=4073)
    parser.add_argument("--keep", type=Path, help="a folder that keeps this manifest's features between runs")
    options = parser.parse_args()
    photos = pd.read_csv(options.manifest, keep_default_na=False)
    paths = options.manifest.parent / photos["image"]
    labels = sparse.csr_array(photos[WORDS].str.get_dummies(";").to_numpy())
    known, test = np.flatnonzero(photos["split"] == "train"), np.flatnonzero(photos["split"] == "test")

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        file = folder / f"ours-{VERSION}.npy"
        everything = Part(features(paths, file, ours=True), {WORDS: labels})
        if options.compare:
            rows = np.random.default_rng(0).permutation(known)[: options.compare]
            compare_times(paths[rows])
            theirs = features(paths[rows], folder / f"skimage-{VERSION}-{len(rows)}.npy", ours=False)
            compare_quality(everything.inputs[rows], theirs, labels[rows])

        cost = timed(partial(bench_pwdd, everything.take(known), everything.take(test)))
        print(
            f"PWDD, {len(known):,} photos x {np.count_nonzero(labels[known].sum(axis=0))} words, "
            f"tuned, fitted and scored: {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU",
            flush=True,
        )
        if options.train:
            job = "import sys, speed.regions as speed; speed.whole_job(*sys.argv[1:])"
            cost = timed_command(sys.executable, "-c", job, file, options.train, options.test, options.words)
            print(
                f"PWDD, {options.train:,} x {options.test:,} photos x {options.words:,} words, "
                f"in a new process: {cost.wall:.1f} s, {cost.cpu:.1f} s of CPU, {cost.peak_mb:.0f} MB"
            )


if __name__ == "__main__":
    main()
