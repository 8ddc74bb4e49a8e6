"""Real encoders, from the hub or its cache, through the benchmark."""

import re
import shutil
from datetime import date

import numpy as np
import pytest
from PIL import Image

from cutline.benchmark import annotate, bench, train
from cutline.benchmark.fitting import inputs
from cutline.benchmark.fitting.cutoffs import KNOWN_ENCODERS, Cutoff, encoder_cutoff
from cutline.dataset import build, import_path, load, open_photo
from cutline.models.features import encoder, runtime
from cutline.models.features.encoder import SIGLIP, Encoder, EncoderError
from cutline.models.features.towers import Tower
from cutline.workflows.newsroom import synthetic_stories

DINOV2 = "facebook/dinov2-small"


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


def test_zero_shot_is_tuned_on_dev_and_names_what_a_photo_shows(tmp_path, monkeypatch):
    subjects, rows = ("Cat", "Coffee", "Rocket"), ["image,keywords,split"]
    for subject in subjects:
        stories = [story for story in synthetic_stories(60) if subject.lower() in story.caption]
        for split, story in zip(("train", "dev", "test"), stories, strict=False):
            (tmp_path / f"{subject}-{split}.jpg").write_bytes(story.photo())
            rows.append(f"{subject}-{split}.jpg,{subject},{split}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    import_path(tmp_path, tmp_path / "manifest.csv")
    build(tmp_path)
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(
        Encoder, "embed", lambda self, images, **_: embedded.extend(images) or embed(self, images)
    )
    (result,) = bench(tmp_path, ["zero-shot"]).results
    assert (result.metrics["map"], result.encoder, len(embedded)) == (1, SIGLIP, 6)
    assert set(result.parameters) == {"centre", "prompt"}


def test_vectors_are_those_of_transformers_in_full_precision_and_lower_case(photos):
    import torch
    from transformers import AutoModel, AutoProcessor

    (siglip,), images = inputs.encoders_of(inputs.EMBEDDINGS + SIGLIP), [photos["coffee"], photos["rocket"]]
    given = AutoProcessor.from_pretrained(SIGLIP)(
        images=list(map(Image.fromarray, images)),
        text=["a photo of angela merkel."],
        padding="max_length",
        max_length=64,
        return_tensors="pt",
    )
    with torch.inference_mode():
        true = AutoModel.from_pretrained(SIGLIP)(**given)
    assert (siglip.embed(images) * true.image_embeds.numpy()).sum(axis=1).min() > 0.999
    assert siglip.embed_text(["A photo of Angela Merkel."])[0] @ true.text_embeds[0].numpy() > 0.999
    assert siglip.embed(images[:1], exact=True)[0] @ true.image_embeds[0].numpy() > 0.99999


def test_texts_of_any_length_run_in_one_converted_network(tmp_path):
    import torch
    from transformers import CLIPConfig, CLIPModel

    torch.manual_seed(0)
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    text = small | {"vocab_size": 50, "bos_token_id": 48, "eos_token_id": 49}
    model = CLIPModel(CLIPConfig(text_config=text, vision_config=small)).eval()

    def tokens(words, padding=0):
        ids = np.array([[48, *range(3, 3 + words), *[49] * (1 + padding)]])
        return {"input_ids": ids, "attention_mask": (np.arange(ids.size) < words + 2)[None].astype(int)}

    network = runtime.fastest(lambda: Tower(model, tokens(1)).eval(), [tokens(1), tokens(9)], tmp_path)
    assert (tmp_path / "network.xml").exists()
    with torch.inference_mode():
        true = model.get_text_features(torch.from_numpy(tokens(20)["input_ids"])).pooler_output
    assert network(tokens(20, padding=7), exact=True)[0] @ (true[0] / true.norm()).numpy() > 0.99999


def test_a_network_that_16_bits_spoil_gets_32_and_a_damaged_copy_is_made_again(tmp_path):
    import torch

    layer, loads = torch.nn.Linear(64, 64), []
    torch.manual_seed(0)
    with torch.no_grad():
        layer.weight.copy_(torch.randn(64, 64).round())
        layer.bias.copy_(-1000 * layer.weight.sum(1).detach())  # so that only the inputs' last digits matter
    x = [{"x": row[None]} for row in np.random.default_rng(0).normal(1000, size=(3, 64)).astype(np.float32)]
    expected = torch.nn.functional.normalize(layer(torch.from_numpy(x[2]["x"]))).detach().numpy()[0]

    def cosine():
        return runtime.fastest(lambda: loads.append(1) or layer, x[:2], tmp_path)(x[2])[0] @ expected

    assert cosine() > 0.999 and (tmp_path / "network.xml").exists()
    (tmp_path / "network.bin").write_bytes(bytes((tmp_path / "network.bin").stat().st_size))
    assert cosine() > 0.999 and len(loads) == 2


def test_the_kept_copy_of_a_network_gives_the_vectors_of_its_first_use(tmp_path):
    import torch

    torch.manual_seed(0)
    x = [{"x": row[None]} for row in np.random.default_rng(0).normal(size=(3, 64)).astype(np.float32)]
    first, kept = (runtime.fastest(load, x[:2], tmp_path) for load in (lambda: torch.nn.Linear(64, 64), None))
    np.testing.assert_array_equal(first(x[2], exact=True), kept(x[2], exact=True))


def test_a_cut_off_comes_from_the_table_then_the_revision_and_is_unknown_for_a_folder(
    downloaded, monkeypatch
):
    dinov2, siglip, folder = Encoder(DINOV2), Encoder(SIGLIP), Encoder(str(downloaded[DINOV2]))
    assert encoder_cutoff(dinov2, siglip) == Cutoff(date(2025, 2, 21), "table")
    assert encoder_cutoff(folder, siglip) == Cutoff(None, "")
    monkeypatch.delitem(KNOWN_ENCODERS, DINOV2)
    cutoff = encoder_cutoff(dinov2)
    assert cutoff.source == "revision" and date(2023, 7, 1) < cutoff.day <= date.today()
    monkeypatch.setattr("huggingface_hub.model_info", None)
    assert encoder_cutoff(dinov2) == cutoff


def test_timms_encoders_give_what_timm_gives(photos):
    timm, torch = pytest.importorskip("timm"), pytest.importorskip("torch")
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.inference_mode():
        true = torch.nn.functional.normalize(model(transform(Image.fromarray(photos["cat"]))[None]))
    assert Encoder("timm/resnet18.a1_in1k").embed([photos["cat"]])[0] @ true[0].numpy() > 0.999


def test_a_vector_does_not_depend_on_the_batch(photos):
    (dinov2,), images = inputs.encoders_of(inputs.EMBEDDINGS + DINOV2), list(photos.values())
    together = dinov2.embed([*images[:2], np.zeros((2, 90, 3), np.uint8)])
    assert dinov2.embed(images[:1])[0] @ together[0] > 0.9999


def test_a_folder_is_an_encoder_with_a_revision_of_its_own(downloaded, photos, tmp_path):
    folder = shutil.copytree(downloaded[DINOV2], tmp_path / "mine")
    local, images = Encoder(str(folder)), [photos["cat"]]
    assert local.embed(images)[0] @ Encoder(DINOV2).embed(images)[0] > 0.9995
    (folder / "config.json").write_text((folder / "config.json").read_text() + " ")
    assert Encoder(str(folder)).revision != local.revision


def test_what_is_wrong_with_an_encoder_is_said(benched, tmp_path, monkeypatch):
    def failure(name):
        return next(iter(bench(benched, [name], ["named-entity"]).failures.values()))

    assert "cannot read words" in failure(f"zero-shot@{DINOV2}")
    assert "no config.json" in failure(f"2pknn@{tmp_path}")
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    assert "pip install '.[neural]'" in failure("2pknn@some/encoder")
