import pandas as pd
import pytest

from cutline.dataset import CutlineError
from cutline.dataset.releases import TooLittleData, build, regenerate, rolling_window
from tests.dataset.releases.archives import add, day, row
from tests.support import photo_bytes

UNDATED = [row(n) for n in range(30)]


def test_photos_need_no_date_and_copies_count_once(tmp_path):
    rows = [*UNDATED, *(row(n, published=day(0)) for n in range(30, 40)), row(photo_bytes(2, (180, 120)))]
    add(tmp_path / "one", rows)
    add(tmp_path / "other", rows[::-1])
    release = build(tmp_path / "one", split="random")
    assert release.photos["split"].value_counts().to_dict() == {"train": 32, "dev": 4, "test": 4}
    assert release.manifest.excluded == {"near-duplicate": 1}
    assert len(pd.read_parquet(release.path / "duplicates.parquet").query("split == first_split")) == 1
    assert "split at random" in release.file("README.md").read_text()
    assert build(tmp_path / "other", split="random").fingerprint == release.fingerprint
    assert regenerate(tmp_path / "one", release.name, "again").fingerprint == release.fingerprint


@pytest.mark.parametrize("rows", [UNDATED, [row(n, published=day(0)) for n in range(9)]])
def test_an_archive_that_cannot_be_split_in_time_is_told_of_it(tmp_path, rows):
    add(tmp_path, rows)
    with pytest.raises(TooLittleData, match="--split random"):
        build(tmp_path)


def test_too_few_photos_and_settings_of_time_are_refused(tmp_path):
    add(tmp_path, UNDATED[:2])
    with pytest.raises(TooLittleData, match="2 usable photos leave none to train on"):
        build(tmp_path, split="random")
    with pytest.raises(CutlineError, match="'window' is for a split in time"):
        build(tmp_path, split="random", window=5)
    (tmp_path / "cutline.toml").write_text("[build]\nsplit = 'random'")
    assert rolling_window(tmp_path) is None
