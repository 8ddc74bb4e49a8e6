"""Putting listings, articles and photos into the queue of URLs that the crawler works through."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, Self

from ..urls import host_of, url_key, web_url
from .store import Archive, Sighting, check_caption, now_text

Kind = Literal["listing", "article", "photo", "page"]  # a 'page' is fetched for its text alone
IfKnown = Literal["leave", "retry", "refetch"]

# An article's priority is its date in seconds. Photos go before every article, and listings before those.
PHOTO_PRIORITY = 1e12
LISTING_PRIORITY = 2 * PHOTO_PRIORITY

# Has a row wait as a new one does. Its `run` is no run's, but still says that it was tried.
REOPEN = "state = 'waiting', reason = '', attempts = 0, run = 1, queued_at = :now"


@dataclass(frozen=True)
class PendingPhoto:
    """A sighting that waits for its photo: the payload of a photo's row."""

    sighting: Sighting
    sha256: str = ""
    named: bool = False

    def to_json(self) -> str:
        # A row's key is a hash of this, and must equal that of format 1, which had no publisher or headline.
        said = {k: v for k, v in vars(self.sighting).items() if v or k not in ("publisher", "headline")}
        return json.dumps(vars(self) | {"sighting": said}, default=datetime.isoformat)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        said = fields.pop("sighting")
        times = {
            name: datetime.fromisoformat(said[name]) for name in ("published", "first_seen") if said[name]
        }
        return cls(Sighting(**said | times | {"keywords": tuple(said["keywords"])}), **fields)


def _upsert(
    archive: Archive,
    key: bytes,
    kind: Kind,
    source: str,
    url: str,
    *,
    priority: float = 0,
    payload: str = "{}",
    state: str = "waiting",
    reason: str = "",
    if_known: str,
    **parameters: Any,
) -> bool:
    """Add a row, or make the assignments `if_known` in the one with this key. Says whether either was."""
    row = {"key": key, "kind": kind, "source": source, "url": url, "host": host_of(url), "now": now_text()}
    cursor = archive.db.execute(
        "INSERT INTO urls (key, kind, source, url, host, priority, payload, queued_at, state, reason)"
        " VALUES (:key, :kind, :source, :url, :host, :priority, :payload, :now, :state, :reason)"
        f" ON CONFLICT (key) DO UPDATE SET {if_known}",
        row | {"priority": priority, "payload": payload, "state": state, "reason": reason} | parameters,
    )
    return cursor.rowcount > 0


def enqueue_photo(
    archive: Archive,
    sighting: Sighting,
    *,
    sha256: str = "",
    named: bool = False,
    recency: float = 0,
    if_known: IfKnown = "retry",
    source: str = "",
) -> bool:
    """Queue the photo at `sighting.image_url`, and say whether it now waits. Raises `Rejected`.

    `sha256` is the hash that it must have. `named` says that a person chose it, so that any size and format
    will do. A host's photos go by the highest `recency`, and then in the order in which they came.
    `if_known` says what to do if it was queued before: leave it, try again unless it is stored, or fetch it
    again. It is fetched by the runs of `source`, by default the sighting's own.
    """
    check_caption(sighting)
    archive.check_not_removed(sighting, sha256)
    url = web_url(sighting.image_url)
    if "@" in sighting.image_url:  # it may hold a password
        sighting = replace(sighting, image_url=url)
    payload = PendingPhoto(sighting, sha256, named).to_json()
    is_bare = not (named or sighting.first_seen)  # neither makes it another piece of work
    key = url_key(
        "photo", payload if is_bare else PendingPhoto(replace(sighting, first_seen=None), sha256).to_json()
    )
    with archive.transaction():
        row = archive.run("SELECT sha256, state, payload FROM urls WHERE key = ?", key).fetchone()
        is_stored = row and row[1] == "done" and archive.path(row[0]).exists()
        is_known = row and row[1] != "done" and row[2] != "{}"
        if (is_stored and if_known != "refetch") or (is_known and if_known == "leave"):
            return False
        return _upsert(
            archive,
            key,
            "photo",
            source or sighting.source,
            url,
            priority=PHOTO_PRIORITY + recency,
            payload=payload,
            if_known="state = 'waiting', payload = :payload, source = :source",
        )


def enqueue_page(archive: Archive, source: str, url: str) -> None:
    """Queue an article for its text alone, unless that was fetched. Raises `Rejected`."""
    key = url_key("page", url)
    if_known = "state = 'waiting', source = :source WHERE state != 'done'"
    _upsert(archive, key, "page", source, web_url(url), payload=json.dumps({"url": url}), if_known=if_known)


def enqueue_listing(archive: Archive, source: str, url: str, payload: str, *, depth: int, run: int) -> None:
    """Queue the listing at a `web_url`, unless `run` has tried it. The nearest to its source goes first."""
    _upsert(
        archive,
        url_key("listing", source, url),
        "listing",
        source,
        url,
        priority=LISTING_PRIORITY - depth,
        payload=payload,
        if_known="state = 'waiting', attempts = 0, payload = json_patch(payload, :payload) WHERE run != :run",
        run=run,
    )


def enqueue_article(
    archive: Archive, source: str, url: str, payload: str, *, date: float, updated: float, crawled: str
) -> bool:
    """Queue the article at a `page_url`, and say whether it now waits.

    One that was read before waits again if `updated` is later than every date that it was listed with, or
    else than its first mention. So does a drop that cost no request and whose cause can change. One that
    waits gains what `payload` knows, and stays with its source if that is in the JSON list of `crawled` ones.
    """
    key, known = article_key(url), "json_extract(payload, '$.updated')"
    if updated:
        archive.db.execute(
            f"UPDATE urls SET {REOPEN}, priority = :date,"
            " payload = json_set(payload, '$.again', state = 'done')"
            " WHERE key = :key AND state != 'waiting' AND reason NOT IN ('removed', 'listing')"
            f" AND :updated > coalesce({known}, CAST(strftime('%s', queued_at) AS REAL))",
            {"key": key, "date": date, "updated": updated, "now": now_text()},
        )
    return _upsert(
        archive,
        key,
        "article",
        source,
        url,
        priority=date,
        payload=payload,
        if_known="state = 'waiting', payload = json_patch(payload,"
        f" iif({known} > :updated, json_remove(:payload, '$.updated'), :payload)),"
        " source = iif(state = 'waiting' AND source IN (SELECT value FROM json_each(:crawled)),"
        " source, :source) WHERE state = 'waiting' OR reason IN ('robots-disallowed', 'non-public-address')",
        crawled=crawled,
        updated=updated,
    )


def article_key(url: str) -> bytes:
    """One key for a `page_url` however it is linked: by either scheme, with its parameters in any order."""
    address, _, query = url.partition("://")[2].partition("?")
    return url_key("article", address, *sorted(query.split("&")))


def mark_done(
    archive: Archive, source: str, url: str, *, dropped_for: str = "", was_fetched: bool = True
) -> None:
    """Note that the article at this `page_url` needs no fetching, whether or not it was ever queued.

    One that is read from the archive, and so was not fetched, goes on waiting if it does.
    """
    _upsert(
        archive,
        article_key(url),
        "article",
        source,
        url,
        state="dropped" if dropped_for else "done",
        reason=dropped_for,
        if_known="state = :state, reason = :reason, payload = json_remove(payload, '$.photos', '$.again')"
        " WHERE :was_fetched OR state != 'waiting'",
        was_fetched=was_fetched,
    )


def is_done(archive: Archive, url: str) -> bool:
    """Whether the photos of the article at this `page_url` were queued before."""
    query = "SELECT 1 FROM urls WHERE key = ? AND state = 'done'"
    return archive.db.execute(query, (article_key(url),)).fetchone() is not None


def unfetched(archive: Archive, source: str) -> dict[str, str]:
    """The photos of `source` that wait or were dropped, each with the reason for its last failure, or ''."""
    return dict(
        archive.db.execute(
            "SELECT url, reason FROM urls WHERE source = ? AND state != 'done' AND kind = 'photo'", (source,)
        )
    )


def waiting_imports(archive: Archive) -> list[str]:
    """The names of the imports that have URLs waiting."""
    query = "SELECT DISTINCT source FROM urls WHERE state = 'waiting' EXCEPT SELECT url FROM sources"
    return [name for (name,) in archive.db.execute(query)]
