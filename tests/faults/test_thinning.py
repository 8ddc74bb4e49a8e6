"""What `daily` may thin, and all that it may not."""

import shutil
from datetime import timedelta

import pytest
import time_machine

from cutline.benchmark.results.history import history
from cutline.benchmark.results.records import TABLES
from cutline.common.workspace import Workspace
from cutline.dataset import load
from cutline.dataset.releases import release_names
from cutline.dataset.releases.retention import claims
from cutline.workflows.thinning import thin
from tests.faults.commands import START
from tests.faults.desk import PHOTOS, configure

FIRST, SECOND, THIRD = (f"{START + timedelta(days=day):%F}" for day in range(3))


@pytest.fixture
def folder(stages, tmp_path):
    return stages.copy("aged", tmp_path / "folder")


def thinned(folder, day=40):
    with time_machine.travel(START + timedelta(days=day)):
        return thin(Workspace(folder / "workspace"))


def test_an_old_release_is_thinned_but_not_a_months_first_or_the_newest(stages, folder):
    assert thinned(folder, day=30) == []
    assert thinned(folder) == [SECOND]
    assert release_names(folder / "workspace") == [FIRST, THIRD]
    assert [edition.name for edition in history(load(folder / "workspace")).editions] == [
        FIRST,
        SECOND,
        THIRD,
    ]
    assert "--from" in stages.run(folder, f"export out --release {SECOND}", check=False).error

    stages.run(folder, f"build --from {SECOND}")
    assert thinned(folder, day=400) == []


def test_a_release_that_the_user_made_is_not_claimed_though_daily_reuses_it(stages, tmp_path):
    folder = stages.copy("crawled", tmp_path / "folder")
    stages.run(folder, "build")
    stages.run(folder, "daily")
    assert release_names(folder / "workspace") == [FIRST] and not claims(Workspace(folder / "workspace"))


USES = {
    "exported": f"export out --release {SECOND} --format urls",
    "scored": f"bench --release {SECOND} --model crm",
    "reported": f"report --release {SECOND}",
    "taken-down": "remove desk/0.jpg",
}


@pytest.mark.parametrize("use", USES)
def test_one_that_was_used_or_cannot_be_made_again_stays_whole(stages, folder, use):
    stages.run(folder, USES[use])
    assert thinned(folder) == [] and load(folder / "workspace", SECOND).verify() == []


def test_so_does_one_with_a_file_of_the_users_and_all_unless_it_is_switched_on(folder, tmp_path):
    off = shutil.copytree(folder, tmp_path / "off")
    settings = off / "workspace/cutline.toml"
    settings.write_text(settings.read_text().replace("thin = true", ""))
    (folder / "workspace/releases" / SECOND / "notes.txt").write_text("Table 2 of the paper.")
    assert thinned(off) == thinned(folder) == []


def test_only_the_newest_releases_keep_rankings_even_without_thinning(folder, monkeypatch):
    settings = folder / "workspace/cutline.toml"
    settings.write_text(settings.read_text().replace("thin = true", ""))
    monkeypatch.setattr("cutline.workflows.thinning.NEWEST_WITH_RANKINGS", 2)
    before = history(load(folder / "workspace"))
    assert thinned(folder) == [] and history(load(folder / "workspace")) == before
    assert {path.parent.name for path in folder.rglob("*.places.parquet")} == {SECOND, THIRD}


GUEST = """
import numpy as np

class Level:
    def fit(self, inputs, labels):
        self.terms = labels.shape[1]
        return self

    def predict_scores(self, inputs):
        return np.ones((len(inputs), self.terms))
"""


def test_the_tables_of_a_users_own_model_are_kept(stages, folder):
    (folder / "guest.py").write_text(GUEST)
    configure(folder, stages.site.url("/growing"), models=["frequency", "guest:Level"])
    (folder / "workspace/releases" / THIRD).rename(folder / "set-aside")
    stages.run(folder, "daily", day=2)
    stages.run(folder, "build later --window 5", day=3)
    assert thinned(folder) == [SECOND, THIRD]
    tables = (folder / "workspace/thinned" / THIRD).rglob("*.named-entity.*.parquet")
    assert [path.name[:5] for path in tables] == ["guest"] * len(TABLES)


def test_a_take_down_names_the_thinned_releases_that_need_the_photo(stages, folder):
    thinned(folder)
    assert f"thinned releases ({SECOND})" in stages.run(folder, "remove desk/0.jpg --dry-run").out
    latest = stages.site.url(f"/photos/{PHOTOS + 1}.jpg")
    assert "thinned" not in stages.run(folder, f"remove {latest} --dry-run").out
