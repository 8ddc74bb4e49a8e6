"""Crawling.

The site is synthetic and on loopback, in a process of its own on the same cores: articles of 300 kB, each
with one JPEG of 1024 by 683 pixels, and no delay. Its sitemaps have no ETag. Start-up is included.

The baseline is a Scrapy `SitemapSpider` with Cutline's own `extract` and the stock `FilesPipeline`.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cutline.crawler import crawl, fetch_page
from speed.harness import Given, Row, Target
from speed.newswire import newswire, served
from speed.timing import Timing, timed, timed_command, timed_cutline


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
        in_process = timed(lambda: crawl(workspace, [f"{origin}/sitemap.xml"], delay=0), 2)
        target = Target(also={"no article or photo fetched": served(origin) == before})
        yield Row("`cutline crawl`, nothing new", size, again, target=target)
        yield Row("`crawl`, nothing new", size, in_process, target=target)

        (workspace / "cutline.toml").write_text("[crawl]\ndelay = 0\n")
        page = timed(lambda: fetch_page(f"{origin}/news/0", workspace), 3)
        yield Row("`fetch_page`", "one article and its site's rules", page)


def timed_crawl(workspace: Path, origin: str, new: int) -> Timing:
    """One crawl of the synthetic site, which must add `new` photos."""
    timing = timed_cutline(workspace, "crawl", f"{origin}/sitemap.xml", "--delay", 0)
    assert f"New photos: {new:,}\n" in timing.output, timing.output
    return timing


def extrapolated(start_up: Timing, sample: Timing, factor: float) -> Timing:
    """`factor` times the sample's work, with only one start-up."""
    return replace(sample.scaled(factor) + start_up.scaled(1 - factor), peak_mb=sample.peak_mb)


def _plain_spider(scratch: Path, count: int) -> Timing:
    folder = scratch / f"plain-{count}"
    with newswire(count) as origin:
        timing = timed_command(sys.executable, "-m", "speed.plain_spider", f"{origin}/sitemap.xml", folder)
    assert len(list(folder.glob("files/*/*"))) == count
    return timing
