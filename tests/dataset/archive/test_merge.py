from datetime import UTC, datetime

import pandas as pd
import pytest

from cutline.dataset import Archive, CutlineError, import_path
from cutline.dataset.archive import Sighting
from tests.support import photo_bytes


def see(archive, seed, source="https://a.example/feed"):
    file = archive.store(photo_bytes(seed))
    sighting = Sighting(
        source=source,
        image_url=f"{source}/{seed}.jpg",
        page_url=f"{source}/{seed}",
        caption=f"Ferry {seed}",
        credit="Wire",
        alt="A ferry",
        keywords=("sea", "ferry"),
        published=datetime.fromisoformat("2024-03-05T09:30:00+01:00") if seed else None,
        published_source="meta",
        first_seen=datetime(2024, 3, 6 + seed, tzinfo=UTC),
    )
    archive.add(file, sighting)
    return file.sha256


def take_down(archive, kind, value):
    archive.db.execute("INSERT INTO removed VALUES (?, ?, '2024-04-01T00:00:00+00:00')", (kind, value))


def files_of(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


@pytest.fixture
def ours(tmp_path):
    with Archive(tmp_path / "ours", create=True) as archive:
        yield archive


@pytest.fixture
def theirs(tmp_path):
    """Left open, as during a crawl, with its newest rows only in the write-ahead log."""
    with Archive(tmp_path / "their #1 machine?", create=True) as archive:
        yield archive


def test_every_sighting_comes_as_it_is_and_the_other_is_untouched(ours, theirs):
    for seed in range(3):
        see(theirs, seed)
    see(theirs, 0, "https://b.example/feed")
    expected = theirs.photos()
    theirs.close()
    before = files_of(theirs.workspace.root)
    first, second = (import_path(ours.workspace, theirs.workspace) for _ in range(2))
    assert (first.added, second.added, second.already_there) == (4, 0, 4)
    pd.testing.assert_frame_equal(ours.photos(), expected)
    assert files_of(theirs.workspace.root) == before


def test_take_downs_on_either_side_hold_and_nothing_is_deleted(ours, theirs):
    held = see(ours, 9)
    take_down(ours, "sha256", see(theirs, 1))
    take_down(ours, "source", "https://b.example/feed")
    see(theirs, 2, "https://b.example/feed")
    kept = see(theirs, 2)
    half_removed = see(theirs, 3)
    for sha256 in (half_removed, held):
        take_down(theirs, "sha256", sha256)

    report = import_path(ours.workspace, theirs.workspace)
    assert report.rejected == {"removed": 3} and held in report.notes[0]
    assert list(ours.photos()["sha256"]) == [held, kept]
    assert {path.name for path in ours.workspace.archive.glob("photos/*/*")} == {held, kept}
    assert ours.is_removed("sha256", half_removed) and not ours.is_removed("sha256", held)


def test_a_placeholder_stays_withheld_without_changing_older_views(ours, theirs):
    placeholder = see(ours, 1)
    cutoff = ours.cutoff()
    see(theirs, 1, "https://b.example/feed")
    photo = see(theirs, 2)
    theirs.db.execute("INSERT INTO withheld VALUES (?, 'placeholder', 1)", (placeholder,))
    import_path(ours.workspace, theirs.workspace)
    assert list(ours.photos()["sha256"]) == [photo]
    assert list(ours.photos(cutoff)["sha256"]) == [placeholder]


def test_damage_is_not_copied(ours, theirs):
    theirs.path(see(theirs, 1)).write_bytes(photo_bytes(5))
    theirs.path(see(theirs, 2)).unlink()
    see(theirs, 3)
    report = import_path(ours.workspace, theirs.workspace)
    assert (report.added, report.rejected) == (1, {"damaged-photo": 1, "missing-file": 1})


def test_a_newer_or_broken_archive_is_refused(tmp_path, theirs):
    theirs.db.execute("PRAGMA user_version = 99")
    theirs.close()
    with pytest.raises(CutlineError, match="format 99"):
        import_path(tmp_path / "new", theirs.workspace)
    (theirs.workspace.archive / "archive.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(CutlineError, match="cannot read the archive"):
        import_path(tmp_path / "new", theirs.workspace)
    assert not (tmp_path / "new").exists()


def test_a_later_merge_reads_new_and_failed_rows_and_recheck_reads_all(ours, theirs):
    old, late = see(theirs, 1), theirs.path(see(theirs, 2))
    late.unlink()
    assert import_path(ours.workspace, theirs.workspace).rejected == {"missing-file": 1}
    late.write_bytes(photo_bytes(2))
    see(theirs, 3)
    ours.path(old).unlink()
    report = import_path(ours.workspace, theirs.workspace)
    assert (report.added, report.already_there, ours.path(old).exists()) == (2, 1, False)
    assert import_path(ours.workspace, theirs.workspace, recheck=True).already_there == 3
    assert ours.path(old).read_bytes() == photo_bytes(1)


def test_another_archive_in_the_same_place_is_read_whole(tmp_path, ours):
    for seeds in ([1, 2], [3, 4, 5]):
        with Archive(tmp_path / "theirs", create=True) as theirs:
            for seed in seeds:
                see(theirs, seed)
        assert import_path(ours.workspace, theirs.workspace).added == len(seeds)
        theirs.workspace.root.rename(tmp_path / f"old {len(seeds)}")
