"""Other people's models with bad habits, odd files and narrow terminals, on a tiny release."""

import json
import socket
import sys

import pytest

from cutline.app.server import server
from cutline.benchmark import annotate, bench, report, search, train
from cutline.benchmark.results.leaderboard import leaderboards
from cutline.cli.bench import print_boards
from cutline.dataset import CutlineError, build, import_path, load
from tests.support import cutline, photo_bytes

GUESTS = """
import sys
import numpy as np
from scipy import sparse

class Linear:
    def fit(self, x, y):
        self.weights = (x.mean(1) - x.mean((0, 1))).T @ y.toarray()
    def predict_scores(self, x):
        print("noise")
        return x.mean(1) @ self.weights

class Sparse(Linear):
    def predict_scores(self, x):
        return sparse.csr_array(super().predict_scores(x))
    def predict_ranking(self, x):
        return super().predict_scores(x).tolist()

class Vandal(Linear):
    def fit(self, x, y):
        super().fit(x, y)
        x[:], y.data[:] = 0, 0
    def predict_scores(self, x):
        x[:] = 0
        return super().predict_scores(x)

class Tuned(Linear):
    tuning_grid = {"k": np.arange(1, 3), "kind": [np.float32]}
    def __init__(self, k, kind):
        pass

class Random(Linear):
    def predict_scores(self, x):
        return np.random.rand(len(x), self.weights.shape[1])

class Exits(Linear):
    def fit(self, x, y):
        sys.exit(0)

class OneRanking(Linear):
    def predict_ranking(self, x):
        return x[:, 0, :1]

class Late(Linear):
    def predict_scores(self, x):
        return 1 / 0
"""


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    (tmp_path / "photos").mkdir()
    rows = ["image,keywords,split"]
    for number in range(24):
        (tmp_path / f"photos/{number}.jpg").write_bytes(photo_bytes(number, (80, 64)))
        words = ("sky;sea", "sand", "sea")[number % 3]
        rows.append(f"photos/{number}.jpg,{words},{'train' if number < 15 else 'test'}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    (tmp_path / "guests.py").write_text(GUESTS)
    (tmp_path / "mistyped.py").write_text("class Model(:\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "guests", raising=False)
    import_path(tmp_path, tmp_path / "manifest.csv")
    build(tmp_path)
    return tmp_path


def test_a_model_that_alters_its_inputs_changes_no_other_figure(tiny):
    (alone,) = bench(tiny, ["guests:Linear"]).results
    done = bench(tiny, ["guests:Vandal", "guests:Linear", "guests:Sparse", "guests:Tuned"], force=True)
    assert not done.failures
    assert [result.metrics for result in done.results[1:]] == [alone.metrics] * 3
    assert done.results[-1].parameters["k"] == 1


def test_a_random_model_scores_the_same_whatever_ran_beside_it(workspace, tiny):
    (alone,) = bench(workspace, ["guests:Random"], ["named-entity"]).results
    beside = {r.vocabulary: r.metrics for r in bench(workspace, ["guests:Random"], force=True).results}
    assert beside["named-entity"] == alone.metrics


def test_a_broken_model_is_one_line_and_stops_no_other(tiny):
    done = bench(tiny, ["guests:Exits", "mistyped:Model", "guests:OneRanking", "frequency"])
    assert [result.model for result in done.results] == ["frequency"]
    for cause, word in zip(
        done.failures.values(), ("SystemExit", "mistyped.py, line 1", "shape"), strict=True
    ):
        assert word in cause
    for model in ("guests:Exits", "mistyped:Model"):
        with pytest.raises(CutlineError, match=model):
            train(tiny, model=model)
    late = train(tiny, model="guests:Late")
    with pytest.raises(CutlineError, match="ZeroDivisionError"):
        list(annotate(tiny, tiny / "photos", model=late))
    with pytest.raises(CutlineError, match="ZeroDivisionError"):
        search(tiny, "sky", model=late, encoder="none")


def test_output_holds_only_results_and_whole_paths(tiny):
    train(tiny, model="guests:Sparse")
    trust = ("--trust", "guests:Sparse")
    done = cutline(tiny, "annotate", tiny / "photos/0.jpg", "--format", "jsonl", "--top", 3, *trust)
    assert len(json.loads(done.stdout)["words"]) == 3
    (folder := tiny / ("f" * 220)).mkdir()
    (folder / "0.jpg").write_bytes(photo_bytes(0))
    assert (
        str(folder / "0.jpg")
        in cutline(tiny, "search", "sky", "--folder", folder, "--encoder", "none", *trust).stdout
    )


def test_a_sidecar_that_cannot_be_written_does_not_stop_a_folder(tiny):
    train(tiny, model="guests:Linear")
    (folder := tiny / "odd").mkdir()
    for number, name in enumerate(("a" * 250, "locked", "z")):
        (folder / f"{name}.jpg").write_bytes(photo_bytes(number))
    (folder / "locked.jpg.xmp").touch(0o444)
    done = cutline(tiny, "annotate", folder, "--format", "xmp", "--top", 3, "--trust", "guests:Linear")
    assert "too long" in done.stderr and "read-only" in done.stderr
    assert (folder / "locked.jpg.xmp").read_text() == ""
    assert "sky" in (folder / "z.jpg.xmp").read_text()


def test_report_leaves_another_site_untouched(tiny):
    bench(tiny, ["frequency"])
    (tiny / "site/assets").mkdir(parents=True)
    (logo := tiny / "site/assets/logo.svg").write_text("mine")
    with pytest.raises(CutlineError, match="did not write"):
        report(tiny)
    assert logo.read_text() == "mine"
    logo.unlink()
    (tiny / "site/CNAME").touch()
    report(tiny)
    (tiny / "site/assets/fonts").mkdir()
    assert report(tiny).page.exists()


def test_a_narrow_terminal_gets_fewer_columns_and_a_line_a_model(tiny, monkeypatch, capsys):
    bench(tiny, ["frequency", "guests:Linear"])
    capsys.readouterr()
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_boards("tiny", leaderboards(load(tiny)))
    header, _, first, second, chance, note, *_ = capsys.readouterr().out.strip().splitlines()[-8:]
    assert "chance" in chance
    assert "95% interval" in header and "seconds" not in header and "seconds" in note
    assert "guests:Linear" in first + second


def test_a_port_in_use_and_an_empty_visual_vocabulary_are_named(tiny):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(CutlineError, match="--port"):
        server(tiny, taken.getsockname()[1])
    (tiny / "kinds.csv").write_text("word,category\nsky,mixture\nsea,mixture\nsand,mixture\n")
    with pytest.raises(CutlineError, match="counts as visual"):
        bench(tiny, ["frequency"], ["visual"], categories=tiny / "kinds.csv")


def test_a_category_file_that_names_no_word_is_not_passed_over(tiny):
    (tiny / "kinds.csv").write_text("word,category\nsky,\n")
    with pytest.raises(CutlineError, match="no row with both"):
        bench(tiny, ["frequency"], categories=tiny / "kinds.csv")
