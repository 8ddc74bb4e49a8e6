import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from cutline.benchmark.metrics.aggregates import mean_average_precision, over_words, replicates
from cutline.benchmark.metrics.annotation import Scorer
from cutline.benchmark.results.statistics import Blocks, Replicates, holm, leave_out, verdict
from speed.interval_quality import scored


def photos(stories, days=None):
    days = np.full(len(stories), np.nan) if days is None else days
    return pd.DataFrame({"story": stories, "published": pd.to_datetime(days, unit="D", utc=True)})


def mean_of(values):
    """Of one value for each block, which is the same on every word."""
    means = leave_out(values) / leave_out(np.ones(len(values)))
    return Replicates(np.tile(means[:, None], (1, 1, 31)), len(values) - 1)


def test_the_interval_and_test_of_a_mean_are_the_textbook_ones_a_little_widened():
    first, second = np.random.default_rng(1).normal([[0.3], [0.2]], 0.1, size=(2, 25))
    error = stats.sem(first) * (25 / 24) ** 0.5
    assert mean_of(first).estimate().interval() == pytest.approx(
        stats.t.interval(0.95, 24, first.mean(), error)
    )
    t = stats.ttest_rel(first, second).statistic * (24 / 25) ** 0.5
    assert mean_of(first).estimate(less=mean_of(second)).p_value == pytest.approx(2 * stats.t.sf(t, 24))
    assert mean_of(first).estimate(less=mean_of(first)).p_value == 1


def test_seeds_that_disagree_widen_the_interval():
    values = np.random.default_rng(0).normal(0.5, 0.001, 20)
    shifts = np.array([-0.1, 0, 0.1])
    pooled = Replicates.of_seeds([mean_of(values + shift) for shift in shifts]).estimate()
    assert pooled.interval() == pytest.approx(stats.t.interval(0.95, 2, 0.5, stats.sem(shifts)), abs=0.002)


def test_a_block_holds_whole_stories_and_whole_days():
    random = np.random.default_rng(0)
    story = random.integers(300, size=900)
    day = random.integers(50, size=300)[story]
    blocks = Blocks.of(photos(story, day + random.random(900)))
    assert 20 <= blocks.count <= 30
    for unit in (story, day):
        assert (pd.Series(blocks.block).groupby(unit).nunique() == 1).all()
    order = random.permutation(900)
    assert (Blocks.of(photos(story[order], day[order])).block == blocks.block[order]).all()
    assert Blocks.of(photos(story, day % 2)).count == Blocks.of(photos(story)).count == 30


@pytest.mark.parametrize(
    ("stories", "words", "enough"),
    [
        (np.arange(200) % 40, 10, True),
        (np.arange(200) % 40, 5, False),
        (np.arange(200) % 9, 30, False),
        (np.maximum(np.arange(200), 160), 30, False),
    ],
)
def test_few_words_few_stories_or_one_large_story_are_too_little_data(stories, words, enough):
    random, table = np.random.default_rng(0), photos(stories)
    labels = sparse.csr_array(random.random((200, words)) < 0.3), table
    found = replicates(scored(random, labels, Blocks.of(table), 1).judged)
    assert {figure.estimate().interval() is not None for figure in found.values()} == {enough}


def test_skill_that_varies_by_story_gives_few_false_leads_where_words_alone_give_many():
    random, story = np.random.default_rng(0), np.arange(300) // 20
    labels = sparse.csr_array(random.random((300, 25)) < 0.1), photos(story, story)
    blocks = Blocks.of(labels[1])

    def run(skill):
        words = scored(random, labels, blocks, skill).judged.words
        return over_words(mean_average_precision, words, 14)["map"], words["average_precision"][0]

    runs = [run(1.5) for _ in range(150)]
    pairs = [(runs[i], runs[i - step]) for i in range(150) for step in (1, 2, 3)]
    assert np.mean([a.estimate(less=b).p_value < 0.05 for (a, _), (b, _) in pairs]) <= 0.05
    assert np.mean([stats.ttest_rel(a, b).pvalue < 0.05 for (_, a), (_, b) in pairs]) > 0.1
    estimates = [figure.estimate() for figure, _ in runs]
    truth = np.mean([estimate.value for estimate in estimates])
    assert np.mean([e.interval()[0] <= truth <= e.interval()[1] for e in estimates]) >= 0.92
    assert np.mean([run(2.7)[0].estimate(less=figure).p_value < 0.05 for figure, _ in runs[:30]]) >= 0.9


@pytest.mark.parametrize("share", [0.02, 0.5, 0.99])
def test_the_interval_of_a_mean_over_photos_covers_near_its_ends(share):
    random, blocks = np.random.default_rng(0), Blocks.of(photos(np.arange(120) // 2))
    hits = (np.repeat(random.random(60) < share, 2) * 1.0 for _ in range(400))
    bounds = np.array([blocks.mean(some).estimate().bounded_interval() for some in hits])
    assert np.mean((bounds[:, 0] <= share) & (share <= bounds[:, 1])) >= 0.92
    assert np.ptp(bounds, axis=1).mean() < 0.3


def test_the_interval_of_a_random_rankings_mrr_covers_chance():
    random, blocks = np.random.default_rng(0), Blocks.of(photos(np.arange(100) // 2))
    chance = np.mean(1 / np.arange(1, 1001))
    figures = (blocks.mean(1 / random.integers(1, 1001, 100)) for _ in range(200))
    bounds = np.array([figure.estimate().bounded_interval() for figure in figures])
    assert np.mean((bounds[:, 0] <= chance) & (chance <= bounds[:, 1])) >= 0.92
    assert np.ptp(bounds, axis=1).mean() < 0.15


def test_a_random_ranking_is_not_told_from_equal_scores_for_want_of_rare_hits():
    random, blocks = np.random.default_rng(0), Blocks.of(photos(np.arange(100) // 2))
    truth = np.eye(100)[:, :14] + np.eye(100)[:, 50:64]

    def mean_precision(scores):
        (scorer := Scorer(truth, blocks=blocks)).add(scores)
        return over_words(mean_average_precision, scorer.judged.words, 20)["map"]

    for draw, equal in (
        (lambda: mean_precision(random.random(truth.shape)), mean_precision(np.zeros(truth.shape))),
        (lambda: blocks.mean(1 / random.integers(1, 1001, 100)), blocks.mean(np.full(100, 0.00749))),
    ):
        leads = [draw().estimate(less=equal) for _ in range(150)]
        assert np.mean([verdict(lead.value, lead.p_value) == "clear" for lead in leads]) <= 0.05


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([None, 0.01, 0.02]) == [None, 0.02, 0.02]
    assert holm([]) == []


def test_verdicts():
    found = [verdict(*case) for case in ((-0.1, 0.01), (0.1, 0.06), (0.0005, 0.01), (0.1, None))]
    assert found == ["clear", "not clear", "level", "too little data"]
