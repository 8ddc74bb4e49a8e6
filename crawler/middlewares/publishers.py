"""Asking the site of a photo's article, and applying the user's permissions."""

import asyncio
from contextlib import suppress
from functools import cache, partial
from http import HTTPStatus

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Request, Response

from ...common.errors import Rejected
from ...dataset.archive.crawling import sites
from ...dataset.archive.signals import has_permission, opt_outs
from ...dataset.publishers import publisher_of
from ...dataset.urls import site_of, web_url
from ..items import PageItem
from ..optouts.directives import opt_out
from ..optouts.names import DATA_MINING
from ..session import SessionComponent
from .addresses import hostname
from .review import Responses, Review


class PublisherMiddleware(SessionComponent):
    """Refuses a photo whose article is reserved, wherever the photo lies, and runs the `Review` at the end.

    Where the user has permission, a request gains `may_use`, which waives reservations, and on the
    publisher's own hosts also `may_fetch`, which waives Disallow.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        archive = self.session.archive
        self._review = Review(crawler)
        self._is_permitted = cache(partial(has_permission, archive))
        self._note_site = cache(partial(sites.note_site, archive))
        self._note_photo_host = cache(partial(sites.note_photo_host, archive))
        self._opted_out = opt_outs(archive)
        self._samples: dict[str, asyncio.Task[str | None]] = {}  # by site, what its first page said
        self._reviewing: asyncio.Task[None] | None = None
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._spider_idle, signals.spider_idle)

    async def process_request(self, request: Request) -> None:
        meta, pending = request.meta, request.meta.get("pending")
        meta["may_fetch"] = meta["may_use"] = self._is_permitted(publisher_of(request.url))
        if "job" in meta and meta.get("kind") == "article":
            self._meet(request.url, meta["job"].source)
        elif pending:
            page, photos = _web_page(pending.sighting.page_url), _photos_of(request)
            self._meet(page or meta["job"].url, meta["job"].source)
            if page and self._is_permitted(publisher_of(page)):
                meta["may_use"] = True
            elif page:
                await self._ask_about(page, meta["named_url"], is_unread=bool(pending.sha256))
            self._note_photo_host(photos.site, photos.host)
            self._review.met_hosts[photos.site].add(photos.host)

    def process_response(self, request: Request, response: Response) -> Response:
        meta = request.meta
        if "job" in meta and meta.get("kind") == "article":
            self._review.heard.add(site_of(request.url))
        elif meta.get("kind") == "listing" and meta.get("opt_out"):
            self._review.doubted.add(Responses(site_of(request.url)))
        elif "pending" in meta and "stored_sha256" not in meta and response.status == HTTPStatus.OK:
            self._review.note(_photos_of(request), meta["job"].url, "")
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        reason = request.meta.get("opt_out")
        if reason and request.meta.get("kind") == "article":
            self._review.note_page(request.url, reason)
        elif reason and reason != DATA_MINING and "pending" in request.meta:  # that is the file's own word
            self._review.note(_photos_of(request), request.meta["job"].url, reason)

    async def check_source(self, url: str, source: str) -> None:
        """Raise `Rejected` if the site reserves `url`, which was asked for as a listing but is an article."""
        self._meet(url, source)
        self._review.heard.add(site_of(url))
        if not self._is_permitted(publisher_of(url)):
            await self._review.check(url, source)

    def _meet(self, page: str, source: str) -> None:
        self._note_site(site := site_of(page), source)
        self._review.met.add(site)

    async def _ask_about(self, page: str, named_url: str, *, is_unread: bool) -> None:
        """Raise `Rejected` if the site reserves `page` now, or should answer and does not."""
        site, review = site_of(page), self._review
        if site in review.heard:
            return await review.check(page, named_url)
        if not (self.session.plan.settings.proxy or await self.session.addresses.resolve(hostname(page))):
            return  # the site is gone
        try:
            await review.check(page, named_url)
        except Rejected as error:
            if error.reason != "non-public-address":
                raise
            return
        # One page stands for the site, unless it is reserved. Of a page whose tags were once read and were
        # open, the headers are enough.
        method = "GET" if is_unread or publisher_of(page) in self._opted_out else "HEAD"
        if site not in self._samples:
            self._samples[site] = review.ask_page(page, named_url, method)
        if await asyncio.shield(self._samples[site]) and (
            reason := await asyncio.shield(review.ask_page(page, named_url, method))
        ):
            raise Rejected(reason, f"its article, {page}, opts out")

    def _item_scraped(self, item: object) -> None:
        if isinstance(item, PageItem) and item.job.id and not item.failure:
            refusal = opt_out(item.page.directives)
            self._review.note_page(item.url, refusal.reason if refusal else "")

    def _spider_idle(self) -> None:
        if not self._reviewing:
            self._reviewing = asyncio.create_task(self._review.run())
            self._reviewing.add_done_callback(lambda _: self.session.hosts.on_room())
        if not self._reviewing.done():
            raise DontCloseSpider


def _photos_of(request: Request) -> Responses:
    url = request.meta["job"].url  # before any redirect
    return Responses(site_of(_web_page(request.meta["pending"].sighting.page_url) or url), site_of(url))


def _web_page(url: str) -> str:
    with suppress(Rejected):
        return web_url(url)
    return ""
