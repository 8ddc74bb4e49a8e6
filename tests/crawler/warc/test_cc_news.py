import gzip

import pytest

from cutline.common.errors import CutlineError
from cutline.crawler import import_cc_news
from cutline.crawler.warc import mirror as downloads
from cutline.crawler.warc import pages
from cutline.dataset.archive import Archive
from cutline.dataset.archive.articles import stored_page
from tests.crawler.site import Reply, Site, article, caption
from tests.crawler.support import column
from tests.crawler.warcs import record
from tests.support import cutline, photo_bytes


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr(downloads, "PAUSES", (0, 0))
    monkeypatch.setattr(pages, "BATCH_RECORDS", 2)
    with Site() as served:
        yield served


def story(site, *numbers, language='lang="en"'):
    site.routes |= {f"/{n}.jpg": photo_bytes(n) for n in numbers}
    page = article(*((f"/{n}.jpg", caption(n)) for n in numbers)).replace('lang="en"', language)
    return gzip.compress(record(site.url(f"/news/{numbers[0]}"), page))


def publish(mirror, **days):
    """One file for each day such as d20240305, listed as Common Crawl lists them. Gives their paths."""
    paths = [f"crawl-data/CC-NEWS/{d[1:5]}/{d[5:7]}/CC-NEWS-{d[1:]}013000-00042.warc.gz" for d in days]
    for path, members in zip(paths, days.values(), strict=True):
        month = path.rpartition("/")[0]
        listed = "".join(f"{each}\n" for each in paths if each.startswith(month))
        mirror[f"/{month}/warc.paths.gz"], mirror[f"/{path}"] = (
            gzip.compress(listed.encode()),
            b"".join(members),
        )
    return [f"/{path}" for path in paths]


def imported(workspace, mirror, since="2024-03-05", until="2024-03-06", **options):
    options = {"delay": 0, "allow": ["127.0.0.1"]} | options
    return import_cc_news(workspace, since, until, mirror=mirror.url(), **options)


def test_the_command_takes_the_days_asked_for_once(tmp_path, site, mirror):
    days = {f"d2024{day}": [story(site, n)] for n, day in enumerate(["0228", "0229", "0301", "0302"])}
    publish(mirror, **days)
    command = "import", "cc-news", "--since", "2024-02-29", "--until", "2024-03-01", "--mirror", mirror.url()
    assert "--allow" in cutline(tmp_path, *command, "--delay", 0).stdout and not site.hits
    mirror.hits.clear()
    assert "New photos: 2" in cutline(tmp_path, *command, "--delay", 0, "--allow", "127.0.0.1").stdout
    assert column(tmp_path, "source") == ["cc-news-2024-02-29", "cc-news-2024-03-01"]
    assert all(path.endswith("warc.paths.gz") for path in mirror.paths()) and not site.paths("/news")
    with Archive(tmp_path) as archive:
        assert caption(1).encode() in stored_page(archive, site.url("/news/1")).body
    assert "--until" in cutline(tmp_path, *command[:4], check=False).stderr


def test_filters(tmp_path, site, other, mirror):
    languages = ['lang="EN-gb"', "lang=de", ""]
    publish(
        mirror,
        d20240305=[*(story(site, n, language=each) for n, each in enumerate(languages)), story(other, 3)],
    )
    report = imported(tmp_path, mirror, languages=["en"], hosts=[f"127.0.0.1:{site.port}"])
    assert report.drops == {"other-language": 1, "other-host": 1} and not other.hits
    assert column(tmp_path, "caption") == [caption(0), caption(2)]
    assert imported(tmp_path, mirror).photos == 2


def test_a_limit_is_shared_among_the_days_and_can_be_raised(tmp_path, site, mirror):
    first = [story(site, *range(20, 25)), *(story(site, n) for n in range(6))]
    publish(mirror, d20240305=first, d20240306=[story(site, n) for n in range(10, 14)])
    site["/0.jpg"] = Reply(status=404)
    assert [day.photos for day in imported(tmp_path, mirror, max_photos=4).sources] == [2, 2]
    assert imported(tmp_path, mirror, max_photos=4).photos == 0
    assert imported(tmp_path, mirror, max_photos=99).photos == 10


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_broken_download_goes_on_where_it_was(tmp_path, site, mirror, knows_ranges):
    members = [story(site, n) for n in range(8)]
    members[6] = members[6][:50] + b"damage" + members[6][56:]
    (path,), data, starts = publish(mirror, d20240305=members), b"".join(members), []

    def serve(end):
        def answer(handler):
            start = int(handler.headers.get("Range", "=0-").partition("=")[2][:-1])
            starts.append(start)
            start *= knows_ranges
            return Reply(data[start:end], 206 if start else 200, {"Content-Length": len(data) - start})

        return answer

    mirror[path] = [serve(len(data) // 4), Reply(status=503), serve(len(data) * 5 // 8), Reply(status=503)]
    with pytest.raises(CutlineError, match="503"):
        imported(tmp_path, mirror)
    mirror[path] = serve(len(data))
    report = imported(tmp_path, mirror)
    assert (report.photos, report.drops) == (7, {"damaged-record": 1})
    assert starts[:3] == [0, len(data) // 4, len(b"".join(members[:3]))]


def test_workers_give_the_same_and_a_missing_file_costs_only_itself(tmp_path, site, mirror, monkeypatch):
    monkeypatch.setattr(pages, "SERIAL_BYTES", 1)
    gone, _ = publish(mirror, d20240305=[], d20240306=[story(site, n) for n in range(14)])
    del mirror.routes[gone]
    report = imported(tmp_path, mirror)
    assert (report.photos, report.drops) == (14, {"missing-file": 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "2024-03-07"}, "after the last"),
        ({"since": "March"}, "YYYY-MM-DD"),
        ({"languages": ["english"]}, "two letters"),
        ({"since": "2024-04-01", "until": "2024-04-02"}, "lists no file"),
        ({"since": "2024-02-01"}, "not a whole gzip file"),
    ],
)
def test_mistakes_are_named(tmp_path, mirror, options, message):
    mirror["/crawl-data/CC-NEWS/2024/02/warc.paths.gz"] = "<html>Welcome</html>"
    with pytest.raises(CutlineError, match=message):
        imported(tmp_path, mirror, **options)
    assert not (tmp_path / "archive").exists()
