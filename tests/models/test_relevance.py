"""The CRM and the MBRM, against the papers' equations written plainly in float64."""

import copy
import subprocess
import sys
from collections import Counter

import numba
import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from cutline.dataset.images import open_photo
from cutline.models import CRM, MBRM, grid_features
from cutline.models.base import SimilarityModel
from cutline.models.kernels import index


def sample(photos, regions=25, features=23, seed=0):
    """Correlated features in unlike units, counts of 12 words (one unused), and seven photos to annotate."""
    random = np.random.default_rng(seed)
    mixing = np.eye(features) + 0.3 * random.normal(size=(features, features))
    everything = random.normal(size=(photos + 7, regions, features)) @ mixing
    everything = (everything * random.uniform(0.1, 50, features) + 100).astype(np.float32)
    counts = random.poisson(0.4, (photos, 12))
    counts[:, -1], counts[0, 0] = 0, 2
    counts[1:2] = 0  # a photo without words
    return everything[7:], counts, everything[:7]


def standardised(train, test):
    mean, spread = train.mean((0, 1), dtype=float), train.std((0, 1), dtype=float)
    return (train - mean) / spread, (test - mean) / spread


def log_posteriors(train, test, beta, positions=True):
    """Equations 2 and 4 to 7, then Bayes' rule."""
    n, d = train.shape[1:]
    weights = np.ones((n, n))
    if positions:
        cells = np.argwhere(np.ones((round(n**0.5),) * 2))
        weights = 1 / (np.linalg.norm(cells[:, None] - cells, axis=2) + 1)
    logs = np.empty((len(test), len(train)))
    for i, j in np.ndindex(logs.shape):
        squares = ((test[i][:, None] - train[j]) ** 2).sum(axis=2)
        log_kernel = -0.5 * squares / beta - 0.5 * np.log((2 * np.pi * beta) ** d)
        logs[i, j] = logsumexp(log_kernel, b=weights / n, axis=1).sum()
    return logs - logsumexp(logs, axis=1, keepdims=True)


def multinomial(counts, smoothing, normalized=True):
    """Equation 3."""
    lengths = counts.sum(axis=1, keepdims=True)
    own = counts / (lengths.max() if normalized else np.maximum(lengths, 1))
    return smoothing * own + (1 - smoothing) * counts.sum(axis=0) / counts.sum()


@pytest.mark.parametrize("positions", [True, False])
@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize(("beta", "smoothing"), [(0.3, 1.0), (2, 0.9), (50, 0.3)])
def test_the_crm_follows_the_equations(beta, smoothing, normalized, positions):
    train, counts, test = sample(70)
    model = CRM(bandwidth=beta, smoothing=smoothing, normalized=normalized, position_weights=positions)
    posterior = np.exp(log_posteriors(*standardised(train, test), beta, positions))
    expected = posterior @ multinomial(counts, smoothing, normalized)
    np.testing.assert_allclose(model.fit(train, counts).predict_scores(test), expected, rtol=1e-3)


@pytest.mark.parametrize("mu", [5, 4000])
def test_the_mbrm_follows_its_equation(mu):
    train, counts, test = sample(40)
    present = counts > 0
    bernoulli = (mu * present + present.sum(axis=0)) / (mu + 40)
    expected = np.exp(log_posteriors(*standardised(train, test), 3)) @ bernoulli
    model = MBRM(bandwidth=3, smoothing=mu / (mu + 40)).fit(train, sparse.coo_matrix(counts))
    np.testing.assert_allclose(model.predict_scores(test), expected, rtol=1e-4)


@pytest.mark.parametrize("search", ["exact", "index", "voting"])
@pytest.mark.parametrize("shape", [(1, 25, 23), (2, 4, 1), (9, 1, 3), (5, 49, 6), (5, 64, 40)])
def test_other_numbers_of_photos_regions_and_features(shape, search):
    train, counts, test = sample(*shape)
    expected = np.exp(log_posteriors(*standardised(train, test), 4)) @ multinomial(counts, 1)
    found = CRM(bandwidth=4, search=search).fit(train, counts).predict_scores(test)
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_features_can_keep_their_own_units():
    train, counts, test = sample(20, regions=6)
    model = CRM(bandwidth=900, standardize=False, position_weights=False).fit(train, counts)
    expected = log_posteriors(train.astype(float), test.astype(float), 900, positions=False)
    np.testing.assert_allclose(model.similarity(test), expected, atol=1e-3)


def test_decorrelation_is_a_kernel_with_a_shrunk_covariance():
    train, counts, test = sample(30)
    known, unknown = standardised(train, test)
    correlation = np.corrcoef(known.reshape(-1, 23).T)
    root = np.linalg.cholesky(np.linalg.inv(0.4 * np.eye(23) + 0.6 * correlation))
    root /= (known @ root).std()
    found = CRM(decorrelation=0.6).fit(train, counts).similarity(test)
    np.testing.assert_allclose(found, log_posteriors(known @ root, unknown @ root, 1), atol=1e-3)


@pytest.mark.parametrize("decorrelation", [0, 0.6])
def test_a_constant_feature_changes_nothing(decorrelation):
    train, counts, test = sample(20)
    model = CRM(decorrelation=decorrelation)
    expected = model.fit(train[..., 1:], counts).similarity(test[..., 1:])
    train[..., 0] = 0.1
    np.testing.assert_allclose(model.fit(train, counts).similarity(test), expected, atol=1e-3)


def test_only_position_weights_tell_a_photo_from_its_shuffled_cells():
    photo = sample(1)[0][0]
    train = np.stack([photo, np.random.default_rng(0).permutation(photo)])
    assert CRM(position_weights=False).fit(train, np.eye(2)).predict_scores(train) == pytest.approx(
        0.5, abs=1e-4
    )
    assert CRM().fit(train, np.eye(2)).predict_scores(train) == pytest.approx(np.eye(2), abs=1e-6)


def plain_votes(train, photo, window):
    """Section 3.2."""
    votes = Counter()
    for feature in range(train.shape[2]):
        items = sorted((region[feature], j) for j, regions in enumerate(train) for region in regions)
        for region in photo:
            closest = min(range(len(items)), key=lambda i: abs(items[i][0] - region[feature]))
            start = max(0, min(closest - window // 2, len(items) - window))
            votes.update(j for _, j in items[start : start + window])
    return votes


@pytest.mark.parametrize(("window", "top"), [(3, 5), (10, 12), (101, 1), (1000, 8)])
def test_voting_scores_only_the_photos_with_most_votes(window, top):
    train, counts, test = sample(40, regions=9, features=4)
    test[0] *= 10  # beyond the ends of the lists
    model = CRM(search="voting", window=window, top=top, bandwidth=5).fit(train, counts)
    known, unknown = standardised(train, test)
    for photo, found in zip(unknown, model.predict_scores(test), strict=True):
        votes = plain_votes(known, photo, window)
        chosen = sorted(range(40), key=lambda j: -votes[j])[:top]
        expected = np.exp(log_posteriors(known[chosen], photo[None], 5))[0] @ multinomial(counts, 1)[chosen]
        np.testing.assert_allclose(found, expected, rtol=0.01)


def test_tiny_probabilities_keep_their_values():
    train, _, test = sample(30)
    logs = log_posteriors(*standardised(train, test), 0.1)
    assert logs.min() < -300
    found = CRM(bandwidth=0.1).fit(train, np.eye(30)).predict_scores(test)
    np.testing.assert_allclose(found, np.exp(logs), rtol=0.01, atol=1e-299)


def test_rankings_have_no_ties_where_probabilities_round_to_zero_or_one():
    train, counts, test = sample(30)
    present = counts[:, :-1, None].T > 0  # (1, words, training photos)
    logs = log_posteriors(*standardised(train, test), 0.005)[:, None]
    log_odds = logsumexp(logs + np.where(present, 0, -np.inf), axis=2) - logsumexp(
        logs + np.where(present, -np.inf, 0), axis=2
    )
    assert log_odds.min() < -800 and log_odds.max() > 100
    model = MBRM(bandwidth=0.005, smoothing=0.5).fit(train, counts)
    ranking = model.ranking_from(model.similarity(test))
    np.testing.assert_allclose(ranking[:, :-1], log_odds, atol=0.1)
    assert np.isfinite(ranking).all()


def test_rankings_are_in_the_order_of_scores():
    train, counts, test = sample(50)
    model = CRM(bandwidth=8, smoothing=0.5, normalized=False).fit(train, counts)
    similarity = model.similarity(test)
    order = model.scores_from(similarity).argsort(axis=0, stable=True)
    np.testing.assert_array_equal(model.ranking_from(similarity).argsort(axis=0, stable=True), order)


def test_nearest_lists_the_likeliest_training_photos():
    train, counts, test = sample(30)
    posterior = np.exp(log_posteriors(*standardised(train, test), 5))
    model = CRM(bandwidth=5).fit(train, counts)
    photos, shares = model.nearest(test, 3)
    np.testing.assert_array_equal(photos, (-posterior).argsort(axis=1)[:, :3])
    np.testing.assert_allclose(shares, np.take_along_axis(posterior, photos, axis=1), rtol=1e-4)
    assert model.nearest(test, 100)[0].shape == (7, 30)


def scenes(photos, seed=0):
    """Synthetic photos, each a few kinds of region in its own colouring, and a word for each kind."""
    random = np.random.default_rng(seed)
    kinds = random.integers(0, 60, (photos, 3))
    cells = np.take_along_axis(kinds, np.sort(random.integers(0, 3, (photos, 25))), axis=1)
    hidden = random.normal(size=(60, 8))[cells] + 0.5 * random.normal(size=(photos, 1, 8))
    regions = hidden @ random.normal(size=(8, 23)) + random.normal(size=(photos, 25, 23))
    return regions.astype(np.float32), np.eye(60)[kinds].sum(axis=1)


@pytest.fixture(scope="module")
def indexed():
    regions, counts = scenes(2100)
    return CRM().fit(regions[70:], counts[70:]), regions[:70], counts[70:]


def misplaced_mass(model, test, **parameters):
    found, exact = (
        np.exp(copy.copy(model).set_params(search=search, **parameters).similarity(test))
        for search in ("index", "exact")
    )
    return abs(found - exact).sum(axis=1).mean() / 2


@pytest.mark.parametrize("positions", [True, False])
@pytest.mark.parametrize("bandwidth", [0.1, 1, 4, 20, 1000])
def test_the_index_gives_the_exact_posterior_at_any_bandwidth(indexed, bandwidth, positions):
    model, test, _ = indexed
    assert misplaced_mass(model, test, bandwidth=bandwidth, position_weights=positions) < 0.005


def test_the_index_estimates_the_photos_that_it_does_not_score(indexed):
    model, test, _ = indexed
    found, exact = model.similarity(test), copy.copy(model).set_params(search="exact").similarity(test)
    assert (abs(found - exact) > 0.01).mean() > 0.5
    assert min(np.corrcoef(pair)[0, 1] for pair in zip(found, exact, strict=True)) > 0.9


def test_the_index_is_right_for_photos_unlike_any_that_it_knows(indexed):
    assert misplaced_mass(indexed[0], scenes(40, seed=1)[0] * 3) < 0.005


def test_the_index_is_right_where_codewords_say_little():
    regions = np.random.default_rng(0).normal(size=(1540, 25, 23))
    assert misplaced_mass(CRM().fit(regions[40:], np.ones((1500, 1))), regions[:40]) < 0.005


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("distinct", [1, 3])
def test_the_index_copes_with_identical_photos(distinct):
    regions = np.arange(index.MIN_PHOTOS)[:, None, None] % distinct * np.ones((4, 2))
    assert misplaced_mass(CRM().fit(regions, np.ones((len(regions), 1))), regions[:3] + 0.1) < 0.005


def test_the_index_is_right_on_real_photos(shared):
    paths = sorted((shared / "corel5k" / "images").iterdir())[::4]
    regions = np.stack([grid_features(open_photo(path)) for path in paths])
    test, train = regions[::10], np.delete(regions, slice(None, None, 10), axis=0)
    model = CRM(decorrelation=0.6).fit(train, np.ones((len(train), 1)))
    assert model.index_ and max(misplaced_mass(model, test, bandwidth=b) for b in (0.5, 2, 8)) < 0.005


def test_words_are_summed_over_every_training_photo(indexed):
    model, test, counts = indexed
    similarity = copy.copy(model).set_params(bandwidth=30).similarity(test)
    expected = np.exp(similarity, dtype=float) @ multinomial(counts, 1)
    np.testing.assert_allclose(model.scores_from(similarity), expected, rtol=1e-5)


@pytest.mark.parametrize("search", ["exact", "index", "voting"])
def test_scores_depend_on_neither_batches_nor_threads(search, monkeypatch):
    regions, counts = scenes(1100)

    def scores(threads, batch):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        model = CRM(search=search).fit(regions[45:], counts[45:])
        return np.vstack([model.predict_scores(regions[:45][i : i + batch]) for i in range(0, 45, batch)])

    np.testing.assert_allclose(scores(1, 1), scores(3, 45), rtol=1e-9)


@pytest.mark.parametrize("kind", [CRM, MBRM])
def test_one_fit_serves_other_words_and_bandwidths(kind):
    regions, counts = scenes(1100)
    train, test, other = regions[9:], regions[:9], counts[9:, :20]
    first = kind().fit(train, counts[9:])
    before = first.predict_scores(test)
    assert isinstance(first, SimilarityModel)
    wider = copy.copy(first).set_params(bandwidth=3, position_weights=False)
    second = wider.with_words(other, smoothing=0.5)
    fresh = clone(second).fit(train, other)
    np.testing.assert_array_equal(second.scores_from(wider.similarity(test)), fresh.predict_scores(test))
    np.testing.assert_array_equal(first.predict_scores(test), before)


def test_a_second_process_compiles_nothing():
    program = """
import numpy as np
from numba.core import event
from cutline.models import CRM
regions = np.random.default_rng(0).normal(size=(1000, 4, 2))
with event.install_recorder("numba:compile") as compiled:
    model = CRM().fit(regions, np.ones((1000, 1)))
    model.ranking_from(model.similarity(regions[:2]))
print(len(compiled.buffer))
"""
    runs = [subprocess.check_output([sys.executable, "-c", program]) for _ in range(2)]
    assert int(runs[1]) == 0


@pytest.mark.parametrize(
    "parameters",
    [
        {"bandwidth": 0},
        {"bandwidth": np.nan},
        {"bandwidth": "1"},
        {"smoothing": 1.5},
        {"decorrelation": 1},
        {"decorrelation": 0.5, "standardize": False},
        {"search": "fast"},
        {"window": 0},
        {"top": 2.5},
    ],
)
def test_bad_parameters_are_named(parameters):
    train, counts, _ = sample(3)
    with pytest.raises(ValueError, match=next(iter(parameters))):
        CRM(**parameters).fit(train, counts)


def test_bad_arrays_are_refused():
    train, counts, test = sample(3)
    with pytest.raises(NotFittedError):
        CRM().predict_scores(test)
    with pytest.raises(ValueError, match="one row for each"):
        CRM().fit(train, counts[:2])
    with pytest.raises(ValueError, match="square grid"):
        CRM().fit(train[:, :24], counts)
    model = CRM().fit(train, counts)
    assert model.predict_scores(test[:0]).shape == (0, 12)
    for regions, message in [
        (test[0], "shape"),
        (test[..., :5], "fitted on"),
        (test * np.nan, "NaN"),
        (test * 1e20, "from its mean"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict_scores(regions)
    with pytest.raises(ValueError, match="training photos"):
        model.scores_from(np.zeros((2, 2), np.float32))
    with pytest.raises(ValueError, match="fitted again"):
        model.set_params(search="voting").predict_scores(test)
