import csv
import io
import json
import shutil

import numpy as np
import pytest
from lxml import etree

from cutline.benchmark import annotate, load_model, search, train
from cutline.benchmark.fitting.inputs import readable_inputs
from cutline.benchmark.fitting.registry import BUILT_IN
from cutline.benchmark.tagging.saved import open_model
from cutline.dataset import CutlineError, load
from cutline.workflows.newsroom import synthetic_stories
from tests.support import cutline


@pytest.fixture(scope="module")
def trained(benched, tmp_path_factory):
    root = shutil.copytree(benched, tmp_path_factory.mktemp("trained") / "workspace")
    train(root, model="crm")
    return root


@pytest.fixture
def folder(tmp_path):
    """Photos that no model has seen, named for their backgrounds, and one file that is no photo."""
    (folder := tmp_path / "unseen").mkdir()
    for number, story in enumerate(synthetic_stories(24, seed=9)):
        ground = next(word for word in ("grass", "brick", "gravel", "night") if word in story.caption)
        (folder / f"={ground}-{number}.jpg").write_bytes(story.photo())
    (folder / "broken.jpg").write_bytes(story.photo()[:2000])
    return folder


@pytest.mark.parametrize("name", [name for name, model in BUILT_IN.items() if not model.load().encoder])
def test_every_model_scores_the_same_once_saved_and_loaded(workspace, newsroom_folder, name):
    fitted = train(workspace, model=name, vocabulary="named-entity")
    inputs, _ = readable_inputs(fitted.inputs, load(workspace).workspace, [newsroom_folder / "279.jpg"])
    loaded = load_model(workspace)
    assert loaded.terms == load(workspace).vocabulary("named-entity")
    assert np.array_equal(loaded.predict(inputs), fitted.predict(inputs))


def rewritten(path, target, change):
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    with target.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return target


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda h, a: h.update(format_version=99), "upgrade Cutline"),
        (lambda h, a: h.update({"class": "this:Model"}), "pass --trust this:Model"),
        (lambda h, a: h.update(state={"object": "subprocess:Popen", "state": None}), "may not"),
        (lambda h, a: h.update(state={"object": "cutline.models.crm:np", "state": None}), "may not"),
        (lambda h, a: a.update({"array-1": np.array([print], object)}), "allow_pickle"),
    ],
)
def test_loading_runs_no_code_of_the_files_choosing(trained, tmp_path, change, message):
    with pytest.raises(CutlineError, match=message):
        load_model(trained, rewritten(load_model(trained).path, tmp_path / "m.cutline", change))


def test_a_users_model_is_saved_and_needs_trust(workspace, folder, monkeypatch):
    (workspace / "ridge_plugin.py").write_text(
        "from sklearn.linear_model import Ridge\nclass Mine:\n"
        " def fit(self, x, y): self.ridge = Ridge().fit(x.mean(1), y.toarray())\n"
        " def predict_scores(self, x): return self.ridge.predict(x.mean(1))\n"
        "class Odd(Mine):\n def __init__(self): self.function = len"
    )
    monkeypatch.syspath_prepend(workspace)
    with pytest.raises(CutlineError, match="cannot be saved without pickle"):
        train(workspace, model="ridge_plugin:Odd")
    train(workspace, model="ridge_plugin:Mine")
    with pytest.raises(CutlineError, match="--trust"):
        load_model(workspace)
    model = load_model(workspace, trust="ridge_plugin:Mine")
    assert "grass" in search(workspace, "grass", folder=folder, model=model, encoder="none")[0].path.name


def test_a_folder_is_tagged_past_a_bad_file(trained, folder):
    found = {one.path.name: one for one in annotate(trained, folder, top=12, explain=True)}
    assert "damaged-photo" in found.pop("broken.jpg").error
    right = [name[1:].partition("-")[0] in [word.term for word in one.words] for name, one in found.items()]
    assert len(right) == 24 and np.mean(right) > 0.8
    assert all(len(one.nearest) == 3 and one.nearest[0].path.is_file() for one in found.values())


def test_a_region_model_shows_the_region_of_each_word(workspace, folder):
    train(workspace, model="pwdd-unweighted")
    (one,) = annotate(workspace, next(folder.glob("=*")), top=5, explain=True)
    assert len(one.words) == 5
    assert all(0 <= word.box[0] < word.box[2] <= 1 and 0 <= word.region < 10 for word in one.words)


def test_the_command_writes_csv_and_sidecars_and_leaves_photos_alone(trained, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = cutline(trained, "annotate", ".", "--format", "csv", "--top", "2", cwd=folder)
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert len(rows) == 48 and rows[0]["path"].startswith("'=")
    assert "broken.jpg" in done.stderr
    cutline(trained, "annotate", folder, "--format", "xmp", "--top", "2")
    assert keywords(folder / f"{rows[0]['path'][1:]}.xmp") == [rows[0]["word"], rows[1]["word"]]
    assert all(path.read_bytes() == data for path, data in before.items())
    assert cutline(trained, "annotate", folder / "broken.jpg", check=False).returncode == 1

    (table := folder.parent / "reviewed.csv").write_text("".join(done.stdout.splitlines(True)[:2]))
    assert "1 done" in cutline(trained, "annotate", folder, "--apply", table).stdout
    assert keywords(folder / f"{rows[0]['path'][1:]}.xmp") == [rows[0]["word"]]
    cutline(trained, "annotate", folder, "--undo")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def keywords(path):
    return etree.parse(path).xpath("//*[local-name()='subject']//*[local-name()='li']/text()")


def test_a_model_that_is_replaced_before_its_estimator_is_read_is_refused(trained, tmp_path):
    original = load_model(trained).path
    opened = open_model(trained, shutil.copy(original, tmp_path))
    rewritten(original, opened.path, lambda header, _: header["about"]["terms"].reverse())
    with pytest.raises(CutlineError, match="trained again"):
        opened.predict([])
