import hashlib

import pandas as pd
import pytest

from cutline.common.cache import read_cached, write_cached
from cutline.common.errors import CutlineError, Rejected
from cutline.crawler import crawl
from cutline.crawler.sources.configuration import add_sources, source_at
from cutline.crawler.sources.status import status
from cutline.dataset import import_path
from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.archive.articles import stored_pages
from cutline.dataset.archive.bans import taken_down
from cutline.dataset.archive.queue import enqueue_photo, unfetched
from cutline.workflows.removal import lift_bans, list_bans, remove
from tests.crawler.site import Site, article, feed
from tests.crawler.support import run
from tests.support import cutline, photo_bytes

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
    for name in ("cache/site/index.html", "cache/search-archive-1/words", "site/assets/photos.1f.js"):
        (workspace / name).parent.mkdir(parents=True)
        (workspace / name).write_text("Ferry 0")
    written = workspace / "results/march/mine.captioning.photos.parquet"
    written.parent.mkdir(parents=True)
    pd.DataFrame({"id": [each[:20] for each in HASHES], "caption": "A boat."}).to_parquet(written)
    vectors = [(HASHES[0], b"Ferry 0"), (HASHES[1], b"Ferry 1")]
    list(write_cached(workspace / "cache/vectors.sqlite", [vectors]))
    with Archive(workspace) as archive:  # an open connection keeps the journal file
        enqueue_photo(
            archive, Sighting(source=B, image_url="https://a.example/0.jpg", caption="Ferry 0 again")
        )
        remove(workspace, HASHES[0])
        contents = [path.read_bytes() for path in workspace.rglob("*") if path.is_file()]
    assert not any(b"Ferry 0" in each or each == photo_bytes(0) for each in contents)
    assert contents.count(photo_bytes(1)) == 3
    assert list(read_cached(workspace / "cache/vectors.sqlite", HASHES)) == vectors[1:]
    assert list(pd.read_parquet(written)["caption"]) == ["", "A boat.", "A boat."]


def test_a_source_leaves_what_another_also_has(workspace):
    assert remove(workspace, A).shared == {HASHES[1]}
    assert left(workspace) == [(B, 1), (B, 2)]
    with pytest.raises(CutlineError, match="taken down"):
        add_sources(workspace, [source_at(A)])


def test_a_source_everywhere(workspace):
    (workspace / "cutline.toml").write_text(f'[[sources]]\nurl = "{A}"\nname = "Our\\u00a0own"\n')
    remove(workspace, "Our own", everywhere=True)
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


def see(archive, seed, page, image="", source=B, caption="", **format):
    sighting = Sighting(source=source, page_url=page, image_url=image, caption=caption or f"Boat {seed}")
    return archive.add(archive.store(photo_bytes(seed, **format)), sighting)


@pytest.mark.parametrize("name", ["a.example", "WWW.A.example", "https://a.example/news?x=1"])
def test_a_publisher_goes_whichever_source_led_to_it(workspace, name):
    with Archive(workspace) as archive:
        see(archive, 3, "https://sport.a.example:8443/3")
        see(archive, 4, "https://b.example/4", "https://www.a.example/4.jpg")
        see(archive, 5, "https://not-a.example/5")
        waits = Sighting(source=B, page_url="https://a.example/6", image_url="https://cdn.example/6.jpg")
        enqueue_photo(archive, waits)
        before = archive.photos()
        removal = remove(workspace, publishers=[name])
        assert (len(removal.photos), removal.shared, removal.sightings) == (3, {HASHES[1]}, 4)
        assert list(archive.photos()["publisher"]) == ["b.example", "b.example", "not-a.example"]
        assert list(taken_down(workspace, before)) == [True, True, False, False, True, True, False]
        assert (
            not unfetched(archive, B)
            and archive.is_removed("source", A)
            and not archive.is_removed("source", B)
        )
        with pytest.raises(Rejected, match="removed"):
            enqueue_photo(archive, waits)


@pytest.mark.parametrize("name", ["", "com", "co.uk", "github.io", "Nobody We Know"])
def test_what_is_no_single_publisher_is_refused(workspace, name):
    with pytest.raises(CutlineError):
        remove(workspace, publishers=[name])


def test_a_publisher_that_a_manifest_names(workspace):
    with Archive(workspace) as archive:
        archive.add(archive.store(photo_bytes(3)), Sighting(source="list.csv", publisher="St. Ives Echo"))
        before = archive.photos()
    assert remove(workspace, publishers=["st. ives echo"]).sightings == 1
    assert list(taken_down(workspace, before)) == [False] * 4 + [True]


def test_another_photo_at_a_removed_photos_url_is_taken(workspace):
    page, url = "https://a.example/0", "https://a.example/0.jpg"
    remove(workspace, url)
    with Archive(workspace) as archive:
        with pytest.raises(Rejected, match="removed"):
            see(archive, 0, f"{page}/later", url, size=(120, 80), format="WEBP")
        with pytest.raises(Rejected, match="removed"):
            see(archive, 8, page, url, caption="Ferry 0 of https://a.example/")
        assert see(archive, 9, f"{page}/later", url)
        assert not taken_down(workspace, archive.photos()).any()


def test_a_lifted_ban_lets_back_all_but_what_was_named_by_itself(workspace):
    remove(workspace, A, B)
    remove(workspace, HASHES[2])
    assert {ban.value for ban in list_bans(workspace)} == {A, B, HASHES[2]}
    assert lift_bans(workspace, [A, B]) == {A, B}
    with pytest.raises(Rejected, match="removed"):
        fill(workspace)
    assert left(workspace) == [(A, 0), (A, 1), (B, 1)]
    with pytest.raises(CutlineError, match="no ban"):
        lift_bans(workspace, [A])
    lift_bans(workspace, [HASHES[2][:8]])
    assert len(left(fill(workspace))) == 4 and not list_bans(workspace)


@pytest.mark.parametrize("cache", ["cache/http", "elsewhere"])
def test_no_page_or_cache_keeps_a_removed_photo_that_is_shown_again(tmp_path, cache):
    (tmp_path / "cutline.toml").write_text(
        f'[crawl.scrapy]\nHTTPCACHE_ENABLED = true\nHTTPCACHE_DIR = "{cache}"'
    )
    words, picture = "Zebedee Quill leaves the court.", photo_bytes(50)

    def traces():
        with Archive(tmp_path) as archive:
            found = [page.body for page in stored_pages(archive)]
        found += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
        return sum(words.encode() in each or each == picture for each in found)

    with Site() as site:
        site["/a.jpg"] = site["/copy.jpg"] = picture
        site["/news/1"] = site["/news/2"] = article(("/a.jpg", words))
        site["/news/3"] = article(("/copy.jpg", words), head="<meta name=other>")
        site["/feed"] = feed(site.url("/news/1"))
        run(tmp_path, site.url("/feed"))
        assert traces()
        remove(tmp_path, site.url("/a.jpg"))
        assert not traces()
        site["/feed"] = feed(site.url("/news/2"), site.url("/news/3"), site.story(4))
        assert run(tmp_path, site.url("/feed")).drops == {"removed": 2}
        assert not traces()
        lift_bans(tmp_path, [hashlib.sha256(picture).hexdigest()])
        assert run(tmp_path, site.url("/feed")).photos == 3


def test_a_crawl_brings_back_what_was_removed_by_mistake(tmp_path):
    with Site() as site:
        url = site.stories([0, 1])
        host = url.split("/")[2]
        crawl(tmp_path, [url], delay=0)
        assert "Removed 2 photos" in cutline(tmp_path, "remove", "--publisher", host).stdout
        assert not crawl(tmp_path, [url], delay=0).photos
        assert "Lifted" in cutline(tmp_path, "remove", "--lift", host).stdout
        assert crawl(tmp_path, [url], delay=0).photos == 2


def test_a_publishers_ban_crosses_a_merge(workspace, tmp_path):
    remove(workspace, publishers=["a.example"])
    import_path(tmp_path / "new", workspace)
    assert import_path(tmp_path / "new", fill(tmp_path / "other")).rejected == {"removed": 2}
    assert import_path(tmp_path / "other", workspace).notes[0].endswith("--publisher a.example")
