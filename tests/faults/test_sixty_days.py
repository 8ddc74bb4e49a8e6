"""Two months of `daily` against two synthetic newsrooms that change and fail."""

import hashlib
import io
import json
from datetime import timedelta
from itertools import count, pairwise

import pytest
from PIL import Image

from cutline.benchmark.results.history import history
from cutline.crawler.sources.status import status
from cutline.dataset import Archive, load
from cutline.dataset.releases import release_names
from tests.crawler.site import PROSE, Reply, Site, article, feed
from tests.faults.commands import START
from tests.faults.desk import caption, configure
from tests.faults.processes import ROUNDS, run
from tests.faults.state import litter
from tests.support import photo_bytes

DAYS = 60 if ROUNDS == 1 else 150
FEED_DAYS = 3  # then an article leaves the feed

ALL_DOWN = range(12, 14)  # every connection is dropped
WIRE_DOWN = range(20, 25)  # 503, for longer than its feed remembers
PHOTOS_DOWN = range(28, 33)  # 500 for the wire's photos, until after their articles have left the feed
MACHINE_OFF = range(36, 38)
REDESIGN = 41  # from now on, the wire has no <figure>
NO_CAPTIONS = range(45, 55)  # the gazette's photos have none


class Newsroom:
    """Publishes two stories a day, and knows what a crawler could have had from it."""

    def __init__(self, site, numbers):
        self.site, self.numbers = site, numbers
        self.stories, self.photos, self.reachable = [], {}, set()

    def publish(self, day, layout, resend=None):
        for photo in (None, None, resend)[: 2 + bool(resend)]:
            number = next(self.numbers)
            self.photos[number] = photo or photo_bytes(number)
            self.stories.append((day, number, layout(f"/photos/{number}.jpg", caption(number), day)))

    def serve(self, day, *, outage=None, photos=None):
        listed = [(number, page) for at, number, page in self.stories if at > day - FEED_DAYS]
        routes = {f"/news/{number}": page for _, number, page in self.stories}
        routes |= {f"/photos/{number}.jpg": photos or data for number, data in self.photos.items()}
        routes["/feed"] = feed(*(self.site.url(f"/news/{number}") for number, _ in listed))
        self.site.routes = dict.fromkeys([*routes, "/robots.txt"], outage) if outage else routes
        if not outage:
            self.reachable |= {number for number, page in listed if caption(number) in page}

    def expected(self):
        return [
            (self.site.url(f"/news/{n}"), hashlib.sha256(self.photos[n]).hexdigest(), caption(n))
            for n in self.reachable
        ]


def figure(url, text, day):
    return article((url, text), published=(START + timedelta(days=day, hours=-3)).isoformat())


def redesigned(url, text, day):
    page = figure(url, text, day).replace("<figure>", '<div class="media">').replace("</figure>", "</div>")
    return page.replace("<figcaption>", '<p class="media__caption">').replace("</figcaption>", "</p>")


def uncaptioned(url, text, day):
    return figure(url, "", day).replace(PROSE, f"<h2>More</h2>{PROSE}")


def smaller(data):
    buffer = io.BytesIO()
    Image.open(io.BytesIO(data)).resize((216, 144)).save(buffer, "JPEG", quality=70)
    return buffer.getvalue()


def size(*folders):
    return sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file())


class Simulation:
    def __init__(self, folder, wire, gazette):
        self.folder, self.workspace = folder, folder / "workspace"
        numbers = count()
        self.wire, self.gazette = Newsroom(wire, numbers), Newsroom(gazette, numbers)
        self.original = {}  # of each resent photo, by its article's number
        self.ended, self.flags, self.requests, self.releases, self.sizes = {}, {}, {}, {}, {}
        configure(folder, wire.url("/feed"), gazette.url("/feed"))

    def live(self, day):
        wire, gazette = self.wire, self.gazette
        resend = None
        if day % 4 == 3 and day > 8:  # a photo of eight days ago: by turns the same bytes, and smaller
            first = next(number for at, number, _ in wire.stories if at == day - 8)
            resend = wire.photos[first] if day % 8 == 3 else smaller(wire.photos[first])
        wire.publish(day, redesigned if day >= REDESIGN else figure, resend)
        if resend:
            self.original[max(wire.photos)] = first
        gazette.publish(day, uncaptioned if day in NO_CAPTIONS else figure)
        if day in MACHINE_OFF:
            return
        dropped = (lambda handler: None) if day in ALL_DOWN else None
        wire.serve(
            day,
            outage=Reply(status=503) if day in WIRE_DOWN else dropped,
            photos=Reply(status=500) if day in PHOTOS_DOWN else None,
        )
        gazette.serve(day, outage=dropped)
        self.work(day)

    def work(self, day):
        now, sites = START + timedelta(days=day), (self.wire.site, self.gazette.site)
        self.ended[day] = run(self.folder, "daily", now=now, check=False)
        self.flags[day] = [set(source.flags) for source in status(self.workspace, now=now).sources]
        self.requests[day] = sum(len(site.hits) for site in sites)
        for site in sites:
            site.hits.clear()
        if release_names(self.workspace):
            release = load(self.workspace)
            self.releases[release.name] = release.fingerprint, release.photos
        self.sizes[day] = size(*(self.workspace / name for name in ("releases", "results", "site")))
        print(day, f"{self.ended[day].cpu_seconds:.2f} s", self.ended[day].writes, self.sizes[day])


@pytest.fixture(scope="module")
def lived(tmp_path_factory):
    with Site() as wire, Site() as gazette:
        simulation = Simulation(tmp_path_factory.mktemp("days"), wire, gazette)
        for day in range(DAYS):
            simulation.live(day)
    return simulation


def test_every_photo_that_could_be_had_is_archived_once(lived):
    with Archive(lived.workspace) as archive:
        rows = archive.db.execute("SELECT page_url, sha256, caption FROM sightings").fetchall()
    assert sorted(rows) == sorted(lived.wire.expected() + lived.gazette.expected())
    files = [path.name for path in (lived.workspace / "archive/photos").glob("*/*")]
    assert sorted(files) == sorted({sha256 for _, sha256, _ in rows})
    assert "all is well" in run(lived.folder, "verify").out and not litter(lived.folder)


def test_only_a_whole_outage_fails_a_run_and_status_flags_each(lived):
    assert [day for day, ended in lived.ended.items() if ended.status] == list(ALL_DOWN)
    assert all("every source failed" in lived.ended[day].error for day in ALL_DOWN)
    wire, gazette = ({day: flags[at] for day, flags in lived.flags.items()} for at in range(2))
    assert [day for day in wire if "failing" in wire[day]] == [*ALL_DOWN, *WIRE_DOWN]
    assert "collapsed" in wire[PHOTOS_DOWN[-1]]
    assert all("collapsed" in gazette[day] for day in NO_CAPTIONS[3:])
    assert not any(wire[day] for day in wire if day >= REDESIGN)
    assert not any(gazette[day] for day in gazette if day not in (*ALL_DOWN, *NO_CAPTIONS))


def test_no_release_leaks(lived):
    resent = 0
    for _, photos in lived.releases.values():
        days = photos.groupby("split")["published"].agg(["min", "max"]).loc[["train", "dev", "gap", "test"]]
        assert all(one[1].date() < other[0].date() for one, other in pairwise(days.to_numpy()))
        assert (days["max"].max() - days["min"].min()).days < 28
        numbers = [int(url.rpartition("/")[2]) for url in photos["page_url"]]
        pictures = [lived.original.get(number, number) for number in numbers]
        assert len(set(pictures)) == len(pictures)
        resent += len(set(pictures) & set(lived.original.values()))
    assert resent


def test_history_has_every_release_and_an_old_one_can_be_made_again(lived):
    editions = history(load(lived.workspace)).editions
    assert [edition.name for edition in editions] == list(lived.releases) and len(editions) > DAYS - 10
    page = (lived.workspace / "site/history.html").read_text()
    assert all(name in page for name in lived.releases)

    name = min(lived.releases.keys() - release_names(lived.workspace))
    (published,) = next(edition for edition in editions if edition.name == name).results.values()
    run(lived.folder, "build", "--from", name)
    assert load(lived.workspace, name).fingerprint == lived.releases[name][0]
    (again,) = json.loads(run(lived.folder, "bench", "--release", name, "--json").out)
    assert again["metrics"] == published.metrics


def test_a_days_work_and_the_room_for_releases_stay_bounded(lived):
    def most(values, days):
        return max(values[day] for day in days)

    early, late = range(39, 45), range(DAYS - 4, DAYS)  # both have a full window, and thin a release a day
    writes = {day: ended.writes for day, ended in lived.ended.items()}
    assert most(lived.requests, late) <= most(lived.requests, early)
    assert most(writes, late) <= 1.2 * most(writes, early)
    assert most(lived.sizes, late) <= (1.1 + DAYS / 900) * most(lived.sizes, early)
    assert len(release_names(lived.workspace)) <= 33 + DAYS // 30
    thinned = list((lived.workspace / "thinned").iterdir())
    assert size(*thinned) / len(thinned) < 15_000
