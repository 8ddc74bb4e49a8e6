import io

import pytest
from warcio import StatusAndHeaders, WARCWriter

from cutline.dataset import Archive
from tests.crawler.site import Site, caption
from tests.support import cutline, photo_bytes


def test_a_manifest_of_files_and_urls(tmp_path):
    (tmp_path / "0.jpg").write_bytes(photo_bytes(0))
    with Site() as site:
        site["/1.jpg"], site["/private/2.jpg"] = photo_bytes(1), photo_bytes(2)
        site["/robots.txt"] = "User-agent: *\nDisallow: /private/"
        places = ["0.jpg", site.url("/1.jpg"), site.url("/private/2.jpg"), "gone\x1b[2J.jpg"]
        rows = [f"{place},Ferry {number},03/04/2024" for number, place in enumerate(places)]
        (tmp_path / "list.csv").write_text("\n".join(["image,legende,date", *rows]))
        options = ["--column", "caption=legende", "--date-order", "dmy", "--delay", 0, "--allow", site.origin]
        first, second = (cutline(tmp_path / "w", "import", tmp_path / "list.csv", *options) for _ in range(2))
        assert site.paths("/1") == ["/1.jpg"] and not site.paths("/private")
    assert "1 added, 0 already there, 1 rejected, 2 to fetch" in first.stdout
    assert "missing-file" in first.stdout and "\x1b" not in first.stdout
    assert "0 added, 2 already there" in second.stdout
    with Archive(tmp_path / "w") as archive:
        photos = archive.photos()
    assert list(photos["caption"]) == ["Ferry 0", "Ferry 1"]
    assert set(photos["published"].dt.strftime("%F")) == {"2024-04-03"}


def test_a_manifest_reaches_no_private_address_unasked(tmp_path):
    with Site() as site:
        site["/1.jpg"] = photo_bytes(1)
        (tmp_path / "list.csv").write_text(f"image,caption\n{site.url('/1.jpg')},A ferry.")
        done = cutline(tmp_path, "import", tmp_path / "list.csv", check=False)
        assert done.returncode == 1 and "--allow HOST" in done.stdout + done.stderr and not site.hits


def test_a_warc_file_goes_through_the_crawler(tmp_path):
    with Site() as site, (tmp_path / "news.warc.gz").open("wb") as file:
        url, writer = site.story(1), WARCWriter(file)
        headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        page = io.BytesIO(site.routes["/news/1"].encode())
        writer.write_record(writer.create_warc_record(url, "response", page, http_headers=headers))
        file.flush()
        cutline(tmp_path, "import", file.name, "--delay", 0, "--allow", "127.0.0.1")
    with Archive(tmp_path) as archive:
        assert list(archive.photos()["caption"]) == [caption(1)]


@pytest.mark.parametrize(
    ("options", "message"), [(["--column", "caption"], "FIELD=NAME"), ([], "could be imported")]
)
def test_a_failure_is_one_line(tmp_path, options, message):
    (tmp_path / "0.jpg").write_text("<html>")
    (tmp_path / "list.csv").write_text("image,caption\n0.jpg,A ferry.\n")
    done = cutline(tmp_path / "w", "import", tmp_path / "list.csv", *options, check=False)
    assert done.returncode == 1 and message in done.stderr and len(done.stderr.splitlines()) == 1
