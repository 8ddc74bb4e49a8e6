import json
import re
from datetime import timedelta

import pytest

from cutline.benchmark import bench, compare, report
from cutline.benchmark.fitting.registry import choose
from cutline.benchmark.results.history import history, latest_scored
from cutline.benchmark.results.leaderboard import leaderboards
from cutline.dataset import Archive, CutlineError, build, load
from tests.support import ROOT, cutline

VOCABULARIES = ["entire-caption", "first-sentence", "named-entity", "places"]


def test_results_are_reused_and_repeat_exactly(workspace):
    stored = bench(workspace, ["crm"]).results
    assert [result.vocabulary for result in stored] == VOCABULARIES
    stored[1].path(load(workspace).workspace).write_text("{ damaged")
    again = bench(workspace, ["crm"]).results
    assert again[0] == stored[0]
    assert again[1].created >= stored[1].created and again[1].seconds != stored[1].seconds
    for old, new in zip(stored, bench(workspace, ["crm"], force=True).results, strict=True):
        assert (old.metrics, old.intervals, old.parameters) == (new.metrics, new.intervals, new.parameters)


def test_looking_at_the_photo_clearly_beats_the_prior(benched):
    *boards, places = leaderboards(load(benched))
    assert places.standings[0].verdict == "too little data"  # six cities
    for board in boards:
        first, last = board.standings[0], board.standings[-1]
        assert last.result.model == "frequency"
        assert board.standings[-2].verdict == ("clear" if last.result.words >= 10 else "too little data")
        assert first.result.metrics["map"] > 1.5 * last.result.metrics["map"]
        assert first.result.fingerprint == load(benched).fingerprint
        assert sum(day.photos for day in first.result.by_day) <= first.result.test_photos
        assert min(day.days for day in first.result.by_day) > 1


def test_the_documented_model_runs_beside_one_that_fails(workspace):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/your-model.md").read_text(), re.S)[1]
    assert len(example.strip().splitlines()) <= 20
    (workspace / "colours.py").write_text(example)
    (workspace / "broken.py").write_text(
        "class Model:\n def fit(self, x, y): print('noise')\n def predict_scores(self, x): return [[1]]"
    )
    models = ["--model", "broken:Model", "--model", "colours:Colours", "--model", "absent:Model"]
    done = cutline(workspace, "bench", *models, "--vocabulary", "first-sentence", "--json", check=False)
    (result,) = json.loads(done.stdout)
    (prior,) = bench(workspace, ["frequency"], ["first-sentence"]).results
    assert result["model"] == "colours:Colours"
    assert result["metrics"]["map"] > prior.metrics["map"]
    assert isinstance(result["metrics"]["n_plus"], int)
    assert done.returncode == 1
    assert re.search("broken:Model failed: .*shape.*absent:Model failed", done.stderr.splitlines()[-1])


PLUGIN = """
import numpy as np
class Spy:
    training_data_ends = "2999-01-01"
    quick_up_to = 300
    seen = []
    def fit(self, inputs, labels, terms):
        self.seen.append((len(inputs), labels.shape, labels.max(), terms))
        self.width = len(terms)
    def predict_scores(self, inputs):
        return np.zeros((len(inputs), self.width))
"""


def test_an_entry_point_joins_sees_no_test_labels_and_is_marked(workspace, monkeypatch):
    (workspace / "spy_plugin.py").write_text(PLUGIN)
    (info := workspace / "spy-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: spy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[cutline.models]\nspy = spy_plugin:Spy\n")
    monkeypatch.syspath_prepend(workspace)
    assert ["spy" in [entry.name for entry in choose([], size)] for size in (300, 301)] == [True, False]
    (first,) = bench(workspace, ["spy"], ["named-entity"]).results
    release = load(workspace)
    known, terms = release.photos["split"].isin(["train", "dev"]).sum(), release.vocabulary("named-entity")
    assert __import__("spy_plugin").Spy.seen == [(known, (known, len(terms)), 1, terms)]
    marked = [
        s.result.model
        for board in leaderboards(release)
        for s in board.standings
        if s.contamination != "none"
    ]
    assert marked == ["spy"] and first.contamination == "possible"

    (workspace / "spy_plugin.py").write_text(PLUGIN + "# edited")
    assert bench(workspace, ["spy"], ["named-entity"]).results[0].recipe != first.recipe


def test_results_on_other_photos_or_releases_are_ranked_apart(workspace):
    release = load(workspace)
    lost, damaged = release.photos.query("split == 'test'")["sha256"][:2]
    with Archive(workspace) as archive:
        archive.path(lost).unlink()
        archive.path(damaged).write_bytes(b"rubbish")
    (result,) = bench(workspace, ["crm"], ["named-entity"]).results
    assert result.coverage.missing == 2
    boards = {board.title: len(board.standings) for board in leaderboards(release)}
    assert boards == dict.fromkeys(VOCABULARIES, 3) | {"named-entity (partial)": 1}

    build(workspace, "second", window=25)
    with pytest.raises(CutlineError, match="has no results"):
        report(workspace, release="second")
    assert report(workspace).release == "first"
    bench(workspace, ["frequency"], ["named-entity"])
    assert [len(board.standings) for board in report(workspace).boards] == [1]
    page = (workspace / "site/history.html").read_text()
    assert ">first<" in page and ">second<" in page


def test_a_newer_result_is_refused_untouched(workspace):
    path = bench(workspace, ["crm"]).results[0].path(load(workspace).workspace)
    path.write_text('{"format_version": 99}')
    for force in (False, True):
        assert "upgrade Cutline" in bench(workspace, ["crm"], force=force).failures["crm"]
    assert path.read_text() == '{"format_version": 99}'


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["crn"]}, "did you mean 'crm'"),
        ({"vocabularies": ["keywords"]}, "no vocabulary 'keywords'"),
        ({"models": ["crm"], "encoder": "x"}, "needs a model that uses one"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_mistake_is_named(benched, options, message):
    with pytest.raises(CutlineError, match=message):
        bench(benched, **options)


DICE = """
import numpy as np
class Dice:
    is_random = True
    fits = 0
    def fit(self, inputs, labels):
        Dice.fits += 1
        self.weights = np.random.normal(size=(23, labels.shape[1]))
    def predict_scores(self, inputs):
        return inputs.mean(axis=1) @ self.weights
"""


def test_seeds_are_averaged_and_a_cut_off_is_kept_without_a_new_fit(workspace, monkeypatch):
    (workspace / "dice.py").write_text(DICE)
    monkeypatch.syspath_prepend(workspace)

    def run(*others, **options):
        return bench(workspace, ["dice:Dice", *others], ["first-sentence"], **options).results

    singles = [run(seed=seed, seeds=1)[0].metrics["map"] for seed in range(3)]
    (pooled,) = run()
    assert (pooled.seeds, pooled.contamination, len(set(singles))) == (3, "unknown", 3)
    assert pooled.metrics["map"] == pytest.approx(sum(singles) / 3)
    assert compare(workspace, "dice:Dice", "crm").a_value == pytest.approx(pooled.metrics["map"])

    first_day = load(workspace).manifest.splits["test"].first_day
    marks = [result.contamination for result in run("frequency", training_data_ends=first_day)]
    assert marks == ["possible", "none"]
    run(training_data_ends=first_day - timedelta(days=1))
    (kept,) = run()
    assert (kept.contamination, kept.cutoff_source, kept.metrics) == ("none", "user", pooled.metrics)
    assert __import__("dice").Dice.fits == 6


def test_history_follows_the_data_and_not_the_order_of_building(workspace):
    last_day = load(workspace).manifest.splits["test"].last_day
    older = build(workspace, "older", until=last_day - timedelta(days=6))
    assert latest_scored(workspace).name == "first"
    bench(workspace, ["frequency"], ["first-sentence"], release="older")
    assert latest_scored(workspace).name == "first"
    past = history(load(workspace, "first"))
    days, leads = past.across_releases("first-sentence")["frequency"]
    assert past.releases == ["older", "first"] and days == [older.manifest.splits["test"].last_day, last_day]
    assert leads == pytest.approx([0, 0], abs=1e-9)
    assert len({edition.results["frequency"].metrics["map"] for edition in past.of("first-sentence")}) == 2
