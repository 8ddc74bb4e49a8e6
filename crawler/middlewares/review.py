"""The last step of a run: recording what each publisher says now of the photos that it gave before."""

import asyncio
import hashlib
import logging
import random
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from scrapy.crawler import Crawler

from ...common.errors import Rejected
from ...dataset.archive.bans import is_banned_url
from ...dataset.archive.crawling import sites
from ...dataset.archive.signals import Signal, has_permission, last_statement, record_signals
from ...dataset.publishers import publisher_of
from ...dataset.urls import page_url
from ..headers import header_pairs
from ..optouts.directives import opt_out
from ..optouts.embedded import prohibited_files
from ..optouts.names import DISALLOWED, OPT_OUTS, RESERVATIONS
from ..optouts.records import binding_signals
from ..optouts.sites import SiteRules
from ..pipelines.pages import read_page
from ..queue.failures import Interrupted
from ..queue.hosts import MAX_IN_FLIGHT
from ..session import SessionComponent
from .robots import RobotsTxtMiddleware, SiteRulesMiddleware
from .tdmrep import TdmRepMiddleware

SAMPLE_PAGES = 3  # if this many pages that were once open are all reserved now, so is the site

_SITE_FILES = (RobotsTxtMiddleware, TdmRepMiddleware)
_METADATA = "metadata"  # among what a site's photos were checked against
_ANY_PAGE = "/a-page-that-no-rule-names"

log = logging.getLogger(__name__)


class Review(SessionComponent):
    """Asks the sites that the run met, its sources' regular ones, and any that was not heard from lately."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.met: set[str] = set()  # sites whose articles or photos were wanted in this run
        self.heard: set[str] = set()  # sites that sent an article
        self.doubted: set[str] = set()  # sites of which a response opted out
        self._open: set[str] = set()  # sites of which a page did not
        self._reserved: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by site, each page's reason
        self._lifted: set[str] = set()
        self._answers: dict[tuple[str, str], asyncio.Task[str | None]] = {}
        sites.note_earlier_sites(self.session.archive)
        self._cutoff = self.session.archive.cutoff()

    def note_page(self, url: str, reason: str) -> None:
        """Note what a page says of itself: the reason for a refusal, or ''."""
        site = sites.site_of(url)
        (self.doubted if reason else self._open).add(site)
        if reason:
            self._reserved[site][page_url(url)] = reason

    async def check(self, url: str, named_url: str) -> None:
        """Raise `Rejected` unless the files of its site let Cutline use the content at `url`."""
        for middleware in self._middlewares():
            await middleware.check(url, named_url)

    def _middlewares(self) -> Iterator[SiteRulesMiddleware[SiteRules]]:
        return filter(None, map(self.crawler.get_downloader_middleware, _SITE_FILES))  # pyright: ignore

    def ask_page(self, url: str, named_url: str, method: str = "GET") -> asyncio.Task[str | None]:
        """Fetch a page, once, for what it says: the reason for a refusal, '', or None if it did not come."""
        if (url, method) not in self._answers:
            self._answers[url, method] = asyncio.create_task(self._fetch_page(url, named_url, method))
        return self._answers[url, method]

    async def _fetch_page(self, url: str, named_url: str, method: str) -> str | None:
        request = self.spider.request(url, "article", named_url, method=method, meta={"dont_cache": True})
        try:
            response = await self.crawler.engine.download_async(request)
            if method == "HEAD":
                return None
            page = await self.session.workers.run(
                read_page, response.url, response.body, header_pairs(response), None, None
            )
        except Rejected as error:
            return error.reason if error.reason in RESERVATIONS else None
        if response.url.rstrip("/").split("/", 3)[3:] != url.rstrip("/").split("/", 3)[3:]:
            return None  # another page, such as one that asks for consent
        if refusal := opt_out(page.directives):
            self.note_page(url, refusal.reason)
            return refusal.reason
        return None if page.is_shell or page.wall else ""

    async def run(self) -> None:
        """Ask and record. What a publisher no longer refuses is queued again."""
        session, archive = self.session, self.session.archive
        try:
            due = set() if session.plan.only_photos else sites.due_sites(archive)
            regular = set() if session.plan.only_photos else sites.regular_sites(archive, session.reports)
            waiting = iter(sorted(self.met | regular | due))
            await asyncio.gather(*(self._work_through(waiting, due) for _ in range(MAX_IN_FLIGHT)))
            if self._lifted:
                with archive.transaction():
                    sites.requeue_refused(archive, self._lifted, OPT_OUTS)
                session.frontier.reorder(session.jobs.hosts())
        except (OSError, sqlite3.Error) as error:
            session.abort(error)

    async def _work_through(self, waiting: Iterator[str], due: set[str]) -> None:
        for site in waiting:
            try:
                if not is_banned_url(self.session.archive, site):
                    await self._review(site, is_due=site in due)
            except (OSError, sqlite3.Error):
                raise
            except Interrupted:
                continue  # the files of the next may have been read before the run's time was up
            except Exception as error:  # one strange site must not keep the others from being heard
                log.warning("Cannot ask %s about its photos: %r", site, error)

    async def _review(self, site: str, *, is_due: bool) -> None:
        archive = self.session.archive
        named_url, checked = sites.site_record(archive, site)
        digests = [_METADATA]
        if _METADATA not in checked:
            await self._review_metadata(site)
        with suppress(Rejected):  # what it said last stands until it answers
            for middleware in self._middlewares():
                rules = await middleware.rules(site, named_url)
                said = repr((middleware.path, rules.file.text, rules.file.is_clear, rules.refusal(site)))
                digests.append(digest := hashlib.sha256(said.encode()).hexdigest()[:16])
                self._record_rules(site, middleware.path, rules, is_new=digest not in checked)
                if rules.refusal(site + _ANY_PAGE) == DISALLOWED and site not in self.heard:
                    break
            else:
                if not has_permission(archive, publisher_of(site)):
                    await self._review_pages(site, named_url, is_due=is_due)
        with archive.transaction():
            sites.update_site(archive, site, " ".join(digests), heard=is_due or site in self.met)

    async def _review_metadata(self, site: str) -> None:
        """Record the prohibitions inside photos that were stored without being checked for them."""
        archive, publisher = self.session.archive, publisher_of(site)
        rows = sites.held_photos(archive, publisher, self._cutoff)
        files = [(each.image_url, archive.path(each.sha256)) for each in rows if each.image_url]
        if files:
            refusals = await self.session.workers.run(prohibited_files, files)
            record_signals(archive, publisher, binding_signals(refusals, whole_site=""), origin=_METADATA)

    def _record_rules(self, site: str, path: str, rules: SiteRules, *, is_new: bool) -> None:
        """Record which of the stored photos the rules cover. Rules that are as they were cover no more."""
        archive, publisher = self.session.archive, publisher_of(site)
        before, _ = last_statement(archive, publisher, site + path)
        if not is_new and not any(signal.binding for signal in before):
            return
        refusals, is_all = {}, True
        if rules.file.text or rules.refusal(site):
            for page, image, *_ in sites.held_photos(archive, publisher):
                urls = (url for url in (page, image) if url.startswith(f"{site}/"))
                refusal = next(((url, reason) for url in urls if (reason := rules.refusal(url))), None)
                refusals.update([refusal] if refusal else [])
                is_all &= bool(refusal)
        signals = binding_signals(refusals, whole_site=rules.refusal(site + _ANY_PAGE) if is_all else "")
        # A firewall's page in place of the file lifts nothing.
        self._record(site, site + path, [*signals, *rules.notes(), *([] if rules.file.is_clear else before)])

    async def _review_pages(self, site: str, named_url: str, *, is_due: bool) -> None:
        """Record which stored pages opt out now by their own tags and headers, judging by a few of them."""
        archive, publisher = self.session.archive, publisher_of(site)
        before, _ = last_statement(archive, publisher, site)
        if not (before or site in self.doubted or (is_due and site not in self.met)):
            return
        rows = sites.held_photos(archive, publisher, self._cutoff)
        held = sorted({page for page, *_ in rows if page.startswith(f"{site}/")})
        refusals = {signal.path: signal.name for signal in before}
        whole_site = refusals.pop("", "")
        for url in random.sample(sorted(refusals), min(len(refusals), SAMPLE_PAGES)):
            if await self._answer(url, named_url) == "":
                del refusals[url]
        answers = [""] if site in self._open else []
        for url in random.sample(held, min(len(held), 2 * SAMPLE_PAGES)):
            if "" in answers or len(answers) == SAMPLE_PAGES:
                break
            if (answer := await self._answer(url, named_url)) is not None:
                answers.append(answer)
        refusals |= self._reserved[site]
        still_held = {url: refusals[url] for url in refusals.keys() & held}
        self._record(site, site, binding_signals(still_held, whole_site=min(answers, default=whole_site)))

    async def _answer(self, url: str, named_url: str) -> str | None:
        try:
            await self.check(url, named_url)
        except Rejected:
            return None
        return await self.ask_page(url, named_url)

    def _record(self, site: str, origin: str, signals: list[Signal]) -> None:
        archive, publisher = self.session.archive, publisher_of(site)
        if any(each.binding for each in {*last_statement(archive, publisher, origin)[0]} - {*signals}):
            self._lifted.add(site)
        record_signals(archive, publisher, signals, origin=origin)
