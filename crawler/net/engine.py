"""Running a spider on Scrapy with none of its unsafe defaults, any number of times in one process."""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from scrapy import Spider
from scrapy.crawler import Crawler

from ..settings import CrawlSettings
from .addresses import Addresses
from .download import GuardedDownloads
from .hosts import Hosts
from .permissions import Permissions
from .replies import Replies

Result = TypeVar("Result")

MAX_IN_FLIGHT = 128

# Every stock component is off: the listeners, the file, data, FTP and S3 handlers, cookies and proxies.
SCRAPY_SETTINGS = {
    "TWISTED_REACTOR_ENABLED": False,  # a reactor cannot start twice; an asyncio loop can
    "EXTENSIONS_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "DOWNLOADER_MIDDLEWARES": {Permissions: 100, Replies: 200},
    "DOWNLOAD_HANDLERS": {"http": GuardedDownloads, "https": GuardedDownloads}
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


class PoliteSpider(Spider):
    """A spider whose components find its settings, hosts and addresses here."""

    name = "cutline"

    def __init__(self, options: CrawlSettings, hosts: Hosts, addresses: Addresses) -> None:
        super().__init__()
        self.options = options
        self.hosts = hosts
        self.addresses = addresses
        self.error: BaseException | None = None  # Scrapy would log it and go on; `run_spider` raises it


async def run_spider(kind: type[PoliteSpider], *arguments: object) -> None:
    """Run a spider to its end. If this is cancelled, downloads are dropped at once."""
    crawler = Crawler(kind, SCRAPY_SETTINGS)
    crawling = asyncio.create_task(crawler.crawl_async(*arguments))
    try:
        await asyncio.shield(crawling)
    except asyncio.CancelledError:
        await crawler.stop_async(mode="fast")
        raise
    assert isinstance(crawler.spider, PoliteSpider)
    if crawler.spider.error:
        raise crawler.spider.error


def on_own_loop(work: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
    """Run `work` on a new loop in a new thread, so the caller may have a loop. Ctrl-C cancels it."""
    started: Future[asyncio.Task[Any]] = Future()
    finished = threading.Event()

    async def main() -> Result:
        # Name look-ups run on these threads, and a dead name server holds one for a long time.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_IN_FLIGHT))
        task = asyncio.create_task(work())
        started.set_result(task)
        try:
            return await task
        finally:
            finished.set()

    with ThreadPoolExecutor(1, "cutline-crawl") as thread:
        outcome = thread.submit(lambda: asyncio.run(main()))
        try:
            return outcome.result()
        finally:
            if not finished.is_set():
                task = started.result()
                task.get_loop().call_soon_threadsafe(task.cancel)
