"""Publishers' wishes in the archive: the user's permissions, what pages say, and what an opt-out covers."""

import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime

from ...common.errors import Rejected
from ...dataset.archive import Archive
from ...dataset.archive.crawling import sites
from ...dataset.archive.signals import (
    CONFIGURATION,
    PERMISSION,
    Signal,
    covering_paths,
    has_permission,
    last_statement,
    opt_outs,
    record_signals,
    signals_at,
)
from ...dataset.publishers import covering_names, publisher_of
from ...dataset.urls import web_url
from .directives import opt_out
from .names import OPT_OUTS

NOTED = ("noarchive", "nocache", "rsl")  # on a page; they do not bind Cutline

_FEED_HOST = re.compile(r"^(?:feeds?|rss)\.(?=.+\.)")


def record_permissions(archive: Archive, permissions: Mapping[str, str]) -> None:
    """Make these, by their sites' URLs, the archive's only permissions. What a new one covers waits again."""
    given = {_FEED_HOST.sub("", publisher_of(web_url(url))): words for url, words in permissions.items()}
    before = {name for name, said in signals_at(archive).items() if any(s.name == PERMISSION for s in said)}
    if not (given or before):
        return
    with archive.transaction():
        sites.note_earlier_sites(archive)
        known = sites.sites_of(archive)
        for publisher in sorted({*given, *before, *map(publisher_of, known)}):
            words = [given[name] for name in covering_names(publisher) if name in given]
            record_signals(archive, publisher, (Signal(PERMISSION, w) for w in words), origin=CONFIGURATION)
        if new := given.keys() - before:
            opened = [site for site in known if new & covering_names(publisher_of(site))]
            sites.requeue_refused(archive, opened, OPT_OUTS)


def page_refusal(archive: Archive, url: str, directives: frozenset[str]) -> Rejected | None:
    """The reason to take nothing from the page at `url`, if it gives one and the user has no permission.

    The page's directives that do not bind Cutline are recorded for its publisher.
    """
    publisher = publisher_of(url)
    before, since = last_statement(archive, publisher, "meta tags")
    # Pages of one site differ, so one that is silent does not at once end what another said.
    is_recent = since and datetime.now(UTC) - datetime.fromisoformat(since) < sites.ASK_AFTER
    noted = [Signal(word) for word in NOTED if word in directives] + (before if is_recent else [])
    if noted or before:
        record_signals(archive, publisher, noted, origin="meta tags")
    refusal = opt_out(directives)
    return None if refusal and has_permission(archive, publisher) else refusal


def binding_signals(refusals: Mapping[str, str], *, of_all: str = "", path: str = "") -> list[Signal]:
    """One signal at `path` if there is a refusal `of_all`, and else one for each URL that has one."""
    if of_all:
        return [Signal(of_all, binding=True, path=path)]
    return [Signal(name, binding=True, path=url) for url, name in refusals.items() if name]


def opt_out_notices(archive: Archive) -> dict[str, str]:
    """For each source that gave photos which an opt-out now covers: whose they are, and what to do."""
    notices: dict[str, list[str]] = {}
    for publisher, signals in sorted(opt_outs(archive).items()):
        paths, names = {each.path for each in signals}, ", ".join(sorted({each.name for each in signals}))
        covered = Counter(
            source
            for page, image, source, _ in sites.held_photos(archive, publisher)
            if not paths.isdisjoint(covering_paths(page, image))
        )
        for source, count in covered.items():
            notices.setdefault(source, []).append(
                f"{publisher} has {'opted out' if '' in paths else 'reserved part of its site'} ({names}),"
                f" so new releases and exports leave out {count:,} of its photos;"
                f" 'cutline remove --publisher {publisher}' deletes all that it gave"
            )
    return {source: ". ".join(each) for source, each in notices.items()}
