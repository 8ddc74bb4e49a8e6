"""Releases, submissions and the site.

The release is that of a synthetic archive of small photos, and the words are those of whole captions. `bench`
runs the `frequency` model, so its time is all that surrounds a model, most of it the training photos' grid
features, by which words get their categories. The submission is a Parquet file of 100 random scores for each
test photo. `serve` is timed from its start until its first page has come, which includes writing the site.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd

from cutline.benchmark import bench, compare, report, submit
from cutline.dataset import Release, load
from speed.harness import Given, Row
from speed.stand_ins import released
from speed.timing import timed, timed_cutline

WORDS = "entire-caption"
SUBMITTED = 100


def write_submission(release: Release, path: Path) -> int:
    ids, terms = release.photos.query("split == 'test'")["id"], release.vocabulary(WORDS)
    random, each = np.random.default_rng(0), min(SUBMITTED, len(terms))
    columns = (random.integers(len(terms), size=(len(ids), 1)) + np.arange(each)).ravel() % len(terms)
    table = {
        "id": ids.repeat(each),
        "term": np.array(terms)[columns],
        "score": random.random(len(columns)),
    }
    pd.DataFrame(table).to_parquet(path, index=False)
    return len(columns)


def serving(root: Path, size: str) -> Iterator[Row]:
    port, token = 0, ""

    def get(page: str) -> None:
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", page, headers={"Authorization": f"token {token}"})
        reply = connection.getresponse()
        assert reply.status == 200 and reply.read()

    def start() -> None:
        nonlocal port, token
        command = sys.executable, "-u", "-m", "cutline.cli", "-C", root, "serve", "--port", "0"
        server = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        running.callback(server.terminate)
        address = server.stdout and re.search(r":(\d+)/\?token=(\w+)", server.stdout.readline())
        assert address
        port, token = int(address[1]), address[2]
        get("/")

    with ExitStack() as running:
        yield Row("`cutline serve`", size, timed(start))
        yield Row(
            "a served page that searches every caption",
            size,
            timed(lambda: get("/archive.html?q=nowhere"), repeats=3),
        )


def rows(given: Given) -> Iterator[Row]:
    root = released(given, given.large).root
    release = load(root)
    size = f"{len(release.photos):,} photos, {len(release.vocabulary(WORDS)):,} words"
    yield Row("`load`, `Release.photos`", size, timed(lambda: load(root).photos, repeats=3))
    yield Row("`Release.vocabulary`", size, timed(lambda: release.vocabulary(WORDS), repeats=3))
    yield Row("`Release.labels`", size, timed(lambda: release.labels(WORDS, "train"), repeats=3))
    yield Row("`bench`", size, timed(lambda: bench(root, ["frequency"], [WORDS])))

    scores = write_submission(release, file := given.scratch / "random.parquet")
    yield Row(
        "`cutline submit`",
        f"{size}; {scores:,} scores",
        timed_cutline(root, "submit", file, "--vocabulary", WORDS),
    )
    yield Row("`submit`", f"{size}; {scores:,} scores", timed(lambda: submit(root, file, vocabulary=WORDS)))
    yield Row("`cutline compare`", size, timed_cutline(root, "compare", "random", "frequency"))
    yield Row("`compare`", size, timed(lambda: compare(root, "random", "frequency")))
    yield Row("`report`", size, timed(lambda: report(root)))
    yield from serving(root, size)
