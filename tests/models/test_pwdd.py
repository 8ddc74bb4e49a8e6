"""PWDD against Figure 2 and equations 1 and 2, written plainly in float64."""

import numba
import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from cutline.models import PWDD
from cutline.models.kernels.diverse_density import Bags, Concept
from cutline.models.kernels.noisy_or import MARGIN


def scenes(photos, features=7, seed=0):
    """Noise, except that a photo with word w has a region whose first three features are near that word's."""
    random = np.random.default_rng(seed)
    regions = random.normal(size=(photos, 6, features)).astype(np.float32)
    labels = random.random((photos, 3)) < (0.5, 0.25, 0.1)
    for word in range(3):
        noise = random.normal(0, 0.1, (labels[:, word].sum(), 3))
        regions[labels[:, word], word + 1, :3] = 3 * np.eye(3)[word] - 1 + noise
    regions[random.random(photos) < 0.3, 0] = np.nan
    regions[random.random(photos) < 0.3, 5] = np.nan
    return regions, labels


def standardised(regions, training):
    training = training.astype(float)
    return (regions - np.nanmean(training, axis=(0, 1))) / np.nanstd(training, axis=(0, 1))


def log_dd(point, weights, regions, positive):
    log_p = np.nan_to_num(-(weights * (regions - point) ** 2).sum(axis=2) - MARGIN, nan=-np.inf)
    log_miss = np.log1p(-np.exp(log_p))  # (photos, slots)
    # 1 - Π(1 - p), as the sum over instances of the chance that each is the first to hit
    log_hit = logsumexp(log_p[positive] + (log_miss.cumsum(axis=1) - log_miss)[positive], axis=1)
    return log_hit.sum() + log_miss[~positive].sum()


def densest(weights, regions, positive):
    candidates = np.argwhere(positive[:, None] & ~np.isnan(regions[..., 0]))
    return max(map(tuple, candidates), key=lambda at: log_dd(regions[at], weights, regions, positive))


@pytest.mark.parametrize(("features", "weight"), [(7, 0.25), (30, 0.03), (4, 2.0), (7, 200.0)])
def test_figure_2(features, weight):
    regions, labels = scenes(150, features)
    points, equal = standardised(regions, regions), np.full(features, weight)
    plain = PWDD(weighted=False, weight=weight).fit(regions, labels)
    model = PWDD(weight=weight, steps=200).fit(regions, labels)
    assert (plain.weights_ == weight).all()
    for word, positive in enumerate(labels.T):
        first = densest(equal, points, positive)  # step 2
        assert tuple(plain.representatives_[word]) == first

        def height(logs, first=first, positive=positive):
            return log_dd(points[first], weight * np.exp(logs), points, positive)

        logs = np.log(model.weights_[word] / weight)  # step 3: a summit, within the reach
        uphill = np.clip(logs + approx_fprime(logs, height, 1e-6), -np.log(30), np.log(30)) - logs
        assert height(logs) > height(0 * logs)
        assert height(logs + 0.01 * uphill) - height(logs) < 0.02

        last = densest(model.weights_[word], points, positive)  # step 4
        assert tuple(model.representatives_[word]) == last
        np.testing.assert_allclose(model.centres_[word], points[last], atol=1e-5)


@pytest.mark.parametrize("size", [0.02, 0.5, 500.0])
def test_the_value_the_gradient_and_the_pruned_search(size):
    random = np.random.default_rng(1)
    regions = random.normal(size=(120, 5, 7)).astype(np.float32)
    positive, weights = random.random(120) < 0.5, size * random.uniform(0.2, 2, 7)
    concept = Concept(Bags(regions.reshape(-1, 7), np.arange(121) * 5), np.flatnonzero(positive))
    instance = concept.members[3]
    point, regions = regions.reshape(-1, 7)[instance], regions.astype(float)

    def height(weights):
        return log_dd(point, weights, regions, positive)

    value, gradient = concept.slope(instance, weights)
    assert value == pytest.approx(height(weights), rel=1e-5)
    np.testing.assert_allclose(gradient, approx_fprime(weights, height, size * 1e-7), rtol=1e-3, atol=1e-2)
    assert divmod(concept.densest(weights, instance), 5) == densest(weights, regions, positive)


@pytest.mark.parametrize("prior_power", [0, 1])
def test_equations_1_and_2(prior_power):
    (regions, labels), (unseen, _) = scenes(80), scenes(70, seed=1)
    model = PWDD(prior_power=prior_power).fit(regions, labels * 3)
    offsets = standardised(unseen, regions)[:, :, None] - model.centres_
    likelihoods = np.exp(-(model.weights_ * offsets**2).sum(axis=3))  # (photos, slots, words)
    joint = np.nanmax(likelihoods, axis=1) * labels.sum(axis=0) ** prior_power
    np.testing.assert_allclose(
        model.predict_scores(unseen), joint / joint.sum(axis=1, keepdims=True), rtol=1e-6
    )
    odds = np.log(joint) - np.log(joint @ (1 - np.eye(3)))
    np.testing.assert_allclose(model.predict_ranking(unseen), odds, atol=1e-6)
    np.testing.assert_array_equal(model.best_regions(unseen), np.nanargmax(likelihoods, axis=1))


def test_it_finds_the_planted_regions_and_the_features_that_matter():
    model = PWDD().fit(*scenes(300))
    assert model.representatives_[:, 1].tolist() == [1, 2, 3]
    assert (model.weights_[:, :3].min(axis=1) > 5 * model.weights_[:, 3:].max(axis=1)).all()


def test_the_ranking_has_no_ties_where_probabilities_round_to_0_and_1():
    model = PWDD().fit(*scenes(80))
    far = 100 * scenes(50, seed=1)[0]
    assert len(np.unique(model.predict_scores(far))) < 30
    assert len(np.unique(model.predict_ranking(far))) > 100  # a photo's top two may be exact opposites
    assert all(len(np.unique(column)) == 50 for column in model.predict_ranking(far).T)


def test_scores_depend_on_neither_threads_nor_batches(monkeypatch):
    regions, labels = scenes(200)
    models = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        models.append(PWDD().fit(regions, labels))
    np.testing.assert_array_equal(models[0].weights_, models[1].weights_)
    singly = np.vstack([models[1].predict_ranking(photo[None]) for photo in regions])
    np.testing.assert_allclose(models[0].predict_ranking(regions), singly, atol=1e-9)


def test_odd_words_copied_photos_and_a_constant_feature():
    regions, labels = scenes(90)
    regions[1] = regions[0]
    regions[..., 6] = regions[..., 6] * 0 + 5
    never, always, once = np.zeros(90), np.ones(90), np.arange(90) == 0
    model = PWDD().fit(regions, np.column_stack([never, always, once, labels]))
    assert model.representatives_[0].tolist() == [-1, -1]
    assert model.representatives_[2, 0] == 0
    assert not model.predict_scores(regions)[:, 0].any()
    assert np.isfinite(model.predict_ranking(regions)).all()
    assert model.predict_scores(regions[:0]).shape == (0, 6)


def test_photos_without_words_and_a_single_word():
    regions, _ = scenes(90)
    model = PWDD().fit(regions, (np.arange(90) == 80)[:, None])
    assert model.representatives_[0, 0] == 80
    assert (model.predict_scores(regions) == 1).all()
    assert np.isfinite(model.predict_ranking(regions)).all()


def test_bad_input_is_named():
    regions, labels = scenes(20)
    model = PWDD().fit(regions, labels)
    with pytest.raises(NotFittedError):
        clone(model).predict_scores(regions)
    with pytest.raises(ValueError, match="weight must be"):
        PWDD(weight=0).fit(regions, labels)
    with pytest.raises(ValueError, match="one row for each"):
        PWDD().fit(regions, labels[1:])
    with pytest.raises(ValueError, match="7 features a region, not 6"):
        model.predict_scores(regions[..., 1:])
    with pytest.raises(ValueError, match="must have the shape"):
        model.predict_scores(regions[0])
    regions[4, 2, 0] = np.inf
    with pytest.raises(ValueError, match="all finite"):
        model.predict_scores(regions)
    regions[4] = np.nan
    with pytest.raises(ValueError, match="photo 4 has no region"):
        model.predict_scores(regions)
