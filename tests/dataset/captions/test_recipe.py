"""What a worker does with a recipe from another machine, and on several threads."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from cutline.dataset import CutlineError
from cutline.dataset.captions import analyze
from cutline.dataset.captions.analyser import analyse
from cutline.dataset.captions.recipe import Recipe
from tests.support import ROOT


@pytest.fixture(scope="module")
def recipe():
    return Recipe.of()


def test_a_worker_finds_its_own_copy_of_the_model(recipe, tmp_path):
    sent = replace(recipe, model=replace(recipe.model, folder=tmp_path / "another home"))
    assert sent.local_model() == recipe.model


def test_a_worker_with_another_model_says_so(recipe):
    with pytest.raises(CutlineError, match=r"spaCy model en_core_web_sm .* has another"):
        analyse(replace(recipe, model=replace(recipe.model, label="another")), ["Goats."])


@pytest.mark.parametrize("edited", ["credits.py", "captions/names/evidence.py", "captions/lexicon.toml"])
def test_an_edit_to_any_rule_starts_a_new_cache(recipe, tmp_path, edited):
    shutil.copytree(ROOT / "dataset", tmp_path / "dataset", ignore=shutil.ignore_patterns("__pycache__"))
    script = f"""
import cutline.dataset
cutline.dataset.__path__[:] = cutline.dataset.__spec__.submodule_search_locations = ["dataset"]
from cutline.dataset.captions import recipe
for _ in range(2):
    print(recipe.Recipe.of().cache_file(".").name)
    with open("dataset/{edited}", "a") as file:
        file.write("# edited")
    recipe._rules.cache_clear()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    before, after = done.stdout.decode().split()
    assert before == recipe.cache_file(".").name != after


def test_threads_get_the_same_analyses(recipe):
    batches = [[f"Zuleika Mbeng{'a' * n}{'o' * m} in 2015." for m in range(20)] for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(analyse, [recipe] * 8, batches))
    assert found == list(map(analyze, batches))


def test_a_worker_starts_thinc_without_torch_and_can_still_find_it():
    script = """
import importlib.util, sys
from joblib.externals.loky import get_reusable_executor
from cutline.dataset.captions.analysis import _start_without_torch

def start():
    _start_without_torch()
    return "thinc" in sys.modules, "torch" in sys.modules, bool(importlib.util.find_spec("torch"))

print(start(), get_reusable_executor(1).submit(start).result())
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, text=True).stdout
    assert output.strip() == "(False, False, True) (True, False, True)"
