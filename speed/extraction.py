"""Extraction.

Times are for one of the given pages on one core, from memory. trafilatura runs in its fast mode, with images
and metadata. newspaper4k fetches no image.
"""

import gzip
from collections.abc import Callable, Iterator
from pathlib import Path

import lxml.html

from cutline.crawler import extract
from speed.harness import Given, Row, Target
from speed.newswire import caption, page_template
from speed.timing import Timing, timed

URL = "https://news.example/2024/story"
PEER = Path(__file__).parent / "peers" / "extractors.py"


def rows(given: Given) -> Iterator[Row]:
    pages, folder = _pages(given)[: given.pick(12, 120)], given.scratch / "pages"
    folder.mkdir()
    for number, page in enumerate(pages):
        (folder / f"{number}.html").write_bytes(page)

    def each(read: Callable[[bytes], object]) -> Timing:
        return timed(lambda: [read(page) is None for page in pages], 3).scaled(1 / len(pages))

    size = f"one of {len(pages)} pages"
    ours, bare = each(lambda page: extract(page, URL)), each(lxml.html.document_fromstring)
    target = Target(also={"within 4x": ours.wall <= 4 * bare.wall})
    yield Row("`extract`", size, ours, "a bare lxml parse", bare, given.pick(None, target))
    for name, library in (("trafilatura", "trafilatura"), ("newspaper4k", "newspaper")):
        run = given.timed_peer(PEER, library, folder)
        theirs = Timing(float(run.output), run.cpu, run.peak_mb).scaled(1 / len(pages))
        yield Row("`extract`", size, ours, name, theirs, Target(faster=2))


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
