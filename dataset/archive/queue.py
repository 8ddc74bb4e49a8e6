"""Putting listings, articles and photos into the queue of URLs that the crawler works through."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, Self

from ..urls import host_of, url_key, web_url
from .store import Archive, Sighting, check_caption, now_text

Kind = Literal["listing", "article", "photo"]

# An article's priority is its date in seconds. Photos go before every article, and listings before those.
PHOTO_PRIORITY = 1e12
LISTING_PRIORITY = 2 * PHOTO_PRIORITY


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
    archive: Archive, sighting: Sighting, *, sha256: str = "", named: bool = False, recency: float = 0
) -> bool:
    """Queue the photo at `sighting.image_url`, and say whether it now waits. Raises `Rejected`.

    `sha256` is the hash that it must have. `named` says that the user wrote this URL, so that its own address
    is allowed even if it is not public. A host's photos go by the highest `recency`, and then in the order
    in which they came. Queuing a sighting again tries it again only if it is not stored.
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
        query = "SELECT sha256 FROM urls WHERE key = ? AND state = 'done'"
        if (row := archive.db.execute(query, (key,)).fetchone()) and archive.path(row[0]).exists():
            return False
        return _upsert(
            archive,
            key,
            "photo",
            sighting.source,
            url,
            priority=PHOTO_PRIORITY + recency,
            payload=payload,
            if_known="state = 'waiting', payload = :payload",
        )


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
    archive: Archive, source: str, url: str, payload: str, *, date: float, crawled: str
) -> bool:
    """Queue the article at a `page_url`, and say whether it now waits.

    One that already waits gains what `payload` knows, and stays with its source if that is in the JSON list
    of `crawled` ones. A drop that cost no request, and whose cause can change, is tried again.
    """
    return _upsert(
        archive,
        article_key(url),
        "article",
        source,
        url,
        priority=date,
        payload=payload,
        if_known="state = 'waiting', payload = json_patch(payload, :payload), source = CASE WHEN"
        " state = 'waiting' AND source IN (SELECT value FROM json_each(:crawled)) THEN source ELSE :source"
        " END WHERE state = 'waiting' OR reason IN ('robots-disallowed', 'non-public-address')",
        crawled=crawled,
    )


def article_key(url: str) -> bytes:
    """One key for a `page_url` however it is linked: by either scheme, with its parameters in any order."""
    address, _, query = url.partition("://")[2].partition("?")
    return url_key("article", address, *sorted(query.split("&")))


def mark_done(archive: Archive, source: str, url: str, *, dropped_for: str = "") -> None:
    """Note that the article at this `page_url` needs no fetching, whether or not it was ever queued."""
    _upsert(
        archive,
        article_key(url),
        "article",
        source,
        url,
        state="dropped" if dropped_for else "done",
        reason=dropped_for,
        if_known="state = :state, reason = :reason, payload = '{}' WHERE state != 'done'",
    )


def is_done(archive: Archive, url: str) -> bool:
    """Whether the photos of the article at this `page_url` were queued before."""
    query = "SELECT 1 FROM urls WHERE key = ? AND state = 'done'"
    return archive.db.execute(query, (article_key(url),)).fetchone() is not None


def forget_articles(archive: Archive, source: str, *, if_rejected_for: str) -> None:
    """Have all the articles of `source` count as unread, if anything of it was rejected for this reason."""
    archive.db.execute(
        "DELETE FROM urls WHERE source = ?1 AND kind = 'article' AND EXISTS"
        " (SELECT 1 FROM rejections WHERE source = ?1 AND reason = ?2)",
        (source, if_rejected_for),
    )


def unfetched(archive: Archive, source: str) -> dict[str, str]:
    """The URLs of `source` that wait or were dropped, each with the reason for its last failure, or ''."""
    return dict(
        archive.db.execute("SELECT url, reason FROM urls WHERE source = ? AND state != 'done'", (source,))
    )


def waiting_imports(archive: Archive) -> list[str]:
    """The names of the imports that have photos waiting."""
    query = "SELECT DISTINCT source FROM urls WHERE state = 'waiting' EXCEPT SELECT url FROM sources"
    return [name for (name,) in archive.db.execute(query)]
