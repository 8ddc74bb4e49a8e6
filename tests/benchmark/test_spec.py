"""What a model declares, and when its stored results go stale."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from cutline import models
from cutline.benchmark import bench
from cutline.benchmark.fitting.registry import BUILT_IN, find
from cutline.benchmark.fitting.spec import ModelSpec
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
