import io
import os

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageOps
from skimage import data

from cutline.common.files import file_sha256
from cutline.common.workspace import Workspace
from cutline.dataset import open_photo
from cutline.dataset.archive import photo_path
from cutline.dataset.duplicates import comparing, index
from cutline.dataset.duplicates.candidates import NEIGHBOURS, TABLES, candidate_pairs
from cutline.dataset.duplicates.grouping import find_copies
from cutline.dataset.duplicates.keypoints import SPOTS, mirrored, signature, thumbnail
from cutline.dataset.releases import build
from speed.alterations import ALTERATIONS, cropped, cropped_and_watermarked, encoded
from speed.duplicates import cutline_grouping
from tests.dataset.releases.archives import add, daily_rows, day, row
from tests.support import photo_bytes


@pytest.fixture
def groups(tmp_path):
    return cutline_grouping(Workspace(tmp_path))


@pytest.fixture(scope="module")
def photos():
    samples = (data.astronaut, data.coffee, data.chelsea, data.rocket, data.camera)
    return [Image.fromarray(sample()).convert("RGB") for sample in samples]


@pytest.mark.parametrize("alter", ALTERATIONS)
def test_each_copy_joins_its_original_and_no_other(groups, photos, alter):
    random = np.random.default_rng(0)
    found = groups([*map(encoded, photos), *(alter(photo, random) for photo in photos)])
    missed = np.not_equal(found[:5], found[5:]).sum()
    assert missed <= (1 if alter is cropped_and_watermarked else 0)  # a bright mark may hide the dim rocket
    assert len(set(found)) == 5 + missed


def test_grey_brightened_and_stretched_copies(groups, photos):
    photo = photos[1]
    copies = photo, ImageOps.grayscale(photo), photo.point(lambda v: 30 + 0.8 * v), photo.resize((300, 300))
    assert len(set(groups(list(map(encoded, copies))))) == 1


def test_plain_pictures_that_share_a_logo_stay_apart(groups, photos):
    pictures = [Image.new("RGB", (480, 320), (grey,) * 3) for grey in (20, 60, 110)] + [
        photos[1].resize((480, 320))
    ]
    blank = list(map(encoded, pictures[:3]))
    for picture in pictures:
        picture.paste(photos[0].resize((90, 90)), (330, 170))
    assert len(set(groups(blank + list(map(encoded, pictures))))) == 7


def test_a_nearly_plain_photo_is_still_found(groups):
    night = Image.new("RGB", (480, 320), (5, 5, 20))
    ImageDraw.Draw(night).ellipse((300, 60, 340, 100), "white")
    assert len(set(groups([encoded(night), encoded(night.resize((360, 240)), 60)]))) == 1


def title_card(number):
    card = Image.new("RGB", (320, 240), "white")
    ImageDraw.Draw(card).text((40, 80), f"round {number}", fill="black", font_size=48)
    return card


def disc(number):
    picture = Image.new("RGB", (320, 240), ("white", "navy", "black")[number % 3])
    ImageDraw.Draw(picture).ellipse((100, 60, 220, 180), ("#e02020", "#209020", "#6060ff")[number // 3])
    return picture


@pytest.mark.parametrize("draw", [title_card, disc])
def test_drawings_that_differ_in_a_digit_or_a_colour_stay_apart_while_copies_match(groups, draw):
    drawings = [draw(number) for number in range(9)]
    assert len(set(groups(list(map(encoded, drawings))))) == 9
    for drawing in drawings:
        files = [open_photo(data) for data in (encoded(drawing), encoded(drawing.resize((240, 180)), 60))]
        assert comparing.same_photo(*files, *(signature(thumbnail(file)) for file in files))


@pytest.mark.parametrize("size", [(1, 1), (2000, 3), (3, 2000)])
def test_odd_shapes_have_signatures(size):
    assert signature(thumbnail(open_photo(photo_bytes(0, size)))).shape == (SPOTS,)


def test_a_photo_sent_many_times_costs_few_comparisons(groups, photos, monkeypatch):
    compared, same_photo = [], comparing.same_photo
    monkeypatch.setattr(comparing, "same_photo", lambda *pair: compared.append(1) or same_photo(*pair))
    small = photos[1].resize((240, 160))
    assert len(set(groups([encoded(small, quality) for quality in range(35, 95)]))) == 1
    assert len(compared) < 2 * 60


def test_candidates_grow_in_proportion_even_when_all_photos_are_alike():
    table = np.tile(signature(thumbnail(open_photo(photo_bytes(0)))), (1000, 1))
    assert 999 <= len(candidate_pairs(table)) <= 1000 * NEIGHBOURS * TABLES


def test_searching_day_by_day_finds_the_same_pairs_as_searching_once():
    table = np.array([signature(thumbnail(open_photo(photo_bytes(n % 7)))) for n in range(60)])
    table[::3] = mirrored(table[::3])
    steps = [candidate_pairs(table[:stop], start) for start, stop in ((0, 9), (9, 10), (10, 60))]
    assert np.array_equal(np.concatenate(steps), whole := candidate_pairs(table))
    assert [0, 7, 1] in whole.tolist() and [1, 8, 0] in whole.tolist()


@pytest.mark.parametrize("damage", [b"", b"PK\x03\x04 torn", None])
def test_a_damaged_index_is_made_again(groups, tmp_path, damage):
    files = [photo_bytes(1), photo_bytes(2), photo_bytes(1, (180, 120))]
    groups(files[:2])
    expected, first = groups(files), min(tmp_path.glob("cache/*/*.npz"))
    whole = first.read_bytes()
    first.write_bytes(whole[:500] + bytes(100) + whole[600:] if damage is None else damage)
    assert groups(files) == expected
    assert expected[0] == expected[2] != expected[1]


def test_a_photo_counts_at_its_first_appearance(tmp_path, photos):
    original, copy = encoded(photos[1]), cropped(photos[1], np.random.default_rng(0))
    resent = [row(original, published=day(9), keywords=("late",)), row(copy, published=day(8))]
    *_, first = add(
        tmp_path, [*resent, *daily_rows(10), row(original, published=day(0), keywords=("early",))]
    )
    release = build(tmp_path)
    assert len(release.photos) == 21
    kept = release.photos.set_index("sha256").loc[first]
    assert (kept["split"], list(kept["keywords"])) == ("train", ["early"])
    assert release.manifest.excluded == {"duplicate": 1, "near-duplicate": 1}
    assert dict(release.manifest.duplicates) == {"identical": 1, "altered": 1, "across_splits": 2}
    assert set(pd.read_parquet(release.path / "duplicates.parquet")["first_id"]) == {kept["id"]}


@pytest.mark.parametrize("warm", [False, True])
def test_missing_and_damaged_files_are_counted_until_restored(tmp_path, warm):
    paths = [photo_path(Workspace(tmp_path), sha256) for sha256 in add(tmp_path, daily_rows(8))[:3]]
    if warm:
        build(tmp_path)
    saved = [path.read_bytes() for path in paths]
    paths[0].unlink()
    paths[1].write_bytes(saved[1][:-100])
    paths[2].write_bytes(saved[2][:-100] + bytes(100))
    os.utime(paths[2], (1, 1))
    assert build(tmp_path).manifest.excluded == {"damaged-photo": 2, "missing-file": 1}
    for path, content in zip(paths, saved, strict=True):
        path.write_bytes(content)
    assert build(tmp_path).manifest.excluded == {}


def test_each_photo_is_analysed_once(tmp_path, monkeypatch):
    add(tmp_path, daily_rows(5))
    build(tmp_path)
    seen = []
    monkeypatch.setattr(index, "pixels_of", lambda data: seen.append(data) or open_photo(data))
    add(tmp_path, [row(77, published=day(5))])
    build(tmp_path)
    assert seen == [photo_bytes(77)]


def test_real_headshots_stay_apart_while_their_crops_are_found(groups, shared):
    manifest = pd.read_csv(shared / "press-photos/manifest.csv")
    names = manifest["image"][manifest["source"].str.endswith("seahawks-gm")].tolist()[1:60:2]
    originals, random = (
        [(shared / "press-photos" / name).read_bytes() for name in names],
        np.random.default_rng(0),
    )
    found = groups(
        originals + [cropped(Image.open(io.BytesIO(one)).convert("RGB"), random) for one in originals]
    )
    assert len(set(found[:30])) == 30
    assert np.mean(np.equal(found[:30], found[30:])) >= 0.9


def test_copies_are_found_among_files_outside_the_archive(tmp_path):
    photo = Image.fromarray(data.astronaut())
    versions = {"whole": photo, "small": photo.resize((300, 300)), "other": Image.fromarray(data.chelsea())}
    for name, version in versions.items():
        version.save(tmp_path / f"{name}.jpg")
    (tmp_path / "broken.jpg").write_bytes(b"no photo")
    files = {file_sha256(path): path for path in sorted(tmp_path.glob("*.jpg"))}
    groups = find_copies(Workspace(tmp_path), files)
    assert [[files[one].stem for one in group] for group in groups] == [["other"], ["small", "whole"]]
    assert find_copies(Workspace(tmp_path), {}) == []
