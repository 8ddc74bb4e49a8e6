"""Refusals in a crawl, and a publisher that changes its mind."""

import gzip
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from cutline.common.errors import CutlineError
from cutline.crawler import crawl, fetch_wanted
from cutline.crawler.sources.check import check_sources, review_publishers
from cutline.crawler.sources.configuration import load_sources
from cutline.crawler.sources.status import status
from cutline.crawler.warc.importing import import_warc
from cutline.dataset import build, import_path
from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.archive.articles import stored_urls
from cutline.dataset.archive.queue import enqueue_photo
from cutline.dataset.archive.signals import reserved, signals_at
from tests.crawler.optouts.test_signals import packet, saved
from tests.crawler.site import Reply, article, caption, feed
from tests.crawler.support import column, configure, run
from tests.crawler.warcs import record
from tests.support import cutline, photo_bytes

TDMREP = "/.well-known/tdmrep.json"
HEADER = {"tdm-reservation": "1"}
META = '<meta name="robots" content="noai">'


def tdmrep(location="/"):
    return json.dumps([{"location": location, "tdm-reservation": 1}])


def publish(site, cdn, numbers, headers=None, **options):
    """Stories whose photos lie on another host, and their feed."""
    for n in numbers:
        cdn[f"/{n}.jpg"] = photo_bytes(n)
        page = article((cdn.url(f"/{n}.jpg"), caption(n)), **options)
        site[f"/news/{n}"] = Reply(page, headers=headers or {})
    site["/feed"] = feed(*(site.url(f"/news/{n}") for n in numbers))
    return site.url("/feed")


def left_out(workspace):
    """The numbers of the stories that a build would leave out."""
    with Archive(workspace) as archive:
        photos = archive.photos()
        return sorted(int(url.rpartition("/")[2]) for url in photos["page_url"][reserved(archive, photos)])


def test_refusals_of_single_responses(tmp_path, site):
    def listed(n):
        described = f"<media:description>{caption(n)}</media:description>"
        return site.story(
            n
        ), f'<media:content medium="image" url="{site.url(f"/photos/{n}.jpg")}">{described}</media:content>'

    site["/feed"] = feed(*map(listed, range(8)))
    site["/photos/0.jpg"] = Reply(photo_bytes(0), headers={"X-Robots-Tag": "noindex"})
    site["/photos/1.jpg"] = Reply(photo_bytes(1), headers={"X-Robots-Tag": "none"})
    site["/photos/2.jpg"] = saved("JPEG", xmp=packet("PROHIBITED-AIMLTRAINING"))
    site["/news/3"] = Reply(status=403, headers=HEADER)
    site["/news/4"] = Reply(status=402)
    site["/news/5"] = Reply(site.routes["/news/5"], headers={"Content-Usage": "train-ai=n"})
    site["/photos/6.jpg"] = Reply(status=503, headers={"X-Robots-Tag": "noindex"})
    site["/news/7"] = Reply(site.routes["/news/7"], headers={"X-Robots-Tag": "noindex"})
    report = run(tmp_path, site.url("/feed"))
    reasons = "noindex none data-mining-prohibited tdm-reserved http-402 content-usage http-503"
    assert report.drops == dict.fromkeys(reasons.split(), 1)
    assert column(tmp_path, "caption") == [caption(7)] and left_out(tmp_path) == []


def test_tdmrep_json_is_read_although_robots_txt_covers_it(tmp_path, site):
    site["/robots.txt"], site[TDMREP] = "User-agent: *\nDisallow: /*.json$", tdmrep()
    assert run(tmp_path, site.stories([1])).drops == {"tdm-reserved": 1}


LATER = {
    "tdmrep": ({TDMREP: tdmrep()}, {}),
    "section": ({TDMREP: tdmrep("/news/")}, {}),
    "disallow": ({"/robots.txt": "User-agent: Cutline/0.1.0\nDisallow: /"}, {}),
    "signal": ({"/robots.txt": "User-agent: *\nContent-Signal: ai-train=no\nAllow: /"}, {}),
    "server": ({"/robots.txt": Reply(status=404, headers=HEADER)}, {}),
    "header": ({}, {"headers": HEADER}),
    "meta": ({}, {"head": META}),
}


@pytest.mark.parametrize("way", LATER)
def test_a_later_opt_out_holds_until_it_is_lifted(tmp_path, site, other, way):
    url, (files, pages) = publish(site, other, [1, 2, 3]), LATER[way]
    other["/3.jpg"] = Reply(status=503)
    assert run(tmp_path, url).photos == 2

    site.routes |= files
    publish(site, other, [1, 2, 3, 4], **pages)
    other.hits.clear()
    run(tmp_path, url)
    if way == "meta":  # it shows only once a page is read, and by then the waiting photo has come
        assert left_out(tmp_path) == [1, 2, 3]
    else:
        assert left_out(tmp_path) == [1, 2] and not other.paths("/3")
    assert (
        f"cutline remove --publisher 127.0.0.1:{site.port}" in status(tmp_path).sources[0].flags["opted-out"]
    )

    site.routes.clear()
    run(tmp_path, publish(site, other, [1, 2, 3, 4]))
    assert left_out(tmp_path) == [] and len(column(tmp_path, "caption")) == 4
    assert "opted-out" not in status(tmp_path).sources[0].flags


@pytest.mark.parametrize("way", ["tdmrep", "disallow", "signal", "header"])
def test_a_photo_host_s_later_opt_out_covers_its_photos_until_it_is_lifted(tmp_path, site, other, way):
    def serve(numbers, headers):
        publish(site, other, numbers)
        other.routes |= {f"/{n}.jpg": Reply(photo_bytes(n), headers=headers) for n in numbers}
        site.story(0)  # its photo lies on the site itself
        return run(tmp_path, site.url("/feed"))

    assert serve([0, 1, 2], {}).photos == 3
    other.routes |= LATER[way][0]
    serve([0, 1, 2, 3] if way == "header" else [0, 1, 2], LATER[way][1].get("headers", {}))
    assert left_out(tmp_path) == [1, 2]
    assert "leave out 2 of its photos" in status(tmp_path).sources[0].flags["opted-out"]
    other.routes.clear()
    assert serve([0, 1, 2, 3], {}).photos == 1 and left_out(tmp_path) == []


def test_the_host_of_an_imported_photo_without_a_page_is_asked_again(tmp_path, site):
    configure(tmp_path, delay=0, allow=["127.0.0.1"])
    site.stories([1, 2])
    with Archive(tmp_path, create=True) as archive:
        for n in (1, 2):
            enqueue_photo(archive, Sighting(source="list", image_url=site.url(f"/photos/{n}.jpg")))
    assert fetch_wanted(tmp_path).photos == 2
    site[TDMREP] = tdmrep("/photos/2")
    review_publishers(tmp_path)
    with Archive(tmp_path) as archive:
        photos = archive.photos()
        assert list(photos["image_url"][reserved(archive, photos)]) == [site.url("/photos/2.jpg")]


def test_an_opt_out_is_noticed_with_nothing_new_and_outlasts_a_firewall(tmp_path, site, other):
    site.story(1), site.story(2)
    other["/feed"] = feed(site.url("/news/1"), site.url("/news/2"))
    run(tmp_path, other.url("/feed"))
    site["/robots.txt"] = "User-agent: *\nDisallow: /photos/2"
    run(tmp_path, other.url("/feed"))
    assert left_out(tmp_path) == [2]
    for answer in (Reply(status=403), Reply(status=503), "<html>Checking your browser</html>"):
        site["/robots.txt"] = answer
        run(tmp_path, other.url("/feed"))
        assert left_out(tmp_path) == [2]


def test_a_merged_workspace_can_ask_the_sites_itself(tmp_path, site, other):
    run(tmp_path / "machine", publish(site, other, [1, 2]))
    import_path(tmp_path, tmp_path / "machine")
    configure(tmp_path, delay=0)
    other[TDMREP] = tdmrep("/2")
    review_publishers(tmp_path, allow=["127.0.0.1"])
    assert left_out(tmp_path) == [2]


def test_a_quiet_site_is_asked_for_a_page_after_a_week(tmp_path, site, other):
    run(tmp_path, url := publish(site, other, [1, 2]))
    publish(site, other, [1, 2], head=META)
    with time_machine.travel(datetime.now(UTC) + timedelta(days=8)):
        run(tmp_path, url)
    assert left_out(tmp_path) == [1, 2]


def test_one_reserved_page_does_not_stand_for_its_site(tmp_path, site):
    url = site.stories([1, 2, 3])
    run(tmp_path, url)
    site["/feed"] = feed(site.story(4, head=META))
    site.story(2, head=META)
    run(tmp_path, url)
    run(tmp_path, site.url("/news/2"))
    assert left_out(tmp_path) == [2]


def test_a_photo_that_was_stored_unchecked_is_checked_once(tmp_path, site):
    url, photo = site.stories([2]), saved("JPEG", xmp=packet("PROHIBITED"))
    with Archive(tmp_path, create=True) as archive:
        said = {"page_url": site.url("/news/1"), "image_url": site.url("/1.jpg"), "caption": caption(1)}
        archive.add(archive.store(photo), Sighting(source=url, **said))
    assert run(tmp_path, url).photos == 1 and left_out(tmp_path) == [1]


def test_a_warc_file_s_publisher_is_asked_now_and_on_request(tmp_path, site, other):
    def imported(name, n):
        publish(site, other, [n])
        path = tmp_path / name
        path.write_bytes(gzip.compress(record(site.url(f"/news/{n}"), site.routes[f"/news/{n}"].body)))
        return import_warc(tmp_path, path, delay=0, allow=["127.0.0.1"])

    configure(tmp_path, delay=0)
    assert imported("a.warc.gz", 1).photos == 1
    site[TDMREP] = tdmrep()
    assert list(review_publishers(tmp_path, allow=["127.0.0.1"])) == [f"127.0.0.1:{site.port}"]
    assert left_out(tmp_path) == [1]
    assert imported("b.warc.gz", 2).drops == {"tdm-reserved": 1} and not other.paths("/2")
    with Archive(tmp_path) as archive:
        assert stored_urls(archive) == [site.url("/news/1")]


@pytest.mark.parametrize("way", ["tdmrep", "disallow", "header", "meta"])
def test_a_hydration_asks_the_publisher(tmp_path, site, other, way):
    site.routes |= LATER[way][0]
    publish(site, other, [1, 2], **LATER[way][1])
    with Archive(tmp_path, create=True) as archive:
        for n in (1, 2):
            said = Sighting(source="release", image_url=other.url(f"/{n}.jpg"), caption=caption(n))
            enqueue_photo(archive, replace(said, page_url=site.url(f"/news/{n}")), sha256=f"{n}" * 64)
    assert fetch_wanted(tmp_path, delay=0, allow=["127.0.0.1"]).drops.total() == 2
    assert not other.hits


def test_a_permission_waives_its_own_site_s_refusals_only(tmp_path, site, other):
    def permit(line):
        (tmp_path / "cutline.toml").write_text(f'[[sources]]\nurl = "{site.url("/feed")}"\n{line}')
        return crawl(tmp_path, delay=0)

    site["/feed"] = feed(site.story(1, head=META), other.story(2, head=META))
    site[TDMREP], site["/photos/1.jpg"] = tdmrep(), saved("JPEG", xmp=packet("PROHIBITED"))
    assert permit("").photos == 0
    site["/robots.txt"] = "User-agent: *\nDisallow: /news"
    assert permit('permission = "Letter of 3 May."').photos == 1
    assert column(tmp_path, "caption") == [caption(1)] and left_out(tmp_path) == []
    with Archive(tmp_path) as archive:
        assert "Letter of 3 May." in [each.detail for each in signals_at(archive)[f"127.0.0.1:{site.port}"]]
    assert check_sources(tmp_path, delay=0)[0].permission == "granted"
    permit("")
    assert left_out(tmp_path) == [1]
    (tmp_path / "cutline.toml").write_text('[[sources]]\nurl = "http://127.0.0.1/"\npermission = true')
    with pytest.raises(CutlineError, match="in words"):
        load_sources(tmp_path)


def test_a_check_shows_signals_that_do_not_bind(tmp_path, site):
    site["/robots.txt"] = "License: https://quay.example/rsl.xml\nUser-agent: GPTBot\nDisallow: /"
    site["/feed"] = feed(site.story(1, head='<meta name="robots" content="noarchive">'), site.story(2))
    shown = cutline(tmp_path, "sources", "check", site.url("/feed"), "--delay", 0).stdout
    assert all(word in shown for word in ("allowed", "robots:GPTBot", "noarchive", "rsl", "recorded only"))


def test_the_commands_keep_a_later_opt_out_from_exports_and_quote_a_permission(tmp_path, site, other):
    def exported(name):
        cutline(tmp_path, "export", tmp_path / name, "--format", "csv")
        return (tmp_path / name / "photos.csv").read_text()

    def stories(served, numbers):
        served["/feed"] = feed(*(served.story(n, published=f"2024-03-{1 + n % 20:02}") for n in numbers))
        return served.url("/feed")

    other["/robots.txt"] = "User-agent: *\nContent-Signal: ai-train=no\nUser-agent: CCBot\nDisallow: /"
    (tmp_path / "cutline.toml").write_text(
        f'[crawl]\ndelay = 0\n[[sources]]\nurl = "{stories(site, range(10))}"\n'
        f'[[sources]]\nurl = "{stories(other, range(10, 40))}"\npermission = "Our own paper."'
    )
    crawl(tmp_path)
    release = build(tmp_path)
    card = (release.path / "README.md").read_text()
    assert len(release.photos) == 40 and "Our own paper." in card and "CCBot" in card
    site[TDMREP] = tdmrep()
    assert "tdm-reserved" in cutline(tmp_path, "sources", "review").stdout
    text = exported("out")
    assert site.url("/") not in text and text.count(other.url("/news/")) == 30
