"""An article in the queue: what is known of it before it is fetched."""

import json
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from ...dataset.archive import Archive
from ...dataset.archive.queue import enqueue_article
from ...dataset.urls import host_of, page_url
from ..extraction import Photo


@dataclass(frozen=True)
class Listed:
    """The payload of an article's row: what feeds, sitemaps and its earlier pages said about it."""

    published: datetime | None = None
    published_source: str = ""
    photos: tuple[Photo, ...] = ()
    updated: float = 0  # the latest date that a listing gave it, in seconds
    part: int = 0  # how many pages of the same gallery come before it
    again: bool = False  # it was read before, and may have changed

    def to_json(self) -> str:
        """Without what is unknown, so that what several listings say can be merged."""
        said = {
            "published": self.published and self.published.isoformat(),
            "by": self.published and self.published_source,
            "photos": [{k: v for k, v in vars(photo).items() if k != "published"} for photo in self.photos],
            "updated": self.updated,
            "part": self.part,
        }
        return json.dumps({name: value for name, value in said.items() if value})

    @classmethod
    def from_json(cls, text: str) -> Self:
        said = json.loads(text or "{}")
        return cls(
            datetime.fromisoformat(said["published"]) if "published" in said else None,
            said.get("by", ""),
            tuple(Photo(**photo) for photo in said.get("photos", ())),
            said.get("updated", 0),
            said.get("part", 0),
            bool(said.get("again")),
        )


def queue_article(
    archive: Archive, source: str, url: str, listed: Listed, *, date: datetime | None, crawled: str
) -> str:
    """Queue an article, by its `date` or else as a new one. Gives its host if it waits. Raises `Rejected`."""
    url, seconds = page_url(url), date.timestamp() if date else time.time() // 60 * 60 + 60
    waits = enqueue_article(
        archive, source, url, listed.to_json(), date=seconds, updated=listed.updated, crawled=crawled
    )
    return host_of(url) if waits else ""
