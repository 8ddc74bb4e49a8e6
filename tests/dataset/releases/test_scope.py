import tempfile
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.dataset import Archive
from cutline.dataset.archive import tallies
from cutline.dataset.releases import build, rolling_window
from tests.dataset.releases.archives import add, daily_rows, day, row
from tests.support import photo_bytes

PHOTO = photo_bytes(500, (32, 32))
# Either side of midnight, of the Unix epoch, and of a day after the row was archived.
times = st.builds(
    lambda start, seconds, hours: (start + timedelta(seconds=seconds)).astimezone(
        timezone(timedelta(hours=hours))
    ),
    st.sampled_from([day(0, 0), day(1, 12), datetime(1970, 1, 1, tzinfo=UTC)]),
    st.sampled_from([-3600, -0.0002, 0, 1, 3600]),
    st.sampled_from([-8, 0, 5.5, 15]),
)


def standing(photo):
    if photo.published != photo.published:  # no date
        return photo.row
    is_early, is_epoch = photo.published - photo.first_seen > timedelta(1), not photo.published.timestamp()
    return photo.source, photo.split, photo.published.date(), is_early, is_epoch


@given(
    st.lists(
        st.tuples(st.none() | times, st.sampled_from("aab"), st.sampled_from(["", "", "test"])), min_size=8
    )
)
def test_a_sample_stands_only_for_rows_like_itself(said):
    rows = [
        row(PHOTO, published=time, first_seen=day(0), source=source, split=split, caption=str(n))
        for n, (time, source, split) in enumerate(said)
    ]
    with tempfile.TemporaryDirectory() as workspace:
        add(workspace, rows)
        with Archive(workspace) as archive:
            found = tallies.Tallies(archive, archive.cutoff())
            samples, photos = found.samples(), archive.photos()
            assert found.rows_like(samples).drop(columns="group_size").equals(photos)
    expected = sorted(str(standing(photo)) for photo in photos.itertuples())
    assert (
        sorted(str(standing(one)) for one in samples.itertuples() for _ in range(one.group_size)) == expected
    )


def test_a_window_reads_one_row_of_each_other_day(tmp_path, monkeypatch):
    old = [row(PHOTO, published=day(-9 - n % 2), caption=str(n)) for n in range(100)]
    add(tmp_path, [*old, *daily_rows(4), row(PHOTO)])
    read, photos = [], Archive.photos
    monkeypatch.setattr(Archive, "photos", lambda *a, **k: read.append(photos(*a, **k)) or read[-1])
    monkeypatch.setattr(tallies, "CHUNK", 3)
    release = build(tmp_path, window=4)
    assert (len(release.photos), release.manifest.excluded) == (8, {"outside-period": 100, "no-date": 1})
    assert sum((frame["published"] < day(0, 0)).sum() for frame in read) == 2


@pytest.mark.parametrize(
    ("setting", "window"),
    [
        ("min_word_count = 3", 28),
        ("window = 90", None),
        ('preset = "paper"', None),
        ("since = 2024-01-01", None),
    ],
)
def test_the_rolling_window_yields_to_the_users_days(tmp_path, setting, window):
    (tmp_path / "cutline.toml").write_text(f"[build]\n{setting}\n")
    assert rolling_window(tmp_path) == window
