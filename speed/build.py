"""Synthetic workspaces before and after one more day, for timing `build`."""

import shutil
from pathlib import Path

from cutline.common.workspace import Workspace
from cutline.dataset import Archive
from speed.harness import Given
from speed.synthetic import LAST_DAY, PAPER_PHOTOS, make_archive, working_copy
from speed.timing import Timing, timed_cutline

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


def beside(workspace: Workspace, root: Path) -> Workspace:
    """An empty workspace that reads the same archive."""
    root.mkdir()
    (other := Workspace(root)).archive.symlink_to(workspace.archive)
    return other
