"""CPU time of `extract` beside a bare lxml parse of the same pages.

python -m speed.extraction PAGES [--repeats N]
"""

import argparse
import gzip
from collections.abc import Callable
from pathlib import Path

import lxml.html

from cutline.crawler.extraction import extract, parse_html

from .timing import timed

URL = "https://news.example/2024/story"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="a folder of .html or .html.gz files")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    paths = sorted(arguments.pages.glob("*.html*"))
    pages = [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths
    ]
    ways: dict[str, Callable[[bytes], object]] = {
        "bare lxml parse": lxml.html.document_fromstring,
        "parse_html": parse_html,
        "extract": lambda page: extract(page, URL),
    }
    print(f"{len(pages)} pages of {sum(map(len, pages)) / len(pages) / 1000:.0f} kB on average")
    print(f"{'':16} {'first pass':>16} {'quickest pass':>16}")
    baseline = None
    for name, read in ways.items():
        passes = [milliseconds(read, pages) for _ in range(arguments.repeats)]
        times = passes[0], min(passes)
        baseline = baseline or min(passes)
        print(f"{name:16}", *(f"{time:6.2f} ms {time / baseline:5.2f}x" for time in times))


def milliseconds(read: Callable[[bytes], object], pages: list[bytes]) -> float:
    """CPU time a page. The first pass meets every class name and URL for the first time."""

    def work() -> None:
        for page in pages:
            read(page)

    return timed(work).cpu * 1000 / len(pages)


if __name__ == "__main__":
    main()
