"""From a fetched page to wanted photos: opt-outs, extraction, and what its listing said. No Scrapy here."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from ..common.errors import Rejected
from ..dataset.archive import Archive, Sighting, now_text
from ..dataset.archive.wanted import want
from ..dataset.urls import host_of, page_url, url_key
from .extraction import Page, Photo, Selectors, extract, parse_html
from .extraction.addresses import file_key
from .extraction.photo import folded
from .net.replies import HeaderPairs, charset
from .optouts import header_directives, opt_out
from .queue.failures import Passing


@dataclass(frozen=True)
class Listed:
    """What feeds and sitemaps said about an article."""

    published: datetime | None = None
    published_source: str = ""
    photos: tuple[Photo, ...] = ()

    def to_json(self) -> str:
        """Without what is unknown, so that what several listings say can be merged."""
        dated = self.published and {"published": self.published.isoformat(), "by": self.published_source}
        return json.dumps((dated or {}) | ({"photos": list(map(vars, self.photos))} if self.photos else {}))

    @classmethod
    def from_json(cls, text: str) -> Self:
        said = json.loads(text)
        published = datetime.fromisoformat(said["published"]) if "published" in said else None
        return cls(published, said.get("by", ""), tuple(Photo(**photo) for photo in said.get("photos", ())))


def article_key(url: str) -> bytes:
    """One key for a `page_url` however it is linked: by either scheme, with its parameters in any order."""
    address, _, query = url.partition("://")[2].partition("?")
    return url_key("article", address, *sorted(query.split("&")))


def read_page(
    url: str,
    body: bytes,
    headers: HeaderPairs,
    *,
    selectors: Selectors | None = None,
    now: datetime | None = None,
) -> Page:
    """Extract a page, with the opt-outs of its headers among its directives. Safe on any thread."""
    headers = list(headers)
    try:
        page = extract(parse_html(body, charset(headers)), url, selectors=selectors, now=now)
    except Rejected:
        raise
    except Exception as error:  # one strange page must not end every crawl that meets it
        raise Passing("unreadable-page", repr(error)) from error
    reserved = {"tdm-reserved"} if page.tdm_reserved else set()
    directives = page.directives | header_directives(headers) | reserved
    return replace(page, directives=directives, is_shell=page.is_shell or not body.strip())


def with_listed(page: Page, listed: Listed) -> Page:
    """The page, with its listing's date if it has none, and the listing's photos that it does not show."""
    photos = list(page.photos)
    for photo in listed.photos:
        if not any(_is_same(photo, known) for known in photos):
            photos.append(photo)
    dated = page if page.published else listed
    return replace(page, photos=photos, published=dated.published, published_source=dated.published_source)


def _is_same(one: Photo, other: Photo) -> bool:
    """A feed's copy of a photo is often another size, with the caption cut short or a credit added."""
    if file_key(one.image_url) == file_key(other.image_url):
        return True
    shorter, longer = sorted((folded(one.caption), folded(other.caption)), key=len)
    return shorter == longer or (len(shorter) >= 20 and shorter in longer)


def record_page(archive: Archive, source: str, url: str, page: Page) -> Counter[str]:
    """Queue the page's photos and settle its URL, both or neither. Returns the drops, by reason."""
    url = page_url(url)
    refusal = opt_out(page.directives)
    if page.is_shell and not page.photos and not refusal:
        raise Passing("empty-page", "it has scripts but no content")
    if not page.photos:
        refusal = refusal or Rejected("no-photos", "it has no captioned photo")
    with archive.transaction():
        settle_page(archive, source, url, refusal)
        if refusal:
            archive.reject(source, url, refusal)
            return Counter({refusal.reason: len(page.photos) or 1})
        archive.forgive(source, url)
        return _want_all(archive, source, url, page)


def _want_all(archive: Archive, source: str, url: str, page: Page) -> Counter[str]:
    drops: Counter[str] = Counter()
    for photo in page.photos:
        dates = {"published": page.published, "published_source": page.published_source}
        try:
            want(archive, Sighting(source=source, page_url=url, **vars(photo), **dates))
        except Rejected as error:
            archive.reject(source, photo.image_url[:2000], error)
            drops[error.reason] += 1
    return drops


def settle_page(archive: Archive, source: str, url: str, refusal: Rejected | None = None) -> None:
    """Note that the page at this `page_url` needs no fetching, whether or not it was ever queued."""
    state, reason = ("dropped", refusal.reason) if refusal else ("done", "")
    archive.db.execute(
        "INSERT INTO urls (key, kind, source, url, host, priority, payload, queued_at, state, reason)"
        " VALUES (?, 'article', ?, ?, ?, 0, '{}', ?, ?, ?) ON CONFLICT (key)"
        " DO UPDATE SET state = excluded.state, reason = excluded.reason, payload = '{}'"
        " WHERE state != 'done'",
        (article_key(url), source, url, host_of(url), now_text(), state, reason),
    )


def is_taken(archive: Archive, url: str) -> bool:
    """Whether the photos of the page at `url` were queued before."""
    query = "SELECT 1 FROM urls WHERE key = ? AND state = 'done'"
    return archive.db.execute(query, (article_key(page_url(url)),)).fetchone() is not None


def take_page(
    archive: Archive,
    source: str,
    url: str,
    body: bytes,
    headers: Sequence[tuple[str, str]],
    *,
    fetched_at: datetime | None = None,
    selectors: Selectors | None = None,
) -> Counter[str]:
    """Read and record a page that is already at hand, unless it was taken before. Returns the drops."""
    try:
        if is_taken(archive, url):
            return Counter()
        page = read_page(url, body, headers, selectors=selectors, now=fetched_at)
        return record_page(archive, source, url, page)
    except Rejected as error:
        archive.reject(source, url[:2000], error)
        return Counter([error.reason])
