"""From a fetched page to queued photos: opt-outs, extraction, and what its listing said."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ...common.errors import Rejected
from ...dataset.archive import Archive, Sighting
from ...dataset.archive.queue import enqueue_photo, is_done, mark_done
from ...dataset.urls import host_of, page_url, web_url
from ..extraction import Page, Photo, Selectors, extract, file_key, folded, parse_html
from ..headers import HeaderPairs, charset
from ..middlewares.optouts import header_directives, opt_out
from ..queue.failures import TransientError
from ..queue.listings import Listed


def read_page(
    url: str, body: bytes, headers: HeaderPairs, selectors: Selectors | None, now: datetime | None
) -> Page:
    """Extract a page, with the opt-outs of its headers among its directives. It can run in any process."""
    headers = list(headers)
    try:
        page = extract(parse_html(body, charset(headers)), url, selectors=selectors, now=now)
    except Rejected:
        raise
    except Exception as error:  # one strange page must not end every crawl that meets it
        raise TransientError("unreadable-page", repr(error)) from error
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


def record_page(
    archive: Archive, source: str, url: str, page: Page, recency: float = 0
) -> tuple[list[str], Counter[str]]:
    """Queue the photos of the page at a `page_url`, and mark it as done, both or neither.

    Returns the host of each photo that now waits, and the drops by reason.
    """
    refusal = opt_out(page.directives)
    if page.is_shell and not page.photos and not refusal:
        raise TransientError("empty-page", "it has scripts but no content")
    if not page.photos:
        refusal = refusal or Rejected("no-photos", "it has no captioned photo")
    hosts, drops = [], Counter[str]()
    with archive.transaction():
        mark_done(archive, source, url, dropped_for=refusal.reason if refusal else "")
        if refusal:
            archive.reject(source, url, refusal)
            return [], Counter({refusal.reason: len(page.photos) or 1})
        archive.clear_rejection(source, url)
        for photo in page.photos:
            dates = {
                "published": photo.published or page.published,
                "published_source": "post" if photo.published else page.published_source,
            }
            try:
                sighting = Sighting(source=source, page_url=url, **vars(photo) | dates)
                if enqueue_photo(archive, sighting, recency=recency):
                    hosts.append(host_of(web_url(photo.image_url)))
            except Rejected as error:
                archive.reject(source, photo.image_url[:2000], error)
                drops[error.reason] += 1
    return hosts, drops


def ingest_page(
    archive: Archive,
    source: str,
    url: str,
    body: bytes,
    headers: Sequence[tuple[str, str]],
    *,
    fetched_at: datetime | None = None,
) -> Counter[str]:
    """Read and record a page that is already at hand, unless it was taken before. Returns the drops."""
    try:
        if is_done(archive, page_url(url)):
            return Counter()
        return record_page(archive, source, page_url(url), read_page(url, body, headers, None, fetched_at))[1]
    except Rejected as error:
        archive.reject(source, url[:2000], error)
        return Counter([error.reason])
