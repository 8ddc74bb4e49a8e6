"""What every reader returns, and the filter by date that they share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from ...common.dates import parse_date
from ...dataset.urls.dates import end_of_period
from ..extraction import Photo
from ..extraction.addresses import absolute

Kind = Literal["feed", "sitemap", "index", "section", "article"]

_REST_OF_DAY = timedelta(days=1, microseconds=-1)


class Link(NamedTuple):
    """An article to fetch, or another listing to read.

    Attributes
    ----------
    url : str
        An absolute http or https address.
    kind : {"article", "listing"}
        What the listing makes it out to be.
    published, modified : datetime or None
        With an offset. `modified` is never a publication date: it only bounds one from above.
    photos : tuple of Photo
        The article's photos to which the listing gives a caption.

    Examples
    --------
    >>> Link("https://news.example/harbour").kind
    'article'
    """

    url: str
    kind: Literal["article", "listing"] = "article"
    published: datetime | None = None
    modified: datetime | None = None
    photos: tuple[Photo, ...] = ()


@dataclass(frozen=True)
class Discovery:
    """What a document is, and where it leads.

    Attributes
    ----------
    kind : {"feed", "sitemap", "index", "section", "article"}
        An index lists sitemaps. An article has no links.
    links : iterator of Link
        Read lazily. Raises `Rejected` after the last good link of a listing that is cut short or passes a
        limit.
    dropped : Counter of str
        The entries left out, by reason. It is complete once `links` is.
    next_page : str
        Where a feed or a section goes on with older entries, or "". It is known once `links` is read.
    home : bool
        Whether this is a site's front page, so that the sitemaps in its robots.txt belong to the source.

    Examples
    --------
    >>> from cutline.crawler.discovery import discover
    >>> found = discover(b"<urlset><url><loc>/a</loc></url><url/></urlset>", "https://news.example/map")
    >>> found.kind, len(list(found.links)), found.dropped
    ('sitemap', 1, Counter({'no-link': 1}))
    """

    kind: Kind
    links: Iterator[Link]
    _window: "Window" = field(repr=False)
    home: bool = False

    @property
    def dropped(self) -> Counter[str]:
        return self._window.dropped

    @property
    def next_page(self) -> str:
        return self._window.next_page


@dataclass
class Window:
    """The time that a crawl covers, and what of one listing lies outside it."""

    since: datetime | None
    now: datetime
    dropped: Counter[str] = field(default_factory=Counter)
    next_page: str = ""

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
        posted, changed = (parse_date(text, self.now) if text else None for text in (published, modified))
        link = Link(url, kind, posted, changed)
        if not (self.since and _is_before(self.since, link, published if link.published else modified)):
            return link
        self.dropped["before-since"] += 1
        return None

    def continue_at(self, next_page: str) -> Iterator[Link]:
        """Note the listing's next page, and give its link if it may still hold entries from after `since`."""
        self.next_page = next_page
        if self.since and not self.dropped["before-since"]:
            yield Link(next_page, "listing")


def _is_before(since: datetime, link: Link, stated: str) -> bool:
    time = link.published or link.modified
    if time and (time if ":" in stated else time + _REST_OF_DAY) < since:
        return True
    end = None if link.published else end_of_period(link.url, listing=link.kind == "listing")
    return end is not None and end <= since


def resolved(text: str | None, base: str) -> str | None:
    """`text` as a full http or https URL, or None."""
    return absolute(text or "", base)
