import pandas as pd
import pytest

from cutline.dataset import CutlineError
from cutline.dataset.archive import photo_path
from cutline.dataset.releases import TooLittleData, build
from tests.dataset.releases.archives import add, daily_rows, given_rows, row
from tests.support import photo_bytes


def test_a_given_split_is_kept_whole_and_audited(tmp_path):
    leaks = [
        row(1, source="set.csv", file_name="twin.jpg", split="test", keywords=("only in test",)),
        row(photo_bytes(2, (180, 120)), source="set.csv", file_name="small.jpg", split="test", keywords=()),
        row(3, source="set.csv", file_name="unplaced.jpg"),
    ]
    add(tmp_path, given_rows() + leaks)
    release = build(tmp_path)
    assert release.photos["split"].value_counts().to_dict() == {"train": 12, "test": 6}
    assert release.photos["id"].is_unique
    assert release.vocabularies == ["keywords"]
    assert release.vocabulary("keywords") == ["sky"]
    assert release.labels("keywords", "dev").shape == (0, 1)
    assert release.manifest.excluded == {"no-split": 1}
    assert dict(release.manifest.duplicates) == {"identical": 1, "altered": 1, "across_splits": 2}
    assert set(pd.read_parquet(release.path / "duplicates.parquet")["file_name"]) == {"twin.jpg", "small.jpg"}
    assert "another split" in release.manifest.notes[0]


def test_a_split_that_is_no_longer_whole_says_so(tmp_path):
    hashes = add(tmp_path, given_rows())
    photo_path(build(tmp_path).workspace, hashes[0]).unlink()
    assert "not whole: 1 of" in build(tmp_path).manifest.notes[0]


def test_a_mixed_archive_needs_a_choice(tmp_path):
    add(tmp_path, given_rows("corel/set.csv") + daily_rows(5, first_seed=100))
    with pytest.raises(
        CutlineError, match=r"mixes a given split \(corel/set.csv\) with dated photos \(desk\)"
    ):
        build(tmp_path)
    assert build(tmp_path, split="time").manifest.excluded == {"no-date": 16}
    assert build(tmp_path, split="given").manifest.excluded == {"no-split": 10}
    assert build(tmp_path, "chosen", sources=["set.csv"]).manifest.excluded == {"other-source": 10}
    with pytest.raises(CutlineError, match="'preset' is for a split in time"):
        build(tmp_path, sources=["set.csv"], preset="paper")


def test_two_manifests_of_the_same_photos_need_a_choice_and_each_stays_whole(tmp_path):
    second = given_rows("b.csv")
    second[1]["keywords"] = ("sea",)
    add(tmp_path, given_rows("a.csv") + second)
    with pytest.raises(CutlineError, match=r"a\.csv and b\.csv give splits of the same photos"):
        build(tmp_path)
    release = build(tmp_path, sources="b.csv")
    assert len(release.photos) == 16
    assert release.vocabulary("keywords") == ["sea", "sky"]


def test_manifests_that_agree_or_complete_each_other_need_no_choice(tmp_path):
    add(tmp_path, given_rows("a.csv") + given_rows("copy.csv") + given_rows("more.csv", first_seed=16))
    assert len(build(tmp_path).photos) == 32


@pytest.mark.parametrize(
    ("edit", "message"), [({"keywords": ("sea",)}, "different keywords"), ({"split": "dev"}, "in two splits")]
)
def test_an_edited_manifest_is_not_blended_with_its_old_rows(tmp_path, edit, message):
    add(tmp_path, given_rows() + [one | edit for one in given_rows()])
    with pytest.raises(CutlineError, match=message):
        build(tmp_path)


def test_a_given_split_needs_a_test_part(tmp_path):
    add(tmp_path, [one for one in given_rows() if one["split"] == "train"])
    with pytest.raises(TooLittleData, match="no test photos"):
        build(tmp_path)
