import numpy as np
import pytest
from scipy import sparse

from cutline.benchmark.fitting.registry import BUILT_IN
from cutline.benchmark.fitting.spec import ModelSpec
from cutline.benchmark.fitting.tuning import LabelledInputs, Trial, scored_models, tune
from cutline.benchmark.metrics.aggregates import headline
from cutline.benchmark.metrics.annotation import Scorer
from cutline.models import CRM


def part(photos, seed):
    random = np.random.default_rng(seed)
    kind = random.integers(12, size=photos)
    regions = random.normal(size=(photos, 25, 23)) + np.eye(12, 23)[kind][:, None]
    labels = {"fine": np.eye(12)[kind], "coarse": np.eye(6)[kind // 2]}
    return LabelledInputs(regions, {name: sparse.csr_array(matrix) for name, matrix in labels.items()})


def test_shared_work_gives_what_separate_fits_give(monkeypatch):
    train, test = part(80, 0), part(30, 1)
    trials = [
        Trial(v, {"bandwidth": b, "smoothing": s}) for v in train.labels for b in (1, 8) for s in (0.5, 1)
    ]
    calls, similarity = [], CRM.similarity
    monkeypatch.setattr(
        CRM, "similarity", lambda self, x: calls.append(self.bandwidth) or similarity(self, x)
    )
    shared = [
        (trial, headline(scorer))
        for trial, _, scorer in scored_models(ModelSpec.of(CRM), trials, train, test)
    ]
    assert (calls, len(shared)) == ([1, 8], 8)
    for trial, figures in shared:
        model = CRM(**trial.parameters).fit(train.inputs, train.labels[trial.vocabulary])
        scorer = Scorer(test.labels[trial.vocabulary])
        scorer.add(model.predict_scores(test.inputs), model.ranking_from(model.similarity(test.inputs)))
        assert figures == pytest.approx(headline(scorer))


class Signed:
    tuning_grid = {"sign": (-1, 1, 0)}  # noqa: RUF012

    def __init__(self, log, sign=1):
        self.log, self.sign = log, sign

    def fit(self, inputs, labels):
        self.log.append(set(inputs[:, 0, 0]))
        self.weights = inputs.mean(axis=1).T @ labels
        return self

    def predict_scores(self, inputs):
        assert not self.log[-1] & set(inputs[:, 0, 0])
        return self.sign * inputs.mean(axis=1) @ self.weights


@pytest.mark.parametrize(("dev_photos", "fitted_on"), [(0, 80), (30, 70)])
def test_tuning_scores_only_photos_that_the_fit_did_not_see(dev_photos, fitted_on):
    log = []
    chosen = tune(ModelSpec.of(Signed, fixed={"log": log}), part(100, 0), np.arange(100) < dev_photos)
    assert chosen == {"fine": {"sign": 1}, "coarse": {"sign": 1}}
    assert {len(seen) for seen in log} == {fitted_on}


def test_the_widest_bandwidth_is_tried_only_on_smaller_training_sets():
    small, large = (BUILT_IN["crm"].load().grid_for(photos) for photos in (10_000, 10_001))
    assert small == BUILT_IN["crm"].load().tuning_grid
    assert large == {**small, "bandwidth": [1, 2, 0.5, 4]}


def test_a_model_that_learns_from_no_photo_is_tuned_on_more_than_a_small_dev_split():
    log, blind = [], type("Blind", (Signed,), {"learns_from_photos": False})
    tune(ModelSpec.of(blind, fixed={"log": log}), part(700, 0), np.arange(700) < 20)
    assert {len(seen) for seen in log} == {400}
