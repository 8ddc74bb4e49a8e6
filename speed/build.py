"""Timing `cutline build` on a synthetic archive: cold, after one more day, and with nothing new.

These rows are part of the topic `paper`, which goes on from the same cold build.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from cutline.common.workspace import Workspace
from cutline.dataset import build, load
from speed.harness import Given, Row, Target
from speed.synthetic import DAYS, LAST_DAY, PAPER_PHOTOS, make_archive, working_copy
from speed.timing import Timing, timed, timed_cutline

SMALL_PHOTOS = 1_400


def cold_build(given: Given) -> tuple[Workspace, Timing]:
    """A workspace of one's own, whose first four weeks of 29 days were built with an empty cache."""
    photos = given.pick(SMALL_PHOTOS, PAPER_PHOTOS)
    shared = make_archive(given.kept / f"archive-{photos}", given.photos, given.captions, photos)
    workspace = working_copy(shared, given.scratch / "cold")
    return workspace, timed_cutline(workspace, "build", "--until", LAST_DAY)


def build_rows(given: Given, workspace: Workspace, cold: Timing) -> Iterator[Row]:
    """The row of a `cold_build`, and those of later builds. The workspace stays as it is."""
    photos = given.pick(SMALL_PHOTOS, PAPER_PHOTOS)
    size = f"{photos:,} photos"
    target = given.pick(None, Target(seconds=240, mb=3000))
    yield Row("`cutline build`, cold", size, cold, target=target, note=vocabulary_sizes(workspace))

    days = []
    for attempt in range(given.pick(1, 2)):
        later = beside(workspace, given.scratch / f"later-{attempt}")
        shutil.copytree(workspace.cache, later.cache)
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
