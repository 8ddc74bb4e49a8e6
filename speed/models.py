"""Models.

Each row is `fit` and then `predict_scores`, with 30 random words a photo from 260 or 4,073. Inputs are the
features of random crops of the given photos, or random embeddings. The CRM's peer is its exact formula as a
float32 NumPy matrix product, timed on 5 photos and scaled. "Kept" is the share of the exact posterior that
lies on the training photos which the CRM's index finds.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cutline.benchmark.fitting.tuning import BATCH_PHOTOS
from cutline.models import CMRM, CRM, PWDD, Neural, grid_features, region_features, segment_features
from cutline.models.base.relevance import position_weights
from cutline.models.features.grid import VERSION
from cutline.models.features.scaling import apply
from cutline.models.kernels import index as crm_index
from cutline.models.kernels.density import lay_out
from speed.harness import Given, Row, Target
from speed.stand_ins import PAPER_PHOTOS, PAPER_WORDS, labels, variations
from speed.timing import timed

DECORRELATION = CRM.tuning_grid["decorrelation"][0]
DISTINCT_TESTS = 2500
MASS = 0.995
WIDTH, TEXT_WIDTH = 2304, 768  # of the default encoders


def numpy_posteriors(model: CRM, queries: np.ndarray) -> np.ndarray:
    """The exact log posteriors, in place where NumPy can."""
    points = model.training_.reshape(-1, model.training_.shape[2])
    log_weights = np.log(position_weights(25), dtype=np.float32)[:, None]
    found = []
    for query in apply(queries, model.mean_, model.scaling_):
        slopes = np.hstack([query, np.ones((25, 1), np.float32)]) / np.float32(model.bandwidth)
        terms = (slopes @ points.T).reshape(25, -1, 25)
        terms += log_weights
        best = terms.max(axis=2)
        terms -= best[..., None]
        logs = (np.log(np.exp(terms, out=terms).sum(axis=2)) + best).sum(axis=0)
        found.append(logs - logs.max() - np.log(np.exp(logs - logs.max()).sum()))
    return np.array(found)


def kept_by_index(model: CRM, sample: np.ndarray, truth: np.ndarray) -> float:
    assert model.index_
    queries = lay_out(apply(sample, model.mean_, model.scaling_), position_weights(25), model.bandwidth)
    scratch = np.empty(truth.shape, np.float32)
    scored = crm_index.search(queries, model.training_, model.index_, scratch)
    shares = [row[photos].sum() for row, photos in zip(truth, scored, strict=True)]
    return float(np.mean(shares))


def model_row(model: Any, train: np.ndarray, words: int, test: np.ndarray, **extra: Any) -> Row:
    """Fit, then score in the batches that `bench` uses. A first small run loads the compiled kernels."""
    truth, few = labels(len(train), words), crm_index.MIN_PHOTOS if isinstance(model, CRM) else 50
    model.fit(train[:few], truth[:few], **extra).predict_scores(test[:1])

    def fit_and_predict() -> None:
        model.fit(train, truth, **extra)
        for start in range(0, len(test), BATCH_PHOTOS):
            model.predict_scores(test[start : start + BATCH_PHOTOS])

    return Row(f"`{type(model).__name__}`", f"{len(train):,} by {len(test):,} photos", timed(fit_and_predict))


def crm_row(given: Given, words: int) -> Row:
    (count, tests), paths = given.pick((2000, 500), (PAPER_PHOTOS, PAPER_PHOTOS)), given.photo_paths()
    sources, distinct = [path for n, path in enumerate(paths) if n % 5], min(tests, DISTINCT_TESTS)
    train = variations(sources, count, grid_features, given.kept / f"grid-{VERSION}-train-{count}.npy")
    test = variations(paths[::5], distinct, grid_features, given.kept / f"grid-{VERSION}-test-{distinct}.npy")
    model = CRM(search="index", decorrelation=DECORRELATION)
    row = model_row(model, train, words, np.resize(test, (tests, *test.shape[1:])))

    exact = CRM(search="exact", decorrelation=DECORRELATION).fit(train, labels(count, words))
    np.testing.assert_allclose(exact.similarity(test[:1]), numpy_posteriors(exact, test[:1]), atol=0.01)
    theirs = timed(partial(numpy_posteriors, exact, test[:5])).scaled(tests / 5)
    kept = kept_by_index(model, test[:100], np.exp(exact.similarity(test[:100])))
    target = given.pick(None, Target(seconds=60, also={f"{MASS:.1%} kept": kept >= MASS}))
    return replace(row, beside="NumPy", theirs=theirs, target=target, note=f"{kept:.2%} kept")


def synthetic_regions(given: Given, count: int, seed: int) -> np.ndarray:
    kept = given.kept / f"segments-{region_features.VERSION}.npy"
    real, random = variations(given.photo_paths(), 1000, segment_features, kept), np.random.default_rng(seed)
    drawn = real[random.integers(len(real), size=count)]
    return drawn + 0.3 * np.nanstd(real, axis=(0, 1)) * random.standard_normal(drawn.shape, np.float32)


def rows(given: Given) -> Iterator[Row]:
    count, tests, words = given.pick((2000, 500, 260), (PAPER_PHOTOS, DISTINCT_TESTS, PAPER_WORDS))
    yield crm_row(given, words)
    train, test = synthetic_regions(given, count, 0), synthetic_regions(given, tests, 1)
    yield model_row(CMRM(), train, words, test)
    yield model_row(PWDD(), train[:5000], words, test)  # whose time grows with the square of the photos
    normal = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    train, test, text = normal((count, WIDTH)), normal((tests, WIDTH)), normal((words, TEXT_WIDTH))
    yield model_row(Neural(), train, words, test, term_embeddings=text)
