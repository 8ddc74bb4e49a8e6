import json
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from cutline.crawler.middlewares.pacing import retry_after
from cutline.crawler.optouts.directives import header_directives
from cutline.crawler.settings import CrawlSettings
from tests.crawler.site import Reply, article, caption, feed, redirect
from tests.crawler.support import column, configure, run
from tests.support import photo_bytes


def gaps(site):
    return [later.time - earlier.time for earlier, later in pairwise(site.hits)]


def test_it_says_who_it_is_and_keeps_no_cookies_or_credentials(tmp_path, site):
    configure(tmp_path, contact="desk@example.org")
    site["/feed"] = Reply(feed(site.story(1)), headers={"Set-Cookie": "reader=1"})
    site["/news/1"] = article((site.url("/photos/1.jpg").replace("//", "//user:secret@"), caption(1)))
    run(tmp_path, site.url("/feed"))
    assert column(tmp_path, "image_url") == [site.url("/photos/1.jpg")]
    for hit in site.hits:
        assert (
            hit.headers["User-Agent"].startswith("Cutline/")
            and "desk@example.org" in hit.headers["User-Agent"]
        )
        assert "Cookie" not in hit.headers and "Authorization" not in hit.headers


def test_our_own_group_of_robots_txt_wins_and_a_lifted_ban_is_noticed(tmp_path, site):
    site["/robots.txt"] = "\ufeffUser-agent: cutline\nDisallow: /news/2\n\nUser-agent: *\nDisallow: /"
    assert run(tmp_path, site.stories([1, 2])).drops == {"robots-disallowed": 1}
    assert site.paths("/news") == ["/news/1"]
    site["/robots.txt"] = ""
    assert run(tmp_path, site.stories([1, 2, 3])).photos == 2


@pytest.mark.parametrize(
    ("robots", "failure"),
    [
        (Reply(status=503), "robots-unreachable"),
        (lambda handler: None, "no-connection"),
        (redirect("/rules"), "robots-disallowed"),
        ("User-agent: *\nDisallow: /\n" + "# more\n" * 200_000, "robots-disallowed"),
        (Reply(status=403), ""),
        (redirect("/robots.txt"), ""),
    ],
    ids=["503", "hang-up", "redirected", "huge", "403", "loop"],
)
def test_the_status_of_robots_txt_follows_the_rfc(tmp_path, site, robots, failure):
    site["/robots.txt"], site["/rules"] = robots, "User-agent: *\nDisallow: /"
    assert run(tmp_path, site.stories([1])).failure.partition(":")[0] == failure
    assert bool(site.paths("/feed")) == (not failure)


def test_every_host_and_every_hop_is_checked(tmp_path, site, other):
    url = site.stories([1, 2, 3])
    other["/robots.txt"] = "User-agent: *\nDisallow: /closed"
    other["/open.jpg"] = other["/closed.jpg"] = photo_bytes(1)
    site["/photos/1.jpg"] = redirect(other.url("/open.jpg"))
    site["/photos/2.jpg"] = redirect(other.url("/closed.jpg"))
    site["/news/3"] = article((other.url("/closed.jpg"), caption(3)))
    report = run(tmp_path, url)
    assert (report.photos, report.drops) == (1, {"robots-disallowed": 2})
    assert not other.paths("/closed") and len(other.paths("/robots.txt")) == 1


def test_the_default_delay_is_polite_and_a_delay_is_kept(tmp_path, site):
    assert CrawlSettings().delay >= 1
    run(tmp_path, site.stories([1, 2]), delay=0.1)
    assert len(site.hits) == 7 and min(gaps(site)) >= 0.1


def test_crawl_delay_beats_no_delay(tmp_path, site):
    site["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.15"
    assert run(tmp_path, site.stories([1, 2])).photos == 2
    assert min(gaps(site)) >= 0.15


def test_an_endless_crawl_delay_is_named_and_not_waited_for(tmp_path, site):
    site["/robots.txt"] = "User-agent: *\nCrawl-delay: 86400"
    assert "max_wait" in run(tmp_path, site.stories([1])).failure
    assert site.paths() == ["/robots.txt"]


@pytest.mark.parametrize("status", [429, 503])
def test_a_short_retry_after_is_waited_for(tmp_path, site, status):
    url = site.stories([1])
    site["/news/1"] = [Reply(status=status, headers={"Retry-After": 1}), site.routes["/news/1"]]
    assert run(tmp_path, url).photos == 1
    assert gaps(site)[site.paths().index("/news/1")] >= 1


def test_a_long_retry_after_holds_for_later_runs_too(tmp_path, site):
    url = site.stories([1])
    site["/news/1"] = Reply(status=429, headers={"Retry-After": 3600})
    assert run(tmp_path, url).waiting == 1
    site.hits.clear()
    assert run(tmp_path, url).failure.startswith("retry-after")
    assert not site.hits


def test_retry_after_may_be_a_date_or_nonsense():
    assert retry_after(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600, abs=30)
    assert retry_after("9" * 400) == 7 * 86400
    assert [retry_after(text) for text in ("", "soon", "-5", "²")] == [None] * 4


@pytest.mark.parametrize("word", ["noai", "noimageai", "noimageindex", "tdm-reserved"])
def test_opt_outs_are_honoured_wherever_they_stand_and_counted(tmp_path, site, word):
    headers = {"TDM-Reservation": "1"} if word == "tdm-reserved" else {"X-Robots-Tag": f"noarchive, {word}"}
    meta = ("tdm-reservation", "1") if word == "tdm-reserved" else ("robots", word.upper())
    url = site.stories([1, 2, 3, 4])
    site.story(1, head='<meta name="{}" content="{}">'.format(*meta))
    site["/news/2"] = Reply(site.routes["/news/2"], headers=headers)
    site["/photos/3.jpg"] = Reply(photo_bytes(3), headers=headers)
    assert run(tmp_path, url).drops == {word: 3}
    assert column(tmp_path, "caption") == [caption(4)]
    assert sorted(site.paths("/photos")) == ["/photos/3.jpg", "/photos/4.jpg"]


@pytest.mark.parametrize(
    ("value", "applies"),
    [
        ("otherbot: noai", False),
        ("otherbot: noindex, noai", False),
        ("otherbot: none, Cutline: NoAI", True),
        ("max-image-preview:large, noai", True),
        ("unavailable_after: Fri, 25 Jun 2030 15:00:00 GMT, noai", True),
    ],
)
def test_a_header_may_address_another_robot(value, applies):
    assert ("noai" in header_directives([("x-robots-tag", value)])) == applies


def test_tdmrep_json_reserves_by_its_first_matching_location(tmp_path, site):
    rules = [("/news/1", 0), ("/news/3", 0), ("/news/", 1), ("/*3.jpg$", 1)]
    site["/.well-known/tdmrep.json"] = json.dumps(
        [{"location": at, "tdm-reservation": on} for at, on in rules]
    )
    assert run(tmp_path, site.stories([1, 2, 3])).drops == {"tdm-reserved": 2}
    assert column(tmp_path, "caption") == [caption(1)]
    assert run(tmp_path, site.story(4)).failure.startswith("tdm-reserved")
