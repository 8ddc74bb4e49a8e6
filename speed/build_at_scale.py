"""Building at ten times the paper's size.

Cached results stand in for the two stages that handle one item at a time: reading each photo's signature and
analysing each caption. All else is timed: reading the archive and the caches, the search for copies,
comparing each candidate pair's pixels, vocabularies, the fingerprint and the files.

The archive is synthetic, and every file and caption is distinct. One photo in 50 is a picture of 256 px with
a cropped copy. The rest are files of 96 px, whose signatures are real spots dealt out at random, each used
once. Captions are the given ones, with nouns and names added until the vocabularies are about as large as the
paper's.

For the window, the smaller archive's rows are repeated in each of the 26 periods of four weeks before its
own, with the files of its first day, which the window leaves out. So that row measures rows, not more photos.
"""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from cutline.common.workspace import Workspace
from cutline.dataset import Archive, load
from cutline.dataset.archive.tallies import Tallies
from cutline.dataset.captions.recipe import Recipe
from cutline.dataset.duplicates.index import signature_cache
from speed.build import beside, vocabulary_sizes
from speed.harness import Given, Row, Target
from speed.synthetic import DAYS, PAPER_PHOTOS
from speed.synthetic_large import LARGEST, stand_in_archive
from speed.timing import Timing, timed, timed_cutline

EARLIER_PERIODS = 26

_REPEAT = """
    INSERT INTO sightings (identity, sha256, source, image_url, page_url, file_name, caption, credit, alt,
        keywords, split, published, published_source, first_seen)
    SELECT printf('%05d %09d', :days, row), (SELECT sha256 FROM sightings WHERE row = 1 + own.row % :files),
        source, image_url, page_url, file_name, caption, credit,
        alt, keywords, split, strftime('%Y-%m-%dT%H:%M:%S+00:00', published, -:days || ' days'),
        published_source, first_seen
    FROM sightings AS own WHERE row <= :cutoff
"""


def rows(given: Given) -> Iterator[Row]:
    fewer, more = given.pick((560, 5_600), (PAPER_PHOTOS, LARGEST))
    (small, small_time), (large, large_time) = _built(given, fewer), _built(given, more)
    growth = (large_time.wall / more) / (small_time.wall / fewer)
    aim = {"time a photo within n log n": growth <= math.log(more) / math.log(fewer)}
    for workspace, timing, photos, target in (
        (small, small_time, fewer, None),
        (large, large_time, more, given.pick(None, Target(mb=8000, also=aim))),
    ):
        note = f"{timing.wall / photos * 1e6:,.0f} µs a photo; {vocabulary_sizes(workspace)}"
        yield Row("`cutline build`", f"{photos:,} photos", timing, target=target, note=note)
    yield Row("`load`, `.photos` and `.labels` of train", f"{more:,} photos", timed(lambda: _read(large), 2))
    yield _window(given, small)


def _built(given: Given, photos: int) -> tuple[Workspace, Timing]:
    shared = stand_in_archive(given, photos)
    workspace = beside(shared, given.scratch / f"built-{photos}")
    workspace.cache.mkdir()
    for path in (signature_cache(shared), Recipe.of().cache_file(shared)):
        (workspace.cache / path.name).symlink_to(path)
    return workspace, timed_cutline(workspace, "build")


def _read(workspace: Workspace) -> None:
    release = load(workspace)
    release.labels("entire-caption", "train")


def _window(given: Given, recent: Workspace) -> Row:
    """A window of a long archive, beside an archive that holds only those days. Both caches are warm."""
    long, rows = _with_history(recent, given.scratch / "long")
    alone = beside(recent, given.scratch / "alone")
    for workspace in (long, alone):
        workspace.cache.symlink_to(recent.cache)
    ours, theirs = (timed_cutline(workspace, "build", "--window", DAYS - 1) for workspace in (long, alone))
    target = Target(also={"the same fingerprint": load(long).fingerprint == load(alone).fingerprint})
    return Row(
        f"`cutline build --window {DAYS - 1}`", f"{rows:,} rows", ours, "the window alone", theirs, target
    )


def _with_history(recent: Workspace, root: Path) -> tuple[Workspace, int]:
    with Archive(recent) as archive, closing(Archive(root, create=True)) as long:
        archive.db.backup(long.db)
        (long.workspace.archive / "photos").symlink_to(recent.archive / "photos")
        long.db.execute("PRAGMA cache_size = -400000")
        with long.transaction():
            for period in range(1, EARLIER_PERIODS + 1):
                values = {
                    "days": period * DAYS,
                    "cutoff": archive.cutoff(),
                    "files": archive.cutoff() // (2 * DAYS),
                }
                long.db.execute(_REPEAT, values)
        return long.workspace, len(Tallies(long, long.cutoff()))
