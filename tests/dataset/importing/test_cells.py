import json
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cutline.dataset import Archive, import_path
from tests.support import photo_bytes


def imported(path):
    report = import_path(path.parent / "workspace", path)
    with Archive(path.parent / "workspace") as archive:
        return report, archive.photos().set_index("file_name")


def from_json(tmp_path, cells):
    rows = [{"image": "0.jpg", "caption": "A pier."}, {"image": "1.jpg", **cells}]
    for seed, row in enumerate(rows):
        (tmp_path / row["image"]).write_bytes(photo_bytes(seed))
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return imported(tmp_path / "m.jsonl")


@pytest.mark.parametrize(
    ("field", "cell", "expected"),
    [
        ("caption", ["A dog runs", "A dog plays"], "A dog runs"),
        ("caption", "['A dog runs', 'A dog plays']", "A dog runs"),
        ("caption", ["A", "dog", "runs"], "A dog runs"),
        ("caption", {"de": "Ein Hund.", "en": "A dog."}, "A dog."),
        ("caption", [{"raw": "A dog.", "tokens": ["a", "dog"], "id": 7}], "A dog."),
        ("caption", '["Rex" runs] on grass', '["Rex" runs] on grass'),
        ("keywords", [{"name": "dog", "score": 1}, "grass", 2016], ["2016", "dog", "grass"]),
        ("keywords", "['dog' 'grass']", ["dog", "grass"]),
        ("keywords", {"id": [1, 2], "name": ["dog", "grass"]}, ["dog", "grass"]),
    ],
)
def test_lists_and_objects_become_their_text(tmp_path, field, cell, expected):
    assert from_json(tmp_path, {field: cell})[1].loc["1.jpg", field] == expected


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"caption": {"de": "Ein Hund.", "fr": "Un chien."}}, "structured-cell"),
        ({"keywords": {"dog": 0.9}}, "structured-cell"),
        ({"caption": json.loads("[" * 50 + "]" * 50)}, "structured-cell"),
        ({"keywords": [3, 7]}, "class-number"),
    ],
)
def test_a_cell_without_text_is_a_named_rejection(tmp_path, cells, reason):
    assert from_json(tmp_path, cells)[0].rejected == {reason: 1}


def test_a_captioned_row_is_kept_without_its_bare_class_number(tmp_path):
    report, photos = from_json(tmp_path, {"caption": "A dog.", "label": 3})
    assert photos.loc["1.jpg", "keywords"] == [] and "class numbers" in report.notes[-1]


def test_hugging_faces_class_numbers_become_their_names(tmp_path):
    label = {"names": ["ship", "gull"], "_type": "ClassLabel"}
    features = {"labels": {"feature": label, "_type": "List"}, "split": label | {"names": ["train", "test"]}}
    images = [{"bytes": photo_bytes(seed), "path": f"{seed}.jpg"} for seed in range(3)]
    table = pa.table({"image": images, "labels": [[0, 1], [-1], [9]], "split": [1, 0, 0]})
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(about), tmp_path / "hub.parquet")
    report, photos = imported(tmp_path / "hub.parquet")
    assert photos[["keywords", "split"]].to_numpy().tolist() == [[["gull", "ship"], "test"], [[], "train"]]
    assert report.rejected == {"class-number": 1}


def test_a_file_is_found_in_another_case_or_unicode_form_unless_two_fit(tmp_path):
    (tmp_path / "Photos").mkdir()
    for seed, name in enumerate([unicodedata.normalize("NFD", "Zoë.JPG"), "two.jpg", "TWO.jpg"]):
        (tmp_path / "Photos" / name).write_bytes(photo_bytes(seed))
    if len(list((tmp_path / "Photos").iterdir())) < 3:
        pytest.skip("this file system ignores case itself")
    (tmp_path / "m.csv").write_text(
        "image,caption\nphotos/zoë.jpg,A pier.\nphotos/Two.jpg,A ship.\n", "utf-8"
    )
    report, photos = imported(tmp_path / "m.csv")
    assert list(photos.index) == ["photos/zoë.jpg"] and report.rejected == {"ambiguous-file": 1}
