import hashlib

import pytest

from cutline.common.errors import CutlineError
from cutline.crawler import crawl
from cutline.crawler.sources.configuration import add_sources, source_at
from cutline.crawler.sources.status import status
from cutline.dataset import import_path
from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.archive.queue import enqueue_photo
from cutline.workflows.removal import remove
from tests.crawler.site import Site, article, feed
from tests.support import photo_bytes

A, B = "https://a.example/feed", "https://b.example/feed"
HASHES = [hashlib.sha256(photo_bytes(n)).hexdigest() for n in range(3)]


def fill(folder):
    """Source A has photos 0 and 1, and source B has photos 1 and 2."""
    with Archive(folder, create=True) as archive:
        for source, n in ((A, 0), (A, 1), (B, 1), (B, 2)):
            site = source.removesuffix("feed")
            sighting = Sighting(
                source=source,
                image_url=f"{site}{n}.jpg",
                page_url=f"{site}{n}",
                caption=f"Ferry {n} of {site}",
            )
            archive.add(archive.store(photo_bytes(n)), sighting)
    return folder


@pytest.fixture
def workspace(tmp_path):
    return fill(tmp_path / "workspace")


def left(workspace):
    with Archive(workspace) as archive:
        rows = archive.db.execute("SELECT source, sha256 FROM sightings ORDER BY row").fetchall()
    on_disk = {path.name for path in (workspace / "archive" / "photos").glob("*/*")}
    assert on_disk == {sha256 for _, sha256 in rows}
    return [(source, HASHES.index(sha256)) for source, sha256 in rows]


@pytest.mark.parametrize(
    "target",
    [
        HASHES[1],
        HASHES[1][:16].upper(),
        "https://a.example/1.jpg",
        "https://B.example/1?utm_source=mail#top",
        "copy.jpg",
    ],
)
def test_a_photo_goes_from_every_source(workspace, target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "copy.jpg").write_bytes(photo_bytes(1))
    removal = remove(workspace, target)
    assert (removal.photos, removal.sightings) == ({HASHES[1]}, 2)
    assert left(workspace) == [(A, 0), (B, 2)]


def test_nothing_of_it_stays_on_disk(workspace):
    for folder in ("site/photos", "cache/thumbnails"):
        (workspace / folder).mkdir(parents=True)
        for n in range(2):
            (workspace / folder / f"{HASHES[n][:20]}.jpg").write_bytes(photo_bytes(n))
    with Archive(workspace) as archive:  # an open connection keeps the journal file
        enqueue_photo(
            archive, Sighting(source=B, image_url="https://a.example/0.jpg", caption="Ferry 0 again")
        )
        remove(workspace, HASHES[0])
        contents = [path.read_bytes() for path in workspace.rglob("*") if path.is_file()]
    assert not any(b"Ferry 0" in each or each == photo_bytes(0) for each in contents)
    assert contents.count(photo_bytes(1)) == 3


def test_a_source_leaves_what_another_also_has(workspace):
    assert remove(workspace, A).shared == {HASHES[1]}
    assert left(workspace) == [(B, 1), (B, 2)]
    with pytest.raises(CutlineError, match="taken down"):
        add_sources(workspace, [source_at(A)])


def test_a_source_everywhere(workspace):
    (workspace / "cutline.toml").write_text(f'[[sources]]\nurl = "{A}"\nname = "Ours"\n')
    remove(workspace, "Ours", everywhere=True)
    assert left(workspace) == [(B, 2)]


@pytest.mark.parametrize("target", ["", "%", "*", HASHES[0][:4], "0" * 64, "https://a.example/", "x" * 5000])
def test_one_unknown_target_and_nothing_goes(workspace, target):
    with pytest.raises(CutlineError):
        remove(workspace, HASHES[0], target)
    assert len(left(workspace)) == 4


def test_it_does_not_return_by_merge_or_import(workspace, tmp_path):
    remove(workspace, A, HASHES[2])
    import_path(workspace, fill(tmp_path / "other"))
    (tmp_path / "0.jpg").write_bytes(photo_bytes(0))
    (tmp_path / "list.csv").write_text("image,caption\n0.jpg,Another caption.\n")
    import_path(workspace, tmp_path / "list.csv")
    assert [each.drops for each in status(workspace).sources if "list.csv" in each.source] == [{"removed": 1}]
    assert left(workspace) == [(B, 1)]


def test_it_does_not_return_by_crawl(tmp_path):
    with Site() as site:
        url = site.stories([0, 1])
        crawl(tmp_path, [url], delay=0)
        remove(tmp_path, HASHES[0])

        site["/photos/0.jpg"] = photo_bytes(0, format="PNG")
        site["/elsewhere.jpg"] = photo_bytes(0)
        site["/again"] = article(
            ("/photos/0.jpg", "The ferry, encoded anew."), ("/elsewhere.jpg", "The ferry.")
        )
        site["/feed"] = feed(site.url("/again"))
        assert crawl(tmp_path, [url], delay=0).drops == {"removed": 2}
        assert left(tmp_path) == [(url, 1)]

        remove(tmp_path, url)
        site.hits.clear()
        crawl(tmp_path, [url], delay=0)
        assert (site.paths(), left(tmp_path)) == ([], [])
