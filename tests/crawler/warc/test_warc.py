import gzip

import pytest

from cutline.cli.crawl import print_report
from cutline.common.errors import CutlineError
from cutline.crawler.warc.importing import import_warc
from cutline.dataset.archive import Archive
from tests.crawler.site import Site, article, caption
from tests.crawler.warcs import record
from tests.support import photo_bytes


@pytest.fixture
def site():
    with Site() as site:
        yield site


def story(site, n, headers=None, **options):
    site[f"/{n}.jpg"] = photo_bytes(n)
    return record(site.url(f"/news/{n}"), article((f"/{n}.jpg", caption(n)), **options), headers)


def write(folder, *records):
    path = folder / "news.warc.gz"
    path.write_bytes(b"".join(map(gzip.compress, records)))
    return path


def test_photos_are_fetched_once_and_opt_outs_honoured(tmp_path, site):
    path = write(
        tmp_path,
        story(site, 0),
        story(site, 1, published="2024-03-09T00:00:00Z"),  # after the record's own date
        story(site, 2, {"X-Robots-Tag": "noimageai"}),
        story(site, 3, head='<meta name="tdm-reservation" content="1">'),
        story(site, 4)[:-50],
    )
    report = import_warc(tmp_path, path, delay=0, allow=["127.0.0.1"])
    assert (report.photos, report.failed) == (2, False)
    assert report.drops == {"noimageai": 1, "tdm-reserved": 1, "damaged-record": 1}
    assert sorted(path for path in site.paths() if path[1].isdigit() or "news" in path) == [
        "/0.jpg",
        "/1.jpg",
    ]
    with Archive(tmp_path) as archive:
        rows = archive.db.execute(
            "SELECT source, caption, published FROM sightings ORDER BY caption"
        ).fetchall()
    assert rows == [(path.name, caption(0), "2024-03-05T09:30:00+01:00"), (path.name, caption(1), None)]

    site.hits.clear()
    assert import_warc(tmp_path, path, delay=0, allow=["127.0.0.1"]).photos == 0
    assert site.paths() == []


def test_a_file_cannot_send_the_crawler_to_a_private_address(tmp_path, site, capsys):
    path = write(tmp_path, story(site, 0))
    report = import_warc(tmp_path, path, delay=0)
    assert report.drops == {"non-public-address": 1}
    print_report(report)
    assert "allow under [crawl]" in capsys.readouterr().out
    assert site.paths() == []
    assert import_warc(tmp_path, path, delay=0, allow=["127.0.0.1"]).photos == 1


def test_another_kind_of_file(tmp_path):
    with pytest.raises(CutlineError, match="not a WARC file"):
        import_warc(tmp_path, write(tmp_path, b"image,caption"))
