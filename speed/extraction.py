"""Extraction.

The pages are the given ones, or else synthetic articles of 300 kB, held in memory. Times are for one page on
one core. Cutline and the bare parse get the quickest of three passes; the peers, whose import is not counted,
get one pass after one page to warm up. trafilatura runs in its fast mode, with images and metadata, and
newspaper4k without fetching images. A page in a language for which newspaper4k lacks a tokenizer counts only
until it fails.
"""

import gzip
from collections.abc import Callable, Iterator
from pathlib import Path

import lxml.html

from cutline.crawler import extract
from speed.harness import Given, Row, Target
from speed.newswire import caption, page_template
from speed.timing import Timing, timed, timed_cutline

URL = "https://news.example/2024/story"
PEER = Path(__file__).parent / "peers" / "extractors.py"


def rows(given: Given) -> Iterator[Row]:
    pages, folder = _pages(given)[: given.pick(12, 120)], given.scratch / "pages"
    folder.mkdir()
    for number, page in enumerate(pages):
        (folder / f"{number}.html").write_bytes(page)

    def each(read: Callable[[bytes], object]) -> Timing:
        return timed(lambda: [read(page) is None for page in pages], 3).scaled(1 / len(pages))

    size = f"one of {len(pages)} pages, {sum(map(len, pages)) / len(pages) / 1000:.0f} kB on average"
    ours, bare = each(lambda page: extract(page, URL)), each(lxml.html.document_fromstring)
    target = Target(also={"within 4x": ours.wall <= 4 * bare.wall})
    yield Row("`extract`", size, ours, "a bare lxml parse", bare, given.pick(None, target))
    for name, library in (("trafilatura", "trafilatura"), ("newspaper4k", "newspaper")):
        run = given.timed_peer(PEER, library, folder)
        theirs = Timing(float(run.output), run.cpu, run.peak_mb).scaled(1 / len(pages))
        yield Row("`extract`", size, ours, name, theirs, Target(faster=2))
    page = given.pick(min, max)(folder.iterdir(), key=lambda path: path.stat().st_size)
    command = timed_cutline(given.scratch, "extract", page, repeats=2)
    yield Row("`cutline extract`", f"one page of {page.stat().st_size / 1000:,.0f} kB", command)


def _pages(given: Given) -> list[bytes]:
    if given.pages is None:
        template = page_template()
        return [
            template.replace("NUMBER", str(n)).replace("CAPTION", caption(n)).encode() for n in range(120)
        ]
    paths = sorted(given.pages.glob("*.html*"))
    return [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths
    ]
