"""From a release to its results.

The release is synthetic, with about 4,000 words. Its features and embeddings are synthetic too, and already
cached. A submission holds 100 random scores for each photo; the first also pays for the words' categories.
"""

from collections.abc import Iterator

from speed.harness import Given, Row, Target
from speed.stand_ins import cache_grid_features, released, submission, timed_retrieval
from speed.synthetic import PAPER_PHOTOS
from speed.timing import timed_cutline

WORDS = "entire-caption"


def rows(given: Given) -> Iterator[Row]:
    photos, folder = given.pick(560, PAPER_PHOTOS), given.scratch
    workspace = released(given, given.large)
    cache_grid_features(given, workspace)
    size, minute, words = f"{photos:,} photos", given.pick(None, Target(seconds=60)), ("--vocabulary", WORDS)

    def row(work: str, *arguments: object, target: Target | None = None) -> Row:
        return Row(work, size, timed_cutline(workspace, *arguments), target=target)

    yield Row("`cutline bench --task retrieval`", size, timed_retrieval(workspace), target=minute)
    nearest = "bench", "--task", "captioning", "--model", "nearest-caption"
    yield row("`cutline bench --task captioning`, `nearest-caption`", *nearest)
    one, other = (submission(workspace, WORDS, folder / f"{name}.parquet") for name in ("one", "other"))
    yield row("`cutline submit`, the first", "submit", one, *words)
    yield row("`cutline submit`", "submit", other, *words, target=minute)
    yield row("`cutline compare`", "compare", "one", "other", *words, target=minute)
    yield row("`cutline drift`", "drift", *words)

    timed_cutline(workspace, "export", folder / "task", "--format", "csv", "--hide-test")
    dev = submission(workspace, WORDS, folder / "dev.parquet", "dev")
    yield row("`cutline score`", "score", folder / "task", dev, *words)
