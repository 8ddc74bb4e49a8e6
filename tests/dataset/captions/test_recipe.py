"""What a worker does with a recipe from another machine, and on several threads."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from cutline.dataset import CutlineError
from cutline.dataset.captions import analyze
from cutline.dataset.captions.analyser import analyse
from cutline.dataset.captions.recipe import Recipe


@pytest.fixture(scope="module")
def recipe():
    return Recipe.of()


def test_a_worker_finds_its_own_copy_of_the_model(recipe, tmp_path):
    sent = replace(recipe, model=replace(recipe.model, folder=tmp_path / "another home"))
    assert sent.local_model() == recipe.model


def test_a_worker_that_differs_says_how(recipe):
    others = {
        r"spaCy model en_core_web_sm .* has another": {"model": replace(recipe.model, label="another")},
        r"spacy 3\..* has 2\.0": {"libraries": (("spacy", "2.0"), *recipe.libraries[1:])},
        "caption rules .* has older": {"rules": "older"},
    }
    for message, change in others.items():
        with pytest.raises(CutlineError, match=message):
            analyse(replace(recipe, **change), ["Goats."])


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
