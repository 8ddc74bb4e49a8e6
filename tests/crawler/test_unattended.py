import errno
import hashlib
import os
import signal
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from scrapy.downloadermiddlewares.downloadtimeout import DownloadTimeoutMiddleware

from cutline.crawler import crawl, fetch_wanted
from cutline.crawler.pipelines import pages
from cutline.crawler.queue import failures, listing_reader
from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.archive.queue import enqueue_photo
from tests.crawler.site import Reply, caption, feed, redirect
from tests.crawler.support import column, configure, run, stored_files
from tests.support import COMMAND, photo_bytes


def test_passing_failures_are_retried_after_the_article_has_left_the_feed(tmp_path, site):
    url = site.stories(range(6))
    first_answers = {
        "/news/0": Reply(status=502),
        "/news/1": "<html><body><div id='app'></div><script src='/app.js'></script></body></html>",
        "/photos/2.jpg": Reply(status=500),
        "/photos/3.jpg": Reply(photo_bytes(3)[:2000], headers={"Content-Length": 9000}),
        "/news/4": Reply(status=404),
        "/news/5": redirect("/"),
    }
    for path, reply in first_answers.items():
        site[path] = [reply, site.routes[path]]
    site["/"] = site.routes["/news/5"][1]
    report = run(tmp_path, url)
    assert (report.photos, report.waiting, report.drops.total(), report.failure) == (0, 4, 6, "")
    site["/feed"] = feed()
    assert run(tmp_path, url).waiting == 0
    assert column(tmp_path, "caption") == [caption(number) for number in range(4)]


def test_a_time_out_is_retried(tmp_path, site, monkeypatch):
    def spare_all_but_articles(self, request):
        request.meta["download_timeout"] = self._timeout if request.meta["kind"] == "article" else 60

    monkeypatch.setattr(DownloadTimeoutMiddleware, "process_request", spare_all_but_articles)
    url = site.stories([1])
    site["/news/1"] = Reply(wait=60)
    configure(tmp_path, timeout=0.1)
    assert run(tmp_path, url).drops == {"timeout": 1}
    configure(tmp_path)
    site.story(1)
    assert run(tmp_path, url).photos == 1


def test_a_failure_that_never_passes_is_given_up(tmp_path, site, monkeypatch):
    monkeypatch.setattr(failures, "RETRY_FOR", timedelta(0))
    url = site.stories([1])
    site["/news/1"] = Reply(status=500)
    assert [run(tmp_path, url).waiting for _ in range(6)] == [1, 1, 1, 1, 0, 0]
    with Archive(tmp_path) as archive:
        assert archive.db.execute("SELECT reason FROM rejections").fetchall() == [("http-500",)]


def test_a_page_that_breaks_extraction_does_not_stop_the_run(tmp_path, site, monkeypatch):
    real = pages.extract
    monkeypatch.setattr(
        pages, "extract", lambda root, url, **kw: {}[0] if url[-1] == "1" else real(root, url, **kw)
    )
    report = run(tmp_path, site.stories([1, 2]))
    assert (report.photos, report.drops, report.waiting) == (1, {"unreadable-page": 1}, 1)


def test_a_listing_that_breaks_discovery_fails_only_its_source(tmp_path, site, other, monkeypatch):
    real, urls = listing_reader.discover, [other.stories([1]), site.stories([2])]
    monkeypatch.setattr(
        listing_reader, "discover", lambda body, url, **kw: {urls[1]: real}[url](body, url, **kw)
    )
    broken, sound = crawl(tmp_path, urls, delay=0).sources
    assert broken.failure.startswith("unexpected-error: KeyError") and sound.photos == 1


def test_strange_photo_urls_are_counted_and_the_rest_goes_on(tmp_path, site):
    site.story(1)
    tails = ["/%", "/a b\x00", "/\u202e", "/[", "//", "/?%zz", "/" + "a" * 7000, "/photos/1.jpg"]
    with Archive(tmp_path, create=True) as archive:
        for tail in tails:
            enqueue_photo(archive, Sighting(source="list", image_url=site.url(tail)), named=True)
    report = fetch_wanted(tmp_path, delay=0, allow=[site.origin])
    assert (report.photos, report.drops) == (1, {"http-404": 7})


def test_a_stalled_host_does_not_hold_up_another(tmp_path, site, other):
    urls, finished, waits = [other.stories(range(100, 140)), site.stories(range(10))], threading.Event(), []

    def stall(handler):
        waits.append(finished.wait(30))
        return Reply(status=404)

    def photo(handler):
        if len(site.paths("/photos")) == 10:
            finished.set()
        return photo_bytes(len(site.hits))

    other.routes |= {f"/news/{number}": stall for number in range(100, 140)}
    site.routes |= {f"/photos/{number}.jpg": photo for number in range(10)}
    assert crawl(tmp_path, urls, delay=0).photos == 10
    assert waits == [True] * 40


def test_a_host_that_dies_is_left_for_the_next_run(tmp_path, site):
    url = site.stories(range(40))
    site.routes |= {f"/news/{number}": lambda handler: None for number in range(40)}
    assert run(tmp_path, url).waiting == 40
    assert len(set(site.paths("/news"))) < 20
    assert run(tmp_path, site.stories(range(40))).photos == 40


def test_a_run_ends_at_its_time_limit_and_the_next_goes_on(tmp_path, site):
    configure(tmp_path, max_hours=0.5 / 3600)
    assert run(tmp_path, site.stories(range(10)), delay=0.1).waiting
    configure(tmp_path)
    run(tmp_path, site.url("/feed"))
    assert len(column(tmp_path, "caption")) == 10


def test_two_runs_at_once_fetch_everything_once(tmp_path, site):
    url = site.stories(range(10))
    with ThreadPoolExecutor(2) as threads:
        assert sum(report.photos for report in threads.map(run, [tmp_path] * 2, [url] * 2)) == 10
    assert len(site.paths("/news")) == len(site.paths("/photos")) == 10


def test_a_disk_too_full_for_photos_ends_the_run_and_loses_nothing(tmp_path, site, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        run(tmp_path, site.stories(range(10)))
    assert not stored_files(tmp_path)
    assert run(tmp_path, site.url("/feed")).photos == 10


@pytest.mark.parametrize("spare_pages", [0, 6, 12])
def test_a_disk_too_full_for_rows_ends_the_run_and_loses_nothing(tmp_path, site, monkeypatch, spare_pages):
    with Archive(tmp_path, create=True) as archive:
        limit = archive.db.execute("PRAGMA page_count").fetchone()[0] + spare_pages
    real = sqlite3.connect

    def cramped(*arguments, **options):
        db = real(*arguments, **options)
        db.execute(f"PRAGMA max_page_count = {limit}")
        return db

    with monkeypatch.context() as patch, pytest.raises(sqlite3.OperationalError, match="disk is full"):
        patch.setattr(sqlite3, "connect", cramped)
        run(tmp_path, site.stories(range(50)))
    run(tmp_path, site.url("/feed"))
    assert column(tmp_path, "caption") == sorted(map(caption, range(50)))
    assert len(stored_files(tmp_path)) == 50


def test_a_page_in_place_of_a_photo_is_retried(tmp_path, site):
    url = site.stories([1])
    site["/photos/1.jpg"] = ["<!DOCTYPE html><html><body>Back soon</body></html>", photo_bytes(1)]
    assert run(tmp_path, url).drops == {"not-a-photo": 1}
    assert run(tmp_path, url).photos == 1


def test_a_redirect_to_a_two_letter_path_is_judged_by_its_page(tmp_path, site):
    url = site.stories([1, 2])
    site["/ai"], site["/news/1"] = site.routes["/news/1"], redirect("/ai")
    site["/de"], site["/news/2"] = "<html><body><a href='/news/1'>Top</a></body></html>", redirect("/de")
    assert run(tmp_path, url).drops == {"sent-to-home-page": 1}
    assert column(tmp_path, "caption") == [caption(1)]


def test_a_listing_with_the_same_bytes_is_not_read_again(tmp_path, site, monkeypatch):
    url = site.stories([1])
    site["/feed"] = lambda handler, body=site.routes["/feed"]: Reply(body, headers={"ETag": len(site.hits)})
    assert run(tmp_path, url).photos == 1
    monkeypatch.delattr(listing_reader, "discover")
    assert (run(tmp_path, url).failure, [hit.status for hit in site.hits if hit.path == "/feed"][-1]) == (
        "",
        200,
    )


def test_ctrl_c_stops_at_once_and_quietly(tmp_path, site):
    url, asked = site.stories([1, 2]), threading.Event()
    site["/photos/1.jpg"] = [lambda handler: asked.set() or Reply(wait=600), photo_bytes(1)]
    configure(tmp_path, contact="desk@example.org", timeout=600, delay=0)
    command = [*COMMAND, "-C", str(tmp_path), "crawl", url]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not asked.wait(0.1):
            assert process.poll() is None, process.stderr.read()
        process.send_signal(signal.SIGINT)
        try:
            errors = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode and all("Crawling" in line for line in errors.strip().splitlines())
    run(tmp_path, url)
    assert column(tmp_path, "caption") == [caption(1), caption(2)]


def test_a_removed_source_gets_no_request(tmp_path, site):
    with Archive(tmp_path, create=True) as archive:
        archive.db.execute("INSERT INTO removed VALUES ('source', ?, '')", (site.stories([1]),))
    assert run(tmp_path, site.url("/feed")).failure.startswith("removed")
    assert not site.hits


def test_wanted_photos_need_their_hash_and_leave_for_a_private_address(tmp_path, site):
    site.stories([1, 2, 3])
    right = hashlib.sha256(photo_bytes(1)).hexdigest()

    def queue():
        with Archive(tmp_path, create=True) as archive:
            return [
                enqueue_photo(
                    archive, Sighting(source="list", image_url=site.url(f"/photos/{number}.jpg")), **options
                )
                for number, options in enumerate([{"sha256": right}, {"sha256": right}, {"named": True}], 1)
            ]

    assert queue() == [True, True, True]
    report = fetch_wanted(tmp_path, delay=0)
    assert (report.photos, report.drops, report.failed) == (0, {"non-public-address": 3}, True)
    assert queue() == [True, True, True]
    site["/photos/1.jpg"] = Reply(status=404)
    report = fetch_wanted(tmp_path, delay=0, allow=[site.origin])
    assert (report.drops, report.failed) == ({"http-404": 1, "wrong-hash": 1}, False)
    assert len(stored_files(tmp_path)) == 1
