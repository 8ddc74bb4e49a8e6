"""The models on embeddings, against their formulas written plainly."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge

from cutline.models import Neural, TwoPassKNN, ZeroShot

random = np.random.default_rng(0)
TRAIN, TEST = random.normal(3, size=(90, 16)), random.normal(3, size=(7, 16))
LABELS = (TRAIN[:, :6] > 3.8) * [1, 1, 1, 1, 2, 0]
TERMS = random.normal(size=(6, 10))


def prepared(vectors):
    standard = (vectors - TRAIN.mean(axis=0)) / TRAIN.std(axis=0)
    return standard / np.linalg.norm(standard, axis=1, keepdims=True)


def test_two_pass_knn_follows_its_two_passes():
    scores = TwoPassKNN(neighbours=3, sharpness=4).fit(TRAIN, LABELS).predict_scores(TEST)
    for row, cosines in zip(scores, prepared(TEST) @ prepared(TRAIN).T, strict=True):
        near = {j for word in LABELS.T for j in sorted(np.flatnonzero(word), key=lambda j: -cosines[j])[:3]}
        votes = sum(np.exp(-4 * (1 - cosines[j])) * (LABELS[j] > 0) for j in near)
        assert row == pytest.approx(votes / votes.sum(), abs=1e-5)


def test_neural_is_kernel_ridge_plus_the_text_prior():
    truth, train, test = LABELS > 0, prepared(TRAIN), prepared(TEST)
    ridge = KernelRidge(alpha=0.5, kernel="rbf", gamma=1.5 / 2).fit(train, truth - truth.mean(axis=0))
    expected = truth.mean(axis=0) + ridge.predict(test)
    model = Neural(ridge=0.5, balance=0).fit(TRAIN, LABELS)
    assert model.predict_scores(TEST) == pytest.approx(expected, abs=1e-3)

    known, new = ((vectors * TRAIN.std(axis=0))[:, -10:] @ TERMS.T for vectors in (train, test))
    z = (new - known.mean(axis=0)) / known.std(axis=0)
    with_text = model.with_words(LABELS, TERMS, text_weight=0.7).predict_scores(TEST)
    assert with_text == pytest.approx(expected + 0.7 * (softmax(2 * z, axis=1) + z / 15), abs=1e-3)


def test_neural_centres_many_terms_and_lets_a_narrow_text_encoder_count_for_half():
    terms, labels = np.random.default_rng(2).normal(size=(12, 4)), np.tile(LABELS, 2)
    model = Neural().fit(TRAIN, labels, np.stack([terms, terms]))
    assert np.square(model.training_[:, -4:]).sum(axis=1).mean() == pytest.approx(0.5, abs=0.07)
    assert np.linalg.matrix_rank(Neural().fit(TRAIN, labels, np.eye(12)).text_, tol=1e-4) == 11


def test_balance_rescales_each_word_and_keeps_its_ranking():
    plain = Neural(balance=0).fit(TRAIN, LABELS[:, :5])
    prior = (LABELS[:, :5] > 0).mean(axis=0)
    expected = plain.predict_scores(TEST) * (prior / prior.mean()) ** -0.25 + prior
    assert plain.with_words(LABELS[:, :5], balance=1).predict_scores(TEST) == pytest.approx(
        expected, abs=1e-5
    )


def test_few_landmarks_and_repeated_photos_come_close():
    exact = Neural().fit(np.tile(TRAIN, (2, 1)), np.tile(LABELS, (2, 1))).predict_scores(TEST)
    rough = Neural(landmarks=70).fit(TRAIN, LABELS).predict_scores(TEST)
    assert np.corrcoef(exact.ravel(), rough.ravel())[0, 1] > 0.9


def test_zero_shot_is_the_cosine():
    model = ZeroShot().fit([], LABELS, np.array([[2.0, 0], [0, 5]]))
    assert model.predict_scores(np.array([[3.0, 4]]))[0] == pytest.approx([0.6, 0.8])


def test_zero_shot_takes_a_prompt_or_their_mean_and_centres_each_photo():
    terms, photos = np.random.default_rng(1).normal(size=(3, 6, 16)), TEST

    def scores(terms, **parameters):
        return ZeroShot(**parameters).fit([], LABELS, terms).predict_scores(photos)

    assert scores(terms, prompt="{}") == pytest.approx(scores(terms[1]))
    assert scores(terms) == pytest.approx(raw := scores(terms.mean(axis=0)))
    assert scores(terms, centre=True) == pytest.approx(raw - raw.mean(axis=1, keepdims=True))
