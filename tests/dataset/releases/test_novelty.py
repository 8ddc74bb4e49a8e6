import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import time_machine
from PIL import Image, ImageOps

from cutline.dataset import Archive
from cutline.dataset.releases import build, load, regenerate, release_names
from speed.alterations import encoded, padded_with_bars
from tests.dataset.releases.archives import add, daily_rows, day, row
from tests.support import photo_bytes

DAYS = (4, 1, 1, 2)  # of `daily_rows(8)`: dev is day 4, and test starts on day 6


def picture(seed):
    return Image.open(io.BytesIO(photo_bytes(seed)))


def test_a_photo_from_before_the_window_is_not_new_in_any_form(tmp_path):
    old = add(tmp_path, [row(50 + n, published=day(-40), source="other") for n in range(3)])
    add(tmp_path, daily_rows(8))
    yesterday = build(tmp_path, days=DAYS)
    again = [
        50,
        encoded(ImageOps.mirror(picture(51))),
        padded_with_bars(picture(52), np.random.default_rng(0)),
    ]
    add(tmp_path, [row(photo, published=day(7)) for photo in again])
    release = build(tmp_path, "today", days=DAYS)
    assert release.fingerprint == yesterday.fingerprint
    assert release.manifest.excluded == {"outside-period": 3, "near-duplicate": 2, "duplicate": 1}
    assert dict(release.manifest.duplicates) == {"identical": 1, "altered": 2, "across_splits": 3}
    assert set(pd.read_parquet(release.path / "duplicates.parquet")["first_id"]) == {one[:20] for one in old}


def test_an_unusable_sighting_still_dates_a_photo_but_a_later_import_changes_no_old_release(tmp_path):
    again = add(tmp_path, [*daily_rows(8), row(50, published=day(7)), row(51, published=day(7))])[-2:]
    before = build(tmp_path, "before", days=DAYS)
    add(tmp_path, [row(50, published=day(1), keywords=()), row(51, first_seen=day(2), file_name="undated")])
    assert set(before.photos["sha256"]) - set(build(tmp_path, days=DAYS).photos["sha256"]) == set(again)
    assert regenerate(tmp_path, "before", "again").fingerprint == before.fingerprint


def test_a_corrected_date_does_not_make_its_photo_old(tmp_path):
    add(tmp_path, [row(50, published=day(-900), file_name="a.jpg"), *daily_rows(8)])
    (sha256,) = add(tmp_path, [row(50, published=day(7), file_name="a.jpg")])
    with Archive(tmp_path) as archive:
        archive.supersede([1])
    assert build(tmp_path, days=DAYS).photos.set_index("sha256")["split"][sha256] == "test"


def taken(seed, when):
    exif, data = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8769)[0x9003] = f"{when:%Y:%m:%d %H:%M:%S}"
    picture(seed).save(data, "JPEG", exif=exif)
    return data.getvalue()


def test_file_photos_and_old_captures_are_only_for_training(tmp_path):
    rows = [row(taken(60, day(5)), published=day(7))]
    for n in (0, 4, 7):
        rows += [
            row(30 + n, published=day(n), credit="File photo"),
            row(taken(40 + n, day(-60)), published=day(n)),
        ]
    hashes = add(tmp_path, rows + daily_rows(8))[: len(rows)]
    release = build(tmp_path, days=DAYS)
    assert release.manifest.excluded == {"file-photo": 2, "old-capture": 2}
    assert release.photos.set_index("sha256")["split"][hashes[:3]].tolist() == ["test", "train", "train"]


def test_a_photo_that_its_caption_dates_long_ago_is_only_for_training(tmp_path):
    rows = [
        row(30 + n, published=day(published), caption=f"A ferry leaves the harbour, {day(shot):%B %d, %Y}.")
        for n, (published, shot) in enumerate([(7, -23), (0, -60), (7, -24)])
    ]
    hashes = add(tmp_path, rows + daily_rows(8))
    release = build(tmp_path, days=DAYS)
    assert release.manifest.excluded == {"old-capture": 1}
    assert release.photos.set_index("sha256")["split"][hashes[:2]].tolist() == ["test", "train"]


def test_a_page_lies_in_one_split(tmp_path):
    pages = {2: "https://a.example/live", 3: "https://a.example/live"}
    pages |= {4: "http://www.a.example/live/#post-9", 7: "https://a.example/live?utm_source=x"}
    blog = [row(50 + n, published=day(n), page_url=page) for n, page in pages.items()]
    add(tmp_path, daily_rows(8) + blog)
    release = build(tmp_path, days=DAYS)
    assert release.photos.query("page_url != ''")["split"].tolist() == ["train"] * 2
    assert release.manifest.excluded == {"page-in-earlier-split": 2}


def test_a_random_split_deals_whole_pages(tmp_path):
    add(tmp_path, [row(n, page_url=f"https://a.example/{n // 3}") for n in range(30)])
    photos = build(tmp_path, split="random").photos
    assert photos["split"].value_counts().to_dict() == {"train": 24, "dev": 3, "test": 3}
    assert photos.groupby("page_url")["split"].nunique().max() == 1


@pytest.mark.parametrize("error", [365, -6])
def test_one_run_with_a_wrong_clock_does_no_lasting_harm(tmp_path, error):
    def run(number):
        with time_machine.travel(day(number, 20)):
            add(tmp_path, [row(50 + number, published=day(number))])
            return build(tmp_path, window=28)

    with time_machine.travel(day(8)):
        add(tmp_path, [*daily_rows(8), *daily_rows(4, first_seed=20, first_day=-10)])
    first = run(9)
    with time_machine.travel(day(10) + timedelta(days=error)):
        add(tmp_path, [row(99, published=datetime.now(UTC) if error > 0 else day(10))])
        wrong = build(tmp_path)
    last = run(11)
    assert release_names(tmp_path) == [first.name, wrong.name, last.name]
    assert load(tmp_path).name == last.manifest.created.date().isoformat() == "2024-03-12"
    assert last.manifest.excluded == ({"impossible-date": 1} if error > 0 else {})
    assert regenerate(tmp_path, last.name, "again").fingerprint == last.fingerprint


def test_an_undated_photo_archived_under_a_clock_that_was_ahead_is_still_old(tmp_path):
    with time_machine.travel(day(400)):
        [early] = add(tmp_path, [row(99)])
    with time_machine.travel(day(3, 20)):
        add(tmp_path, daily_rows(4))
    with time_machine.travel(day(8)):
        add(tmp_path, [*daily_rows(4, first_seed=8, first_day=4), row(99, published=day(7))])
        assert early not in set(build(tmp_path, days=DAYS).photos["sha256"])


def test_a_restamped_page_or_a_guessed_date_stays_out_of_test_only(tmp_path):
    signs = [{"page_url": "https://a.example/2023/05/04/story"}, {"published_source": "htmldate"}]
    doubtful = [
        row(50 + 2 * number + n, published=day(number), **signs[n]) for number in (1, 7) for n in (0, 1)
    ]
    doubtful[0]["page_url"] += "-too"
    sound = row(99, published=day(7), page_url="https://a.example/2024/03/07/story")
    add(tmp_path, [*daily_rows(8), *doubtful, sound])
    manifest = build(tmp_path, days=DAYS, max_publisher_share=1).manifest
    assert manifest.excluded == {"doubtful-date": 2}
    assert (manifest.splits["train"].photos, manifest.splits["test"].photos) == (10, 5)
