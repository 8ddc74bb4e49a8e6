"""A listing in the queue: how it was reached, what it last was, and how many of its links are taken."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from ...common.errors import Rejected
from ...dataset.archive import Archive
from ...dataset.archive.queue import enqueue_listing
from ...dataset.urls import host_of, web_url
from ...dataset.urls.dates import end_of_period
from ..discovery import Link

MAX_DEPTH = 200  # hops from the source: each further page of a feed or section is one

# Without `since`, all that is this recent is taken, and this many of the rest.
RECENT = timedelta(days=30)
DATED_LISTINGS = 12
UNDATED_LISTINGS = 100
ARTICLES_OF_A_FOUND_SITEMAP = 200


@dataclass(frozen=True)
class Place:
    """How a listing was reached."""

    depth: int = 0  # the source itself is at 0
    found: bool = False  # through robots.txt, so the user may not expect twenty years of it
    guessed: bool = False  # nothing linked to it, so its absence is no failure
    may_be_article: bool = False  # a sitemap of articles named it, and only its URL says that it is a listing
    gap_start: float = 0  # if it is read only to fill a gap in another listing, when that began


@dataclass(frozen=True)
class Validators:
    """What a listing was when all its links were last queued."""

    etag: str = ""
    last_modified: str = ""
    since: float | None = None
    digest: str = ""  # of its bytes

    def covers(self, since: datetime | None) -> bool:
        """Whether a run from `since` on wants no other dates from the listing than were queued then."""
        return (
            self.since is None
            if since is None
            else self.since is not None and self.since <= since.timestamp()
        )

    def conditions(self, since: datetime | None) -> dict[str, str]:
        """Headers that ask for the listing only if it changed."""
        headers = (
            {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
            if self.covers(since)
            else {}
        )
        return {name: value for name, value in headers.items() if value and value.isascii()}


@dataclass(frozen=True)
class Listing:
    """The payload of a listing's row."""

    place: Place
    validators: Validators
    newest: float = 0  # the date of its newest entry when it was last read, or else that of the reading
    entries: int = 0

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        said = json.loads(text)
        return cls(Place(**said.pop("place", {})), Validators(**said.pop("validators", {})), **said)


def queue_listing(archive: Archive, source: str, url: str, place: Place, run: int = -1) -> str:
    """Queue a listing unless `run` has tried it, and give its host. Raises `Rejected`."""
    if place.depth > MAX_DEPTH:
        raise Rejected("too-deep", f"more than {MAX_DEPTH} listings lead from one to the next")
    url = web_url(url)
    enqueue_listing(archive, source, url, json.dumps({"place": vars(place)}), depth=place.depth, run=run)
    return host_of(url)


def newest(links: Iterable[Link], dated: int, undated: int) -> list[Link]:
    """All the recent links, the newest `dated` of the older ones, and `undated` of those with no date.

    The undated come from both ends, since sites number their sitemaps in either direction.
    """
    recent = datetime.now(UTC) - RECENT
    dates = [(_date(link), link) for link in links]
    known = sorted(((date, link) for date, link in dates if date), key=lambda pair: pair[0], reverse=True)
    unknown = [link for date, link in dates if not date]
    if len(unknown) > undated:
        unknown = unknown[: undated - undated // 2] + unknown[len(unknown) - undated // 2 :]
    return [link for _, link in known[: sum(date >= recent for date, _ in known) + dated]] + unknown


def _date(link: Link) -> datetime | None:
    """A date in the URL outranks lastmod, which many sites set to today for every sitemap."""
    return link.published or end_of_period(link.url, listing=link.kind == "listing") or link.modified
