"""Days of `daily` against three synthetic newsrooms. The same troubles come back every season of 60 days."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import count

import pandas as pd
import time_machine

from cutline.crawler.sources.status import status
from cutline.dataset import Archive, load
from cutline.dataset.releases import release_names
from tests.crawler.site import Reply
from tests.faults.commands import START
from tests.faults.desk import caption, configure
from tests.faults.newsroom import COPIES, Newsroom, Picture, figure, redesigned
from tests.faults.processes import Ended, run

SEASON = 60

# By the day of the season.
ALL_DOWN = range(12, 14)  # every connection is dropped
MACHINE_OFF = range(36, 38)
CLOCK_ERRORS = {9: timedelta(days=365), 26: timedelta(days=-6)}
WIRE_DOWN = range(20, 25)  # 503, for longer than its feed remembers
PHOTOS_DOWN = range(28, 33)  # 500 for the wire's photos, until after their articles have left the feed
REDESIGN = 41  # from now on, the wire has no <figure>
NO_CAPTIONS = range(45, 55)  # the gazette's photos have none
OPTED_OUT = range(48, 53)  # the herald


def notice(heading, more=""):
    picture = "<figure><img src=/lock.jpg><figcaption>A padlock on a harbour gate.</figcaption></figure>"
    return f"<!doctype html><title>{heading}</title><h1>{heading}</h1>{picture}{more}"


# What the herald answers in place of its articles.
WALLS = {
    **dict.fromkeys((5, 6), notice("We value your privacy", "<button>Accept all cookies</button>")),
    **dict.fromkeys(range(16, 20), Reply(notice("Just a moment..."), status=403)),
    30: notice("Down for maintenance"),
    33: notice("Ahoy there"),  # which only its sameness gives away
}
# How the herald opts out, by the season.
OPT_OUTS = (
    {"/robots.txt": "User-agent: *\nContent-Signal: ai-train=no\nAllow: /\n"},
    {"/robots.txt": "User-agent: Cutline\nDisallow: /\n"},
    {"/.well-known/tdmrep.json": '[{"location": "/", "tdm-reservation": 1}]'},
)
# Captions that give away a photo which no newsroom has shown before.
OLD_CAPTIONS = (
    "FILE - {}",
    "{} (AP Photo/Eva Ito, File)",
    "In this Jan. 5, 2019 photo, {}",
    "{}",  # its file has the date
)
# Days after which a photo is sent again: within a release's days, before them, and after its cache has gone.
RESENT_AFTER = (8, 40, 100, 300)


@dataclass(frozen=True)
class Day:
    """What one run did, and what it left."""

    ended: Ended
    flags: list[set[str]]  # of each newsroom
    requests: list[list[str]]  # likewise
    size: int  # of the releases, the results and the site

    @property
    def request_count(self):
        return sum(map(len, self.requests))


@dataclass(frozen=True)
class Made:
    """A release, as it was on the day on which it was made."""

    day: int
    fingerprint: str
    photos: pd.DataFrame
    excluded: pd.DataFrame
    archived: pd.DataFrame


def size(*folders):
    return sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file())


class Simulation:
    def __init__(self, folder, wire, gazette, herald):
        self.folder, self.workspace, self.numbers = folder, folder / "workspace", count()
        self.wire, self.gazette = Newsroom(wire, self.numbers), Newsroom(gazette, self.numbers)
        self.herald = Newsroom(herald, self.numbers, dates_in_feed=True)
        self.newsrooms = self.wire, self.gazette, self.herald
        self.days, self.releases = {}, {}
        configure(folder, *(newsroom.site.url("/feed") for newsroom in self.newsrooms))

    @property
    def stories(self):
        return {story.url: story for newsroom in self.newsrooms for story in newsroom.stories}

    def live(self, day):
        self.publish(day)
        self.publish_old_photos(day)
        self.correct(day)
        if day % SEASON not in MACHINE_OFF:
            self.serve(day)
            self.work(day)

    def publish(self, day):
        date = day % SEASON
        for _ in range(2):
            self.wire.publish(day, layout=redesigned if date >= REDESIGN else figure)
            self.gazette.publish(day, text="" if date in NO_CAPTIONS else None)
            self.herald.publish(day)
        self.herald.publish(day, is_dated=date % 10 != 9, is_refused=date % 10 == 4)

    def publish_old_photos(self, day):
        """The wire runs a file photo or, with no sign of its age, a photo that was published before."""
        turn, kind = divmod(day, 4)
        if kind == 1:
            picture, text = Picture.new(next(self.numbers), -1000), OLD_CAPTIONS[turn % len(OLD_CAPTIONS)]
            picture = picture.with_capture_date() if text == "{}" else picture
            self.wire.publish(day, picture, text.format(caption(picture.original)))
        if kind == 3 and (ages := [age for age in RESENT_AFTER if age <= day]):
            first = self.wire.of(day - ages[turn % len(ages)])[0]
            if first.is_owed:  # no crawler can know what it was never shown
                self.wire.publish(day, COPIES[turn % len(COPIES)](first.picture))
        if day % 10 == 7 and day > 8 and (undated := self.herald.of(day - 8)[2]).is_owed:
            self.wire.publish(day, undated.picture)
        if day % 10 == 6 and day > 8 and (swapped := self.herald.of(day - 15)[1:2]) and swapped[0].earlier:
            self.wire.publish(day, swapped[0].earlier[0][0])

    def correct(self, day):
        """The herald names another person in a caption, or swaps a photo, in an article of two days ago."""
        if day < 2 or day % SEASON in OPTED_OUT:
            return
        story, other = self.herald.of(day - 2)[:2]
        if day % 3 == 0:
            story.correct(day, caption=f"Samuel Carver {story.caption.split(' ', 2)[2]}")
        if day % 20 == 3:
            other.correct(day, picture=Picture.new(next(self.numbers), other.day))

    def serve(self, day):
        season, date = divmod(day, SEASON)
        dropped = (lambda handler: None) if date in ALL_DOWN else None
        self.wire.serve(
            day,
            outage=Reply(status=503) if date in WIRE_DOWN else dropped,
            photos=Reply(status=500) if date in PHOTOS_DOWN else None,
        )
        self.gazette.serve(day, outage=dropped)
        rules = OPT_OUTS[season % len(OPT_OUTS)] if date in OPTED_OUT else None
        self.herald.serve(day, outage=dropped, wall=WALLS.get(date), rules=rules)

    def work(self, day):
        now, earlier = START + timedelta(days=day), set(release_names(self.workspace))
        with time_machine.travel(now):  # the newsrooms' clocks are right
            wrong = CLOCK_ERRORS.get(day % SEASON, timedelta())
            ended = run(self.folder, "daily", now=now + wrong, check=False)
        self.days[day] = Day(
            ended,
            [set(source.flags) for source in self.in_order(status(self.workspace, now=now).sources)],
            [newsroom.site.paths() for newsroom in self.newsrooms],
            size(*(self.workspace / name for name in ("releases", "results", "site"))),
        )
        for newsroom in self.newsrooms:
            newsroom.site.hits.clear()
        for name in set(release_names(self.workspace)) - earlier:
            release = load(self.workspace, name)
            with Archive(self.workspace) as archive:
                archived = archive.photos()[["page_url", "sha256", "caption"]]
            excluded = pd.read_parquet(release.file("excluded.parquet"))
            self.releases[name] = Made(day, release.fingerprint, release.photos, excluded, archived)
        print(f"day {day}: status {ended.status}, {ended.cpu_seconds:.2f} s of CPU, {ended.writes} writes")

    def in_order(self, sources):
        by_url = {source.source: source for source in sources}
        return [by_url[newsroom.site.url("/feed")] for newsroom in self.newsrooms]
