"""The form of the exports for MTEB, CLIP_benchmark and lmms-eval. `make test-harnesses` runs the tools."""

import ast
import io
import json
import shutil
import tarfile
from functools import partial

import datasets
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from cutline.dataset import Archive, CutlineError, export, load, open_photo
from cutline.dataset.archive.articles import Article, store_article
from cutline.dataset.archive.signals import Signal, record_signals
from cutline.dataset.exporting import harnesses, hidden_ids
from cutline.dataset.releases.pools import draw_pool
from cutline.workflows.removal import remove
from tests.dataset.exporting.support import SOURCE, command_of, make_release
from tests.support import photo_bytes

FORMATS = ["mteb", "clip-benchmark", "lmms-eval"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def release(made, tmp_path):
    return load(shutil.copytree(made.workspace, tmp_path / "copy"))


def held(folder, split):
    """Each photo's text and bytes, by id."""
    if (table := folder / f"{split}.parquet").exists():
        return {row.id: (row.text, row.image["bytes"]) for row in pd.read_parquet(table).itertuples()}
    parts = {}
    for number in range(int((folder / split / "nshards.txt").read_text())):
        with tarfile.open(folder / split / f"{number}.tar") as shard:
            assert shard.getmembers()
            parts |= {member.name: shard.extractfile(member).read() for member in shard}
    return {id: (parts[f"{id}.txt"].decode(), parts[f"{id}.jpg"]) for id in {name[:-4] for name in parts}}


def everything(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    tables = [pd.read_parquet(path).to_csv().encode() for path in files if path.suffix == ".parquet"]
    return b"".join([*tables, *(path.read_bytes() for path in files)])


@pytest.mark.parametrize("format", FORMATS)
def test_dev_and_test_come_with_their_cleaned_captions_and_one_command(release, tmp_path, format):
    report = export(release, tmp_path / "out", format)
    assert (report.photos, report.left_out) == ({"dev": 2, "test": 4}, {})
    with Archive(release.workspace) as archive:
        for split in report.photos:
            rows = release.photos[release.photos["split"] == split].itertuples()
            expected = {row.id: (row.clean_caption, archive.path(row.sha256).read_bytes()) for row in rows}
            assert held(report.folder, split) == expected
    assert command_of(report.folder)[0] in ("python", "clip_benchmark")
    assert str(tmp_path).encode() not in everything(report.folder)
    for script in report.folder.glob("*.py"):
        ast.parse(script.read_text(encoding="utf-8"))


@pytest.mark.parametrize("format", FORMATS[:2])
def test_the_pool_is_drawn_from_the_photos_that_are_whole(release, tmp_path, format, monkeypatch):
    monkeypatch.setattr(harnesses, "draw_pool", partial(draw_pool, size=3))
    test = release.photos[release.photos["split"] == "test"]
    first = draw_pool(test, size=3)
    assert held(export(release, tmp_path / "a", format).folder, "test").keys() == set(first["id"])
    with Archive(release.workspace) as archive:
        archive.path(first["sha256"].iloc[0]).write_bytes(b"rot")
    report = export(release, tmp_path / "b", format)
    assert held(report.folder, "test").keys() == set(test["id"]) - {first["id"].iloc[0]}
    assert report.left_out == {"damaged-photo": 1}
    names = [(tmp_path / one / "tasks.json", command_of(tmp_path / one)) for one in "ab"]
    a, b = (json.loads(path.read_text())["digest"] if path.exists() else words for path, words in names)
    assert a != b


@pytest.mark.parametrize("format", FORMATS)
def test_removed_and_opted_out_photos_are_left_out(release, tmp_path, format):
    gone = release.photos.iloc[15]
    remove(release.workspace, gone["sha256"])
    report = export(release, tmp_path / "out", format)
    assert (report.photos["test"], report.left_out) == (3, {"taken-down": 1})
    assert not any(secret.encode() in everything(report.folder) for secret in (gone["id"], "Café 15"))
    with Archive(release.workspace) as archive:
        record_signals(archive, "news.example", [Signal("tdm-reserved", binding=True)], origin="page")
    with pytest.raises(CutlineError, match="opted-out"):
        export(release, tmp_path / "none", format)


@pytest.mark.parametrize("format", FORMATS)
def test_a_hidden_test_gives_nothing_away(release, tmp_path, format):
    with Archive(release.workspace) as archive:
        store_article(archive, Article(url="https://news.example/news/15", source=SOURCE, text="Prose 15"))
    report = export(release, tmp_path / "out", format, hide_test=True)
    test, data = release.photos[release.photos["split"] == "test"], everything(report.folder)
    secrets = [*test["id"], *(f"Café {number}" for number in test.index), "Prose 15"]
    assert not [secret for secret in secrets if secret.encode() in data]
    assert "Café 8".encode() in data
    if format == "lmms-eval":
        assert held(report.folder, "test").keys() == hidden_ids(release).keys()
        assert "cider" not in (report.folder / "cutline_test.yaml").read_text()
    else:
        assert report.photos == {"dev": 2}


def test_too_few_captions_to_score_is_an_error(release, tmp_path):
    remove(release.workspace, release.photos["sha256"][8])
    with pytest.raises(CutlineError, match="too few captions in dev"):
        export(release, tmp_path / "out", "mteb", hide_test=True)


def test_only_photos_with_an_article_are_asked_with_one(release, tmp_path):
    with Archive(release.workspace) as archive:
        article = Article(url="https://news.example/news/15", source=SOURCE, headline="Head", text="{{ 1 }}")
        store_article(archive, article)
    folder = export(release, tmp_path / "out", "lmms-eval").folder
    tasks = {path.stem for path in folder.glob("*.yaml")}
    assert tasks == {"cutline_dev", "cutline_test", "cutline_test_with_article"}
    test = datasets.Dataset.from_parquet(str(folder / "test.parquet"), cache_dir=str(tmp_path / "cache"))
    assert [bool(prompt) for prompt in test["prompt_with_article"]] == [False, False, False, True]
    assert "Head\n\n{{ 1 }}" in test[3]["prompt_with_article"] and "Head" not in test[3]["prompt"]
    assert test[3]["image"].size == tuple(release.photos.iloc[15][["width", "height"]])


@pytest.mark.parametrize("kind", ["turned", "transparent", "deep"])
def test_a_plain_loader_sees_what_cutline_sees(kind):
    image, data, exif = Image.open(io.BytesIO(photo_bytes(1))), io.BytesIO(), Image.Exif()
    if kind == "turned":
        exif[274] = 6
    elif kind == "transparent":
        image.putalpha(90)
    else:
        image = Image.fromarray(np.asarray(image)[..., 0].astype(np.uint16) * 257)
    image.save(data, "PNG", exif=exif)
    seen = Image.open(io.BytesIO(harnesses._as_shown(data.getvalue()))).convert("RGB")
    assert np.array_equal(seen, open_photo(data.getvalue()))
