import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.common.errors import CutlineError, Rejected
from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.archive.queue import PendingPhoto
from cutline.dataset.urls import page_url, web_url
from tests.support import photo_bytes


@pytest.fixture
def archive(tmp_path):
    with Archive(tmp_path / "desk", create=True) as opened:
        yield opened


def add(archive, seed, **said):
    return archive.add(archive.store(photo_bytes(seed)), Sighting(**{"source": "desk"} | said))


def test_a_sighting_is_added_once_and_comes_back_in_utc(archive):
    published = datetime(2024, 3, 5, 0, 30, tzinfo=timezone(timedelta(hours=1)))
    assert [add(archive, 1, caption=text, published=published) for text in "aab"] == [True, False, True]
    photos = archive.photos()
    assert list(photos.caption) == ["a", "b"] and photos.sha256.nunique() == 1
    assert photos.published[0] == datetime(2024, 3, 4, 23, 30, tzinfo=UTC)


def test_half_an_emoji_does_not_lose_a_caption(archive):
    add(archive, 1, caption="Fans cheer \ud83c")
    assert list(archive.photos().caption) == ["Fans cheer ?"]


def test_each_sources_given_split_stays_whole(archive):
    assert [add(archive, 1, source=name, split="test") for name in "aab"] == [True, False, True]
    assert [add(archive, 2, source=name) for name in "ab"] == [True, False]


def test_a_cutoff_gives_the_same_rows_after_growth_and_withholding(archive):
    add(archive, 1)
    cutoff, before = archive.cutoff(), archive.photos()
    add(archive, 2)
    archive.db.execute(
        "INSERT INTO withheld VALUES (?, 'placeholder', ?)", (before.sha256[0], archive.cutoff())
    )
    assert archive.photos(cutoff).equals(before)
    assert list(archive.photos().row) == [2]


def test_a_failed_transaction_leaves_no_row(archive):
    with pytest.raises(Rejected, match="caption-too-long"), archive.transaction():
        add(archive, 1)
        add(archive, 2, caption="x" * 10_001)
    assert archive.photos().empty


def test_storing_again_mends_a_damaged_file(archive):
    path = archive.path(archive.store(photo_bytes(1)).sha256)
    path.write_bytes(b"rot")
    archive.store(photo_bytes(1))
    assert path.read_bytes() == photo_bytes(1)


@pytest.mark.parametrize("kind", ["sha256", "url", "source"])
def test_what_was_removed_cannot_return(archive, kind):
    file = archive.store(photo_bytes(1))
    value = {"sha256": file.sha256, "url": "http://cdn.test/1.jpg", "source": "desk"}[kind]
    archive.db.execute("INSERT INTO removed VALUES (?, ?, '')", (kind, value))
    with pytest.raises(Rejected, match="removed"):
        add(archive, 1, image_url="http://cdn.test/1.jpg")
    assert not archive.path(file.sha256).exists()


def test_several_writers_may_create_and_fill_one_archive(tmp_path):
    def write(_):
        with Archive(tmp_path, create=True) as archive:
            return sum(add(archive, seed) for seed in range(10))

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(write, range(4))) == 10


def test_a_moved_workspace_still_has_its_photos(archive, tmp_path):
    add(archive, 1)
    archive.close()
    with Archive(shutil.move(tmp_path / "desk", tmp_path / "shelf")) as moved:
        assert moved.path(moved.photos().sha256[0]).read_bytes() == photo_bytes(1)


def test_a_missing_newer_or_foreign_archive_is_refused_untouched(archive, tmp_path):
    with pytest.raises(CutlineError, match="has no archive"):
        Archive(tmp_path)
    archive.db.execute("PRAGMA user_version = 3")
    archive.close()
    path = tmp_path / "desk" / "archive" / "archive.sqlite"
    for content, message in ((path.read_bytes(), "upgrade Cutline"), (b"not SQLite" * 99, "cannot read")):
        path.write_bytes(content)
        with pytest.raises(CutlineError, match=message):
            Archive(tmp_path / "desk", create=True)
        assert path.read_bytes() == content


def test_a_wanted_sighting_survives_its_wait():
    when = datetime(2024, 3, 5, tzinfo=timezone(timedelta(hours=-5)))
    wanted = PendingPhoto(
        Sighting(source="s", caption="Café “x”", keywords=("a",), published=when), "ab", True
    )
    assert PendingPhoto.from_json(wanted.to_json()) == wanted


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (" HTTP://me:pw@News.Test:80/é b#top", "http://news.test/%C3%A9%20b"),
        ("https://bücher.test", "https://xn--bcher-kva.test/"),
        ("http://[::1]:8080/a?id=7&utm_source=x&ref=rss&ref=9", "http://[::1]:8080/a?id=7&ref=9"),
    ],
)
def test_page_urls_lose_only_what_does_not_name_the_page(url, expected):
    assert page_url(url) == expected


@given(st.text(alphabet="a1.:/@[]%?#\\ é\n\ud800"))
def test_any_url_is_rejected_or_made_safe_to_send(rest):
    try:
        url = web_url(f"http://{rest}")
    except Rejected:
        return
    assert url.isascii() and url.isprintable() and "@" not in url.split("/")[2]
