"""Common Crawl.

One WARC file of the given pages is streamed from loopback, and no photo is fetched. Cutline extracts and
stores each page. Fundus runs its parser for each publisher and stores nothing. It needs the pages' real
addresses, from a `gold.jsonl` beside them, and is scaled from the pages that it can read.
"""

import gzip
import io
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

from warcio import StatusAndHeaders, WARCWriter

from cutline.crawler.pipelines.pages import read_page
from cutline.crawler.report import SourceReport
from cutline.crawler.settings import CrawlSettings
from cutline.crawler.warc.mirror import open_remote
from cutline.crawler.warc.pages import Filters, record_pages
from cutline.dataset import Archive
from speed.harness import Given, Row, Target
from speed.newswire import caption, page_template
from speed.timing import Timing, one_core, timed

PEER = Path(__file__).parent / "peers" / "fundus_warc.py"


def rows(given: Given) -> Iterator[Row]:
    count, real = given.pick(240, 1_200), _real_pages(given)
    synthetic = "https://news.example/story", page_template().replace("CAPTION", caption(1)).encode(), None
    path = given.scratch / "news.warc.gz"
    _write(path, islice(cycle(real or [synthetic]), count))
    cores = given.pick(1, len(os.sched_getaffinity(0)))
    size = f"{count:,} pages on {cores} core{'s' * (cores > 1)}"
    with _served(path) as url, one_core() if cores == 1 else nullcontext():
        read_page(*(real or [synthetic])[0][:2], [], None, None)  # for what it imports on first use
        report = SourceReport("speed")
        ours = timed(partial(_read, url, given.scratch / "workspace", report))
        note = f"{report.articles / ours.wall:,.0f} pages a second"
        if not real:
            yield Row("`import cc-news`, one file", size, ours, note=note)
            return
        run = replace(given, peers=given.peers.parents[1] / "fundus/bin/python").timed_peer(PEER, url, cores)
    articles, seconds = run.output.split()
    theirs = Timing(float(seconds), run.cpu, run.peak_mb).scaled(report.articles / int(articles))
    yield Row("`import cc-news`, one file", size, ours, "Fundus", theirs, Target(faster=2), note)


def _read(url: str, workspace: Path, report: SourceReport) -> None:
    with Archive(workspace, create=True) as archive, open_remote(url, CrawlSettings()) as file:
        record_pages(archive, file, "the file", report, Filters())


def _real_pages(given: Given) -> list[tuple[str, bytes, str | None]]:
    """Each page's URL, its bytes, and the day on which it was saved, by which Fundus chooses a parser."""
    if not (given.pages and (gold := given.pages / "gold.jsonl").exists()):
        return []
    return [
        (
            row["url"],
            gzip.decompress((given.pages / f"{row['id']}.html.gz").read_bytes()),
            row["id"][-10:].replace("_", "-"),
        )
        for row in map(json.loads, gold.read_text(encoding="utf-8").splitlines())
    ]


def _write(path: Path, pages: Iterator[tuple[str, bytes, str | None]]) -> None:
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for number, (url, body, day) in enumerate(pages):
            http = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
            record = writer.create_warc_record(
                f"{url}{'&' if '?' in url else '?'}copy={number}",
                "response",
                io.BytesIO(body + b"<!-- %d -->" % number),
                http_headers=http,
                warc_headers_dict={"WARC-Date": f"{day}T23:59:59Z"} if day else {},
            )
            writer.write_record(record)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def _served(path: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=str(path.parent))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{path.name}"
        finally:
            server.shutdown()
