"""Models that Cutline 0.1.0 saved, from the synthetic photos of its stored workspace."""

import json
import tarfile

import numpy as np
import pytest

from cutline.benchmark import annotate, load_model
from cutline.benchmark.fitting.inputs import encoders_of
from cutline.benchmark.fitting.registry import BUILT_IN
from cutline.dataset import Archive, CutlineError
from tests.support import ROOT

# Never make these again. scores.json has what each model gave each photo then.
STORED = ROOT / "tests/faults/format-1.tar.xz", ROOT / "tests/benchmark/format-1-models.tar.xz"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("format-1")
    for path in STORED:
        with tarfile.open(path) as packed:
            packed.extractall(root, filter="data")
    with Archive(root) as archive:
        return root, [archive.path(sha256) for sha256 in archive.photos()["sha256"]]


def scores(root, photos, model):
    return [{word.term: word.score for word in one.words} for one in annotate(root, photos, model=model)]


@pytest.mark.parametrize("name", [*BUILT_IN, "crm-indexed"])
def test_a_model_in_format_1_scores_as_it_did_and_is_saved_with_no_module_path(stored, name):
    root, photos = stored
    path = root / f"{name}.cutline"
    with np.load(path) as arrays:
        kind = json.loads(arrays["header"].tobytes())["about"]["inputs"]
    try:
        embedded = bool(encoders_of(kind))
    except CutlineError as error:
        pytest.skip(str(error))
    photos = photos[:2] if embedded else photos
    then, now = json.loads((root / "scores.json").read_text())[name], scores(root, photos, path)
    for old, new in zip(then, now, strict=False):
        if name in ("2pknn", "neural"):  # they learned from rougher vectors than they are now given
            assert list(new) == list(old)
        else:
            assert new == pytest.approx(old, abs=1e-4)

    load_model(root, path).save()
    with np.load(path) as arrays:
        header = arrays["header"].tobytes()
    assert json.loads(header)["format_version"] == 2 and b"cutline." not in header
    assert scores(root, photos, path) == now
