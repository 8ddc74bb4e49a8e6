"""Running a spider on Scrapy with none of its unsafe defaults, any number of times in one process."""

import asyncio
import logging
from typing import Any, Self, cast

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response

from .client import Client
from .loop import MAX_IN_FLIGHT, cancel


class PoliteSpider(Spider):
    """A spider whose requests each carry an `Errand` in their meta, and go through its client."""

    name = "cutline"

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.client = client


class ClientDownloads:
    """The only download handler."""

    lazy = True

    def __init__(self, client: Client) -> None:
        self._client = client
        self._running: set[asyncio.Task[Any]] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast("PoliteSpider", crawler.spider).client)

    async def download_request(self, request: Request) -> Response:
        fetching = asyncio.create_task(self._client.fetch(request.url, request.meta["errand"]))
        self._running.add(fetching)
        fetching.add_done_callback(self._running.discard)
        reply = await fetching
        return Response(reply.url, status=reply.status, headers=reply.headers, body=reply.body)

    async def close(self) -> None:
        await cancel(self._running)


# Every stock component is off: the listeners, the file, data, FTP and S3 handlers, cookies and proxies.
SCRAPY_SETTINGS = {
    "TWISTED_REACTOR_ENABLED": False,  # a reactor cannot start twice; an asyncio loop can
    "EXTENSIONS_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "DOWNLOAD_HANDLERS": {"http": ClientDownloads, "https": ClientDownloads}
    | dict.fromkeys(("data", "file", "ftp", "ftps", "s3")),
    # The archive knows what was seen, and `Hosts` sets the pace, so Scrapy neither remembers nor holds back.
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "CONCURRENT_REQUESTS": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4 * MAX_IN_FLIGHT,
    "RESPONSE_MAX_ACTIVE_SIZE": 100_000_000,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOG_VERSIONS": [],
}

logging.getLogger("scrapy").addHandler(logging.NullHandler())


async def run_spider(kind: type[PoliteSpider], *arguments: object) -> None:
    """Run a spider to its end. If this is cancelled, downloads are dropped at once."""
    crawler = Crawler(kind, SCRAPY_SETTINGS)
    crawling = asyncio.create_task(crawler.crawl_async(*arguments))
    try:
        await asyncio.shield(crawling)
    except asyncio.CancelledError:
        await crawler.stop_async(mode="fast")
        raise
