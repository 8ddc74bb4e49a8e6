import itertools

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from cutline.benchmark.metrics import rankings
from cutline.benchmark.metrics.aggregates import all_figures, headline, word_table
from cutline.benchmark.metrics.annotation import Scorer


def scored(scores, truth, ks=(5,), batch=7):
    scorer = Scorer(truth, ks)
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
    ours = scored(scores, truth).retrieval()
    for t in terms:
        theirs = expected[str(t)]
        assert ours.average_precision[t] == pytest.approx(theirs["map"])
        assert ours.top_precision[t] == pytest.approx(theirs["P_5"])
        assert ours.curve[t] == pytest.approx([theirs[f"iprec_at_recall_{i / 10:.2f}"] for i in range(11)])


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=6))
def test_a_tie_scores_the_mean_over_all_its_orders(photos):
    scores = np.array([score for score, _ in photos] + [1], float)
    truth = np.array([right for _, right in photos] + [True])
    precisions, tops = [], []
    for order in itertools.permutations(range(len(scores))):
        ranked = truth[sorted(order, key=lambda photo: -scores[photo])]
        precisions.append((np.cumsum(ranked) / np.arange(1, len(ranked) + 1))[ranked].mean())
        tops.append(ranked[:5].sum() / 5)
    ours = scored(scores[:, None], truth[:, None]).retrieval()
    assert ours.average_precision[0] == pytest.approx(np.mean(precisions))
    assert ours.top_precision[0] == pytest.approx(np.mean(tops))


@given(st.integers(0, 1000), st.sampled_from([1, 3, None]))
def test_the_order_of_photos_and_words_changes_no_figure(seed, levels):
    scores, truth = problem(seed, terms=60, levels=levels)
    random = np.random.default_rng(seed)
    shuffle = np.ix_(random.permutation(60), random.permutation(60))

    def figures(scorer):
        return all_figures(word_table(scorer), scorer.annotations, seed=0)[0]

    shuffled = scored(scores[shuffle], truth[shuffle], (5, 30), batch=50)
    assert figures(shuffled) == pytest.approx(figures(scored(scores, truth, (5, 30))))


def test_a_constant_scorer_gets_chance():
    _, truth = problem(1, photos=200, terms=20)
    random = np.random.default_rng(0)
    chance = [headline(scored(random.random(truth.shape), truth, batch=200)) for _ in range(100)]
    constant = headline(scored(np.ones(truth.shape), truth))
    for name in ("map", "precision", "recall"):
        assert constant[name] == pytest.approx(np.mean([figures[name] for figures in chance]), abs=0.005)


def test_annotation_follows_its_definition():
    scores, truth = problem(2, terms=80)
    truth[:, 3] = False
    given_words = np.argsort(np.argsort(-scores, axis=1), axis=1) < 5
    asked, correct = truth.any(axis=0), (given_words & truth).sum(axis=0)
    precision = (correct / np.maximum(given_words.sum(axis=0), 1))[asked]
    recall = correct[asked] / truth.sum(axis=0)[asked]

    scorer = scored(scores, truth, (5, 30))
    words = word_table(scorer)
    figures, intervals = all_figures(words, scorer.annotations, seed=0)
    assert figures["precision"] == pytest.approx(precision.mean())
    assert figures["recall"] == pytest.approx(recall.mean())
    assert figures["f1"] == pytest.approx(2 / (1 / precision.mean() + 1 / recall.mean()))
    assert figures["n_plus"] == (correct > 0).sum()
    assert figures["photo_recall"] == pytest.approx(((given_words & truth).sum(1) / truth.sum(1)).mean())
    best = np.sort(words["average_precision"].dropna())[::-1]
    assert len(best) == 79
    assert figures["map_best_10pct"] == pytest.approx(best[:8].mean())
    assert figures["recall_best_49"] > figures["recall"]
    assert figures["recall_at_30"] > figures["recall"]
    assert intervals.keys() == figures.keys()
    assert intervals["map"][0] < figures["map"] < intervals["map"][1]
    assert (scorer.top_words == np.argsort(-scores, axis=1)[:, :5]).all()
    assert (scorer.retrieval().top_photos == np.argsort(-scores.T, axis=1)[:, :5]).all()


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
