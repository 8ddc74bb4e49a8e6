"""The three blob models against their equations, written plainly."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

from cutline.models import CMRM, Cooccurrence, Translation
from cutline.models.base import SimilarityModel

MODELS = pytest.mark.parametrize("make", [Cooccurrence, Translation, CMRM])

random = np.random.default_rng(0)
BLOBS, WORDS, QUERIES = (
    random.poisson(0.6, (30, 12)),
    random.poisson(0.5, (30, 6)),
    random.poisson(0.6, (70, 12)),
)


def shares(rows):
    return rows / rows.sum(axis=-1, keepdims=True)


def tokens(counts):
    return np.repeat(np.arange(len(counts)), counts)


def test_cooccurrence():
    table = np.zeros((12, 6))
    for blobs, words in zip(BLOBS, WORDS, strict=True):
        for blob in tokens(blobs):
            table[blob] += words
    expected = [shares(table)[tokens(query)].mean(axis=0) for query in QUERIES]
    np.testing.assert_allclose(Cooccurrence().fit(BLOBS, WORDS).predict_scores(QUERIES), expected)


@pytest.mark.parametrize("iterations", [1, 8])
def test_translation(iterations):
    table = np.full((12, 6), 1 / 6)
    for _ in range(iterations):
        counts = np.zeros_like(table)
        for blobs, words in zip(BLOBS, WORDS, strict=True):
            for word in tokens(words):
                for blob in tokens(blobs):
                    counts[blob, word] += table[blob, word] / table[tokens(blobs), word].sum()
        table = shares(counts)
    expected = [table[tokens(query)].mean(axis=0) for query in QUERIES]
    model = Translation(iterations=iterations).fit(BLOBS, WORDS)
    np.testing.assert_allclose(model.predict_scores(QUERIES), expected)


@pytest.mark.parametrize(("alpha", "beta"), [(0.1, 0.9), (0.6, 0.05), (1, 1)])
def test_cmrm(alpha, beta):
    sizes = (BLOBS.sum(axis=1) + WORDS.sum(axis=1))[:, None]
    word = (1 - alpha) * WORDS / sizes + alpha * WORDS.sum(axis=0) / sizes.sum()
    blob = (1 - beta) * BLOBS / sizes + beta * BLOBS.sum(axis=0) / sizes.sum()
    expected = [shares(blob[:, tokens(query)].prod(axis=1) @ word) for query in QUERIES]
    np.testing.assert_allclose(
        CMRM(alpha=alpha, beta=beta).fit(BLOBS, WORDS).predict_scores(QUERIES), expected
    )


@MODELS
def test_sparse_counts_batches_and_other_words_change_nothing(make):
    expected = make().fit(BLOBS, WORDS).predict_scores(QUERIES)
    other = make().fit(sparse.csr_matrix(BLOBS), WORDS[:, :2])
    assert isinstance(other, SimilarityModel)
    model = other.with_words(sparse.csr_array(WORDS))
    singly = [model.predict_scores(sparse.coo_array(query[None]))[0] for query in QUERIES]
    np.testing.assert_allclose(singly, expected)
    assert other.predict_scores(QUERIES).shape == (70, 2)


@MODELS
def test_unseen_blobs_and_words_and_empty_photos(make):
    blobs, words = np.pad(BLOBS, (0, 1)), np.pad(WORDS, (0, 1))
    words[0], blobs[1] = 0, 0
    scores = make().fit(blobs, words).predict_scores(np.vstack([np.eye(13), np.zeros(13)]))
    np.testing.assert_allclose(scores.sum(axis=1), 1)
    np.testing.assert_allclose(scores[-2], scores[-1])
    assert not scores[:, -1].any()


@MODELS
def test_regions_become_blobs(make):
    random = np.random.default_rng(0)
    kinds = random.integers(4, size=260)
    regions = random.normal(size=(260, 3, 5)) * (1, 1, 1, 1, 1000)
    regions[:, 0, :4] += 8 * np.eye(4)[kinds]
    regions[::2, 2] = np.nan
    model = make(n_blobs=20).fit(regions[:200], np.eye(4)[kinds[:200]])
    assert model.similarity(regions[200:]).sum(axis=1).tolist() == [2, 3] * 30
    assert (model.predict_scores(regions[200:]).argmax(axis=1) == kinds[200:]).mean() > 0.8
    np.testing.assert_array_equal(
        clone(model).fit(regions[:200], np.eye(4)[kinds[:200]]).centres_, model.centres_
    )
    assert model.predict_scores(regions[:0]).shape == (0, 4)


@MODELS
def test_identical_regions_make_one_blob(make):
    model = make().fit(np.ones((30, 5, 4)), WORDS)
    assert len(model.centres_) == 1
    assert np.isfinite(model.predict_scores(np.zeros((2, 5, 4)))).all()


def test_bad_input_is_named():
    model = CMRM().fit(BLOBS, WORDS)
    with pytest.raises(ValueError, match="12 blobs, not 11"):
        model.predict_scores(QUERIES[:, 1:])
    with pytest.raises(ValueError, match="cannot score regions"):
        model.predict_scores(np.ones((2, 3, 4)))
    with pytest.raises(ValueError, match="zero or more"):
        model.predict_scores(-QUERIES)
    with pytest.raises(ValueError, match="n_blobs cannot change"):
        model.with_words(WORDS, n_blobs=3)
    with pytest.raises(ValueError, match="alpha and beta"):
        model.with_words(WORDS, beta=0)
    with pytest.raises(ValueError, match="iterations"):
        Translation(iterations=0).fit(BLOBS, WORDS)
