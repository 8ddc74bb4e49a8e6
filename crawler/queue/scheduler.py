"""Scrapy's scheduler, over the queue in the archive."""

from collections import deque

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.exceptions import DontCloseSpider

from ..session import SessionComponent
from .failures import TransientError


class ArchiveScheduler(SessionComponent, BaseScheduler):
    """Gives the engine the further hops of begun jobs, and then the frontier's next job."""

    def open(self, spider: Spider) -> None:
        self._hops: deque[Request] = deque()
        self.session.hosts.on_room = self._wake_engine
        self.crawler.signals.connect(self._spider_idle, signals.spider_idle)

    def enqueue_request(self, request: Request) -> bool:
        self._hops.append(request)
        return True

    def has_pending_requests(self) -> bool:
        return bool(self._hops)

    def next_request(self) -> Request | None:
        if self._hops:
            return self._hops.popleft()
        try:
            while self.session.is_fetching and (job := self.session.frontier.next()):
                with self.session.handling(job):
                    if request := self.spider.request_for(job):
                        return request
                    self.session.release(job)
        except Exception as error:
            self.session.abort(error)
        return None

    def _spider_idle(self) -> None:
        """Settle the jobs whose request or item a user's component swallowed: others wait behind them."""
        if lost := list(self.session.frontier.begun.values()):
            for job in lost:
                self.session.fail(job, TransientError("lost", "a middleware or pipeline did not pass it on"))
            self._wake_engine()
            raise DontCloseSpider

    def _wake_engine(self) -> None:
        """By itself, the engine asks for a request only when another has ended, or every five seconds."""
        if slot := self.crawler.engine._slot:
            slot.nextcall.schedule()
