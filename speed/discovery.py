"""Reading feeds and sitemaps.

Both are synthetic, and held in memory. Each item of the RSS feed has a date, an HTML summary and a captioned
Media RSS photo. The sitemap is gzipped, with an article every ten minutes; Scrapy's parser is given the
filter by date that its manual suggests. Cutline also checks each URL and date, and holds only a piece of the
file at a time. The large sitemap has the most URLs that the protocol allows.
"""

import gzip
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial

import feedparser
from scrapy.utils._sitemap import Sitemap

from cutline.crawler.discovery import discover
from speed.harness import Given, Row, Target
from speed.newswire import caption
from speed.timing import timed

SITE = "https://quay.example"
START = datetime(2015, 1, 1, tzinfo=UTC)
STEP = timedelta(minutes=10)


def rows(given: Given) -> Iterator[Row]:
    items, urls = given.pick((50, 5_000), (1_000, 50_000))
    target, feed = given.pick(None, Target(faster=2)), _feed(items)
    assert _ours(feed, START) == len(feedparser.parse(feed).entries) == items
    own, peer = timed(partial(_ours, feed, START), 3), timed(partial(feedparser.parse, feed), 3)
    yield Row("a feed", f"{items:,} items", own, "feedparser", peer, target)

    body = _sitemap(urls)
    for recent in (1, 100):
        since = START + urls * (100 - recent) // 100 * STEP
        own, peer = (timed(partial(read, body, since), 3) for read in (_ours, _scrapys))
        assert _ours(body, since) == _scrapys(body, since) == urls * recent // 100
        yield Row(f"a sitemap, {recent}% of it recent", f"{urls:,} URLs", own, "Scrapy's parser", peer)


def _feed(items: int) -> bytes:
    entries = "".join(
        f"<item><title>Crossing {n}</title><link>{SITE}/news/{n}</link>"
        f"<pubDate>{format_datetime(START + n * STEP)}</pubDate>"
        "<description><![CDATA[<p>The council met on the <b>quay</b> to hear the pilots.</p>]]></description>"
        f'<media:content url="{SITE}/photos/{n}.jpg" medium="image">'
        f"<media:description>{caption(n)}</media:description></media:content></item>"
        for n in range(items)
    )
    return f'<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/"><channel>{entries}</channel></rss>'.encode()


def _sitemap(urls: int) -> bytes:
    entries = "".join(
        f"<url><loc>{SITE}/news/pilots-argue-about-the-tides-{n}</loc>"
        f"<lastmod>{(START + n * STEP).isoformat()}</lastmod></url>\n"
        for n in range(urls)
    )
    return gzip.compress(
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'.encode()
    )


def _ours(body: bytes, since: datetime) -> int:
    return sum(1 for _ in discover(body, SITE, since=since).links)


def _scrapys(body: bytes, since: datetime) -> int:
    return sum(datetime.fromisoformat(entry["lastmod"]) >= since for entry in Sitemap(gzip.decompress(body)))
