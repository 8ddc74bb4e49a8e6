import hashlib
import json
import shutil
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cutline.dataset import CutlineError
from cutline.dataset.releases import Release, build, install, load, release_names
from tests.dataset.releases.archives import add, daily_rows


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("original")
    add(workspace, daily_rows(6))
    return build(workspace, "spring")


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original.path, tmp_path / "download")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_table(folder, file, column, value):
    """Change a column's first value, and its file's hash to match."""
    table = pq.read_table(folder / file)
    values = [value, *table[column].to_pylist()[1:]]
    pq.write_table(pa.table(table.to_pydict() | {column: values}), folder / file)
    files = json.loads((folder / "manifest.json").read_text())["files"]
    edit_manifest(folder, files=files | {file: hashlib.sha256((folder / file).read_bytes()).hexdigest()})


def test_a_release_can_be_installed_in_another_workspace(original, folder, tmp_path):
    workspace = tmp_path / "other"
    for _ in range(2):
        install(Release(folder, workspace), workspace)
    assert release_names(workspace) == ["spring"]
    copy = load(workspace)
    assert copy.verify() == []
    assert copy.photos["id"].tolist() == original.photos["id"].tolist()
    assert (copy.labels("keywords", "test") != original.labels("keywords", "test")).nnz == 0


def test_loading_does_not_import_spacy(original):
    code = "import sys, cutline.dataset as d; d.load(sys.argv[1]).photos; sys.exit('spacy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, original.workspace], check=True)


def test_unknown_names_get_clear_errors(original, tmp_path):
    with pytest.raises(CutlineError, match="has no release; run 'cutline build'"):
        load(tmp_path)
    with pytest.raises(CutlineError, match="no release 'autumn'; the newest are spring"):
        load(original.workspace, "autumn")
    with pytest.raises(CutlineError, match="no split 'val'"):
        original.labels("keywords", "val")


def test_changed_missing_and_linked_files_are_found(original, folder):
    (folder / "photos.parquet").write_bytes(b"")
    (folder / "README.md").unlink()
    (folder / "excluded.parquet").unlink()
    (folder / "excluded.parquet").symlink_to(original.path / "excluded.parquet")
    release = Release(folder)
    assert [problem.removeprefix(f"{folder}/") for problem in release.verify()] == [
        "photos.parquet does not match its hash in the manifest",
        "excluded.parquet is a link",
        "README.md is missing",
    ]
    with pytest.raises(CutlineError, match="does not match its hash"):
        _ = release.photos


@pytest.mark.parametrize(
    ("file", "column", "value", "problem"),
    [
        ("photos.parquet", "id", "../escape", "has a bad id"),
        ("photos.parquet", "id", "abc\n", "has a bad id"),
        ("photos.parquet", "sha256", "../" * 21 + "a", "has a bad sha256"),
        ("photos.parquet", "split", "../train", "has a bad split"),
        ("photos.parquet", "caption", None, "has a row with no caption"),
        ("photos.parquet", "caption", "Another caption.", "fingerprint"),
        ("vocabularies/keywords.parquet", "term", "another", "fingerprint"),
        ("labels/keywords.parquet", "terms", [0, 99], "is not valid"),
        ("labels/keywords.parquet", "terms", [-1, 0], "is not valid"),
        ("labels/keywords.parquet", "terms", [0, None], "is not valid"),
        ("labels/keywords.parquet", "counts", [1], "is not valid"),
        ("labels/keywords.parquet", "counts", [1, 2], "fingerprint"),
    ],
)
def test_edited_tables_are_refused_even_with_matching_hashes(folder, tmp_path, file, column, value, problem):
    edit_table(folder, file, column, value)
    with pytest.raises(CutlineError, match=problem):
        install(Release(folder), tmp_path / "other")
    assert release_names(tmp_path / "other") == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "../out"}, "name"),
        ({"files": {"../outside": "0" * 64}}, "files"),
        ({"vocabularies": {"../x": {"terms": 1, "min_count": 1, "labelled": {}}}}, "vocabularies"),
        ({"format": 3, "splits": "in a new layout"}, "upgrade Cutline"),
    ],
)
def test_a_bad_manifest_is_refused(folder, changes, message):
    edit_manifest(folder, **changes)
    with pytest.raises(CutlineError, match=message):
        Release(folder)


def test_a_damaged_release_is_not_handed_back_by_build(tmp_path):
    add(tmp_path, daily_rows(5))
    damaged = build(tmp_path)
    (damaged.path / "photos.parquet").unlink()
    assert build(tmp_path).verify() == []
    (damaged.path / "manifest.json").write_text("{")
    assert damaged.name not in release_names(tmp_path)
