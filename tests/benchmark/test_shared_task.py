import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from cutline.benchmark import score, submit
from cutline.benchmark.shared_task import read_export
from cutline.dataset import CutlineError, export, load
from tests.support import cutline

WORDS = "first-sentence"


def write_scores(path, ids, terms):
    scores = np.random.default_rng(0).random((len(ids), len(terms)))
    pd.DataFrame(scores, pd.Index(ids, name="id"), terms).to_csv(path)
    return scores


@pytest.mark.parametrize("form", ["imagefolder", "webdataset", "csv", "croissant"])
def test_an_entrant_scores_on_dev_and_checks_what_the_organiser_then_accepts(workspace, tmp_path, form):
    release = load(workspace)
    folder, terms = export(release, tmp_path / "task", form, hide_test=True).folder, release.vocabulary(WORDS)
    scores = write_scores(dev := tmp_path / "dev.csv", release.photos.query("split == 'dev'")["id"], terms)
    truth = release.labels(WORDS, "dev").toarray()
    expected = average_precision_score(truth[:, truth.any(axis=0)], scores[:, truth.any(axis=0)])
    assert score(folder, dev, vocabulary=WORDS).metrics["map"] == pytest.approx(expected)

    ids = read_export(folder).query("split == 'test'")["id"].tolist()
    write_scores(test := tmp_path / "test.csv", ids[1:], [*terms, "nonsense"])
    with pytest.raises(CutlineError, match=f"'nonsense'.*{ids[0]}"):
        score(folder, test, vocabulary=WORDS, split="test")
    write_scores(test, ids, terms)
    assert score(folder, test, vocabulary=WORDS, split="test").metrics == {}
    assert submit(workspace, test, vocabulary=WORDS).test_photos == len(ids)


def test_the_command_needs_no_workspace(workspace, tmp_path):
    release = load(workspace)
    folder = export(release, tmp_path / "task", hide_test=True).folder
    ids = release.photos.query("split == 'dev'")["id"]
    (run := tmp_path / "run.txt").write_text("".join(f"{photo} Q0 {photo} 1 1 mine\n" for photo in ids))
    (empty := tmp_path / "empty").mkdir()
    found = json.loads(cutline(empty, "score", folder, run, "--task", "retrieval", "--json").stdout)
    assert found["metrics"]["photo_mrr"] == 1 and not list(empty.iterdir())
    with pytest.raises(CutlineError, match="holds no table of photos"):
        score(empty, run)
