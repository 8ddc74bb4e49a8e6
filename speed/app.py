"""The app.

A search is timed over HTTP until the whole page of 60 hits has come, without their thumbnails. The folder is
the synthetic one of "Searching a folder". The time is the median of 9 new queries, with the model loaded.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from cutline.common.workspace import Workspace
from speed.harness import Given, Row, Target
from speed.harness.given import column
from speed.search import fill, median
from speed.timing import timed


@contextmanager
def served(root: Path, *options: str | Path) -> Iterator[Callable[[str], bytes]]:
    """Run `cutline serve`, and give a function that fetches a page of it."""
    command = sys.executable, "-m", "cutline.cli", "-C", root, "serve", "--port", "0", *options
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout and re.search(r":(\d+)/\?token=(\w+)", server.stdout.readline())
            assert address
            yield partial(_get, int(address[1]), address[2])
        finally:
            server.terminate()


def _get(port: int, token: str, page: str) -> bytes:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", page, headers={"Authorization": f"token {token}"})
    reply = connection.getresponse()
    assert reply.status == 200
    return reply.read()


def rows(given: Given) -> Iterator[Row]:
    workspace, folder = Workspace(given.scratch / "workspace"), given.scratch / "photos"
    count, captions = given.pick(500, 100_000), column(given.captions, "caption")[:5000]
    fill(workspace, folder, count, captions)
    some = captions[:: max(len(captions) // 9, 1)][:9]
    queries = [" ".join(text.split()[: (1, 4, 12)[at % 3]]) for at, text in enumerate(some)]
    with served(workspace.root, "--folder", folder) as get:

        def search(query: str) -> None:
            assert get(f"/search.html?{urlencode({'q': query})}").count(b"<figure") == 60

        while json.loads(get("/indexing.json"))["text"]:
            time.sleep(0.1)
        search("harbour")
        runs = [timed(partial(search, query)) for query in queries]
    slowest = f"slowest {max(run.wall for run in runs) * 1000:.0f} ms"
    yield Row(
        "a search in the app", f"{count:,} photos", median(runs), target=Target(seconds=0.2), note=slowest
    )
