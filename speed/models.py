"""Relevance models.

The photos are synthetic: random crops of the given ones, mirrored and tinted, with 30 random words each. No
photo supplies both training and test crops, and test crops repeat after 2,500.

Posteriors are timed for one photo on one core, beside a float32 NumPy matrix product and log-sum-exp, which
is timed on 5 photos and must give the same result. "Kept" is the share of the exact posterior, over 100
photos, that lies on the training photos which a search scores exactly. The paper needed 18 hours on four
processors for the large job.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from cutline.models import CRM, MBRM, Frequency, grid_features
from cutline.models.base.relevance import position_weights
from cutline.models.features.grid import VERSION
from cutline.models.features.scaling import apply
from cutline.models.kernels import index as crm_index
from cutline.models.kernels.density import lay_out
from speed.estimators import model_row
from speed.harness import Given, Row, Target
from speed.stand_ins import PAPER_PHOTOS, PAPER_WORDS, labels, variations
from speed.timing import timed_each

DECORRELATION = CRM.tuning_grid["decorrelation"][0]
DISTINCT_TESTS = 2500
MASS = 0.995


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


def searches(given: Given, train: np.ndarray, words: sparse.csr_array, test: np.ndarray) -> Iterator[Row]:
    exact, index, voting = (
        CRM(search=search, decorrelation=DECORRELATION).fit(train, words)
        for search in ("exact", "index", "voting")
    )
    np.testing.assert_allclose(exact.similarity(test[:1]), numpy_posteriors(exact, test[:1]), atol=0.01)
    baseline, sample = timed_each(partial(numpy_posteriors, exact), test[:5]), test[:100]

    def row(name: str, model: CRM, photos: int, target: Target | None = None, note: str = "") -> Row:
        ours, size = timed_each(model.similarity, test[:photos]), f"1 by {len(train):,} photos"
        return Row(f"posteriors, {name}", size, ours, "NumPy", baseline, given.pick(None, target), note)

    yield row("exact", exact, 60, Target(faster=6))
    truth = np.exp(exact.similarity(sample))
    voted = (truth * np.isfinite(voting.similarity(sample))).sum(axis=1).mean()
    yield row("voting", voting, 200, note=f"{voted:.0%} kept")
    for bandwidth, faster in ((1, 100), (4, None), (8, None)):
        truth = np.exp(exact.set_params(bandwidth=bandwidth).similarity(sample))
        kept = kept_by_index(index.set_params(bandwidth=bandwidth), sample, truth)
        target = Target(faster, also={f"{MASS:.1%} kept": kept >= MASS})
        yield row(f"index at bandwidth {bandwidth}", index, 500, target, f"{kept:.2%} kept")


def rows(given: Given) -> Iterator[Row]:
    (count, tests), paths = given.pick((2000, 500), (PAPER_PHOTOS, PAPER_PHOTOS)), given.photo_paths()
    sources, distinct = [path for n, path in enumerate(paths) if n % 5], min(tests, DISTINCT_TESTS)
    train = variations(sources, count, grid_features, given.kept / f"grid-{VERSION}-train-{count}.npy")
    test = variations(paths[::5], distinct, grid_features, given.kept / f"grid-{VERSION}-test-{distinct}.npy")
    test, words = np.resize(test, (tests, *test.shape[1:])), labels(count, given.pick(260, PAPER_WORDS))

    target = given.pick(None, Target(seconds=60, mb=3000))
    yield model_row("CRM", CRM(decorrelation=DECORRELATION), train, words, test, target)
    yield model_row("MBRM", MBRM(decorrelation=DECORRELATION), train, words, test[:DISTINCT_TESTS])
    yield model_row("Frequency", Frequency(), train, words, test)
    yield from searches(given, train, words, test)
