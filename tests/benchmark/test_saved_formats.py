"""Models that Cutline 0.1.0 saved, from the synthetic photos of its stored workspace."""

import copy
import json
import tarfile
import warnings
from dataclasses import replace

import numpy as np
import pytest

from cutline.benchmark import annotate, load_model
from cutline.benchmark.fitting.inputs import encoders_of
from cutline.benchmark.fitting.registry import BUILT_IN
from cutline.benchmark.tagging.state import flatten, restore
from cutline.dataset import Archive, CutlineError
from cutline.models import CRM, TwoPassKNN
from cutline.models.kernels import index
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
        embedded = bool(encoders_of(kind.removeprefix("exact-")))
    except CutlineError as error:
        pytest.skip(str(error))
    photos = photos[:2] if embedded else photos
    then, now = json.loads((root / "scores.json").read_text())[name], scores(root, photos, path)
    for old, new in zip(then, now, strict=False):
        if name in ("2pknn", "neural"):  # they learned from rougher vectors than they are now given
            assert list(new) == list(old)
        else:
            assert new == pytest.approx(old, abs=2e-3 if embedded else 1e-4)

    load_model(root, path).save()
    with np.load(path) as arrays:
        header = arrays["header"].tobytes()
    assert json.loads(header)["format_version"] == 2 and b"cutline." not in header
    assert scores(root, photos, path) == now


def doctored(array):
    """Arrays that a file might hold in place of this one."""
    yield from (
        array[:0],
        array[:1],
        array[..., :-1],
        array[::-1],
        array.ravel(),
        np.concatenate([array] * 9),
    )
    yield from (array.astype(np.int8), np.asfortranarray(array), np.array(3))
    limits = np.finfo(array.dtype) if array.dtype.kind == "f" else np.iinfo(array.dtype)
    for value in (limits.min, limits.max, *([np.nan] if array.dtype.kind == "f" else [])):
        yield np.full_like(array, value)
        (one := array.copy()).flat[array.size // 2] = value
        yield one


@pytest.mark.parametrize("model", [CRM(), CRM(search="voting"), TwoPassKNN()], ids=repr)
def test_a_doctored_model_gives_scores_or_an_error_and_no_crash(model):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(index.MIN_PHOTOS, 1, 3) if isinstance(model, CRM) else (40, 3))
    arrays, refused = {}, 0
    state = flatten(copy.copy(model).fit(inputs, random.random((len(inputs), 5)) < 0.3), arrays, type(model))
    assert restore(state, arrays, type(model)).predict_scores(inputs[:2]).shape == (2, 5)
    for key, array in arrays.items():
        for other in doctored(np.atleast_1d(array)):
            try:
                with warnings.catch_warnings(action="ignore"):
                    restore(state, arrays | {key: other}, type(model)).predict_scores(inputs[:2])
            except (ValueError, TypeError, LookupError, ZeroDivisionError):
                refused += 1
    assert refused > 4 * len(arrays)


def test_a_photo_that_does_not_exist_is_refused_on_loading(stored, tmp_path):
    saved = load_model(stored[0], stored[0] / "crm.cutline")
    saved.estimator.words_.photos[-1] = len(saved.training_photos)
    replace(saved, path=tmp_path / "doctored.cutline", get_estimator=lambda: saved.estimator).save()
    with pytest.raises(CutlineError, match=r"damaged.* photos must be from 0 to 5"):
        load_model(tmp_path, tmp_path / "doctored.cutline")
