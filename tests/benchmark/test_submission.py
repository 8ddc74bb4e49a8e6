import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from cutline.benchmark import submit
from cutline.benchmark.tasks.score_files import Axis, read_scores
from cutline.dataset import CutlineError, load
from cutline.dataset.exporting import query_id
from cutline.dataset.exporting.hidden import hide_test_of
from tests.support import cutline

NAMES = "named-entity"


@pytest.fixture(scope="module")
def predictions(benched):
    """Shuffled rows of id, term and score, and their mAP."""
    release = load(benched)
    truth = release.labels(NAMES, "test").toarray()
    scores = np.random.default_rng(0).random(truth.shape) + 0.3 * truth
    ids = pd.Index(release.photos.query("split == 'test'")["id"], name="id")
    wide = pd.DataFrame(scores, ids, pd.Index(release.vocabulary(NAMES), name="term"))
    asked = truth.any(axis=0)
    rows = wide.stack().rename("score").reset_index().sample(frac=1, random_state=0)
    return rows, average_precision_score(truth[:, asked], scores[:, asked])


def wide(rows):
    return rows.pivot(index="id", columns="term", values="score").reset_index()


WRITERS = {
    "long.parquet": lambda rows, path: rows.to_parquet(path, index=False),
    "wide.parquet": lambda rows, path: wide(rows).to_parquet(path, index=False),
    "indexed.parquet": lambda rows, path: wide(rows).set_index("id").to_parquet(path),
    "long.csv": lambda rows, path: rows.to_csv(path),
    "extra.csv": lambda rows, path: rows.assign(rank=1, run="a", fold=2, seed=3).to_csv(path),
    "wide.csv": lambda rows, path: wide(rows).to_csv(path, index=False),
    "excel.csv": lambda rows, path: rows.rename(columns=str.title).to_csv(
        path, index=False, sep=";", decimal=",", encoding="utf-16"
    ),
    "run.txt": lambda rows, path: path.write_text(
        "".join(f"{query_id(r.term)} Q0 {r.id} 0 {r.score} mine\n" for r in rows.itertuples())
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_is_joined_by_id_and_term(workspace, predictions, name):
    rows, expected = predictions
    WRITERS[name](rows, workspace / name)
    assert submit(workspace, workspace / name, vocabulary=NAMES).metrics["map"] == pytest.approx(expected)


def test_every_mistake_is_named_and_nothing_is_recorded(workspace, predictions):
    rows = predictions[0].reset_index(drop=True)
    gone = rows["id"][5]
    bad = pd.concat([rows, rows[:1]], ignore_index=True)
    bad.loc[1, "id"], bad.loc[2, "term"], bad.loc[3, "score"] = "nobody", "nothing", np.nan
    bad[bad["id"] != gone].to_csv(workspace / "bad.csv", index=False)
    with pytest.raises(CutlineError) as error:
        submit(workspace, workspace / "bad.csv", vocabulary=NAMES)
    for part in (
        "photos: 'nobody'",
        "'nothing'",
        f"pairs: '{rows['id'][0]}",
        f"number: '{rows['id'][3]}",
        gone,
    ):
        assert part in str(error.value)
    assert not list(workspace.glob("results/*/bad*"))


def test_the_command_takes_a_partial_run_when_told_to(workspace, predictions):
    predictions[0].nlargest(50, "score").to_csv(file := workspace / "top.csv", index=False)
    arguments = ["submit", file, "--vocabulary", NAMES, "--json", "--training-data-ends", "2020-01-31"]
    assert "--allow-missing" in cutline(workspace, *arguments, check=False).stderr
    (result,) = json.loads(cutline(workspace, *arguments, "--allow-missing").stdout)
    assert (result["model"], result["training_data_ends"]) == ("top", "2020-01-31")
    with pytest.raises(CutlineError, match="names a model"):
        submit(workspace, file, name="CRM", vocabulary=NAMES)


def test_a_file_without_scores_or_ids_is_named_as_such(workspace, predictions):
    predictions[0][:0].to_csv(workspace / "empty.csv", index=False)
    predictions[0].drop(columns="id").to_parquet(workspace / "anonymous.parquet", index=False)
    for name, message in (("empty.csv", "holds no scores"), ("anonymous.parquet", "no column 'id'")):
        with pytest.raises(CutlineError, match=message):
            submit(workspace, workspace / name, vocabulary=NAMES)


@pytest.mark.parametrize("name", ["long.csv", "wide.csv", "wide.parquet", "run.txt"])
def test_terms_that_differ_only_in_case_stay_apart(tmp_path, name):
    typed = {"turkey": 2.0, "PHNOM PENH": 3.0, "Turkey": 1.0}
    rows = [(photo, *scored) for photo in ("a1", "b2") for scored in typed.items()]
    WRITERS[name](pd.DataFrame(rows, columns=["id", "term", "score"]), tmp_path / name)
    axes = Axis.of_ids(["a1", "b2"]), Axis.of_terms(["Turkey", "turkey", "Phnom Penh"], "words")
    (scores,) = read_scores(tmp_path / name, *axes, allow_missing=False)
    assert (scores == [1, 2, 3]).all()


def test_a_hidden_tests_ids_are_accepted_and_no_message_gives_a_true_one(workspace, predictions):
    rows, expected = predictions
    hidden = {own: stand_in for stand_in, own in hide_test_of(load(workspace)).items()}
    rows.assign(id=rows["id"].map(hidden)).to_csv(file := workspace / "hidden.csv", index=False)
    assert submit(workspace, file, vocabulary=NAMES).metrics["map"] == pytest.approx(expected)
    gone = rows["id"].iloc[0]
    pd.read_csv(file, dtype=str).loc[lambda table: table["id"] != hidden[gone]].to_csv(file, index=False)
    with pytest.raises(CutlineError, match=hidden[gone]) as error:
        submit(workspace, file, vocabulary=NAMES)
    assert gone not in str(error.value)
