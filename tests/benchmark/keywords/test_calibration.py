"""Calibration on synthetic scores, whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cutline.benchmark.tagging.keywords.calibration import NEVER, Calibration, SubjectCalibration, sigmoid
from cutline.benchmark.tagging.keywords.held_out import Folds, calibrate


def folds_of(stories, judged=True):
    photos = pd.DataFrame({"story": stories, "published": stories, "sha256": range(len(stories))})
    return Folds.of(photos, np.broadcast_to(judged, len(stories)))


def calibrated(scores, labels, stories, people=False):
    is_person = np.full(labels.shape[1], people)
    return calibrate(lambda _: scores.__getitem__, sparse.csr_array(labels), folds_of(stories), is_person)


@pytest.mark.parametrize("scale", [lambda x: x, lambda x: np.exp(9 * x - 60), lambda x: x - 1000])
def test_probabilities_are_true_on_new_photos_whatever_the_scale_of_the_scores(scale):
    random = np.random.default_rng(0)
    evidence = random.normal(size=(3000, 100))
    labels = random.random(evidence.shape) < sigmoid(2.5 * evidence - 5)
    calibration = calibrated(scale(evidence[:1000]), labels[:1000], np.arange(1000))
    found = calibration.probabilities(scale(evidence[1000:]), None)
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 0.8), (0.8, 1)):
        inside = (low <= found) & (found < high)
        assert labels[1000:][inside].mean() == pytest.approx(found[inside].mean(), abs=0.05)


def test_a_model_that_only_remembers_stories_is_sure_of_nothing():
    stories = np.arange(400) // 8
    labels = (np.random.default_rng(0).random((50, 30)) < 0.1)[stories]

    def fit(train):
        return lambda rows: (labels[rows] & np.isin(stories[rows], stories[train])[:, None]).astype(float)

    calibration = calibrate(fit, sparse.csr_array(labels), folds_of(stories), np.zeros(30, bool))
    assert calibration.probabilities(labels.astype(float), None).max() < 0.3


def test_a_person_is_named_only_after_nine_in_ten_were_right_in_several_stories():
    stories, labels = np.arange(400) // 4, np.zeros((400, 4), bool)
    labels[:, 0] = labels[:, 1] = stories % 10 == 0
    labels[:, 2] = np.isin(stories, [5, 55])  # too few stories
    labels[:, 3] = stories % 10 == 3
    scores = labels.astype(float)
    scores[np.isin(stories, [1, 41, 71]), 1] = 1  # a look-alike
    scores[[8, 208], 3] = 1  # 40 photos of 42 are right, but only 10 stories of 12
    calibration = calibrated(scores, labels, stories, people=True)
    assert calibration.probabilities(np.ones((1, 4)), None)[0, 1] > 0.5
    assert 0.5 < calibration.bars[0] < 1 and calibration.bars[1:].tolist() == [NEVER] * 3
    assert (calibrated(scores, labels, np.zeros(400), people=True).bars == NEVER).all()


def test_photos_that_nobody_gave_keywords_do_not_count_against_a_word():
    shown, judged = np.eye(4)[np.arange(300) % 4], np.arange(300) % 5 < 2
    labels, folds = sparse.csr_array(shown * judged[:, None]), folds_of(np.arange(300), judged)
    calibration = calibrate(lambda _: shown.__getitem__, labels, folds, np.zeros(4, bool))
    assert calibration.probabilities(np.eye(4), None).diagonal().min() > 0.9


def test_one_photo_makes_nothing_likely_and_a_doctored_calibration_is_refused():
    calibration = calibrated(np.ones((1, 2)), np.ones((1, 2), bool), np.zeros(1))
    assert calibration.probabilities(np.ones((1, 2)), None).max() < 0.1
    assert Calibration.read(calibration.arrays(), 2)
    with pytest.raises(ValueError, match="does not fit"):
        Calibration.read(calibration.arrays(), 3)


def test_a_photo_that_fits_every_subject_is_sure_of_none():
    cosines = np.array([[0.11, *[0.03] * 19], [0.11] * 20])
    found = SubjectCalibration(np.zeros(20)).probabilities(cosines, None)
    assert (found >= 0.5).sum(axis=1).tolist() == [1, 0]
