"""Reading one source's listings through a run."""

import asyncio
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

from scrapy.http import Response

from ...common.errors import Rejected
from ...dataset.archive.crawling.jobs import Job
from ...dataset.archive.queue import mark_done
from ..discovery import Discovery, Link, discover
from ..discovery.links import resolved
from ..headers import charset, header, header_pairs
from ..session import CrawlSession
from . import listings
from .articles import Listed, queue_article
from .failures import TransientError
from .gaps import Entries
from .listings import Listing, Place, Validators, newest, queue_listing

Result = TypeVar("Result")

CHUNK = 500  # links queued in one transaction
MAX_LISTINGS = 20_000  # of one source in one run
MAX_LISTINGS_WITHOUT_SINCE = 500
LISTINGS_IN_A_TRIAL = 3  # of each listing's own, when only a few articles are wanted
MANY_AT_ONCE = 20

_SERVER_ERRORS = ("http-", "timeout", "no-connection")


class ListingReader:
    """Queues what a source's listings name, fills their gaps, and judges whether the source could be read."""

    def __init__(self, session: CrawlSession, source: str, thread: Executor) -> None:
        self.reached_articles = False
        self._session, self._source = session, source
        self._thread = thread  # only one, because a parser must stay on the thread where it began
        self._since = since = session.plan.since
        self._room = MAX_LISTINGS if since else MAX_LISTINGS_WITHOUT_SINCE
        self._failure = "out-of-time: the run ended before its turn"
        self._gaps: dict[float, str] = {}  # by their start, those that are still open
        self._site = ""  # an article of the listing with a gap: its site's sitemaps may fill that
        self._section = "/"  # how the paths of all that listing's articles begin
        self._digests: set[str] = set()
        self._has_sitemap = False

    @property
    def failure(self) -> str:
        """Why no listing of the source led as far as its articles, or ''."""
        return "" if self.reached_articles else self._failure

    @property
    def gap(self) -> str:
        """Why articles were probably missed, or ''."""
        return "" if self._has_sitemap else "; ".join(self._gaps.values())

    def failed(self, job: Job, error: Rejected) -> bool:
        """Note a listing's failure, and say whether it counts as one."""
        place = Listing.from_json(job.payload).place
        if place.gap_start and not place.found:
            self._fill_from_sitemaps(place.gap_start)
        if place.gap_start and isinstance(error, TransientError) and error.reason.startswith(_SERVER_ERRORS):
            return True  # a later run may yet fill the gap
        if place.guessed:
            self._session.done(job)
        else:
            self._failure = f"{error}, at {job.url}" if place.depth else str(error)
        return not place.guessed

    def unchanged(self, job: Job) -> None:
        self.reached_articles = True
        self._session.done(job, payload=job.payload)

    def adopt(self, job: Job) -> None:
        """Read as a listing, in this run and in later ones, what was listed as an article."""
        with self._session.archive.transaction():
            mark_done(self._session.archive, job.source, job.url, dropped_for="listing")
            self._queue_listings([Link(job.url, "listing")], Place(1))

    def has_read(self, job: Job, response: Response) -> bool:
        """Whether the listing is as it was, although its server could not say so."""
        listing = Listing.from_json(job.payload)
        seen = listing.validators
        return not listing.place.gap_start and seen.covers(self._since) and seen.digest == _digest(response)

    async def discover(self, job: Job, response: Response) -> Discovery:
        headers, start = header_pairs(response), Listing.from_json(job.payload).place.gap_start
        since = datetime.fromtimestamp(start, UTC) if start else self._since
        now = self._session.present(headers)
        return await self._read(
            lambda: discover(response.body, response.url, since=since, now=now, encoding=charset(headers))
        )

    async def follow(
        self, job: Job, response: Response, found: Discovery, sitemaps: list[str] | None
    ) -> None:
        """Queue the links that were `found`. `sitemaps` are those of robots.txt, if this is a home page."""
        before, digest = Listing.from_json(job.payload), _digest(response)
        place, children = before.place, list[Link]()
        if place.gap_start and digest in self._digests:
            raise Rejected("not-a-listing", "it is the page before once more")
        self._digests.add(digest)
        self._failure = "no-links: no feed, sitemap or article was found there"
        try:
            entries, first_urls = await self._queue_articles(response, found, place, children)
        finally:
            if not place.gap_start:
                self._session.count(self._source, found.dropped)
            if not place.gap_start or place.found:
                further = replace(place, depth=place.depth + 1, guessed=bool(place.gap_start))
                self._queue_listings(children, replace(further, may_be_article=found.kind == "sitemap"))
        if sitemaps is not None:
            urls = filter(None, (resolved(url, response.url) for url in sitemaps or ["/sitemap.xml"]))
            self._queue_listings(
                [Link(url, "listing") for url in urls], Place(place.depth + 1, True, not sitemaps)
            )
        self._has_sitemap |= place.found and found.kind == "sitemap" and entries.count > 0
        self._mind_the_gap(before, found, entries, first_urls)
        is_leaf = not children and sitemaps is None and not place.gap_start
        self.reached_articles |= bool(entries.count or is_leaf or found.dropped["before-since"])
        # A listing that leads to others is always read again, for they can change while it does not.
        since, headers = self._since and self._since.timestamp(), header_pairs(response)
        seen = Validators(header(headers, "etag"), header(headers, "last-modified"), since, digest)
        extent = (entries.newest, entries.count) if entries.count else (before.newest, before.entries)
        self._session.done(job, payload=Listing(place, seen if is_leaf else Validators(), *extent).to_json())

    def _mind_the_gap(self, before: Listing, found: Discovery, entries: Entries, urls: list[str]) -> None:
        """Go on to the next page, or else to the site's sitemaps, until the entries meet the earlier ones."""
        place, start = before.place, before.place.gap_start
        if place.found or self._since or (place.depth and found.kind == "sitemap"):
            return
        if not start:
            if not (why := entries.gap_after(before)):
                return
            self._gaps[start := before.newest] = why
            self._site, self._section = urls[0], _section(urls)
        elif found.dropped["before-since"] or (entries.count and not (entries.are_dated or entries.are_new)):
            self._gaps.pop(start, None)
            return
        if found.next_page and entries.count:
            self._queue_listings(
                [Link(found.next_page, "listing")], Place(place.depth + 1, guessed=True, gap_start=start)
            )
        else:
            self._fill_from_sitemaps(start)

    def _fill_from_sitemaps(self, start: float) -> None:
        links = [Link(urljoin(self._site, path), "listing") for path in ("/robots.txt", "/sitemap.xml")]
        self._queue_listings(links if self._site else [], Place(1, found=True, guessed=True, gap_start=start))

    async def _queue_articles(
        self, response: Response, found: Discovery, place: Place, children: list[Link]
    ) -> tuple[Entries, list[str]]:
        """Queue the articles, and add the listings to `children`. Gives the first articles' URLs too."""
        session, source, refusal = self._session, self._source, response.meta.get("opt_out")
        is_limited = place.found and found.kind == "sitemap" and not self._since
        failures: list[Rejected] = []
        links, entries, first_urls = _until_failure(found.links, failures), Entries(), list[str]()
        while chunk := await self._read(lambda: list(islice(links, None if is_limited else CHUNK))):
            children += (link for link in chunk if link.kind == "listing")
            articles = [link for link in chunk if link.kind == "article"]
            if place.gap_start and place.found:
                articles = [link for link in articles if urlsplit(link.url).path.startswith(self._section)]
            if is_limited:
                articles = self._newest(articles, *[listings.ARTICLES_OF_A_FOUND_SITEMAP] * 2)
            if refusal:  # it covers the captions that the listing carries; each page speaks for itself
                session.count(source, {refusal: sum(len(link.photos) for link in articles)})
                articles = [link._replace(photos=()) for link in articles]
            queue = partial(self._queue_article, kind=found.kind, trusts_changes=_tells_changes(articles))
            entries.add(articles, self._queue(articles, queue))
            first_urls = first_urls or [link.url for link in articles]
        if failures:
            self.reached_articles |= entries.count > 0
            raise failures[0]
        return entries, first_urls

    def _queue_article(self, link: Link, *, kind: str, trusts_changes: bool) -> str:
        dates = [date.timestamp() for date in (link.published, trusts_changes and link.modified) if date]
        listed = Listed(link.published, kind, link.photos, max(dates, default=0))
        archive, crawled = self._session.archive, self._session.jobs.followed
        date = link.published or link.modified
        return queue_article(archive, self._source, link.url, listed, date=date, crawled=crawled)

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
        if not self._gaps:
            self._session.reports[self._source].left_out += len(links) - len(kept)
        return kept

    def _queue(self, links: Iterable[Link], queue: Callable[[Link], str]) -> int:
        """Give how many of the links now wait."""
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
        return len(hosts)

    async def _read(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _section(urls: list[str]) -> str:
    """The first folder of all these URLs, if they share one that is not a year, and else "/"."""
    folders = {"".join(re.findall(r"^/\D[^/]*/", urlsplit(url).path)) for url in urls}
    return (len(folders) == 1 and folders.pop()) or "/"


def _tells_changes(links: list[Link]) -> bool:
    """False if most entries were "modified" in one minute, which is then only when the listing was made."""
    minutes = Counter(link.modified.timestamp() // 60 for link in links if link.modified)
    return max(minutes.values(), default=0) < max(MANY_AT_ONCE, len(links) / 2)


def _digest(response: Response) -> str:
    return hashlib.sha256(response.body).hexdigest()[:32]


def _until_failure(links: Iterator[Link], failures: list[Rejected]) -> Iterator[Link]:
    """The links before the place where a listing breaks off are still good."""
    try:
        yield from links
    except Rejected as error:
        failures.append(error)
