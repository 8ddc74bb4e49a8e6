"""A long crawl.

The site is that of the crawling figures, with photos of 160 by 107 pixels to spare the disk. Each row is
beside the same work on a tenth of the articles: for the first crawl, that time is multiplied by ten.
"""

from collections.abc import Iterator

from speed.crawl import timed_crawl
from speed.harness import Given, Row, Target
from speed.newswire import newswire
from speed.timing import Timing


def rows(given: Given) -> Iterator[Row]:
    count = given.pick(500, 50_000)
    (short, short_again), (long, again) = (_twice(given, articles) for articles in (count // 10, count))
    size, beside = f"{count:,} articles", f"{count // 10:,} articles"
    flat = Target(mb=500, also={"memory within 25%": long.peak_mb <= 1.25 * short.peak_mb})
    yield Row("`cutline crawl`", size, long, f"10 x {beside}", short.scaled(10), given.pick(None, flat))
    yield Row("`cutline crawl`, nothing new", size, again, beside, short_again)


def _twice(given: Given, articles: int) -> tuple[Timing, Timing]:
    workspace = given.scratch / str(articles)
    with newswire(articles, (160, 107)) as origin:
        return timed_crawl(workspace, origin, articles), timed_crawl(workspace, origin, 0)
