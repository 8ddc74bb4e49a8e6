"""The two boards, with the baselines and with files of captions."""

import json
from datetime import date

import pandas as pd
import pytest

from cutline.benchmark import bench, compare, submit
from cutline.benchmark.results.history import history
from cutline.benchmark.results.leaderboard import leaderboards
from cutline.benchmark.tasks.captioning.task import Captioning
from cutline.common.errors import CutlineError
from cutline.dataset import load
from tests.support import cutline


@pytest.fixture
def truth(workspace):
    photos = load(workspace).photos.query("split == 'test'")
    return photos[["id", "clean_caption"]].rename(columns={"clean_caption": "caption"})


def submitted(workspace, table, name="mine", **options):
    table.to_csv(path := workspace / f"{name}.csv", index=False)
    return submit(workspace, path, task="captioning", **options)


def test_the_baselines_stand_on_the_boards_that_they_can(workspace, truth):
    done = bench(workspace, task="captioning")
    alone, nearest, first = done.results
    assert [(r.model, r.vocabulary, r.contamination) for r in done.results] == [
        ("nearest-caption", "captioning", "none"),
        ("nearest-caption", "captioning-with-article", "none"),
        ("first-sentence", "captioning-with-article", "none"),
    ]
    assert alone.test_photos == len(truth) > first.test_photos == nearest.test_photos
    assert alone.metrics["cider"] > alone.chance["cider"]
    known = load(workspace).photos.query("split in ['train', 'dev']")["clean_caption"]
    assert alone.table(workspace, "photos")["caption"].isin(known).all()
    assert nearest.metrics["unseen_name_recall"] == 0 < nearest.metrics["invented_name_rate"]
    assert first.table(workspace, "photos")["caption"].str.fullmatch(r"\w+ \w+ spoke at event \d+\.").all()
    assert [first.metrics[name] for name in ("name_precision", "name_recall", "invented_name_rate")] == [
        1,
        1,
        0,
    ]
    low, high = alone.intervals["cider"]
    assert 0 <= low < alone.metrics["cider"] < high
    assert bench(workspace, task="captioning").results == done.results
    assert [len(board.standings) for board in leaderboards(load(workspace))] == [1, 2]
    assert set(history(load(workspace)).vocabularies) == {"captioning", "captioning-with-article"}


def test_the_true_captions_get_full_marks_and_clearly_beat_others(workspace, truth):
    best = submitted(workspace, truth[::-1], "best", training_data_ends=date(1990, 1, 1))
    perfect = {"cider": 10, "bleu_4": 1, "rouge_l": 1, "name_precision": 1, "name_recall": 1}
    assert {name: best.metrics[name] for name in perfect} == pytest.approx(perfect)
    assert best.metrics == pytest.approx(best.truth)
    other = submitted(workspace, truth.assign(caption="Zoe Quill inspects a rocket on its launch pad."))
    assert (best.contamination, other.contamination) == ("none", "unknown")
    with_article = bench(workspace, ["first-sentence"], task="captioning").results[0].test_photos
    assert other.metrics["invented_name_rate"] == pytest.approx(1 - with_article / len(truth))
    found = compare(workspace, "best", "mine", task="captioning")
    assert (found.verdict, found.photos) == ("clear", len(truth))
    assert found.difference == pytest.approx(10 - other.metrics["cider"])
    assert 8 < found.interval[0] < found.difference < found.interval[1]


def test_a_sample_is_seeded_nested_and_on_a_board_of_its_own(workspace, truth):
    def ids(**options):
        result = submitted(workspace, truth, **options)
        return result.vocabulary, set(result.table(workspace, "photos")["id"])

    names, (few, more, other, whole) = zip(
        ids(limit=5), ids(limit=12), ids(limit=5, seed=1), ids(limit=9999), strict=True
    )
    assert names == ("captioning-5", "captioning-12", "captioning-5-seed-1", "captioning")
    assert len(few) == 5 and few < more < whole and other != few


def test_every_mistake_of_a_file_is_named(workspace, truth):
    stranger = pd.DataFrame({"id": ["nobody"], "caption": ["A goat."]})
    with pytest.raises(CutlineError) as raised:
        submitted(workspace, pd.concat([truth[1:], truth[1:2], stranger]))
    for part in ("'nobody'", f"more than one caption: '{truth['id'].iloc[1]}'", truth["id"].iloc[0]):
        assert part in str(raised.value)
    with pytest.raises(CutlineError, match="columns 'id' and 'caption'"):
        submitted(workspace, truth.rename(columns={"caption": "score"}))
    with pytest.raises(CutlineError, match="every caption"):
        submitted(workspace, truth.assign(caption=""))
    with pytest.raises(CutlineError, match="names a model"):
        submitted(workspace, truth, "first-sentence")
    truth.assign(caption=truth["caption"].shift()).to_json(path := workspace / "null.json", orient="records")
    with pytest.raises(CutlineError, match=f"no caption .*{truth['id'].iloc[0]}"):
        submit(workspace, path, task="captioning")
    partial = submitted(workspace, truth[1:], allow_missing=True)
    assert partial.metrics["rouge_l"] == pytest.approx(1 - 1 / len(truth))


def test_an_export_scores_dev_and_checks_the_form_of_a_hidden_test(workspace, truth):
    export = load(workspace).photos
    export = export.assign(clean_caption=export["clean_caption"].mask(export["split"] == "test"))
    dev = export.query("split == 'dev'").rename(columns={"caption": "raw", "clean_caption": "caption"})
    dev[["id", "caption"]].to_csv(path := workspace / "mine.csv")
    assert (
        Captioning.score_export(path, export, "dev", None, allow_missing=False)["bleu_4"].estimate().value
        == 1
    )
    with pytest.raises(CutlineError, match="not of test photos"):
        Captioning.score_export(path, export, "test", None, allow_missing=False)
    truth.to_csv(path)
    assert Captioning.score_export(path, export, "test", None, allow_missing=False) == {}


def test_a_release_without_articles_has_one_board(workspace, monkeypatch):
    none = pd.DataFrame(columns=["page_url", "headline", "text"], dtype="str")
    monkeypatch.setattr("cutline.benchmark.tasks.captioning.task.article_texts", lambda *_: none)
    assert [result.vocabulary for result in bench(workspace, task="captioning").results] == ["captioning"]
    with pytest.raises(CutlineError, match="has an article"):
        bench(workspace, task="captioning", with_article=True)
    with pytest.raises(CutlineError, match="did you mean 'nearest-caption'"):
        bench(workspace, ["nearest-captions"], task="captioning")


def test_the_command(workspace, truth):
    truth.to_json(path := workspace / "mine.jsonl", orient="records", lines=True)
    options = "--with-article", "--prompt", "Who/what is it?", "--json"
    (result,) = json.loads(cutline(workspace, "submit", path, "--task", "captioning", *options).stdout)
    assert (result["task"], result["vocabulary"]) == ("captioning", "captioning-with-article")
    assert result["parameters"] == {"prompt": "Who/what is it?"}
    assert "needs --task captioning" in cutline(workspace, "bench", "--limit", 5, check=False).stderr
