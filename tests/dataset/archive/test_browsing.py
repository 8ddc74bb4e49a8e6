"""The filters of the web app's Archive page."""

from datetime import date, datetime

import pytest

from cutline.common.errors import CutlineError
from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.archive.browsing import Browser, Filter, sightings_at, sightings_of
from cutline.workflows.removal import remove
from tests.support import photo_bytes

SIGHTINGS = {
    "maria": {"caption": "ÁNGEL Di María scores in Łódź.", "credit": "José Ruiz/EFE", "source": "wire"},
    "ferry": {"caption": "A ferry leaves O'Brien's pier.", "published": "2024-03-05T23:30:00-05:00"},
    "tokyo": {"caption": "雪の東京駅前を歩く人たち", "published": "2024-03-06T00:10:00+09:00"},
    "delhi": {"caption": "दिल्ली में बारिश", "keywords": ("monsoon",)},
    "angel": {"caption": "The Angel of the North, and a ferry", "source": "wire"},
}


def add(archive, seed, name, published=None, source="desk", **said):
    time = published and datetime.fromisoformat(published)
    file = archive.store(photo_bytes(seed))
    archive.add(file, Sighting(source=source, file_name=name, published=time, **said))
    return file.sha256


@pytest.fixture
def archive(tmp_path):
    with Archive(tmp_path, create=True) as archive:
        for seed, (name, said) in enumerate(SIGHTINGS.items()):
            add(archive, seed, name, **said)
        yield archive


def names(archive, browser=None, **wanted):
    rows = (browser or Browser()).rows(archive, Filter(**wanted))
    return [row["file_name"] for row in sightings_at(archive, rows)]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"words": "ángel"}, ["angel", "maria"]),
        ({"words": "a\u0301ngel"}, ["angel", "maria"]),
        ({"words": "LODZ, angel"}, ["maria"]),
        ({"words": "pier ferr"}, ["ferry"]),
        ({"words": "o’brien"}, ["ferry"]),
        ({"words": "東京"}, ["tokyo"]),
        ({"words": "京東"}, []),
        ({"words": "बारिश monsoon"}, ["delhi"]),
        ({"words": 'ferry OR "angel'}, []),
        ({"words": "ferry - (north*)"}, ["angel"]),
        ({"words": "%\0"}, []),
        ({"words": "ruiz"}, []),
        ({"credit": "efe jose"}, ["maria"]),
        ({"words": "ferry", "source": "wire"}, ["angel"]),
        ({"since": date(2024, 3, 6)}, ["tokyo"]),
        ({"until": date(2024, 3, 5)}, ["ferry"]),
    ],
)
def test_filters(archive, wanted, expected):
    assert names(archive, **wanted) == expected


def test_too_many_words_are_refused(archive):
    with pytest.raises(CutlineError, match="32 words"):
        names(archive, words="ferry " * 33)


def test_a_photo_is_listed_once_and_the_list_follows_the_archive(archive, tmp_path):
    browser = Browser()
    assert names(archive, browser, words="ferry") == ["angel", "ferry"]
    sha256 = add(archive, 1, "again", caption="The same ferry.")
    assert names(archive, browser, words="ferry") == ["again", "angel"]
    remove(tmp_path, sources=["wire"])
    assert names(archive, browser, words="ferry") == ["again"]
    archive.db.execute("INSERT INTO withheld VALUES (?, 'placeholder', 0)", (sha256,))
    assert names(archive, browser, words="ferry") == sightings_of(archive, sha256) == []
    assert names(archive, browser) == ["delhi", "tokyo"]
