"""Region models.

The photos are synthetic: the regions of 1,000 random crops of the given ones, with noise added, and random
words. The small input has Corel5k's shape, with 4 words a photo, and the large one has 30. The row that tunes
does all that `bench` does once it has the features. PWDD at the paper's size has [a topic of its
own](#pwdd-at-the-papers-size).
"""

from collections.abc import Iterator

import numpy as np

from cutline.benchmark.fitting.spec import ModelSpec
from cutline.benchmark.fitting.tuning import LabelledInputs, Trial, scored_models, tune
from cutline.models import CMRM, PWDD, Cooccurrence, Translation, segment_features
from cutline.models.region_features import VERSION
from speed.estimators import model_row
from speed.harness import Given, Row, Target
from speed.stand_ins import PAPER_PHOTOS, PAPER_WORDS, labels, variations
from speed.timing import timed

WORDS = "keywords"


def synthetic_regions(given: Given, count: int, seed: int) -> np.ndarray:
    real = variations(given.photo_paths(), 1000, segment_features, given.kept / f"segments-{VERSION}.npy")
    random = np.random.default_rng(seed)
    drawn = real[random.integers(len(real), size=count)]
    return drawn + 0.3 * np.nanstd(real, axis=(0, 1)) * random.standard_normal(drawn.shape, np.float32)


def bench_pwdd(known: LabelledInputs, test: LabelledInputs) -> None:
    spec = ModelSpec.of(PWDD)
    parameters = tune(spec, known, np.zeros(known.size, bool))[WORDS]
    list(scored_models(spec, [Trial(WORDS, parameters)], known, test))


def rows(given: Given) -> Iterator[Row]:
    count, tests, terms, each = given.pick((4500, 500, 371, 4), (PAPER_PHOTOS, 5000, PAPER_WORDS, 30))
    train, test = synthetic_regions(given, count, 0), synthetic_regions(given, tests, 1)
    words = labels(count, terms, each)
    for model in (Cooccurrence, Translation, CMRM):
        yield model_row(model.__name__, model(), train, words, test)
    if not given.large:
        yield model_row("PWDD(weighted=False)", PWDD(weighted=False), train, words, test)
        known, asked = (
            LabelledInputs(train, {WORDS: words}),
            LabelledInputs(test, {WORDS: labels(tests, terms, each)}),
        )
        size = f"{count:,} by {tests:,} photos, {terms} words"
        tuned = timed(lambda: bench_pwdd(known, asked))
        yield Row("`PWDD`: tuned, fitted and scored", size, tuned, target=Target(seconds=180))
