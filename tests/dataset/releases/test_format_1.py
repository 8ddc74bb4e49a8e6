"""The folder format-1 is a release of `ROWS`, which are synthetic, as Cutline 0.1.0 wrote it."""

import shutil
from pathlib import Path

import pytest

from cutline.dataset import CutlineError, export
from cutline.dataset.releases import Release, build, load, regenerate, release_names
from cutline.workflows.removal import remove
from tests.dataset.releases.archives import add, daily_rows

ROWS = [one | {"page_url": f"https://www.news.example/{n // 2}"} for n, one in enumerate(daily_rows(8))]


@pytest.fixture
def stored(tmp_path):
    add(tmp_path, ROWS)
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "releases/stored")
    return load(tmp_path)


def test_it_loads_with_the_new_columns_and_exports(stored, tmp_path):
    assert (stored.manifest.format, stored.verify()) == (1, [])
    assert stored.photos.groupby("story").size().tolist() == [2] * 8
    assert set(stored.photos["publisher"] + stored.photos["headline"]) == {"news.example"}
    assert stored.articles().shape == (0, 3)
    assert sum(export(stored, tmp_path / "out", "csv").photos.values()) == 16
    copy = Release(export(stored, tmp_path / "public", "urls").folder / "release")
    assert (copy.fingerprint, copy.verify()) == (stored.fingerprint, [])
    assert [stored.name, build(tmp_path).name] == release_names(tmp_path)


def test_it_is_made_again_if_the_rules_allow_or_else_the_error_names_its_version(stored, tmp_path):
    again = regenerate(tmp_path, "stored", "again")
    assert (again.fingerprint, again.verify()) == (stored.fingerprint, [])
    add(other := tmp_path / "other", [one | {"keywords": ("sea",)} for one in ROWS])
    with pytest.raises(CutlineError, match=r"format 1.*Cutline 0\.1\.0 can make it again"):
        regenerate(other, stored.path)


def test_after_a_take_down_it_is_shared_under_a_new_fingerprint(stored, tmp_path):
    remove(tmp_path, stored.photos["sha256"][0])
    report = export(stored, tmp_path / "public", "urls")
    copy = Release(report.folder / "release")
    assert copy.verify() == [] and copy.fingerprint in " ".join(report.notes)
    assert (copy.photos["keywords"].map(len) == 0).tolist() == [True] + [False] * 15
