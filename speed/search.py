"""Searching a folder.

The folder holds empty files, whose index is written directly, with synthetic vectors and the given captions;
a search opens no indexed file. The real SigLIP 2 reads each new query: 1, 2 or 12 words of a caption. The
command also looks at every file for changes, and is the median of 3. A query of 60 hits on an open index, as
in the app, is the median of 9.
"""

import hashlib
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from cutline.benchmark import Hit, SearchIndex
from cutline.benchmark.fitting.inputs import EMBEDDINGS, input_version
from cutline.benchmark.tagging.searching.holdings import Description, FolderPhotos, word_codes_of
from cutline.benchmark.tagging.searching.shards import new_shard, write_shard
from cutline.benchmark.tagging.searching.store import Store, Vectoriser
from cutline.common.workspace import Workspace
from cutline.models.features.encoder import SIGLIP
from speed.harness import Given, Row, Target
from speed.harness.given import column
from speed.timing import Timing, timed, timed_cutline

WIDTH, SHARD_PHOTOS, FOLDER_PHOTOS = 768, 10_000, 500


def fill(workspace: Workspace, folder: Path, count: int, captions: list[str]) -> None:
    """Make the files, and the index that they would have."""
    for start in range(0, count, FOLDER_PHOTOS):
        (subfolder := folder / str(start)).mkdir(parents=True)
        for number in range(FOLDER_PHOTOS):
            (subfolder / f"IMG_{number:04}.jpg").touch()
    photos, kind, random = FolderPhotos(workspace, folder), EMBEDDINGS + SIGLIP, np.random.default_rng(0)
    home = Store(workspace, photos, Vectoriser(input_version(kind), kind)).home
    codes = {caption: word_codes_of(Hit(folder, caption=caption)) for caption in captions}
    waiting = zip(photos.listing().items(), cycle(captions))
    while batch := list(islice(waiting, SHARD_PHOTOS)):
        described = [
            Description(Hit(folder, name=name, caption=caption, sha256=digest(name)), codes[caption])
            for (_, name), caption in batch
        ]
        vectors = random.standard_normal((len(batch), WIDTH), np.float32) + np.float32(1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        write_shard(home, new_shard([key for (key, _), _ in batch], described, vectors))


def digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def median(runs: list[Timing]) -> Timing:
    return sorted(runs, key=lambda run: run.wall)[len(runs) // 2]


def rows(given: Given) -> Iterator[Row]:
    workspace, folder = Workspace(given.scratch / "workspace"), given.scratch / "photos"
    count, captions = given.pick(500, 100_000), column(given.captions, "caption")[:5000]
    fill(workspace, folder, count, captions)
    starts = zip(captions[:: max(len(captions) // 12, 1)], cycle((1, 2, 12)))
    queries, size = [" ".join(text.split()[3 : 3 + words]) for text, words in starts], f"{count:,} photos"
    runs = [timed_cutline(workspace, "search", "--folder", folder, "--", query) for query in queries[:3]]
    yield Row("`cutline search`", size, median(runs), target=Target(seconds=2))
    index = SearchIndex(workspace, folder=folder)
    index.query("harbour")
    runs = [timed(partial(index.query, query, 60)) for query in queries[3:12]]
    slowest = f"slowest {max(run.wall for run in runs) * 1000:.0f} ms"
    yield Row("`SearchIndex.query`", size, median(runs), target=Target(seconds=0.2), note=slowest)
