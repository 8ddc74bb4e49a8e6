"""Crawling.

The site is synthetic, on loopback and on the same cores: articles of 300 kB, each with one JPEG of 1024 by
683 pixels, and no delay. The peer is a Scrapy `SitemapSpider` with Cutline's own `extract` and the stock
`FilesPipeline`. It does not decode photos, wait for the disk or keep pages.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from speed.harness import Given, Row, Target
from speed.newswire import newswire, served
from speed.timing import Timing, timed_command, timed_cutline


def rows(given: Given) -> Iterator[Row]:
    count = given.pick(100, 3_000)
    size, workspace = f"{count:,} articles", given.scratch / "ours"
    plain = _plain_spider(given.scratch, count)
    with newswire(count) as origin:
        ours = timed_crawl(workspace, origin, count)
        rate, target = f"{count / ours.wall:,.0f} articles a second", Target(faster=1.5, mb=500)
        yield Row("`cutline crawl`", size, ours, "stock Scrapy", plain, given.pick(None, target), rate)

        before = served(origin)
        again = timed_crawl(workspace, origin, 0)
        reread = timed_cutline(workspace, "crawl", f"{origin}/sitemap.xml", "--reread", "--delay", 0)
        target = Target(also={"nothing fetched": served(origin) == before})
        yield Row("`cutline crawl`, nothing new", size, again, target=target)
        yield Row("`cutline crawl --reread`", size, reread, target=target)
        review = timed_cutline(workspace, "sources", "review", "--allow", "127.0.0.1")
        yield Row("`cutline sources review`", size, review)
        yield Row(
            "`cutline remove --publisher`", size, timed_cutline(workspace, "remove", "--publisher", origin)
        )


def timed_crawl(workspace: Path, origin: str, new: int) -> Timing:
    """One crawl of the synthetic site, which must add `new` photos."""
    timing = timed_cutline(workspace, "crawl", f"{origin}/sitemap.xml", "--delay", 0)
    assert f"New photos: {new:,}\n" in timing.output, timing.output
    return timing


def _plain_spider(scratch: Path, count: int) -> Timing:
    folder = scratch / f"plain-{count}"
    with newswire(count) as origin:
        timing = timed_command(sys.executable, "-m", "speed.plain_spider", f"{origin}/sitemap.xml", folder)
    assert len(list(folder.glob("files/*/*"))) == count
    return timing
