"""Scrapy's scheduler, over the queue in the archive."""

from collections import deque
from typing import Any, Self

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from ..session import CrawlSession
from .failures import TransientError


class ArchiveScheduler(BaseScheduler):
    """Gives the engine the further hops of begun jobs, and then the frontier's next job."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider: Any = crawler.spider
        self._session: CrawlSession = self._spider.session
        self._hops: deque[Request] = deque()
        self._session.hosts.on_room = self._wake_engine
        crawler.signals.connect(self._spider_idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def enqueue_request(self, request: Request) -> bool:
        self._hops.append(request)
        return True

    def has_pending_requests(self) -> bool:
        return bool(self._hops)

    def next_request(self) -> Request | None:
        if self._hops:
            return self._hops.popleft()
        try:
            while job := self._session.frontier.next():
                with self._session.handling(job):
                    if request := self._spider.request_for(job):
                        return request
                    self._session.release(job)
        except Exception as error:
            self._session.abort(error)
        return None

    def _spider_idle(self) -> None:
        """Settle the jobs whose request or item a user's component swallowed: others wait behind them."""
        if lost := list(self._session.frontier.begun.values()):
            for job in lost:
                self._session.fail(job, TransientError("lost", "a middleware or pipeline did not pass it on"))
            self._wake_engine()
            raise DontCloseSpider

    def _wake_engine(self) -> None:
        """By itself, the engine asks for a request only when another has ended, or every five seconds."""
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()
