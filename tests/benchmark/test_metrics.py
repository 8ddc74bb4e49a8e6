import itertools

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from cutline.benchmark.metrics import queries, rankings
from cutline.benchmark.metrics.aggregates import figures, headline, replicates, word_table
from cutline.benchmark.metrics.annotation import Scorer, reference
from cutline.benchmark.results.statistics import Blocks


def scored(scores, truth, ks=(5,), batch=7, blocks=None):
    scorer = Scorer(truth, ks, blocks=blocks)
    for start in range(0, len(scores), batch):
        scorer.add(scores[start : start + batch])
    return scorer


def problem(seed, photos=60, terms=12, levels=None):
    random = np.random.default_rng(seed)
    truth = random.random((photos, terms)) < 0.2
    truth[0] = True
    scores = random.random(truth.shape) + 0.3 * truth
    return (np.round(scores * levels) if levels else scores), truth


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_trec_eval_without_ties(seed):
    scores, truth = problem(seed)
    photos, terms = range(len(truth)), range(truth.shape[1])
    qrels = {str(t): {str(p): int(truth[p, t]) for p in photos} for t in terms}
    run = {str(t): {str(p): float(scores[p, t]) for p in photos} for t in terms}
    expected = pytrec_eval.RelevanceEvaluator(qrels, {"map", "P.5", "iprec_at_recall"}).evaluate(run)
    ours = word_table(scored(scores, truth))
    for t in terms:
        theirs = expected[str(t)]
        assert ours.average_precision[t] == pytest.approx(theirs["map"])
        assert ours.top_precision[t] == pytest.approx(theirs["P_5"])
        assert ours.filter(like="curve_").loc[t].tolist() == pytest.approx(
            [theirs[f"iprec_at_recall_{i / 10:.2f}"] for i in range(11)]
        )


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=6))
def test_a_tie_scores_the_mean_over_all_its_orders(photos):
    scores = np.array([score for score, _ in photos] + [1], float)
    truth = np.array([right for _, right in photos] + [True])
    precisions, tops = [], []
    for order in itertools.permutations(range(len(scores))):
        ranked = truth[sorted(order, key=lambda photo: -scores[photo])]
        precisions.append((np.cumsum(ranked) / np.arange(1, len(ranked) + 1))[ranked].mean())
        tops.append(ranked[:5].sum() / 5)
    ours = word_table(scored(scores[:, None], truth[:, None]))
    assert ours.average_precision[0] == pytest.approx(np.mean(precisions))
    assert ours.top_precision[0] == pytest.approx(np.mean(tops))


@given(st.integers(0, 1000), st.sampled_from([1, 3, None]))
def test_the_order_of_photos_and_words_changes_no_figure(seed, levels):
    scores, truth = problem(seed, terms=60, levels=levels)
    random = np.random.default_rng(seed)
    shuffle = np.ix_(random.permutation(60), random.permutation(60))

    shuffled = scored(scores[shuffle], truth[shuffle], (5, 30), batch=50)
    assert figures(shuffled) == pytest.approx(figures(scored(scores, truth, (5, 30))))


def test_a_constant_scorer_gets_chance():
    _, truth = problem(1, photos=200, terms=20)
    random = np.random.default_rng(0)
    chance = [headline(scored(random.random(truth.shape), truth, batch=200)) for _ in range(100)]
    constant = headline(scored(np.ones(truth.shape), truth))
    for name in ("map", "precision", "recall"):
        assert constant[name] == pytest.approx(np.mean([one[name] for one in chance]), abs=0.005)


def test_annotation_follows_its_definition():
    scores, truth = problem(2, terms=80)
    truth[:, 3] = False
    given_words = np.argsort(np.argsort(-scores, axis=1), axis=1) < 5
    asked, correct = truth.any(axis=0), (given_words & truth).sum(axis=0)
    precision = (correct / np.maximum(given_words.sum(axis=0), 1))[asked]
    recall = correct[asked] / truth.sum(axis=0)[asked]

    scorer = scored(scores, truth, (5, 30))
    words = word_table(scorer)
    found = figures(scorer)
    assert found["precision"] == pytest.approx(precision.mean())
    assert found["recall"] == pytest.approx(recall.mean())
    assert found["f1"] == pytest.approx(2 / (1 / precision.mean() + 1 / recall.mean()))
    assert found["n_plus"] == (correct > 0).sum()
    assert found["photo_recall"] == pytest.approx(((given_words & truth).sum(1) / truth.sum(1)).mean())
    best = np.sort(words["average_precision"].dropna())[::-1]
    assert len(best) == 79
    assert found["map_best_10pct"] == pytest.approx(best[:8].mean())
    assert found["recall_best_49"] > found["recall"]
    assert found["recall_at_30"] > found["recall"]
    best_r = np.argsort(np.argsort(-scores, axis=1), axis=1) < truth.sum(1)[:, None]
    assert found["photo_r_precision"] == pytest.approx(((best_r & truth).sum(1) / truth.sum(1)).mean())
    assert (scorer.top_words == np.argsort(-scores, axis=1)[:, :5]).all()
    assert (scorer.top_photos == np.argsort(-scores.T, axis=1)[:, :5]).all()
    assert not scorer.top_photo_ties.any() and not scorer.top_word_ties.any()


def test_minus_infinity_is_a_score_and_nan_is_not():
    truth = np.eye(3, dtype=bool)
    assert headline(scored(np.where(truth, 0, -np.inf), truth))["map"] == 1
    with pytest.raises(ValueError, match="NaN"):
        scored(np.full((3, 3), np.nan), truth)


def test_scores_that_wait_on_disk_give_the_same_figures(tmp_path, monkeypatch):
    random = np.random.default_rng(5)
    scores, truth = random.random((300, 40)).round(2), random.random((300, 40)) < 0.1

    def words():
        scorer = Scorer(truth, folder=tmp_path)
        for batch in np.split(scores, [7, 150]):
            scorer.add(batch)
        return word_table(scorer)

    expected = words()
    monkeypatch.setattr(rankings, "HELD_BYTES", 8 * 300 * 3)
    assert words().map(str).equals(expected.map(str))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("terms", [3, 12, 60])
def test_chance_and_the_truth_get_what_their_scores_would(terms):
    _, truth = problem(3, terms=terms)
    truth[5], truth[:, 1] = False, False
    for knows, scores in ((True, truth * 1.0), (False, np.ones(truth.shape))):
        quickly = figures(reference(sparse.csr_array(truth), (5, 30), knows=knows))
        assert quickly == pytest.approx(figures(scored(scores, truth, (5, 30))))
    best = figures(scored(truth * 1.0, truth))
    assert (best["map"], best["photo_r_precision"]) == (1, 1) and best["f1"] < 1


def test_a_place_that_ties_with_one_that_is_not_shown_is_marked():
    scores = np.zeros((8, 8))
    scores[0, :2] = 1
    scorer = scored(scores, np.eye(8))
    assert scorer.top_word_ties[0].tolist() == [False, False, True, True, True]
    assert word_table(scorer)["top_ties"][0] == [False, True, True, True, True]


@pytest.mark.parametrize("levels", [None, 1, 4])
def test_leaving_a_block_out_is_scoring_the_other_photos(levels, monkeypatch):
    monkeypatch.setattr(queries, "RIGHT_PHOTOS_AT_ONCE", 100)
    scores, truth = problem(4, photos=90, terms=55, levels=levels)
    block = np.arange(90) % 6
    truth[:, 7] = (block == 2) & truth[:, 7]  # a word that goes with its block
    categories = np.array(["odd", "even"])[np.arange(55) % 2]
    found = replicates(scored(scores, truth, (5, 30), blocks=Blocks(block, np.arange(90))).judged, categories)
    for sample, rows in ((0, block >= 0), (3, block != 2), (6, block != 5)):
        expected = figures(scored(scores[rows], truth[rows], (5, 30)), categories)
        assert {name: figure.grids[0, sample, 0] for name, figure in found.items()} == pytest.approx(expected)


@pytest.mark.parametrize("levels", [None, 3])
def test_stored_places_judge_any_subset_as_the_scores_do(levels):
    scores, truth = problem(6, photos=700, terms=6, levels=levels)
    rows = np.flatnonzero(np.arange(700) % 3 == 1)
    truth[rows, 2] = False
    scorer = scored(scores, truth, batch=700, blocks=Blocks(np.arange(700) % 5, np.arange(700)))
    assert len(scorer.judged.asked) == len(scorer.places) == 6
    words = list(queries.among([queries.unpack(word, 700) for word in scorer.places], rows))
    assert words.pop(2) is None
    found = queries.query_values(queries.ties_by_block(words, Blocks(rows % 2, rows)))
    for name, values in found.items():
        assert values[0] == pytest.approx(scored(scores[rows], truth[rows], batch=700).judged.words[name][0])
