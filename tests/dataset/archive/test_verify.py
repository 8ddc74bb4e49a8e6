import pytest

from cutline.common.errors import CutlineError
from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.releases import build
from cutline.workflows.removal import remove
from cutline.workflows.verification import verify
from tests.support import photo_bytes


@pytest.fixture
def paths(tmp_path):
    """The files of twelve photos with keywords and given splits."""
    with Archive(tmp_path, create=True) as archive:
        files = [archive.store(photo_bytes(n)) for n in range(12)]
        for n, file in enumerate(files):
            split = "train" if n < 9 else "test"
            archive.add(file, Sighting(source="mine.csv", keywords=("sea",), split=split))
        return [archive.path(file.sha256) for file in files]


def damage(workspace):
    return {(each.kind, each.item) for each in verify(workspace).damage}


def test_a_stray_file_is_no_damage(tmp_path, paths):
    paths[0].with_name(".half.partial").write_bytes(b"half")
    found = verify(tmp_path)
    assert (found.photos, found.stray_files, found.damage) == (12, 1, [])


def test_a_missing_file_and_one_changed_bit(tmp_path, paths):
    data = bytearray(paths[1].read_bytes())
    data[500] ^= 1
    paths[0].unlink()
    paths[1].write_bytes(data)
    assert damage(tmp_path) == {("missing-photo", paths[0].name), ("damaged-photo", paths[1].name)}

    remove(tmp_path, paths[0].name)
    paths[1].write_bytes(photo_bytes(1))
    assert damage(tmp_path) == set()


def test_an_interrupted_removal(tmp_path, paths):
    remove(tmp_path, paths[0].name)
    paths[0].write_bytes(photo_bytes(0))
    assert damage(tmp_path) == {("removed-photo", paths[0].name)}
    remove(tmp_path, paths[0].name)
    assert not paths[0].exists()


@pytest.mark.parametrize("start", [0, 4096 * 2])
def test_a_damaged_database(tmp_path, paths, start):
    with (tmp_path / "archive" / "archive.sqlite").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 4096)
    assert ("database", "archive.sqlite") in damage(tmp_path)


def test_an_emptied_database_is_not_taken_for_a_new_one(tmp_path, paths):
    (tmp_path / "archive" / "archive.sqlite").write_bytes(b"")
    assert damage(tmp_path) == {("database", "archive.sqlite")}


def test_releases(tmp_path, paths):
    for name in ("sound", "changed", "lost"):
        build(tmp_path, name)
    (tmp_path / "releases" / "changed" / "photos.parquet").write_bytes(b"PAR1")
    (tmp_path / "releases" / "lost" / "manifest.json").unlink()
    assert damage(tmp_path) == {("release", "changed"), ("release", "lost")}


def test_a_removal_names_the_releases_and_leaves_them_sound(tmp_path, paths):
    build(tmp_path, "first")
    assert remove(tmp_path, paths[0].name).releases == {"first": 1}
    assert damage(tmp_path) == set()


def test_no_archive(tmp_path):
    with pytest.raises(CutlineError, match="no archive"):
        verify(tmp_path)
