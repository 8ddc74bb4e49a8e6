"""What a short feed misses, and what a wrong clock does."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from cutline.crawler.sources.status import status
from tests.crawler.site import Reply, feed, sitemap
from tests.crawler.support import column, run

START = datetime(2024, 3, 1, tzinfo=UTC)


def hour(number):
    return (START + timedelta(hours=number)).isoformat()


def dated_feed(site, numbers, next_page=""):
    link = f'<link xmlns="http://www.w3.org/2005/Atom" rel="next" href="{next_page}"/>' * bool(next_page)
    entries = ((site.story(number), f"<pubDate>{hour(number)}</pubDate>") for number in numbers)
    return feed(*entries).replace("</title>", f"</title>{link}", 1)


@pytest.mark.parametrize("filler", ["next-page", "sitemap", "same-page", "nothing"])
def test_a_gap_is_filled_or_else_flagged(tmp_path, site, filler):
    site["/feed"] = dated_feed(site, range(1, 6))
    run(tmp_path, site.url("/feed"))
    site["/feed"] = dated_feed(site, range(13, 18), "/feed?page=2" * ("page" in filler))
    if filler == "next-page":
        site["/feed?page=2"] = dated_feed(site, range(8, 13), "/third")
        site["/third"] = dated_feed(site, range(3, 8), "/fourth")
    elif filler == "sitemap":
        site["/robots.txt"] = f"Sitemap: {site.url('/map')}"
        others = (site.url("/sport/1"), hour(9))
        site["/map"] = sitemap(others, *((site.story(number), hour(number)) for number in range(18)))
    report, is_filled = run(tmp_path, site.url("/feed")), filler in ("next-page", "sitemap")
    assert (report.photos, report.drops, report.failure) == (12 if is_filled else 5, {}, "")
    assert ("gap" in status(tmp_path).sources[0].flags) == (not is_filled)
    assert not site.paths("/fourth") + site.paths("/sport") + site.paths("/news/0")


@pytest.mark.parametrize("later", [range(5, 10), range(6, 11), range(20, 23)], ids=["overlap", "abut", "few"])
def test_a_feed_that_misses_nothing_leads_nowhere_else(tmp_path, site, later):
    for numbers in (range(1, 6), later):
        site["/feed"] = dated_feed(site, numbers)
        assert not run(tmp_path, site.url("/feed")).gap
    assert not site.paths("/sitemap")


@pytest.mark.parametrize("witness", ["server", "last-crawl"])
def test_a_clock_that_is_behind_costs_no_date(tmp_path, site, witness):
    today = START + timedelta(days=10)
    if witness == "last-crawl":
        with time_machine.travel(today - timedelta(days=1)):
            run(tmp_path, site.stories([]))
    site.story(1, published=today.isoformat())
    date = {"Date": f"{today:%a, %d %b %Y %H:%M:%S} GMT"} if witness == "server" else {}
    site["/news/1"], site["/feed"] = Reply(site.routes["/news/1"], headers=date), feed(site.url("/news/1"))
    with time_machine.travel(today - timedelta(days=6)):
        run(tmp_path, site.url("/feed"))
    assert column(tmp_path, "published") == column(tmp_path, "first_seen") == [today.isoformat()]


def test_a_clock_that_is_ahead_leaves_no_pause_or_flag_behind(tmp_path, site):
    url = site.stories([1])
    site["/feed"] = [Reply(status=429, headers={"Retry-After": 3600}), site.routes["/feed"]]
    with time_machine.travel(datetime.now(UTC) + timedelta(days=365)):
        assert run(tmp_path, url).failure
    assert run(tmp_path, url).photos == 1
    assert status(tmp_path).sources[0].flags == {}
