"""The order of work."""

import resource
import subprocess
from contextlib import ExitStack

from cutline.crawler import crawl
from cutline.crawler.queue import frontier
from cutline.crawler.session import CrawlSession
from cutline.dataset import Archive
from cutline.dataset.archive.queue import unfetched
from tests.crawler.site import Site, article, caption
from tests.crawler.support import column, run, wait_until
from tests.support import COMMAND, photo_bytes


def on_cdn(site, cdn, numbers):
    url = site.stories(numbers)
    for number in numbers:
        cdn[f"/{number}.jpg"] = site.routes[f"/photos/{number}.jpg"]
        site[f"/news/{number}"] = article((cdn.url(f"/{number}.jpg"), caption(number)))
    return url


def test_a_photo_follows_its_article_at_once(tmp_path, site):
    run(tmp_path, site.stories(range(5)), delay=0.001)
    assert [path.split("/")[1] for path in site.paths()[3:]] == ["news", "photos"] * 5


def test_articles_do_not_run_far_ahead_of_a_slow_cdn(tmp_path, site, other, monkeypatch):
    monkeypatch.setattr(frontier, "MAX_TURNS_BEHIND", 2)
    other["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.05"
    assert run(tmp_path, on_cdn(site, other, range(10)), delay=0.001).photos == 10
    last_article = site.hits[-1].time
    assert sum(hit.time > last_article for hit in other.hits) <= 6  # without the limit, all 10


def test_a_busy_cdn_gives_the_newest_photos_first(tmp_path, site, other):
    other["/robots.txt"] = "User-agent: *\nCrawl-delay: 999"
    assert run(tmp_path, on_cdn(site, other, range(4)), delay=0.001).waiting == 4

    def are_queued():
        with Archive(tmp_path) as archive:
            return len(unfetched(archive, site.url("/feed"))) == 6

    other["/robots.txt"] = lambda handler: wait_until(are_queued) or ""
    run(tmp_path, on_cdn(site, other, [8, 9]), delay=0.001)
    assert {"/8.jpg", "/9.jpg"} <= set(other.paths()[3:6])


def test_a_host_that_sleeps_out_its_delay_holds_no_place(tmp_path, site, other, monkeypatch):
    monkeypatch.setattr(frontier, "MAX_IN_FLIGHT", 1)
    other["/robots.txt"] = "User-agent: *\nCrawl-delay: 50"
    release = CrawlSession.release

    def stop_after_two_photos(session, job):
        release(session, job)
        if len(column(tmp_path, "row")) == 2:
            session.hosts.stop()

    monkeypatch.setattr(CrawlSession, "release", stop_after_two_photos)
    slow, quick = crawl(tmp_path, [other.stories([1]), site.stories([2, 3])], delay=0).sources
    assert (slow.failure.partition(":")[0], slow.drops, quick.photos) == ("out-of-time", {}, 2)


def test_more_hosts_than_file_descriptors(tmp_path):
    with ExitStack() as stack:
        sites = [stack.enter_context(Site()) for _ in range(60)]
        for site in sites:
            site["/feed"] = article((sites[0].url("/a.jpg"), caption(1)))
        sites[0]["/a.jpg"] = photo_bytes(1)
        done = subprocess.run(
            [*COMMAND, "-C", tmp_path, "crawl", "--delay", "0", *(site.url("/feed") for site in sites)],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
        )
    assert "New photos: 60" in done.stdout, done.stderr
