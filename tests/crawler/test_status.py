import json
from datetime import UTC, datetime, timedelta

import pytest

from cutline.common.errors import CutlineError, Rejected
from cutline.crawler.sources.configuration import add_sources, source_at
from cutline.crawler.sources.status import Run, backlog, collapse, status
from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.archive.queue import enqueue_photo
from tests.crawler.site import Reply, feed
from tests.crawler.support import run
from tests.support import photo_bytes

NOW = datetime(2024, 3, 10, 9, tzinfo=UTC)
FEED = "https://quay.example/feed"


def daily(*yields):
    """One run a day, for each (articles, photos), or (articles, photos, waiting)."""
    return [Run((NOW + timedelta(days=n)).isoformat(), "", *each) for n, each in enumerate(yields)]


USUAL, QUIET = (20, 30), (0, 0)


@pytest.mark.parametrize(
    ("runs", "why"),
    [
        (daily(USUAL, (20, 0)), "0 photos from 20 articles since 2024-03-11, against 1.5 an article before"),
        (daily(*[USUAL] * 5, (20, 2), (20, 1)), "3 photos from 40 articles since 2024-03-15"),
        (daily(*[USUAL] * 5, *[QUIET] * 3), "0 photos since 2024-03-15, against 30 a day before"),
        (daily(*[USUAL] * 5, *[QUIET] * 300), "since 2024-03-1"),
    ],
    ids=["redesign", "partial-redesign", "dead-feed", "long-dead"],
)
def test_collapses(runs, why):
    assert why in collapse(runs)


@pytest.mark.parametrize(
    "runs",
    [
        daily(),
        daily(*[USUAL] * 5, QUIET, QUIET),
        daily((2000, 3000), *[USUAL] * 6),
        daily(*[USUAL] * 5, (900, 1400), *[USUAL] * 4),
        daily(*[USUAL] * 5, *[QUIET] * 30, USUAL),
        daily(*[USUAL] * 5, (2, 0)),
        daily(*[(1, 1), QUIET, QUIET] * 5, QUIET, QUIET),
        daily(USUAL) + daily(QUIET) * 10,
        daily(*[USUAL] * 5, (20, 0), (0, 30)),
        daily((2, 60), *[USUAL] * 4),
        daily((900, 1400, 3000), (900, 1400, 2000), (900, 1400, 1000), (900, 1400), *[USUAL] * 4),
    ],
    ids=[
        "new",
        "weekend",
        "backlog",
        "backfill",
        "recovered",
        "chance",
        "sparse",
        "same-day",
        "late-photos",
        "rich-start",
        "long-backlog",
    ],
)
def test_no_collapse(runs):
    assert collapse(runs) == ""


@pytest.mark.parametrize(
    ("waiting", "grows"),
    [((0, 40, 90), True), ((900, 500, 100), False), ((50, 50, 50), False), ((1, 2, 3), False)],
)
def test_a_backlog_is_flagged_while_it_grows(waiting, grows):
    assert bool(backlog(daily(*((*USUAL, count) for count in waiting)))) == grows


def test_counts_drops_and_flags(tmp_path):
    add_sources(tmp_path, [source_at(FEED, "Quay"), source_at("https://new.example/")])
    with Archive(tmp_path, create=True) as archive:
        files = [archive.store(photo_bytes(n)) for n in range(4)]
        for file, days_ago in zip(files, (0, 0, 2, 40), strict=True):
            archive.add(file, Sighting(source=FEED, first_seen=NOW - timedelta(days=days_ago)))
        archive.add(files[0], Sighting(source="mine.csv", file_name="a.jpg", first_seen=NOW))
        archive.db.execute("INSERT INTO withheld VALUES (?, 'placeholder', 0)", (files[1].sha256,))
        for row in ("2", "3"):
            archive.reject("mine.csv", row, Rejected("missing-file"))
        enqueue_photo(archive, Sighting(source=FEED, image_url="https://quay.example/a.jpg"))
        archive.db.execute(
            "INSERT INTO runs (source, started_at, finished_at, failure, articles, photos, waiting, drops)"
            " VALUES (?1, ?2, ?2, 'http-503', 0, 0, 1, ?3)",
            (FEED, "2024-03-06T03:30:00+00:00", json.dumps({"noai": 3})),
        )

    found = status(tmp_path, days=3, now=NOW)
    quay, new, mine = found.sources
    assert (found.photos, found.sightings) == (3, 4)
    assert (quay.name, quay.photos) == ("Quay", 3)
    assert quay.by_day == {"2024-03-08": 1, "2024-03-09": 0, "2024-03-10": 1}
    assert (quay.last_drops, quay.waiting) == ({"noai": 3}, {"not-tried-yet": 1})
    assert quay.flags == {"failing": "http-503", "stale": "no crawl has finished since 2024-03-06"}
    assert (new.photos, new.last_crawl, list(new.flags)) == (0, None, ["never-crawled"])
    assert (mine.photos, mine.drops, mine.flags) == (1, {"missing-file": 2}, {})


def flags_after_crawl(workspace, url):
    run(workspace, url)
    return status(workspace).sources[0].flags


@pytest.mark.parametrize("code", [503, 404])
def test_a_source_whose_articles_all_fail_is_failing(tmp_path, site, code):
    url = site.stories(range(3))
    site.routes |= {f"/news/{number}": Reply(status=code) for number in range(3)}
    why = f"none of its new articles could be read (http-{code} 3)"
    assert flags_after_crawl(tmp_path, url) == {"failing": why}
    assert flags_after_crawl(tmp_path, url).keys() == {"failing" if code == 503 else "no-photos"}


def test_one_article_that_stays_down_is_no_failure_until_the_next_does_too(tmp_path, site):
    url = site.stories(range(2))
    site["/news/1"] = site["/news/2"] = Reply(status=503)
    assert flags_after_crawl(tmp_path, url) == flags_after_crawl(tmp_path, url) == {}
    site["/feed"] = feed(*(site.url(f"/news/{number}") for number in range(3)))
    assert "http-503 2" in flags_after_crawl(tmp_path, url)["failing"]


def test_a_source_whose_photos_all_fail_is_flagged(tmp_path, site):
    url = site.stories([1])
    site["/photos/1.jpg"] = Reply(status=503)
    assert "(http-503 1)" in flags_after_crawl(tmp_path, url)["no-photos"]


def test_a_folder_that_is_no_workspace_is_left_alone(tmp_path):
    with pytest.raises(CutlineError, match="no archive"):
        status(tmp_path)
    assert not list(tmp_path.iterdir())
