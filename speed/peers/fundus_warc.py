"""Print how many articles Fundus reads from the WARC file at URL with PROCESSES, and the seconds it takes."""

import multiprocessing
import sys
import time
import zlib

from fundus import PublisherCollection
from fundus.scraping.html import CCNewsSource
from fundus.scraping.scraper import CCNewsScraper


def read(share: int) -> int:
    """Fundus gives each process a file of its own. With one file, each takes its share of the URLs."""
    scraper = CCNewsScraper(CCNewsSource(*PublisherCollection, warc_path=url))
    articles = scraper.scrape("suppress", url_filter=lambda page: zlib.crc32(page.encode()) % count != share)
    return sum(1 for _ in articles)


url, count = sys.argv[1], int(sys.argv[2])
start = time.perf_counter()
with multiprocessing.get_context("fork").Pool(count) as pool:
    print(sum(pool.map(read, range(count))), time.perf_counter() - start)
