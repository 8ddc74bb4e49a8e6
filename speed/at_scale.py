"""At ten times the paper's size.

Each row is beside ten times the time of the same work on a tenth of the photos, so a ratio near 1 or above
means that time grows as the job does. Cached synthetic results stand in for reading each photo and analysing
each caption. Submissions are of the vocabulary `named-entity`.
"""

import math
from collections.abc import Iterator

from speed.harness import Given, Row, Target
from speed.stand_ins import built, submission, timed_retrieval
from speed.synthetic import PAPER_PHOTOS
from speed.synthetic_large import LARGEST
from speed.timing import Timing, timed_cutline

WORDS = "named-entity"


def rows(given: Given) -> Iterator[Row]:
    fewer, more = given.pick((560, 5_600), (PAPER_PHOTOS, LARGEST))
    tenth, whole = _timings(given, fewer), _timings(given, more)
    for work, ours in whole.items():
        theirs = tenth[work].scaled(more / fewer)
        aim = {"within n log n": ours.wall <= theirs.wall * math.log(more) / math.log(fewer)}
        yield Row(work, f"{more:,} photos", ours, "10 × a tenth", theirs, given.pick(None, Target(also=aim)))


def _timings(given: Given, photos: int) -> dict[str, Timing]:
    (workspace, build), words = built(given, photos), ("--vocabulary", WORDS)
    timings = {"`cutline build`": build, "`cutline bench --task retrieval`": timed_retrieval(workspace)}
    for name in ("one", "other"):
        file = submission(workspace, WORDS, given.scratch / f"{name}.parquet")
        timings["`cutline submit`"] = timed_cutline(workspace, "submit", file, *words)
    return timings | {"`cutline compare`": timed_cutline(workspace, "compare", "one", "other", *words)}
