"""What holds after a season of `daily`, or after CUTLINE_DAYS days, against the simulation's own truth."""

import json
import os
from itertools import pairwise
from statistics import mean, median

import pandas as pd
import pytest

from cutline.benchmark.results.history import history
from cutline.dataset import Archive, load
from cutline.dataset.releases import release_names
from tests.crawler.site import Site
from tests.faults.newsroom import FEED_DAYS, morning
from tests.faults.processes import run
from tests.faults.simulation import (
    ALL_DOWN,
    CLOCK_ERRORS,
    NO_CAPTIONS,
    OPTED_OUT,
    PHOTOS_DOWN,
    REDESIGN,
    SEASON,
    WALLS,
    WIRE_DOWN,
    Simulation,
    size,
)
from tests.faults.state import litter

DAYS = int(os.environ.get("CUTLINE_DAYS", SEASON))  # whole seasons, and up to 5 days more


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    with Site() as wire, Site("127.0.0.2") as gazette, Site("127.0.0.3") as herald:
        simulation = Simulation(tmp_path_factory.mktemp("days"), wire, gazette, herald)
        for day in range(DAYS):
            simulation.live(day)
    return simulation


def on(lived, *dates):
    """The days that had a run, and are among these days of a season."""
    return [day for day in lived.days if day % SEASON in dates]


def test_every_photo_that_could_be_had_is_archived_once_as_it_was_last_published(lived):
    with Archive(lived.workspace) as archive:
        photos, every = archive.photos(), archive.photos(superseded=True)
    stories, found = lived.stories, photos.set_index("page_url").to_dict("index")
    assert not {url for url, story in stories.items() if story.is_owed} - found.keys()
    for url, row in found.items():
        story = stories[url]
        assert not story.is_refused and row["sha256"] == story.picture.sha256, story
        assert f"{row['caption']} {row['credit']}".startswith(story.caption.partition(" (")[0]), story
        assert row["published"] == morning(story.day) if story.is_dated else pd.isna(row["published"]), story
    replaced = {(url, one.sha256, text) for url, story in stories.items() for one, text in story.earlier}
    kept = set(every[["page_url", "sha256", "caption"]].itertuples(index=False))
    seen = {row for made in lived.releases.values() for row in made.archived.itertuples(index=False)}
    assert seen <= kept and len(replaced & kept) > DAYS / 10
    files = [path.name for path in (lived.workspace / "archive/photos").glob("*/*")]
    assert set(files) >= set(every["sha256"])
    assert "all is well" in run(lived.folder, "verify").out and not litter(lived.folder)


def test_only_a_whole_outage_fails_a_run_and_status_flags_each_trouble(lived):
    assert [day for day, done in lived.days.items() if done.ended.status] == on(lived, *ALL_DOWN)
    assert all("every source failed" in lived.days[day].ended.error for day in on(lived, *ALL_DOWN))
    wire, gazette, herald = ({day: done.flags[at] for day, done in lived.days.items()} for at in range(3))
    assert [day for day in wire if "failing" in wire[day]] == on(lived, *ALL_DOWN, *WIRE_DOWN)
    assert all("collapsed" in wire[day] for day in on(lived, PHOTOS_DOWN[-1]))
    assert all("collapsed" in gazette[day] for day in on(lived, *NO_CAPTIONS[3:]))
    assert [day for day in herald if "opted-out" in herald[day]] == on(lived, *OPTED_OUT)
    assert not any(wire[day] for day in on(lived, *range(REDESIGN, SEASON)))
    assert {day for day in gazette if gazette[day]} <= set(on(lived, *ALL_DOWN, *NO_CAPTIONS, *CLOCK_ERRORS))
    assert not any(herald[day] for day in on(lived, *range(-4 + SEASON, SEASON)))


def test_no_old_photo_enters_dev_or_test(lived):
    stories, refused = lived.stories, set()
    for name, made in lived.releases.items():
        photos = made.photos
        days = photos.groupby("split")["published"].agg(["min", "max"]).loc[["train", "dev", "gap", "test"]]
        assert all(one[1].date() < other[0].date() for one, other in pairwise(days.to_numpy()))
        assert (days["max"].max() - days["min"].min()).days < 28
        shown = [stories[url] for url in photos["page_url"]]
        assert len({story.picture.original for story in shown}) == len(shown), name
        for story, split in zip(shown, photos["split"], strict=True):
            is_old = morning(story.picture.taken) < days["min"][split]
            assert not (is_old and split in ("dev", "test")), (name, story.url, story.day, story.caption)
        refused |= set(made.excluded["reason"])
    assert refused >= {"file-photo", "old-capture", "duplicate", "near-duplicate"}


def test_every_new_photo_is_in_the_releases_of_its_days(lived):
    stories = lived.stories
    for name, made in lived.releases.items():
        capped = made.excluded["reason"].isin(["story-cap", "publisher-cap"])
        missing = set(made.archived["page_url"]) - {
            *made.photos["page_url"],
            *made.excluded["page_url"][capped],
        }
        for story in map(stories.get, missing):
            is_new = story.is_dated and story.picture.taken == story.day
            is_due = made.photos["published"].min() <= morning(story.day)
            is_withdrawn = made.day % SEASON in OPTED_OUT and story in lived.herald.stories
            is_unborn = made.day % SEASON in CLOCK_ERRORS and story.day > made.day - 7  # by a clock behind
            assert not (is_new and is_due) or is_withdrawn or is_unborn, (name, story.url, story.day)


def test_a_correction_reaches_the_next_release_that_can_know_of_it(lived):
    stories, checked = lived.stories, 0
    for made in lived.releases.values():
        for row in made.photos.itertuples():
            story = stories[row.page_url]
            is_walled = any(day % SEASON in (*WALLS, *ALL_DOWN) for day in (made.day, story.changed))
            if story.earlier and made.day >= story.changed + 2 * FEED_DAYS * is_walled:
                assert (row.sha256, row.caption) == (story.picture.sha256, story.caption), made.day
                checked += 1
    assert checked > DAYS


def test_an_opt_out_holds_from_its_first_day_and_no_wall_is_taken_for_news(lived):
    herald, stories = lived.herald.site.origin, lived.stories
    for day in on(lived, *OPTED_OUT):
        assert not [path for path in lived.days[day].requests[2] if path.startswith("/photos")]
    for name, made in lived.releases.items():
        assert made.photos["page_url"].str.startswith(herald).any() != (made.day % SEASON in OPTED_OUT), name
        for url, sha256 in zip(made.photos["page_url"], made.photos["sha256"], strict=True):
            pictures = stories[url].picture, *(picture for picture, _ in stories[url].earlier)
            assert sha256 in {picture.sha256 for picture in pictures}, (name, url)


def test_history_has_every_release_and_an_old_one_can_be_made_again(lived):
    editions = history(load(lived.workspace)).editions
    assert {edition.name for edition in editions} == lived.releases.keys() and len(editions) > DAYS * 5 / 6
    page = (lived.workspace / "site/history.html").read_text()
    assert all(name in page for name in lived.releases)

    name = min(lived.releases.keys() - release_names(lived.workspace))
    (published,) = next(edition for edition in editions if edition.name == name).results.values()
    run(lived.folder, "build", "--from", name)
    assert load(lived.workspace, name).fingerprint == lived.releases[name].fingerprint
    (again,) = json.loads(run(lived.folder, "bench", "--release", name, "--json").out)
    assert again["metrics"] == published.metrics


def test_a_days_work_and_the_room_for_releases_stay_bounded(lived):
    """The CPU time is printed and not judged, since it depends on what else the machine does."""
    seasons = [
        [done for day, done in lived.days.items() if day // SEASON == number]
        for number in range(DAYS // SEASON)
    ]
    for number, days in enumerate(seasons, 1):
        seconds = median(done.ended.cpu_seconds for done in days)
        print(f"season {number}: a median of {seconds:.2f} s of CPU a day")

    # These days have a full window, and thin a release each.
    early, late = seasons[0][38:42], seasons[-1][-4:]
    assert max(done.request_count for done in late) < 2 * min(done.request_count for done in early)
    assert mean(done.ended.writes for done in late) <= 1.4 * mean(done.ended.writes for done in early)
    kept = (
        DAYS // 30 + DAYS // SEASON
    )  # each month's first release, and those that a clock dated a year ahead
    assert late[-1].size <= (1.1 + kept / 30) * early[-1].size
    for days in seasons[2:]:  # each has the troubles of the second
        assert sum(done.request_count for done in days) <= 1.05 * sum(
            done.request_count for done in seasons[1]
        )
        assert sum(done.ended.writes for done in days) <= 1.1 * sum(done.ended.writes for done in seasons[1])
    assert len(release_names(lived.workspace)) <= 33 + kept
    thinned = list((lived.workspace / "thinned").iterdir())
    assert size(*thinned) / len(thinned) < 15_000
