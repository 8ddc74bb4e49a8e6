"""Photos that are known by URL and still to be fetched. The crawler works through this queue."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from ..urls import host_of, url_key, web_url
from .store import Archive, Sighting, check_caption, now_text

PHOTO_PRIORITY = 1e12  # above any article's date, so that an article's photos are fetched soon after it


@dataclass(frozen=True)
class Wanted:
    """A sighting that waits for its photo."""

    sighting: Sighting
    sha256: str = ""
    named: bool = False

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"sighting": vars(self.sighting)}, default=datetime.isoformat)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        said = fields.pop("sighting")
        times = {
            name: datetime.fromisoformat(said[name]) for name in ("published", "first_seen") if said[name]
        }
        return cls(Sighting(**said | times | {"keywords": tuple(said["keywords"])}), **fields)


def want(archive: Archive, sighting: Sighting, *, sha256: str = "", named: bool = False) -> bool:
    """Queue the photo at `sighting.image_url`, and say whether it now waits. Raises `Rejected`.

    `sha256` is the hash that it must have. `named` says that the user wrote this URL, so that its own address
    is allowed even if it is not public. Wanting a sighting again tries it again only if it is not stored.
    """
    check_caption(sighting)
    archive.check_not_removed(sighting, sha256)
    url = web_url(sighting.image_url)
    if "@" in sighting.image_url:  # it may hold a password
        sighting = replace(sighting, image_url=url)
    payload = Wanted(sighting, sha256, named).to_json()
    is_bare = not (named or sighting.first_seen)  # neither makes it another piece of work
    key = url_key(
        "photo", payload if is_bare else Wanted(replace(sighting, first_seen=None), sha256).to_json()
    )
    with archive.transaction():
        row = archive.db.execute(
            "SELECT sha256 FROM urls WHERE key = ? AND state = 'done'", (key,)
        ).fetchone()
        if row and archive.path(row[0]).exists():
            return False
        archive.db.execute(
            "INSERT INTO urls (key, kind, source, url, host, priority, payload, queued_at)"
            " VALUES (?, 'photo', ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (key) DO UPDATE SET state = 'waiting', payload = excluded.payload",
            (
                key,
                sighting.source,
                url,
                host_of(url),
                PHOTO_PRIORITY,
                payload,
                now_text(),
            ),
        )
    return True
