"""What a model declares, and when its stored results go stale."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from cutline import models
from cutline.benchmark import bench
from cutline.benchmark.fitting.cutoffs import Cutoff
from cutline.benchmark.fitting.registry import BUILT_IN, find
from cutline.benchmark.fitting.spec import ModelSpec
from cutline.benchmark.fitting.tuning import LabelledInputs, Trial, fit
from cutline.benchmark.results.parameters import HIDDEN, publishable
from tests.support import ROOT, cutline


class Mine(models.CMRM):
    pass


class Contrary(models.CRM):
    def predict_scores(self, regions):
        return -super().predict_scores(regions)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_subclass_declares_all_that_its_parent_does(name):
    parent = BUILT_IN[name].load()
    child = ModelSpec.of(type("Child", (parent.cls,), {}), name, parent.fixed)
    assert replace(child, cls=parent.cls) == parent


def test_a_subclass_scores_as_its_parent_unless_it_scores_in_its_own_way(workspace):
    names = ["cmrm", f"{__name__}:Mine", "frequency", f"{__name__}:Contrary"]
    theirs, mine, prior, contrary = bench(workspace, names, ["named-entity"]).results
    assert mine.metrics == theirs.metrics
    assert contrary.metrics["map"] < prior.metrics["map"]


def test_a_result_goes_stale_with_a_local_import_and_not_with_a_move(tmp_path, monkeypatch):
    def key(folder, scale):
        (folder := tmp_path / folder).mkdir(exist_ok=True)
        (folder / "keyed_helper.py").write_text(f"SCALE = {scale}")
        (folder / "keyed.py").write_text(
            "import keyed_helper\nclass Model:\n def fit(self, x, y): ...\n def predict_scores(self, x): ..."
        )
        monkeypatch.syspath_prepend(folder)
        try:
            return find("keyed:Model").load().cache_key
        finally:
            del sys.modules["keyed"], sys.modules["keyed_helper"]

    assert key("here", 1) == key("there", 1) != key("there", 20)


def test_a_result_goes_stale_with_the_metrics_the_tuning_and_the_kernels(tmp_path):
    for folder in ("benchmark", "common", "dataset", "models"):
        shutil.copytree(ROOT / folder, tmp_path / "cutline" / folder, ignore=shutil.ignore_patterns("*.nb?"))
    (tmp_path / "cutline/__init__.py").touch()
    program = """
import sys
from cutline.benchmark.fitting.cutoffs import Cutoff
from cutline.benchmark.results.parameters import HIDDEN, publishable
from cutline.benchmark.fitting.registry import find
spec = find("crm").load()
for name in sys.argv[1:]:
    before = spec.cache_key
    with open(f"cutline/{name}.py", "a") as file:
        file.write("EDITED = True")
    print(spec.cache_key != before)
"""
    edited = "benchmark/metrics/rankings", "benchmark/fitting/tuning", "models/kernels/simd", "models/pwdd"
    stale = subprocess.check_output([sys.executable, "-c", program, *edited], cwd=tmp_path, text=True)
    assert stale.split() == ["True", "True", "True", "False"]


def test_bench_runs_where_compiled_kernels_cannot_be_kept(workspace):
    (before,) = bench(workspace, ["crm"], ["named-entity"]).results
    # Root may write anywhere, so Numba is kept from the install's folder by its own setting.
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": ""}
    env = os.environ | nowhere | {"NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator"}
    cutline(workspace, "bench", "--model", "crm", "--vocabulary", "named-entity", "--force", env=env)
    (after,) = bench(workspace, ["crm"], ["named-entity"]).results
    assert after.created > before.created and np.isclose(after.metrics["map"], before.metrics["map"])


def test_only_a_model_known_to_learn_from_the_release_alone_is_not_pretrained():
    dated = type("Dated", (models.CRM,), {"training_data_ends": "2025-06-30"})
    specs = [ModelSpec.of(cls) for cls in (models.CRM, Mine, Contrary, dated, models.Neural)]
    assert [spec.pretrained for spec in specs] == [False, False, None, True, True]
    assert specs[2].training_cutoff() == Cutoff(None, "")
    assert specs[3].training_cutoff() == Cutoff(date(2025, 6, 30), "declared")
    assert specs[3].training_cutoff(date(2020, 1, 1)) == Cutoff(date(2020, 1, 1), "user")


def test_a_random_model_is_handed_each_seed():
    photos = LabelledInputs(np.eye(3), {"words": np.eye(3)})
    assert fit(ModelSpec.of(Mine), Trial("words", {}), photos, seed=7).seed == 7


def test_no_path_is_among_the_parameters_that_are_published(tmp_path, monkeypatch):
    (tmp_path / "runs/best").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path)
    paths = [Path("a.pt"), "/home/ana/a", "~/a", "runs/best", "runs/a.pt", r"C:\a", [{"w": "/a"}], {"/a": 1}]
    paths += ["https://ana:key@host.invalid", np.array(["/home/ana"])]
    assert [publishable({"x": path})["x"] for path in paths] == [HIDDEN] * len(paths)
    plain = {"a": 0.5, "b": [1, "l2"], "c": "google/siglip2-base-patch16-224", "d": None}
    assert publishable(plain) == plain


def test_a_folder_of_weights_is_named_without_its_place(tmp_path):
    (tmp_path / "mine").mkdir()
    spec = find(f"neural@{tmp_path}/mine+owner/model").load()
    assert (spec.name, spec.encoder) == ("neural@mine+owner/model", "mine+owner/model")
