"""Timing `cutline build` on a synthetic archive: cold, after one more day, and with nothing new.

These rows are part of the topic `paper`, which goes on from the same cold build.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from cutline.common.workspace import Workspace
from cutline.dataset import Archive, build, load
from speed.harness import Given, Row, Target
from speed.synthetic import DAYS, LAST_DAY, PAPER_PHOTOS, make_archive, working_copy
from speed.timing import Timing, timed, timed_cutline

SMALL_PHOTOS = 1_400


def cold_build(given: Given) -> tuple[Workspace, Timing]:
    """A workspace of one's own, with the first four weeks of 29 days, built with an empty cache."""
    workspace = four_weeks(whole_archive(given), given.scratch / "cold")
    return workspace, timed_cutline(workspace, "build")


def four_weeks(whole: Workspace, root: Path) -> Workspace:
    """A copy without the extra day. `--until` would not do: a build reads every photo in the archive."""
    with Archive(workspace := working_copy(whole, root)) as archive:
        archive.db.execute("DELETE FROM sightings WHERE date(published) > ?", (LAST_DAY.isoformat(),))
    return workspace


def one_more_day(built: Workspace, whole: Workspace, root: Path) -> Workspace:
    """A copy of `four_weeks` as its build left it, to which the extra day has been added."""
    with Archive(built) as archive, Archive(root, create=True) as later:
        archive.db.backup(later.db)
    add_extra_day(later.workspace, whole)
    later.workspace.photos.symlink_to(built.photos)
    shutil.copytree(built.cache, later.workspace.cache)
    return later.workspace


def add_extra_day(workspace: Workspace, whole: Workspace) -> None:
    with Archive(workspace) as archive:
        archive.db.execute("ATTACH ? AS whole", (str(whole.database),))
        query = "INSERT INTO sightings SELECT * FROM whole.sightings WHERE date(published) > ?"
        archive.db.execute(query, (LAST_DAY.isoformat(),))


def whole_archive(given: Given) -> Workspace:
    photos = given.pick(SMALL_PHOTOS, PAPER_PHOTOS)
    return make_archive(given.kept / f"archive-{photos}", given.photos, given.captions, photos)


def build_rows(given: Given, workspace: Workspace, cold: Timing) -> Iterator[Row]:
    """The row of a `cold_build`, and those of later builds. The workspace stays as it is."""
    photos = given.pick(SMALL_PHOTOS, PAPER_PHOTOS)
    size = f"{photos:,} photos"
    target = given.pick(None, Target(seconds=240, mb=3000))
    yield Row("`cutline build`, cold", size, cold, target=target, note=vocabulary_sizes(workspace))

    days = []
    for attempt in range(given.pick(1, 2)):
        later = one_more_day(workspace, whole_archive(given), given.scratch / f"later-{attempt}")
        days.append((timed_cutline(later, "build"), later))
    next_day, later = min(days, key=lambda day: day[0].wall)
    work, more = "`cutline build`, one more day", f"{photos // DAYS:,} more"
    yield Row(work, more, next_day, "cold", cold, given.pick(None, Target(faster=10)))
    yield Row("`cutline build`, nothing new", size, timed_cutline(later, "build"), "cold", cold)
    yield Row("`build`, nothing new", size, timed(lambda: build(later)), "cold", cold)


def beside(workspace: Workspace, root: Path) -> Workspace:
    """An empty workspace that reads the same archive."""
    root.mkdir()
    (other := Workspace(root)).archive.symlink_to(workspace.archive)
    return other


def vocabulary_sizes(workspace: Workspace) -> str:
    sizes = (f"{one.terms:,}" for one in load(workspace).manifest.vocabularies.values())
    return f"vocabularies of {' / '.join(sizes)}"
