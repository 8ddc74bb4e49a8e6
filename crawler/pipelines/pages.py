"""From a fetched page to a stored article and queued photos."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from ...common.errors import Rejected
from ...dataset.archive import Archive, Sighting
from ...dataset.archive.articles import Article, CompressedPage, compress_page, store_article
from ...dataset.archive.bans import forget_showing, removed_as
from ...dataset.archive.corrections import page_sightings, restate_page
from ...dataset.archive.crawling.retries import cancel_photos
from ...dataset.archive.queue import IfKnown, enqueue_photo, mark_done
from ...dataset.archive.store import Removed
from ...dataset.urls import host_of, web_url
from ..extraction import Page, Photo, Selectors, extract, file_key, folded, parse_html, with_listing_date
from ..headers import HeaderPairs, charset
from ..optouts.directives import opt_out, page_directives
from ..optouts.records import page_refusal
from ..queue.articles import Listed
from ..queue.failures import TransientError

_SIGNATURE = re.compile(
    r"(?i)(?<=[?&])(?:[\w-]*(?:expires?|expiry|signature|token|hmac|policy)|sig|exp|hdnts|key-pair-id"
    r"|x-(?:amz|goog)-[\w-]+)=[^&]*&?"
)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a page came to be read.

    `origin` is 'fetched', 'changed' (fetched again since it may have changed), 'stored' (read again from the
    archive), or 'listing' (it was closed to us, and only its listing's photos are known).
    """

    origin: Literal["fetched", "changed", "stored", "listing"] = "fetched"
    response: CompressedPage | None = None  # to keep
    fetched_at: datetime | None = None
    listed: Listed = field(default_factory=Listed)
    is_partial: bool = False  # format 1 took photos from its listing, and kept no note of which
    owner: str = ""  # the source that first led to the page, where that is not the one that fetches it now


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
    directives = page_directives(page, headers, body)
    return replace(page, directives=directives, is_shell=page.is_shell or not body.strip())


def read_and_compress(
    url: str, body: bytes, headers: HeaderPairs, selectors: Selectors | None, now: datetime | None
) -> tuple[Page, CompressedPage]:
    """`read_page`, and the response as the archive keeps it."""
    return read_page(url, body, headers, selectors, now), compress_page(body, headers, url=url)


def stand_in(page: Page) -> TransientError | None:
    """What came in the article's place, if a later request may get the article itself."""
    if page.wall:
        return TransientError(f"{page.wall}-page", "it came in the article's place")
    if page.is_shell and not page.photos and not opt_out(page.directives):
        return TransientError("empty-page", "it has scripts but no content")
    return None


def with_listed(page: Page, listed: Listed) -> tuple[Page, Listed]:
    """The page with its listing's date and the listing's photos that it does not show, and what was used."""
    added: list[Photo] = []
    for photo in listed.photos:
        if not any(_is_same(photo, known) for known in (*page.photos, *added)):
            added.append(photo)
    page = with_listing_date(page, listed.published, listed.published_source)
    return replace(page, photos=[*page.photos, *added]), replace(listed, photos=tuple(added), updated=0)


def _is_same(one: Photo, other: Photo) -> bool:
    """A feed's copy of a photo is often another size, with the caption cut short or a credit added."""
    if file_key(one.image_url) == file_key(other.image_url):
        return True
    shorter, longer = sorted((folded(one.caption), folded(other.caption)), key=len)
    return shorter == longer or (len(shorter) >= 20 and shorter in longer)


def record_page(
    archive: Archive, source: str, url: str, page: Page, reading: Reading, recency: float = 0
) -> tuple[list[str], Counter[str]]:
    """Store the article at a `page_url`, queue its new photos and mark it as done, all or nothing.

    Returns the host of each photo that now waits, and the drops by reason. Raises `Rejected`.
    """
    owner = reading.owner or source
    hosts, drops = [], Counter[str]()
    with archive.transaction():
        if refusal := page_refusal(archive, url, page.directives):
            cancel_photos(archive, url, lambda sighting: True)
        else:
            if reading.origin != "listing":
                facts = (page.headline, page.language, page.canonical_url, reading.fetched_at)
                store_article(
                    archive, Article(url, owner, *facts, listed=reading.listed.to_json()), reading.response
                )
            for sighting, if_known in _photos_to_fetch(archive, owner, url, page, reading):
                if sha256 := removed_as(archive, sighting):  # the publisher may have deleted the file by now
                    forget_showing(archive, sighting, sha256)
                try:
                    if enqueue_photo(archive, sighting, recency=recency, if_known=if_known, source=source):
                        hosts.append(host_of(web_url(sighting.image_url)))
                except Rejected as error:
                    if isinstance(error, Removed):
                        forget_showing(archive, sighting, error.sha256)
                    archive.reject(source, sighting.image_url[:2000], error)
                    drops[error.reason] += 1
            refusal = None if page.photos else Rejected("no-photos", "it has no captioned photo")
        if reading.origin != "listing":
            reason = refusal.reason if refusal else ""
            mark_done(archive, source, url, dropped_for=reason, was_fetched=reading.origin != "stored")
        if refusal:
            archive.reject(source, url, refusal)
            drops[refusal.reason] = len(page.photos) or 1
        else:
            archive.clear_rejection(source, url)
    return hosts, drops


def _photos_to_fetch(
    archive: Archive, source: str, url: str, page: Page, reading: Reading
) -> list[tuple[Sighting, IfKnown]]:
    """Let what the page says now supersede what it said before, and give the photos that this needs."""
    shown = [_sighting(source, url, page, photo) for photo in page.photos]
    current = [old for old in page_sightings(archive, url, source) if old.is_current]
    # A photo whose URL was only signed anew is the one that is stored.
    stored_urls = {_unsigned(old.sighting).identity(): old.sighting.image_url for old in current}
    said = [
        replace(each, image_url=stored_urls.get(_unsigned(each).identity(), each.image_url))
        if current
        else each
        for each in shown
    ]
    # A live blog's older posts pass out of the page, and are no less true.
    dated_by = [each.published_source for each in (*shown, *(old.sighting for old in current))]
    is_whole = reading.origin != "listing" and not reading.is_partial and "post" not in dated_by
    is_stored = reading.origin == "stored"
    if not said and is_whole and (is_stored or page.published):
        archive.supersede(old.row for old in current)
    needed = restate_page(archive, url, said, complete=is_whole, refetch=not is_stored)

    def is_outdated(old: Sighting) -> bool:
        is_restated = any(file_key(old.image_url) == file_key(each.image_url) for each in shown)
        is_restated |= any(old.caption == each.caption for each in shown)
        return (is_whole or is_restated) and all(old.identity() != each.identity() for each in shown)

    cancel_photos(archive, url, is_outdated)
    if reading.origin == "changed":  # another picture may stand at the same URL
        same = [each for each in said if is_whole and each in shown and each not in needed]
        return [(each, "refetch") for each in (*needed, *same)]
    return [(each, "leave" if is_stored else "retry") for each in needed]


def _sighting(source: str, url: str, page: Page, photo: Photo) -> Sighting:
    published = photo.published or page.published
    return Sighting(
        source=source,
        page_url=url,
        image_url=photo.image_url,
        caption=photo.caption,
        credit=photo.credit,
        alt=photo.alt,
        published=published,
        published_source="post" if photo.published else page.published_source,
        # A date well ahead of our clock was accepted only because that clock is known to be behind.
        first_seen=published if published and (published - datetime.now(UTC)).days >= 1 else None,
    )


def _unsigned(sighting: Sighting) -> Sighting:
    return replace(sighting, image_url=_SIGNATURE.sub("", sighting.image_url).rstrip("?&"))
