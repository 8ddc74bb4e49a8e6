import json
import shutil

import pytest

from cutline.crawler import fetch_wanted, workers
from cutline.dataset import Archive, CutlineError, export, load
from cutline.dataset.articles import article_texts
from cutline.dataset.hydration import Hydration
from tests.crawler.site import Reply, Site, article
from tests.dataset.exporting.support import PHOTOS, caption, make_release, photo
from tests.support import cutline, photo_bytes


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="module")
def release(site, tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("author"), site.origin)


@pytest.fixture(scope="module")
def published(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    assert (
        "8 train, 2 dev, 2 gap, 4 test"
        in cutline(release.workspace.root, "export", folder, "--format", "urls").stdout
    )
    return folder


@pytest.fixture(autouse=True)
def serve(site):
    site.hits.clear()
    site.routes = {f"/photos/{number}": photo(number) for number in range(16)}


def test_a_strangers_release_reaches_no_private_address(site, published, tmp_path):
    done = cutline(tmp_path, "hydrate", published, "--delay", 0, check=False)
    assert done.returncode == 1 and "--allow HOST" in done.stdout
    assert not site.hits


def test_many_photos_are_written_by_other_processes_with_the_same_outcomes(
    site, published, tmp_path, monkeypatch
):
    monkeypatch.setattr(workers, "MANY_JOBS", 16)
    monkeypatch.setattr("cutline.crawler.pipelines.photos.Staging", None)
    site["/photos/0"], site["/photos/15"] = b"<html>Back soon", photo_bytes(99)
    hydration = Hydration(tmp_path, published)
    assert fetch_wanted(tmp_path, delay=0, allow=["127.0.0.1"]).waiting == 1
    assert hydration.coverage().absent == {"not-a-photo": 1, "wrong-hash": 1}
    assert len(list(tmp_path.glob("archive/photos/*/*"))) == 14


def test_hydrate_checks_hashes_reports_coverage_and_resumes(site, release, published, tmp_path):
    def hydrate():
        site.hits.clear()
        done = cutline(tmp_path, "hydrate", published, "--delay", 0, "--allow", "127.0.0.1")
        return [line.split() for line in done.stdout.splitlines()]

    site["/photos/0"], site["/photos/15"] = Reply(status=404), photo_bytes(99)
    table = hydrate()
    for row in ("train 8 7 87.5%", "dev 2 2 100.0%", "test 4 3 75.0%", "http-404 1", "wrong-hash 1"):
        assert row.split() in table
    assert len(list(tmp_path.glob("archive/photos/*/*"))) == 14

    site["/photos/0"], site["/photos/15"] = photo(0), photo(15)
    with Archive(tmp_path) as archive:
        archive.path(release.photos["sha256"][3]).write_bytes(b"rot")
        assert ["all", "16", "16", "100.0%"] in hydrate()
        assert sorted(site.paths("/photos")) == ["/photos/0", "/photos/15", "/photos/3"]
        assert [archive.path(sha256).read_bytes() for sha256 in release.photos["sha256"]] == [
            *map(photo, range(16))
        ]
    assert load(tmp_path).fingerprint == release.fingerprint
    assert export(load(tmp_path), tmp_path / "out").photos == PHOTOS


def test_hydrate_fetches_the_articles_again_and_takes_no_other_photo(site, published, tmp_path):
    prose = "<p>The pilots spoke of the tides on the quay, and the council heard them out.</p>"
    for number in range(15):
        site[f"/news/{number}"] = article(("/other.jpg", caption(number))).replace(
            "</article>", f"{prose}</article>"
        )
    assert Hydration(tmp_path / "plain", published).queued == 16  # the release has no headline
    options = ["--articles", "--delay", 0, "--allow", "127.0.0.1"]
    assert "Articles present: 15 of 16" in cutline(tmp_path, "hydrate", published, *options).stdout
    texts = article_texts(tmp_path, load(tmp_path).photos["page_url"])["text"]
    assert texts.str.contains("The pilots spoke").sum() == 15 and not texts.str.contains("Café").any()
    assert not site.paths("/other") and Hydration(tmp_path, published, articles=True).queued == 1


def test_what_is_held_or_was_taken_down_is_not_queued(release, published, tmp_path):
    assert Hydration(release.workspace, published).queued == 0
    with Archive(tmp_path, create=True) as archive:
        archive.db.execute("INSERT INTO removed VALUES ('sha256', ?, '')", (release.photos["sha256"][0],))
    hydration = Hydration(tmp_path, published, "renamed")
    assert (hydration.queued, hydration.release.name) == (15, "renamed")
    assert hydration.coverage().absent == {"removed": 1, "not-tried": 15}


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("export.json", {"export_format": 99}, "upgrade Cutline"),
        ("release/manifest.json", {"fingerprint": "0" * 64}, "fingerprint"),
        ("release/manifest.json", {"name": "../elsewhere"}, "name"),
        ("release/manifest.json", {"files": {"../export.json": "0" * 64}}, "files"),
        ("release/manifest.json", None, "export --format urls"),
        ("release/photos.parquet", None, "is missing"),
    ],
)
def test_a_bad_export_is_refused_before_anything_is_written(published, tmp_path, file, change, message):
    path = shutil.copytree(published, tmp_path / "bad") / file
    if change:
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    else:
        path.unlink()
    with pytest.raises(CutlineError, match=message):
        Hydration(tmp_path / "workspace", tmp_path / "bad")
    assert [path.name for path in tmp_path.iterdir()] == ["bad"]
