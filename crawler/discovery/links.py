"""What every reader returns, and the filter by date that they share."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from ..extraction import Photo, parse_date
from ..extraction.addresses import absolute
from .urls import end_of_period

Kind = Literal["feed", "sitemap", "index", "section", "article"]

_ISO_DAY = re.compile(r"20\d\d-[01]\d-[0-3]\d")
_REST_OF_DAY = timedelta(days=1, microseconds=-1)
_PLAIN_URL = re.compile(r"https?://[a-z0-9.-]+/[!$-~]{0,1000}")


class Link(NamedTuple):
    """An article to fetch, or another listing to read."""

    url: str
    kind: Literal["article", "listing"] = "article"
    published: datetime | None = None
    modified: datetime | None = None  # never a publication date: it only bounds one from above
    photos: tuple[Photo, ...] = ()  # those that the listing gives a caption


@dataclass(frozen=True)
class Discovery:
    """What a document is, and where it leads.

    `links` is read lazily, and raises `Rejected` after the last good link of a listing that is cut short or
    passes a limit. `dropped` counts the entries left out by reason, and is complete once `links` is.
    """

    kind: Kind
    links: Iterator[Link]
    dropped: Counter[str] = field(default_factory=Counter)
    home: bool = False  # a site's front page, so the sitemaps in its robots.txt belong to the source


@dataclass(frozen=True)
class Window:
    """The time that a crawl covers, and the count of entries that were left out."""

    since: datetime | None
    now: datetime
    dropped: Counter[str] = field(default_factory=Counter)

    def admit(
        self,
        url: str | None,
        kind: Literal["article", "listing"] = "article",
        *,
        published: str = "",
        modified: str = "",
    ) -> Link | None:
        """The link for one entry, unless it has no URL or is certainly older than `since`."""
        if url is None:
            self.dropped["no-link"] += 1
            return None
        stated = published or modified
        if not (stated[:10] < self._surely_old and _ISO_DAY.match(stated)):
            link = Link(
                url,
                kind,
                self._date(published) if published else None,
                self._date(modified) if modified else None,
            )
            if not self.since or not self._is_before(
                self.since, link, published if link.published else modified
            ):
                return link
        self.dropped["before-since"] += 1
        return None

    @property
    def reaches_further_back(self) -> bool:
        """Whether the listing's next page may still hold entries from after `since`."""
        return self.since is not None and not self.dropped["before-since"]

    @cached_property
    def _surely_old(self) -> str:
        """The day before which an ISO date is old at any offset. Most of a large sitemap is not parsed."""
        return date.fromordinal(max(self.since.toordinal() - 2, 1)).isoformat() if self.since else ""

    def _date(self, text: str) -> datetime | None:
        """Nearly every listed date is a past one in ISO 8601, which needs none of `parse_date`'s care."""
        if _ISO_DAY.match(text):
            try:
                time = datetime.fromisoformat(text)
                if (time := time if time.tzinfo else time.replace(tzinfo=UTC)) <= self.now:
                    return time
            except ValueError:
                pass
        return parse_date(text, now=self.now)

    @staticmethod
    def _is_before(since: datetime, link: Link, stated: str) -> bool:
        time = link.published or link.modified
        if time and (time if ":" in stated else time + _REST_OF_DAY) < since:
            return True
        end = None if link.published else end_of_period(link.url, listing=link.kind == "listing")
        return end is not None and end <= since


def resolved(text: str | None, base: str) -> str | None:
    """`text` as a full http or https URL, or None. Most of a sitemap's are that already, and skip parsing."""
    if not text:
        return None
    return text if _PLAIN_URL.fullmatch(text) else absolute(text, base)
