"""Reading feeds beside feedparser, and a large synthetic sitemap beside Scrapy's parser.

python -m speed.discovery FEEDS [--urls 500000]
"""

import argparse
import gzip
import multiprocessing
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import feedparser
from scrapy.utils._sitemap import Sitemap

from cutline.crawler.discovery import discover
from speed.timing import timed

SITE = "https://quay.example"
START = datetime(2015, 1, 1, tzinfo=UTC)
STEP = timedelta(minutes=10)


def synthetic_sitemap(urls: int) -> bytes:
    entries = "".join(
        f"<url><loc>{SITE}/news/pilots-argue-about-the-tides-{n}</loc>"
        f"<lastmod>{(START + n * STEP).isoformat()}</lastmod></url>\n"
        for n in range(urls)
    )
    return gzip.compress(
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'.encode()
    )


def ours(body: bytes, since: datetime) -> int:
    return sum(1 for _ in discover(body, SITE, since=since).links)


def scrapys(body: bytes, since: datetime) -> int:
    """With the filter by date that Scrapy's manual suggests."""
    return sum(datetime.fromisoformat(entry["lastmod"]) >= since for entry in Sitemap(gzip.decompress(body)))


def measured(read: Callable[[bytes, datetime], int], body: bytes, since: datetime) -> tuple[float, float]:
    """CPU seconds, and megabytes of memory beyond what the process held before."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = timed(lambda: read(body, since)).cpu
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("feeds", type=Path, help="a folder of .rss and .atom files")
    parser.add_argument("--urls", type=int, default=500_000)
    arguments = parser.parse_args()

    feeds = [path.read_bytes() for path in arguments.feeds.iterdir() if path.suffix in (".rss", ".atom")]
    peer = timed(lambda: [feedparser.parse(feed) for feed in feeds], 3).cpu
    own = timed(lambda: [list(discover(feed, SITE).links) for feed in feeds], 3).cpu
    print(
        f"{len(feeds)} feeds: feedparser {peer * 1e3:.0f} ms, Cutline {own * 1e3:.0f} ms, {peer / own:.1f}x"
    )

    # A fresh process for each step, since peak memory never falls.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        body = pool.submit(synthetic_sitemap, arguments.urls).result()
        for kept in (100, 1):
            since = START + arguments.urls * (100 - kept) // 100 * STEP
            for name, read in (("Scrapy", scrapys), ("Cutline", ours)):
                seconds, megabytes = pool.submit(measured, read, body, since).result()
                print(f"{arguments.urls:,} URLs, {kept}% recent: {name} {seconds:.2f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
