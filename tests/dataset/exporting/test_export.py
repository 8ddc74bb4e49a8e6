import csv
import hashlib
import io
import json
import logging
import re
import shutil
import subprocess

import datasets
import mlcroissant
import numpy as np
import pandas as pd
import pytest
import webdataset
from huggingface_hub import DatasetCard
from PIL import Image

from cutline.dataset import Archive, CutlineError, export, import_path, load, open_photo
from cutline.dataset.archive.articles import Article, store_article
from cutline.dataset.archive.signals import Signal, record_signals
from cutline.dataset.exporting import hidden_ids, hidden_photos, query_id, writers
from cutline.dataset.releases import Release
from cutline.workflows.removal import remove
from tests.dataset.exporting.support import PHOTOS, SOURCE, make_release

pytestmark = pytest.mark.filterwarnings("ignore:::rdflib.*", "ignore:::mlcroissant.*")

WITH_PHOTOS = ["imagefolder", "webdataset", "csv", "croissant"]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def changeable(release, tmp_path):
    ignore = shutil.ignore_patterns("hidden-tests")
    return load(shutil.copytree(release.workspace, tmp_path / "copy", ignore=ignore))


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hub")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def truth(release):
    """What each id should have, straight from the release's own tables."""
    rows = {}
    for split in PHOTOS:
        for index, row in enumerate(release.photos[release.photos.split == split].itertuples()):
            labels = {
                f"labels_{name.replace('-', '_')}": [
                    release.vocabulary(name)[term] for term in release.labels(name, split)[index].indices
                ]
                for name in release.vocabularies
            }
            rows[row.id] = {"split": split, "caption": row.caption, "sha256": row.sha256, **labels}
    return rows


def check(release, records, photos=None):
    """`records` as a consumer read them, and `photos` as bytes or decoded, by id."""
    expected = truth(release)
    assert sorted(record["id"] for record in records) == sorted(expected)
    assert len(release.vocabularies) == 4 and all(row["labels_named_entity"] for row in expected.values())
    for record in records:
        row = expected[record["id"]]
        assert {key: record[key] for key in row} == row
        if photos is not None:
            photo = photos[record["id"]]
            if isinstance(photo, bytes):
                assert hashlib.sha256(photo).hexdigest() == row["sha256"]
            else:
                with Archive(release.workspace) as archive:
                    assert np.array_equal(photo.convert("RGB"), open_photo(archive.path(row["sha256"])))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def croissant_records(folder, name):
    def text(value):
        return (
            [*map(text, value)]
            if isinstance(value, list)
            else value.decode()
            if isinstance(value, bytes)
            else value
        )

    records = mlcroissant.Dataset(folder / "croissant.json").records(name)
    return [{key.removeprefix(f"{name}/"): text(value) for key, value in row.items()} for row in records]


def test_imagefolder_loads_in_datasets(release, tmp_path):
    folder = export(release, tmp_path / "out").folder
    splits = datasets.load_dataset(str(folder))
    assert {name: len(split) for name, split in splits.items()} == PHOTOS
    records = [record for split in splits.values() for record in split]
    check(release, records, {record["id"]: record["image"] for record in records})
    check(release, records, {path.stem: path.read_bytes() for path in folder.glob("*/*.*")})

    by_convention = datasets.load_dataset("imagefolder", data_dir=str(folder))
    assert by_convention["validation"]["id"] == splits["dev"]["id"]


def test_shards_load_in_webdataset_and_datasets(release, tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "SHARD_PHOTOS", 3)
    folder = export(release, tmp_path / "out", "webdataset").folder
    assert len(list(folder.glob("train/*.tar"))) == 3
    shards = webdataset.WebDataset([str(path) for path in folder.glob("*/*.tar")], shardshuffle=False)
    samples = list(shards)
    check(release, [json.loads(s["json"]) for s in samples], {s["__key__"]: s["jpg"] for s in samples})
    decoded = list(shards.decode("pil").to_tuple("jpg", "txt", "json"))
    check(release, [row for *_, row in decoded], {row["id"]: image for image, _, row in decoded})
    cleaned = release.photos.set_index("id")["clean_caption"].to_dict()
    assert {row["id"]: text for _, text, row in decoded} == cleaned

    samples = [sample for split in datasets.load_dataset(str(folder)).values() for sample in split]
    check(release, [s["json"] for s in samples], {s["__key__"]: s["jpg"] for s in samples})


def test_croissant_loads_in_mlcroissant(release, tmp_path, caplog):
    folder = export(release, tmp_path / "out", "croissant").folder
    with caplog.at_level(logging.WARNING):
        images = {record["id"]: record["image"] for record in croissant_records(folder, "images")}
    check(release, croissant_records(folder, "photos"), images)
    assert "not standard" not in caplog.text


TITLE = 'Harbour: "50%" {news & <b>'
ABOUT = f"""[export]
title = '{TITLE}'
authors = ["Ana Ruiz", "Müller, Jörg"]
organisations = ["Film and Photo Archive"]
url = "https://example.org/data"
license = "https://example.org/terms"
"""


def test_the_settings_name_the_dataset_in_croissant_and_the_card(changeable, tmp_path, caplog):
    changeable.workspace.config.write_text(ABOUT, encoding="utf-8")
    report = export(changeable, tmp_path / "out", "urls")
    with caplog.at_level(logging.WARNING):
        about = mlcroissant.Dataset(report.folder / "croissant.json").metadata
    assert "recommended" not in caplog.text and not report.notes
    assert (about.name, about.url) == (f"{TITLE}, release harbour", "https://example.org/data")
    assert [one.name for one in about.creators] == ["Ana Ruiz", "Müller, Jörg", "Film and Photo Archive"]
    assert about.license == ["https://example.org/terms"]
    card = DatasetCard.load(report.folder / "README.md")
    assert card.data.pretty_name == about.name
    assert about.cite_as in card.text and changeable.fingerprint in about.cite_as
    assert "<b>" not in card.text
    check(changeable, list(datasets.load_dataset(str(report.folder))["photos"]))


@pytest.mark.skipif(not shutil.which("bibtex"), reason="BibTeX is not installed")
@pytest.mark.parametrize("settings", [ABOUT, ""])
def test_bibtex_reads_the_citation(changeable, tmp_path, settings):
    changeable.workspace.config.write_text(settings, encoding="utf-8")
    card = (export(changeable, tmp_path / "out", "qrels").folder / "README.md").read_text(encoding="utf-8")
    (tmp_path / "a.bib").write_text(re.search(r"```bibtex\n(.*?)```", card, re.S)[1], encoding="utf-8")
    (tmp_path / "a.aux").write_text("\\citation{*}\n\\bibstyle{abbrv}\n\\bibdata{a}\n")
    said = subprocess.run(["bibtex", "a"], cwd=tmp_path, check=True, capture_output=True).stdout
    cited = " ".join((tmp_path / "a.bbl").read_text(encoding="utf-8").split())
    assert b"Warning" not in said and changeable.fingerprint in cited
    assert not settings or ("A.~Ruiz, J.~Müller, and {Film and Photo Archive}" in cited and r"50\%" in cited)


def test_without_settings_croissant_is_whole_and_says_what_it_lacks(release, tmp_path):
    report = export(release, tmp_path / "out", "croissant")
    about = json.loads((report.folder / "croissant.json").read_text(encoding="utf-8"))
    assert about["url"].endswith(release.fingerprint) and about["creator"]
    assert about["license"].startswith("http://")
    assert "no authors or url" in report.notes[0]


@pytest.mark.parametrize("line", ["url = 'example.org'", "authors = 'Ana'", "title = ' '", "license = 'MIT'"])
def test_a_bad_setting_is_named(changeable, tmp_path, line):
    changeable.workspace.config.write_text(f"[export]\n{line}\n")
    with pytest.raises(CutlineError, match=f"bad export setting '{line.split()[0]}'"):
        export(changeable, tmp_path / "out")


def test_the_url_form_has_no_photo_and_no_path(release, tmp_path):
    folder = export(release, tmp_path / "out", "urls").folder
    records = croissant_records(folder, "photos")
    check(release, records)
    assert [record["image_url"] for record in records] == list(release.photos["image_url"])
    assert {path.suffix for path in folder.rglob("*.*")} == {".parquet", ".json", ".md", ".svg", ".txt"}
    assert not any(release.workspace.root.name.encode() in data for data in contents(folder).values())


def test_csv_holds_no_formula_and_imports_again(release, tmp_path):
    folder = export(release, tmp_path / "out", "csv").folder
    with (folder / "photos.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    terms = [
        {k: v.lstrip("'").split(";") if v else [] for k, v in row.items() if "labels" in k} for row in rows
    ]
    photos = {row["id"]: (folder / row["file_name"]).read_bytes() for row in rows}
    check(release, [row | more for row, more in zip(rows, terms, strict=True)], photos)

    import_path(tmp_path / "again", folder / "photos.csv")
    columns = ["sha256", "caption", "credit", "published", "image_url", "page_url"]
    with Archive(tmp_path / "again") as archive:
        assert archive.photos()[columns].to_numpy().tolist() == release.photos[columns].to_numpy().tolist()


def test_qrels_hold_each_label_of_dev_and_test(changeable, tmp_path):
    release = changeable
    folder = export(release, tmp_path / "out", "qrels").folder
    for split in ("dev", "test"):
        lines = (folder / f"named-entity.{split}.qrels").read_text(encoding="utf-8").splitlines()
        rows = {id: row for id, row in truth(release).items() if row["split"] == split}
        expected = [
            [row["labels_named_entity"][0].replace(" ", "_"), "0", id, "1"] for id, row in rows.items()
        ]
        assert [line.split() for line in lines] == sorted(expected)
    assert not list(export(release, tmp_path / "hidden", "qrels", hide_test=True).folder.glob("*.test.*"))
    assert len({query_id(term) for term in ("a b", "a_b", "a%5Fb")}) == 3


@pytest.mark.parametrize("format", WITH_PHOTOS)
def test_a_hidden_test_split_gives_nothing_away(release, tmp_path, format):
    report = export(release, tmp_path / "out", format, hide_test=True)
    assert report.photos == PHOTOS
    files = contents(report.folder)
    tables = [pd.read_parquet(io.BytesIO(data)) for name, data in files.items() if name.endswith(".parquet")]
    everything = b"".join([*files.values(), *(table.to_csv().encode() for table in tables)])
    for number, row in enumerate(release.photos.itertuples()):
        for secret in (f'Café {number}"', row.id, row.credit):
            assert (secret.encode() in everything) == (row.split != "test"), secret
        assert row.split != "test" or row.image_url.encode() not in everything


def test_hidden_test_photos_look_the_same_and_have_no_labels(release, tmp_path):
    test = datasets.load_dataset(str(export(release, tmp_path / "out", hide_test=True).folder))["test"]
    hashes = pd.Series(hidden_ids(release)).map(release.photos.set_index("id")["sha256"])
    assert len(test) == PHOTOS["test"]
    with Archive(release.workspace) as archive:
        for record in test:
            assert np.array_equal(record["image"], open_photo(archive.path(hashes[record["id"]])))
            assert Image.open(next(tmp_path.glob(f"out/test/{record['id']}.*"))).format == record["format"]
            filled = {key for key, value in record.items() if value}
            assert filled == {"id", "image", "split", "published", "width", "height", "format"}


@pytest.mark.parametrize("format", WITH_PHOTOS)
def test_removed_missing_and_damaged_photos_are_left_out_and_counted(changeable, tmp_path, format):
    gone = changeable.photos.iloc[[0, 8, 9]]  # which leaves dev empty
    remove(changeable.workspace, gone["sha256"].iloc[0])
    with Archive(changeable.workspace) as archive:
        archive.path(gone["sha256"].iloc[1]).unlink()
        archive.path(gone["sha256"].iloc[2]).write_bytes(b"rot")
    report = export(changeable, tmp_path / "out", format)
    assert report.left_out == {"taken-down": 1, "missing-file": 1, "damaged-photo": 1}
    assert report.photos == {"train": 7, "gap": 2, "test": 4}
    files = contents(report.folder)
    assert b"1 taken-down" in files["README.md"] and changeable.fingerprint.encode() in files["README.md"]
    tables = [
        pd.read_parquet(io.BytesIO(data)).to_csv().encode()
        for name, data in files.items()
        if name.endswith(".parquet")
    ]
    assert not any(
        id.encode() in data
        for id in gone["id"]
        for data in [*files.values(), *tables, str(files.keys()).encode()]
    )


def test_the_url_form_does_not_lead_to_a_removed_photo(changeable, tmp_path):
    gone = changeable.photos.iloc[15]
    remove(changeable.workspace, gone["sha256"])
    report = export(changeable, tmp_path / "out", "urls")
    assert report.left_out == {"taken-down": 1}
    for path in report.folder.rglob("*.parquet"):
        text = pd.read_parquet(path).to_csv()
        assert not any(secret in text for secret in (*gone[["image_url", "page_url", "id"]], "Café 15"))
    copy = type(changeable)(report.folder / "release")
    assert (copy.fingerprint, copy.verify()) == (changeable.fingerprint, [])
    assert copy.withheld().tolist() == [""] * 15 + ["taken-down"]
    assert copy.labels("entire-caption", "test")[-1].nnz == 0


def test_hidden_ids_are_random_lasting_and_in_no_telling_order(changeable, tmp_path):
    assert (hidden_ids(changeable), hidden_photos(changeable.workspace)) == ({}, set())
    other = load(shutil.copytree(changeable.workspace, tmp_path / "other"))
    first, again, elsewhere = (
        pd.read_parquet(export(one, tmp_path / name, hide_test=True).folder / "test/metadata.parquet")
        for one, name in ((changeable, "a"), (changeable, "b"), (other, "c"))
    )
    test = changeable.photos.query("split == 'test'")
    assert first["id"].tolist() == again["id"].tolist() == sorted(hidden_ids(changeable))
    assert not set(first["id"]) & {*elsewhere["id"], *test["id"]}
    assert (first["published"] == first["published"].dt.floor("D")).all()
    assert hidden_photos(changeable.workspace) == set(test["sha256"])
    answers = export(changeable, tmp_path / "answers", "qrels").folder / "named-entity.test.qrels"
    assert {line.split()[2] for line in answers.read_text().splitlines()} == set(first["id"])


def test_a_publisher_that_opted_out_since_is_in_no_export(changeable, tmp_path):
    with Archive(changeable.workspace) as archive:
        record_signals(archive, "news.example", [Signal("tdm-reserved", binding=True)], origin="page")
    with pytest.raises(CutlineError, match="16 opted-out"):
        export(changeable, tmp_path / "out", "urls")


def test_a_term_of_withheld_photos_alone_is_in_no_file(changeable, tmp_path):
    labels = changeable.occurrences("entire-caption").tocsc()
    rarest = labels.getnnz(axis=0).argmin()
    term = changeable.vocabulary("entire-caption")[rarest]
    for sha256 in changeable.photos["sha256"].iloc[labels[:, rarest].indices]:
        remove(changeable.workspace, sha256)
    export(changeable, tmp_path / "out", "urls")
    shared = Release(tmp_path / "out/release")
    listed = (tmp_path / "out/vocabularies/entire-caption.txt").read_text().splitlines()
    assert listed == shared.vocabulary("entire-caption") and len(listed) == labels.shape[1]
    assert term not in listed
    assert shared.verify() == [] and shared.fingerprint == changeable.fingerprint


def test_a_take_down_during_an_export_leaves_nothing_in_it(changeable, tmp_path, monkeypatch):
    gone, write = [changeable.photos["sha256"][0]], writers.WRITERS["csv"]

    def write_and_remove(*arguments):
        write(*arguments)
        if gone:
            remove(changeable.workspace, gone.pop())

    monkeypatch.setitem(writers.WRITERS, "csv", write_and_remove)
    report = export(changeable, tmp_path / "out", "csv")
    assert report.left_out == {"taken-down": 1}
    assert 'Café 0"' not in (report.folder / "photos.csv").read_text(encoding="utf-8")


def test_articles_go_only_with_photos_and_never_with_hidden_ones(changeable, tmp_path):
    with Archive(changeable.workspace) as archive:
        for n in (0, 15):
            url = f"https://news.example/news/{n}"
            store_article(archive, Article(url=url, source=SOURCE, headline=f"Head {n}", text=f"Prose {n}"))
    assert changeable.articles().to_numpy().tolist() == [
        [f"https://news.example/news/{n}", f"Head {n}", f"Prose {n}"] for n in (0, 15)
    ]
    folder = export(changeable, tmp_path / "task", hide_test=True).folder
    assert pd.read_parquet(folder / "articles.parquet")["text"].tolist() == ["Prose 0"]
    assert len(datasets.load_dataset(str(folder))["train"]) == PHOTOS["train"]
    for path in export(changeable, tmp_path / "public", "urls").folder.rglob("*.parquet"):
        assert "Prose" not in pd.read_parquet(path).to_csv()


def test_only_the_source_that_was_taken_down_is_left_out(changeable, tmp_path):
    with Archive(changeable.workspace) as archive:
        archive.db.execute("INSERT INTO removed VALUES ('source', ?, '')", (SOURCE.replace("1", "2"),))
    assert export(changeable, tmp_path / "out", "csv").photos == PHOTOS
    remove(changeable.workspace, SOURCE)
    with pytest.raises(CutlineError, match="16 taken-down"):
        export(changeable, tmp_path / "none", "webdataset")


def test_nothing_is_written_over_and_an_interruption_leaves_nothing(release, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("mine")
    for folder, options, message in [
        (tmp_path / "mine", {}, "never writes over"),
        (tmp_path / "mine/notes.txt", {}, "never writes over"),
        (release.path / "inside", {}, "own files"),
        (tmp_path / "new", {"format": "zip"}, "use imagefolder"),
        (tmp_path / "new", {"format": "urls", "hide_test": True}, "--hide-test"),
    ]:
        with pytest.raises(CutlineError, match=message):
            export(release, folder, **options)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(writers.pq, "write_table", interrupt)
    with pytest.raises(KeyboardInterrupt):
        export(release, tmp_path / "new")
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", "notes.txt"]


def test_the_same_release_gives_the_same_bytes_even_in_an_empty_folder(release, tmp_path):
    (tmp_path / "b").mkdir()
    first, second = (contents(export(release, tmp_path / name, "webdataset").folder) for name in "ab")
    assert first == second
