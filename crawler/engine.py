"""Running a spider on Scrapy, with the crawler's components and the user's, any number of times."""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from ..common.code import users_modules
from ..common.errors import CutlineError
from ..common.workspace import Workspace
from . import http_cache
from .discovery import MAX_LISTING_BYTES
from .middlewares.addresses import AddressPolicy
from .middlewares.handler import GuardedDownloadHandler
from .queue.hosts import MAX_IN_FLIGHT, UNDELAYED_REQUESTS, Hosts
from .settings import CrawlSettings

Result = TypeVar("Result")

# The components stand in the _BASE settings, so that those which a user names are added to them.
# Scrapy's listeners, its other handlers, and its use of the environment's proxies are left out.
SCRAPY_SETTINGS: dict[str, Any] = {
    "DOWNLOADER_MIDDLEWARES_BASE": {
        "cutline.crawler.middlewares.statuses.HttpErrorMiddleware": 50,
        "cutline.crawler.middlewares.robots.RobotsTxtMiddleware": 100,
        "cutline.crawler.middlewares.tdmrep.TdmRepMiddleware": 110,
        "cutline.crawler.middlewares.optouts.OptOutMiddleware": 120,
        "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": 350,
        "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
        "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
        "cutline.crawler.middlewares.statuses.RedirectMiddleware": 600,
        "cutline.crawler.middlewares.pacing.RetryMiddleware": 610,
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": 700,
        "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
        "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900,
        "cutline.crawler.middlewares.pacing.PacingMiddleware": 1_000_000,
    },
    "EXTENSIONS_BASE": {
        "scrapy.extensions.corestats.CoreStats": 0,
        "scrapy.extensions.closespider.CloseSpider": 0,
        "scrapy.extensions.feedexport.FeedExporter": 0,
        "scrapy.extensions.throttle.AutoThrottle": 0,
    },
    "SPIDER_MIDDLEWARES_BASE": {},
    "DOWNLOAD_HANDLERS": dict.fromkeys(("http", "https"), GuardedDownloadHandler)
    | dict.fromkeys(("data", "file", "ftp", "ftps", "s3")),
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
    "COMPRESSION_MAX_ENCODINGS": 2,  # a CDN may compress what its origin has compressed
    "COOKIES_ENABLED": False,
    "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",  # the archive knows what was seen
    # Scrapy would count the requests that only wait for their host's turn, so the frontier sets the limits.
    "CONCURRENT_REQUESTS": 0,
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": UNDELAYED_REQUESTS,
    "HTTPCACHE_DIR": http_cache.FOLDER,
    "HTTPCACHE_IGNORE_HTTP_CODES": [202, *range(400, 600)],
    "TWISTED_REACTOR_ENABLED": False,  # a reactor cannot start twice; an asyncio loop can
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOG_VERSIONS": [],
}
_COMPONENTS = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS", "ADDONS")
_PHOTO_TYPES = "image/jpeg,image/png,image/*;q=0.8,*/*;q=0.5"  # naming WebP or AVIF makes CDNs convert

logging.getLogger("scrapy").addHandler(logging.NullHandler())


class PoliteSpider(Spider):
    """A spider with what the middlewares need: the pace of each host, and the addresses that are allowed."""

    name = "cutline"

    def __init__(self, options: CrawlSettings, hosts: Hosts, addresses: AddressPolicy) -> None:
        super().__init__()
        self.options, self.hosts, self.addresses = options, hosts, addresses

    def request(self, url: str, kind: str, named_url: str, **arguments: Any) -> Request:
        """The request for the 'listing', 'article' or 'photo' at a `web_url`."""
        megabytes = self.options.max_photo_mb if kind == "photo" else self.options.max_page_mb
        meta = {
            "kind": kind,
            "named_url": named_url,
            "download_maxsize": MAX_LISTING_BYTES if kind == "listing" else int(megabytes * 1e6),
            "verbatim_url": True,  # a signed URL breaks if it is tidied
        }
        if kind == "photo":
            arguments["headers"] = {"Accept": _PHOTO_TYPES}
        return Request(url, meta=meta | arguments.pop("meta", {}), **arguments)


async def run_spider(
    kind: type[PoliteSpider], workspace: Workspace, options: CrawlSettings, *arguments: object
) -> dict[str, Any]:
    """Run a spider to its end, and give Scrapy's stats. Cancelling this drops the downloads at once."""
    try:
        with _users_settings(workspace, options) as settings:
            crawler = Crawler(kind, settings)
            try:
                await asyncio.shield(crawler.crawl_async(options, *arguments))
            except asyncio.CancelledError:
                if isinstance(crawler.spider, PoliteSpider):
                    crawler.spider.hosts.stop()
                await crawler.stop_async(mode="fast")
                raise
    except Exception as error:
        if options.scrapy and not isinstance(error, CutlineError):
            raise CutlineError(f"cannot start with the settings under [crawl.scrapy]: {error!r}") from error
        raise
    if crawler.stats.get_value("dropped/removed"):  # it was cached before it was recognised
        http_cache.clear_http_cache(workspace, options)
    return crawler.stats.get_stats()


@contextmanager
def _users_settings(workspace: Workspace, options: CrawlSettings) -> Iterator[Settings]:
    """Ours with `[crawl.scrapy]` laid over them, while its modules can be imported and its log is open."""
    ours = {"USER_AGENT": options.user_agent, "DOWNLOAD_TIMEOUT": options.timeout}
    settings = Settings(SCRAPY_SETTINGS | ours | {"CUTLINE_PROXY": options.proxy} | options.scrapy)
    settings["HTTPCACHE_DIR"] = str(workspace.root / settings["HTTPCACHE_DIR"])
    with ExitStack() as undo:
        if options.scrapy:
            undo.enter_context(users_modules(workspace.root))
        for name in options.scrapy.keys() & _COMPONENTS:
            settings[name] = _components(name, options.scrapy[name])
        if options.scrapy.keys() & {"LOG_LEVEL", "LOG_FILE"}:
            logger, file = logging.getLogger("scrapy"), settings["LOG_FILE"]
            handler = logging.FileHandler(workspace.root / file) if file else logging.StreamHandler()
            handler.setFormatter(logging.Formatter(settings["LOG_FORMAT"], settings["LOG_DATEFORMAT"]))
            undo.callback(logger.setLevel, logger.level)
            undo.callback(handler.close)
            undo.callback(logger.removeHandler, handler)
            logger.addHandler(handler)
            logger.setLevel(settings["LOG_LEVEL"])
        yield settings


def _components(name: str, table: Any) -> dict[str, int | None]:
    """TOML has no None, so `false` switches a component off."""
    if not isinstance(table, dict) or not all(isinstance(order, int) for order in table.values()):
        raise CutlineError(f'[crawl.scrapy]: write {name} as {{ "module.Class" = 500 }}, with the quotes')
    for path in table:
        try:
            load_object(path)
        except Exception as error:
            raise CutlineError(f"[crawl.scrapy]: cannot load {path} of {name}: {error}") from error
    return {path: None if order is False else order for path, order in table.items()}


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
            while not outcome.done():  # an endless wait would miss a Ctrl-C that another thread received
                wait([outcome], 0.2)
            return outcome.result()
        finally:
            if not finished.is_set():
                task = started.result()
                task.get_loop().call_soon_threadsafe(task.cancel)
