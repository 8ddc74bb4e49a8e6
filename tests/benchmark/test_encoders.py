"""Real encoders, from the hub or its cache, through the benchmark."""

import re
import shutil

import numpy as np
import pytest

from cutline.benchmark import annotate, bench, train
from cutline.benchmark.fitting import inputs
from cutline.dataset import load, open_photo
from cutline.models import ZeroShot
from cutline.models.features import encoder
from cutline.models.features.encoder import DINOV2, SIGLIP, Encoder, EncoderError
from cutline.workflows.newsroom import synthetic_stories


@pytest.fixture(scope="module", autouse=True)
def downloaded():
    try:
        return {name: Encoder(name).folder for name in (DINOV2, SIGLIP)}
    except EncoderError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def photos():
    subjects = {"cat": None, "coffee": None, "rocket": None, "astronaut": None}
    for story in synthetic_stories(40):
        subjects |= {name: story for name in subjects if name in story.caption}
    return {name: open_photo(story.photo()) for name, story in subjects.items()}


def test_supervised_models_beat_the_crm_and_embed_each_photo_once(workspace, newsroom_folder, monkeypatch):
    done = bench(workspace, ["crm", "2pknn", "neural"], ["first-sentence"], encoder=DINOV2)
    crm, *modern = done.results
    assert [result.model for result in modern] == [f"2pknn@{DINOV2}", f"neural@{DINOV2}"]
    assert all(result.metrics["map"] > crm.metrics["map"] for result in modern)
    assert re.fullmatch("[0-9a-f]{40}", modern[0].encoder_revision)

    monkeypatch.setattr(Encoder, "embed", None)
    known = load(workspace).photos.query("split == 'train'").iloc[0]
    for model in ("2pknn", "neural"):
        train(workspace, model=model, encoder=DINOV2)
        (tagged,) = annotate(workspace, newsroom_folder / known["file_name"], explain=True)
        assert tagged.nearest[0].sha256 == known["sha256"]
        assert tagged.words[0].term in known["caption"].lower()


def test_zero_shot_names_what_a_photo_shows(photos):
    siglip = inputs.encoders_of(inputs.EMBEDDINGS + SIGLIP)[0]
    model = ZeroShot().fit([], np.zeros((0, 4)), siglip.embed_terms(list(photos)))
    assert model.predict_scores(siglip.embed(list(photos.values()))).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_a_vector_does_not_depend_on_the_batch(photos):
    (dinov2,), images = inputs.encoders_of(inputs.EMBEDDINGS + DINOV2), list(photos.values())
    together = dinov2.embed([*images[:2], np.zeros((2, 90, 3), np.uint8)])
    assert dinov2.embed(images[:1])[0] @ together[0] > 0.9999


def test_a_folder_is_an_encoder_with_a_revision_of_its_own(downloaded, photos, tmp_path):
    folder = shutil.copytree(downloaded[DINOV2], tmp_path / "mine")
    local, images = Encoder(str(folder)), [photos["cat"]]
    assert np.allclose(local.embed(images), Encoder(DINOV2).embed(images), atol=1e-5)
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    assert Encoder(str(folder)).revision != local.revision


def test_what_is_wrong_with_an_encoder_is_said(benched, tmp_path, monkeypatch):
    def failure(name):
        return next(iter(bench(benched, [name], ["named-entity"]).failures.values()))

    assert "cannot read words" in failure(f"zero-shot@{DINOV2}")
    assert "no config.json" in failure(f"2pknn@{tmp_path}")
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    assert "pip install '.[neural]'" in failure("2pknn@some/encoder")
