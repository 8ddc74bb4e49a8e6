"""The last step of a run: recording what each publisher says now of the photos that it gave before."""

import asyncio
import hashlib
import logging
import math
import random
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from scrapy.crawler import Crawler

from ...common.errors import Rejected
from ...dataset.archive.bans import is_banned_url
from ...dataset.archive.crawling import sites
from ...dataset.archive.signals import Signal, has_permission, last_statement, record_signals
from ...dataset.publishers import publisher_of
from ...dataset.urls import page_url, site_of, web_url
from ..headers import header_pairs
from ..optouts.directives import opt_out
from ..optouts.embedded import prohibited_files
from ..optouts.names import DISALLOWED, NOT_INDEXED, OPT_OUTS, RESERVATIONS
from ..optouts.records import binding_signals
from ..optouts.sites import SiteRules
from ..pipelines.pages import read_page
from ..queue.failures import Interrupted
from ..queue.hosts import MAX_IN_FLIGHT
from ..session import SessionComponent
from .robots import RobotsTxtMiddleware, SiteRulesMiddleware
from .tdmrep import TdmRepMiddleware

SAMPLE = 3  # if this many pages or photos that were once open are all reserved now, so are the others
BATCH_FILES = 2000

_SITE_FILES = (RobotsTxtMiddleware, TdmRepMiddleware)
_METADATA = "metadata"  # among what a site's photos were checked against
_ANY_PAGE = "/a-page-that-no-rule-names"

log = logging.getLogger(__name__)


class Responses(NamedTuple):
    """A site's pages, or with a `host`, its photos there. A few of them can speak for all."""

    site: str
    host: str = ""


class Review(SessionComponent):
    """Asks the sites that the run met, its sources' regular ones, and any that was not heard from lately."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.met: set[str] = set()  # sites whose articles or photos were wanted in this run
        self.heard: set[str] = set()  # sites that sent an article
        self.met_hosts: defaultdict[str, set[str]] = defaultdict(set)  # by site, where its wanted photos lie
        self.doubted: set[Responses] = set()  # of which one opted out
        self._open: set[Responses] = set()  # of which one did not
        self._reserved: defaultdict[Responses, dict[str, str]] = defaultdict(dict)  # each URL's reason
        self._lifted: set[str] = set()
        self._answers: dict[tuple[str, str], asyncio.Task[str | None]] = {}
        sites.note_earlier_sites(self.session.archive)
        self._cutoff = self.session.archive.cutoff()

    def note_page(self, url: str, reason: str) -> None:
        """Note what a page says of itself: the reason for a refusal, or ''."""
        self.note(Responses(site_of(url)), page_url(url) if reason else url, reason)

    def note(self, among: Responses, url: str, reason: str) -> None:
        """Note what a response says of itself: the reason for a refusal, or ''."""
        (self.doubted if reason else self._open).add(among)
        if reason:
            self._reserved[among][url] = reason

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

    async def _ask_photo(self, of: Responses, url: str, named_url: str) -> str | None:
        """As `ask_page`, by a photo's headers."""
        try:
            request = self.spider.request(
                web_url(url), "photo", named_url, method="HEAD", meta={"dont_cache": True}
            )
            await self.crawler.engine.download_async(request)
        except Rejected as error:
            if error.reason not in (*RESERVATIONS, *NOT_INDEXED):
                return None
            self.note(of, url, error.reason)
            return error.reason
        return ""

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
        if _METADATA not in checked:
            await self._review_stored(site)
        digests, is_open = await self._review_files(Responses(site), named_url, checked)
        is_permitted, is_quiet = has_permission(archive, publisher_of(site)), is_due and site not in self.met
        if is_open and not is_permitted:
            await self._review_responses(Responses(site), named_url, is_quiet=is_quiet)
        # What the user asks for, and a site's first review, take in all its hosts.
        room = 0 if self.session.plan.only_photos else sites.HOSTS_A_RUN if checked else math.inf
        for turn, (host, known) in enumerate(sites.photo_hosts(archive, site).items()):
            if turn < room or host in self.met_hosts[site]:
                photos, has_open_files = Responses(site, host), is_open
                if host != site:
                    known, has_open_files = await self._review_files(photos, named_url, known)
                if has_open_files and not is_permitted:
                    await self._review_responses(photos, named_url, is_quiet=is_quiet)
                with archive.transaction():
                    sites.update_photo_host(archive, site, host, known)
        with archive.transaction():
            sites.update_site(archive, site, f"{_METADATA} {digests}", heard=is_due or site in self.met)

    async def _review_stored(self, site: str) -> None:
        """Note the hosts of photos that were stored unchecked, and the prohibitions inside those photos."""
        archive, publisher = self.session.archive, publisher_of(site)
        held = [each for each in sites.held_photos(archive, publisher, self._cutoff) if each.image_url]
        if held:
            sites.note_earlier_photo_hosts(archive, site, held)
            refusals = {}
            for start in range(0, len(held), BATCH_FILES):
                files = [
                    (each.image_url, archive.path(each.sha256)) for each in held[start : start + BATCH_FILES]
                ]
                refusals |= await self.session.workers.run(prohibited_files, files)
            record_signals(archive, publisher, binding_signals(refusals), origin=_METADATA)

    async def _review_files(self, of: Responses, named_url: str, checked: str) -> tuple[str, bool]:
        """Record what robots.txt and tdmrep.json cover. Gives their hashes, and whether more may be asked."""
        host, digests = of.host or of.site, list[str]()
        with suppress(Rejected):  # what it said last stands until it answers
            for middleware in self._middlewares():
                rules = await middleware.rules(web_url(host), named_url)
                said = repr((middleware.path, rules.file.text, rules.file.is_clear, rules.refusal(host)))
                digests.append(digest := hashlib.sha256(said.encode()).hexdigest()[:16])
                self._record_rules(of, host + middleware.path, rules, is_new=digest not in checked)
                if rules.refusal(host + _ANY_PAGE) == DISALLOWED and host not in self.heard:
                    break
            else:
                return " ".join(digests), True
        return " ".join(digests), False

    def _record_rules(self, of: Responses, origin: str, rules: SiteRules, *, is_new: bool) -> None:
        """Record which of the stored photos the rules cover. Rules that are as they were cover no more."""
        archive, publisher, host = self.session.archive, publisher_of(of.site), of.host or of.site
        before, _ = last_statement(archive, publisher, origin)
        if not is_new and not any(signal.binding for signal in before):
            return
        refusals, is_all = {}, True
        if rules.file.text or rules.refusal(host):
            for page, image, *_ in sites.held_photos(archive, publisher):
                urls = [url for url in (image if of.host else page, image) if url.startswith(f"{host}/")]
                refusal = next(((url, reason) for url in urls if (reason := rules.refusal(url))), None)
                refusals.update([refusal] if refusal else [])
                is_all &= bool(refusal or (of.host and not urls))
        of_all = rules.refusal(host + _ANY_PAGE) if is_all else ""
        signals = binding_signals(refusals, of_all=of_all, path=of.host) + ([] if of.host else rules.notes())
        # A firewall's page in place of the file lifts nothing.
        self._record(of.site, origin, signals + ([] if rules.file.is_clear else before))

    async def _review_responses(self, of: Responses, named_url: str, *, is_quiet: bool) -> None:
        """Record which stored pages or photos opt out now by their tags and headers, judging by a few."""
        archive, publisher, host = self.session.archive, publisher_of(of.site), of.host or of.site
        origin, ask = (f"photos on {host}", partial(self._ask_photo, of)) if of.host else (host, self._answer)
        before, _ = last_statement(archive, publisher, origin)
        if not (before or of in self.doubted or is_quiet):
            return
        rows = sites.held_photos(archive, publisher, self._cutoff)
        urls = {image if of.host else page for page, image, *_ in rows}
        held = sorted(url for url in urls if url.startswith(f"{host}/"))
        refusals = {signal.path: signal.name for signal in before}
        of_all = refusals.pop(of.host, "")
        for url in random.sample(sorted(refusals), min(len(refusals), SAMPLE)):
            if await ask(url, named_url) == "":
                del refusals[url]
        answers = [""] if of in self._open else []
        for url in random.sample(held, min(len(held), 2 * SAMPLE)):
            if "" in answers or len(answers) == SAMPLE:
                break
            if (answer := await ask(url, named_url)) is not None:
                answers.append(answer)
        refusals |= self._reserved[of]
        still_held = {url: refusals[url] for url in refusals.keys() & held}
        of_all = min(answers, default=of_all)
        self._record(of.site, origin, binding_signals(still_held, of_all=of_all, path=of.host))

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
