import json
import shutil
import tarfile
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from cutline.benchmark import bench, compare, submit
from cutline.benchmark.results.history import history
from cutline.benchmark.results.leaderboard import leaderboards
from cutline.benchmark.results.records import drop_rankings, read_results
from cutline.dataset import CutlineError, load
from tests.support import ROOT, cutline

WORDS = "entire-caption"
LONG_AGO = date(2000, 1, 1)


def enter(root, name, scores, ends=None, vocabulary=WORDS):
    release = load(root)
    ids = pd.Index(release.photos.query("split == 'test'")["id"], name="id")
    pd.DataFrame(scores, ids, release.vocabulary(vocabulary)).to_parquet(root / "scores.parquet")
    return submit(root, root / "scores.parquet", name=name, vocabulary=vocabulary, training_data_ends=ends)


def mean_precision(truth, scores):
    asked = truth.any(axis=0)
    return average_precision_score(truth[:, asked], scores[:, asked])


@pytest.fixture(scope="module")
def entered(benched, tmp_path_factory):
    """A workspace with submissions; the test photos' days and labels; a good and a poor model's scores."""
    root = shutil.copytree(benched, tmp_path_factory.mktemp("entered") / "workspace")
    release = load(root)
    days = release.photos.query("split == 'test'")["published"].dt.date.to_numpy()
    truth = release.labels(WORDS, "test").toarray()
    good, poor = np.random.default_rng(0).normal(size=(2, *truth.shape)) + np.multiply.outer([3, 1], truth)
    enter(root, "good_one & co", good, days.min() + timedelta(days=1))
    enter(root, "poor", poor, LONG_AGO)
    enter(root, "undated", poor)
    enter(root, "future", good, days.max())
    return root, days, truth, good, poor


def test_only_photos_after_both_cut_offs_are_compared(entered):
    root, days, truth, good, poor = entered
    found = json.loads(cutline(root, "compare", "good_one & co", "poor", "--json").stdout)
    since = days.min() + timedelta(days=2)
    late = days >= since
    assert (found["since"], found["photos"], found["contamination"]) == (str(since), late.sum(), "none")
    expected = mean_precision(truth[late], good[late]) - mean_precision(truth[late], poor[late])
    assert found["difference"] == pytest.approx(expected)
    assert 0 < found["interval"][0] < expected < found["interval"][1]
    assert found["verdict"] == "clear" and found["p_value"] < 0.001 and 1 < found["stories"] <= late.sum()
    assert "good_one & co beats poor" in found["sentence"] and "are newer than both" in found["sentence"]
    assert found["latex"].startswith(r"good\_one \& co & poor & ")

    for part in ("by_publisher", "by_week"):
        assert sum(row["photos"] for row in found[part]) == late.sum()
    assert sum(row["words"] for row in found["by_category"]) == found["words"]
    first, last = map(date.fromisoformat, found["by_week"][-1]["name"].split(" to "))
    week = late & (days >= first) & (days <= last)
    assert found["by_week"][-1]["a_value"] == pytest.approx(mean_precision(truth[week], good[week]))

    turned = compare(root, "poor", "good_one & co")
    assert turned.interval == pytest.approx((-found["interval"][1], -found["interval"][0]))
    assert "poor is beaten by" in turned.sentence


@pytest.mark.parametrize(
    ("model", "mark", "reason"),
    [("undated", "unknown", "undated is unknown"), ("future", "possible", "none is known")],
)
def test_without_photos_known_to_be_newer_all_are_used_and_it_says_so(entered, model, mark, reason):
    root, days, *_ = entered
    found = compare(root, model, "crm")
    assert (found.since, found.photos, found.contamination) == (None, len(days), mark)
    assert reason in found.scope and "all test photos" in found.scope and "are newer" not in found.sentence


def test_the_board_and_compare_agree_and_each_result_is_marked(entered):
    root = entered[0]
    (board,) = (board for board in leaderboards(load(root)) if board.vocabulary == WORDS)
    results = {standing.result.model: standing.result for standing in board.standings}
    assert [results[name].label for name in ("crm", "poor", "undated", "future")] == [
        "crm",
        "poor",
        "undated ?",
        "future †",
    ]
    lead = results["crm"].replicates(root, "map").estimate(less=results["frequency"].replicates(root, "map"))
    assert compare(root, "CRM", "frequency", vocabulary=WORDS).interval == pytest.approx(lead.interval())
    assert compare(root, "poor", "undated").verdict == "level"
    assert {"poor", "undated ?", "future †"} <= history(load(root)).across_releases(WORDS).keys()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("crn", "poor"), {}, "did you mean 'crm'"),
        (("crm", "poor"), {"task": "poetry"}, "no result has the task 'poetry'"),
        (("crm", "poor"), {"vocabulary": "named-entity"}, "not both scored on named-entity"),
    ],
)
def test_a_mistake_is_named(entered, arguments, options, message):
    with pytest.raises(CutlineError, match=message):
        compare(entered[0], *arguments, **options)


def test_the_true_labels_rank_first_and_chance_has_a_row(workspace):
    truth = load(workspace).labels("named-entity", "test").toarray() * 1.0
    result = enter(workspace, "truth", truth, vocabulary="named-entity")
    (board,) = (board for board in leaderboards(load(workspace)) if board.vocabulary == "named-entity")
    assert board.rows()[0][:3] == ["1", "truth ?", "1.000"] and result.metrics["photo_r_precision"] == 1
    assert board.truth == pytest.approx(result.metrics) and board.truth["f1"] < 1
    prior = board.standings[-1].result
    assert board.rows()[-1][1:3] == ["chance", f"{prior.metrics['map']:.3f}"] and prior.model == "frequency"


def test_a_result_in_format_1_is_shown_and_compared_but_not_tested(tmp_path):
    with tarfile.open(ROOT / "tests/faults/format-1.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    record = (tmp_path / "results/first/crm.named-entity.json").read_bytes()
    bench(tmp_path, ["frequency"], ["named-entity"])
    (board,) = leaderboards(load(tmp_path))
    old, new, _ = board.rows()
    assert old[1:5] == ["crm", "1.000", "1.000–1.000 ‡", "not tested"] and new[3] == "too little data"
    assert any("earlier Cutline" in note for note in board.notes)
    found = compare(tmp_path, "crm", "frequency")
    assert (found.verdict, found.interval) == ("not tested", None)
    assert found.difference == pytest.approx(history(load(tmp_path)).editions[0].lead("crm"))
    assert (tmp_path / "results/first/crm.named-entity.json").read_bytes() == record

    private = {"encoder": "/home/ann/weights/tuned+owner/model", "parameters": {"file": "/home/ann/x.npy"}}
    (tmp_path / "results/first/crm.named-entity.json").write_text(
        json.dumps(json.loads(record) | private | {"training_data_ends": "2999-01-01"})
    )
    shown = leaderboards(load(tmp_path))[0].standings[0].result
    assert (shown.label, shown.about) == (
        "crm †",
        "tuned+owner/model",
    ) and "ann/" not in shown.model_dump_json()


def test_without_rankings_the_whole_test_split_is_still_compared(entered, tmp_path):
    root = shutil.copytree(entered[0], tmp_path / "workspace")
    release, before = load(root), compare(root, "crm", "frequency")
    rows = [board.rows() for board in leaderboards(release)]
    drop_rankings(release.workspace, release.name, ["crm", "frequency"])
    assert compare(root, "crm", "frequency") == before
    drop_rankings(
        release.workspace, release.name, [r.model for r in read_results(release.workspace, "first")]
    )
    assert not list(root.rglob("*.places.parquet"))
    assert [board.rows() for board in leaderboards(release)] == rows
    after = compare(root, "crm", "frequency")
    assert (after.sentence, after.interval) == (before.sentence, pytest.approx(before.interval))
    assert before.by_week and not after.by_week and "--force --release first" in after.scope
    with pytest.raises(CutlineError, match="part of the test photos: the rankings of crm"):
        compare(root, "crm", "good_one & co")
    bench(root, ["crm", "frequency"], [before.vocabulary], force=True)
    assert compare(root, "crm", "frequency") == before
