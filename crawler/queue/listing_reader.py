"""Reading one source's listings through a run."""

import asyncio
import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from itertools import islice
from typing import TypeVar

from scrapy.http import Response

from ...common.errors import Rejected
from ...dataset.archive.crawling.jobs import Job
from ..discovery import Discovery, Link, discover
from ..discovery.links import resolved
from ..headers import charset, header, header_pairs
from ..session import CrawlSession
from . import listings
from .listings import Listing, Place, Validators, newest, queue_article, queue_listing

Result = TypeVar("Result")

CHUNK = 500  # links queued in one transaction
MAX_LISTINGS = 20_000  # of one source in one run
MAX_LISTINGS_WITHOUT_SINCE = 500
LISTINGS_IN_A_TRIAL = 3  # of each listing's own, when only a few articles are wanted


class ListingReader:
    """Queues what a source's listings name, and judges whether the source could be read."""

    def __init__(self, session: CrawlSession, source: str, thread: Executor) -> None:
        self._session, self._source = session, source
        self._thread = thread  # only one, because a parser must stay on the thread where it began
        self._since = since = session.plan.since
        self._room = MAX_LISTINGS if since else MAX_LISTINGS_WITHOUT_SINCE
        self.reached_articles = False
        self._failure = "out-of-time: the run ended before its turn"

    @property
    def failure(self) -> str:
        """Why no listing of the source led as far as its articles, or ''."""
        return "" if self.reached_articles else self._failure

    def failed(self, job: Job, error: Rejected) -> bool:
        """Note a listing's failure, and say whether it counts as one."""
        place = Listing.from_json(job.payload).place
        if place.guessed:
            self._session.done(job)
        else:
            self._failure = f"{error}, at {job.url}" if place.depth else str(error)
        return not place.guessed

    def unchanged(self, job: Job) -> None:
        self.reached_articles = True
        self._session.done(job, payload=job.payload)

    def has_read(self, job: Job, response: Response) -> bool:
        """Whether the listing is as it was, although its server could not say so."""
        seen = Listing.from_json(job.payload).validators
        return bool(seen.digest) and seen.covers(self._since) and seen.digest == _digest(response)

    async def discover(self, response: Response) -> Discovery:
        encoding = charset(header_pairs(response))
        return await self._read(
            lambda: discover(response.body, response.url, since=self._since, encoding=encoding)
        )

    async def follow(
        self, job: Job, response: Response, found: Discovery, sitemaps: list[str] | None
    ) -> None:
        """Queue the links that were `found`. `sitemaps` are those of robots.txt, if this is a home page."""
        place = Listing.from_json(job.payload).place
        self._failure = "no-links: no feed, sitemap or article was found there"
        children: list[Link] = []
        try:
            has_articles = await self._queue_articles(response, found, place, children)
        finally:
            self._session.count(self._source, found.dropped)
            self._queue_listings(children, Place(place.depth + 1, place.found))
        if sitemaps is not None:
            urls = filter(None, (resolved(url, response.url) for url in sitemaps or ["/sitemap.xml"]))
            self._queue_listings(
                [Link(url, "listing") for url in urls], Place(place.depth + 1, True, not sitemaps)
            )
        is_leaf = not children and sitemaps is None
        self.reached_articles |= has_articles or is_leaf or bool(found.dropped["before-since"])
        # A listing that leads to others is always read again, for they can change while it does not.
        since = self._since and self._since.timestamp()
        headers = header_pairs(response)
        seen = Validators(header(headers, "etag"), header(headers, "last-modified"), since, _digest(response))
        self._session.done(job, payload=Listing(place, seen if is_leaf else Validators()).to_json())

    async def _queue_articles(
        self, response: Response, found: Discovery, place: Place, children: list[Link]
    ) -> bool:
        refusal = response.meta.get("opt_out")
        is_limited = place.found and found.kind == "sitemap" and not self._since
        failures: list[Rejected] = []
        links = _until_failure(found.links, failures)
        has_articles = False
        source, crawled = self._source, self._session.jobs.sources
        while chunk := await self._read(lambda: list(islice(links, None if is_limited else CHUNK))):
            children += (link for link in chunk if link.kind == "listing")
            articles = [link for link in chunk if link.kind == "article"]
            if is_limited:
                articles = self._newest(articles, *[listings.ARTICLES_OF_A_FOUND_SITEMAP] * 2)
            if refusal:  # it covers the captions that the listing carries; each page speaks for itself
                self._session.count(source, {refusal: sum(len(link.photos) for link in articles)})
                articles = [Link(link.url, link.kind, link.published, link.modified) for link in articles]
            self._queue(
                articles, lambda link: queue_article(self._session.archive, source, link, found.kind, crawled)
            )
            has_articles |= bool(articles)
        if failures:
            self.reached_articles |= has_articles
            raise failures[0]
        return has_articles

    def _queue_listings(self, links: list[Link], place: Place) -> None:
        if self._session.plan.max_articles:
            links = newest(links, LISTINGS_IN_A_TRIAL, LISTINGS_IN_A_TRIAL)[:LISTINGS_IN_A_TRIAL]
        elif not self._since:
            links = self._newest(links, listings.DATED_LISTINGS, listings.UNDATED_LISTINGS)
        self._session.count(self._source, {"too-many-listings": len(links[self._room :])})
        links = links[: self._room]
        self._room -= len(links)
        source, run = self._source, self._session.jobs.run
        self._queue(links, lambda link: queue_listing(self._session.archive, source, link.url, place, run))

    def _newest(self, links: list[Link], dated: int, undated: int) -> list[Link]:
        kept = newest(links, dated, undated)
        self._session.reports[self._source].left_out += len(links) - len(kept)
        return kept

    def _queue(self, links: Iterable[Link], queue: Callable[[Link], str]) -> None:
        hosts = []
        with self._session.archive.transaction():
            for link in links:
                try:
                    hosts += filter(None, [queue(link)])
                except Rejected as error:
                    self._session.count(self._source, {error.reason: 1})
        self._session.frontier.reorder(dict.fromkeys(hosts))
        self._session.workers.expect(len(hosts))
        self._session.hosts.on_room()

    async def _read(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _digest(response: Response) -> str:
    return hashlib.sha256(response.body).hexdigest()[:32]


def _until_failure(links: Iterator[Link], failures: list[Rejected]) -> Iterator[Link]:
    """The links before the place where a listing breaks off are still good."""
    try:
        yield from links
    except Rejected as error:
        failures.append(error)
