"""What a Scrapy user adds under [crawl.scrapy]."""

import json
import shutil
import sys
from itertools import pairwise

import pytest

from cutline.crawler import crawl
from cutline.dataset import CutlineError
from tests.crawler.site import Reply, article, caption, redirect
from tests.crawler.support import column, run

COMPONENTS = """
from scrapy import Request
from scrapy.exceptions import DropItem, IgnoreRequest
from cutline.crawler import PageItem, PhotoItem

class Badge:
    def process_request(self, request):
        request.headers["X-Desk"] = "pictures"

    def process_response(self, request, response):
        if request.meta["kind"] == "article":
            heading = response.css("h1::text").get()
            return response.replace(body=response.text.replace("A ferry", heading + ": a ferry"))
        return response

class Unruly:
    def process_request(self, request):
        if request.url.endswith("/news/1"):
            raise IgnoreRequest("not this one")
        if request.url.endswith("/news/2"):
            raise OSError("a bug")
        if request.url.endswith("/news/3"):
            return Request(request.url.replace("/news/3", "/elsewhere"), callback=lambda response: None)
        if request.url.endswith("/news/4"):
            return request.replace(url=request.url.replace("/news/4", "/closed"))
        if request.url.endswith("/news/5"):
            return request.replace(url=request.url.replace("127.0.0.1", "127.0.0.2") + "x")

class Desk:
    def process_item(self, item):
        if isinstance(item, PageItem) and item.url.endswith("/1"):
            raise DropItem("opinion")
        if isinstance(item, PhotoItem):
            if "crossing 2" in item.caption:
                raise DropItem("agency")
            if "crossing 3" in item.caption:
                return None
            item.caption = item.caption.upper()
        return item
"""


@pytest.fixture
def scrapy(tmp_path):
    """Writes the workspace's [crawl.scrapy], beside a module `mine`."""
    (tmp_path / "mine.py").write_text(COMPONENTS)
    yield lambda *lines: (tmp_path / "cutline.toml").write_text("\n".join(["[crawl.scrapy]", *lines]))
    sys.modules.pop("mine", None)


def test_a_middleware_meets_every_request_and_real_responses(tmp_path, site, scrapy):
    scrapy('DOWNLOADER_MIDDLEWARES = { "mine.Badge" = 543 }')
    run(tmp_path, site.stories([1]))
    assert {hit.headers["X-Desk"] for hit in site.hits} == {"pictures"} and site.paths("/photos")
    assert column(tmp_path, "caption") == [caption(1).replace("A ferry", "Harbour news: a ferry")]


@pytest.mark.parametrize("order", [1, 543, 9999])
def test_no_middleware_gets_round_a_guard_or_stalls_the_crawl(tmp_path, site, scrapy, order):
    scrapy(f'DOWNLOADER_MIDDLEWARES = {{ "mine.Unruly" = {order} }}')
    site["/robots.txt"], site["/elsewhere"] = "User-agent: *\nDisallow: /closed", "Hello"
    report = run(tmp_path, site.stories(range(7)), delay=0.001)
    reasons = ("ignored", "unexpected-error", "lost", "robots-disallowed", "non-public-address")
    assert (report.photos, report.waiting, report.drops) == (2, 2, dict.fromkeys(reasons, 1))


def test_a_pipeline_changes_and_drops_items_and_drops_are_stats(tmp_path, site, scrapy):
    scrapy('ITEM_PIPELINES = { "mine.Desk" = 300 }')
    report = crawl(tmp_path, [site.stories(range(4))], delay=0)
    assert column(tmp_path, "caption") == [caption(0).upper()]
    assert (report.drops, report.waiting) == ({"dropped-item": 2, "lost": 1}, 1)
    assert (report.stats["dropped/dropped-item"], report.stats["downloader/request_count"]) == (
        2,
        len(site.hits),
    )


def test_autothrottle_slows_down_for_a_slow_server(tmp_path, site, scrapy):
    scrapy(
        "AUTOTHROTTLE_ENABLED = true", "AUTOTHROTTLE_START_DELAY = 0", "AUTOTHROTTLE_TARGET_CONCURRENCY = 0.2"
    )
    url = site.stories([1])
    site["/news/1"] = Reply(site.routes["/news/1"], wait=0.1)
    assert run(tmp_path, url).photos == 1
    assert [later.time - earlier.time for earlier, later in pairwise(site.hits)][-1] > 0.24


def test_the_http_cache_serves_pages_and_photos_but_never_rules_listings_or_errors(tmp_path, site, scrapy):
    scrapy("HTTPCACHE_ENABLED = true")
    url = site.stories([1, 2])
    site["/moved.jpg"], site["/photos/1.jpg"] = site.routes["/photos/1.jpg"], redirect("/moved.jpg")
    site["/news/2"] = [Reply(status=404), article()]
    run(tmp_path, url)
    shutil.rmtree(tmp_path / "archive")
    site.hits.clear()
    assert run(tmp_path, url).photos == 1
    assert site.paths() == ["/robots.txt", "/feed", "/.well-known/tdmrep.json", "/news/2"]
    assert (tmp_path / "cache/http").is_dir()


def test_feed_exports_and_the_log_work(tmp_path, site, scrapy):
    feed = f'"{tmp_path}/out.jsonl" = {{ format = "jsonlines", mode = "create", fields = ["caption"] }}'
    scrapy(f"FEEDS = {{ {feed} }}", 'LOG_FILE = "scrapy.log"')
    run(tmp_path, site.stories([1]))
    assert {"caption": caption(1)} in map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert "Crawled (200)" in (tmp_path / "scrapy.log").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('ITEM_PIPELINES = { "mine.Absent" = 1 }', "cannot load mine.Absent"),
        ("ITEM_PIPELINES = { mine.Desk = 1 }", "with the quotes"),
        ('DOWNLOAD_HANDLERS = { http = "mine.Desk" }', "guards the addresses"),
        ("DOWNLOADER_MIDDLEWARES_BASE = {}", "cannot be changed"),
        ("download_delay = 2", "in capitals"),
        ('DOWNLOAD_DELAY = "soon"', "soon"),
        ('LOG_LEVEL = "loud"', "loud"),
    ],
)
def test_a_bad_setting_is_named_before_any_request(tmp_path, site, scrapy, line, message):
    scrapy(line)
    with pytest.raises(CutlineError, match=message):
        run(tmp_path, site.stories([1]))
    assert not site.hits
