"""Annotation on our regions against scikit-image's, on five folds of some of a manifest's training photos.

MANIFEST is a CSV file with the columns image, keywords and split, such as Corel5k's.
"""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from PIL import Image
from scipy import stats

from cutline.benchmark.metrics.aggregates import headline, word_table
from cutline.dataset import open_photo
from cutline.models import CMRM, PWDD, Translation, segment_features
from cutline.models.features.segmentation import by_size, resized
from cutline.models.region_features import MIN_SIDE, describe
from speed.features import skimage_segment
from speed.folds import cross_validated, training_sample


def skimage_features(image: np.ndarray) -> np.ndarray:
    """Our 30 features, of the ten largest regions that scikit-image finds."""
    double, small = resized(image)
    labels = Image.fromarray(skimage_segment(image).astype(np.int32))
    return describe(
        double, small, by_size(np.asarray(labels.resize(small.shape[1::-1], Image.Resampling.NEAREST)))
    )


def both_features(path: Path) -> tuple[np.ndarray, np.ndarray]:
    photo = open_photo(path, min_side=MIN_SIDE)
    return segment_features(photo), skimage_features(photo)


def main() -> None:
    paths, labels = training_sample(__doc__, np.random.default_rng(0).permutation)
    ours, theirs = np.array(Parallel(-1)(map(delayed(both_features), paths))).swapaxes(0, 1)
    for model in (PWDD, Translation, CMRM):
        scorers = [cross_validated(model, regions, labels) for regions in (ours, theirs)]
        a, b = map(headline, scorers)
        p = stats.ttest_rel(
            *(word_table(scorer)["average_precision"].dropna().to_numpy() for scorer in scorers)
        ).pvalue
        print(
            f"{model.__name__:<12} F1 {a['f1']:.3f} against {b['f1']:.3f}, "
            f"mAP {a['map']:.3f} against {b['map']:.3f} (p = {p:.3f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
