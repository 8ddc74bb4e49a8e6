"""What the crawler's middlewares have in common."""

from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

    from ..queue.hosts import Hosts
    from .addresses import AddressPolicy


class Middleware:
    """Gives a middleware the running crawler, and its spider's hosts and allowed addresses."""

    def __init__(self, crawler: "Crawler") -> None:
        spider: Any = crawler.spider
        self.crawler = crawler
        self.hosts: Hosts = spider.hosts
        self.addresses: AddressPolicy = spider.addresses

    @classmethod
    def from_crawler(cls, crawler: "Crawler") -> Self:
        return cls(crawler)
