"""From an article's response, fetched now or kept in the archive, to a `PageItem`."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import UTC, datetime

from scrapy.http import Response

from ..common.errors import Rejected
from ..dataset.archive.articles import stored_page, stored_urls
from ..dataset.archive.corrections import page_sightings
from ..dataset.archive.crawling.jobs import Job
from ..dataset.archive.crawling.repeats import STAND_IN
from ..dataset.archive.crawling.retries import last_reading
from ..dataset.archive.queue import article_key
from ..dataset.urls import page_url
from .extraction import Page, refresh_target
from .headers import header, header_pairs
from .items import PageItem
from .pipelines.pages import Reading, read_and_compress, read_page, stand_in, with_listed
from .queue.articles import Listed
from .queue.failures import TransientError
from .session import CrawlSession

LOOKS_AT_A_BARE_PAGE = 2  # one with neither photo nor date may be a notice that extraction does not know
READ_TOGETHER = 16

_MARKED_UP = ("json-ld", "meta", "microdata", "time", "post")  # the places where a page states its date
_NOTHING = Page([], None, "", frozenset(), None, False)


class PageReader:
    def __init__(self, session: CrawlSession) -> None:
        self._session = session

    async def read(self, job: Job, response: Response) -> PageItem:
        """The item for a response. If its page has a `refresh_url`, the article is there."""
        session, url, headers = self._session, response.url, header_pairs(response)
        owner, earlier = last_reading(session.archive, page_url(url))
        selectors, now = session.plan.selectors.get(owner or job.source), session.present(headers)
        page, compressed = await session.workers.run(
            read_and_compress, url, response.body, headers, selectors, now
        )
        if not (page.photos or page.published or page.refresh_url):
            page = replace(page, refresh_url=refresh_target(header(headers, "refresh"), url))
        if page.refresh_url and not page.wall:
            return PageItem(url, page, response.body, headers, job)
        is_bare = not (
            page.photos or page.published or page.next_url or page.directives or job.kind != "article"
        )
        failure = stand_in(page)
        if not failure and page.may_stand_in and owner and self._had_own_date(page_url(url)):
            failure = TransientError(STAND_IN, "the article stated its date, and this page does not")
        if not failure and is_bare and job.attempts + 1 < LOOKS_AT_A_BARE_PAGE:
            failure = TransientError("no-photos", "it has neither a captioned photo nor a date")
        if failure:
            return self.closed(job, failure)
        if not page.photos and article_key(page_url(url)) != article_key(page_url(job.url)):
            url = job.url  # many articles may end at one page that is none of them
        listed, before = Listed.from_json(job.payload), Listed.from_json(earlier)
        known = listed if listed.published else before
        merged = replace(known, photos=listed.photos or before.photos, part=listed.part)
        page, used = with_listed(page, merged)
        dates = filter(None, (page.published, *(photo.published for photo in page.photos)))
        reading = Reading(
            origin="changed" if listed.again or (owner and job.kind == "listing") else "fetched",
            response=compressed if session.plan.settings.keep_pages else None,
            fetched_at=max([datetime.now(UTC).replace(microsecond=0), *dates]),  # the clock may be behind
            listed=used,
            is_partial=bool(owner)
            and not (earlier or listed.photos or listed.again or job.kind == "listing"),
            owner=owner,
        )
        return PageItem(url, page, response.body, headers, job, reading)

    def _had_own_date(self, url: str) -> bool:
        earlier = page_sightings(self._session.archive, url)
        return any(old.is_current and old.sighting.published_source in _MARKED_UP for old in earlier)

    def closed(self, job: Job, failure: Rejected) -> PageItem:
        """The item for an article that was not given. On a first reading, its listing's photos stand in."""
        listed = Listed.from_json(job.payload)
        page = with_listed(_NOTHING, Listed() if listed.again else listed)[0]
        return PageItem(job.url, page, b"", [], job, Reading(origin="listing"), failure)

    async def reread(self) -> AsyncIterator[PageItem]:
        """An item for each stored page of the sources that are to be read again, or that is itself one."""
        session = self._session
        urls = dict.fromkeys(stored_urls(session.archive, session.to_reread) if session.to_reread else (), "")
        urls |= {page_url(url): url for url in session.to_reread & session.plan.named}
        session.workers.expect(len(urls))
        pages = list(urls.items())
        for start in range(0, len(pages), READ_TOGETHER):
            if session.hosts.stopped:
                return
            for item in await asyncio.gather(
                *(self._reread(*each) for each in pages[start : start + READ_TOGETHER])
            ):
                if item:
                    yield item
                session.advance(1)
        session.has_reread = True

    async def _reread(self, url: str, named_as: str) -> PageItem | None:
        session = self._session
        if not (stored := stored_page(session.archive, url)) or not stored.article.listed:
            return None  # a page that was fetched only for its text has no `listed`
        article = stored.article
        job = Job(0, "article", named_as or article.source, url, "", "{}", 0, "", 0)
        arguments = (
            stored.body,
            stored.headers,
            session.plan.selectors.get(article.source),
            article.fetched_at,
        )
        try:
            page = await session.workers.run(read_page, stored.url, *arguments)
            if failure := stand_in(page):
                raise failure
        except Rejected as error:
            return session.count(job.source, {error.reason: 1})
        listed = Listed.from_json(article.listed)
        page = with_listed(page, listed)[0]
        reading = Reading(origin="stored", fetched_at=article.fetched_at, listed=listed, owner=article.source)
        return PageItem(url, page, stored.body, stored.headers, job, reading)
