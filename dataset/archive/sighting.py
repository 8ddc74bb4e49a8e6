"""A sighting, and the form in which the archive stores and compares it."""

import hashlib
import json
import sqlite3
from dataclasses import dataclass, fields
from datetime import UTC, datetime

from ...common.errors import Rejected

MAX_CAPTION_CHARACTERS = 10_000


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """One appearance of a photo, on a page or in a user's files."""

    source: str  # the source's URL, or the name of the imported file or folder
    image_url: str = ""
    page_url: str = ""
    file_name: str = ""  # of an imported photo, as its manifest gives it
    caption: str = ""
    credit: str = ""
    alt: str = ""
    keywords: tuple[str, ...] = ()
    split: str = ""  # train, dev or test, where the user gave one
    published: datetime | None = None  # taken as UTC if it has no offset
    published_source: str = ""
    first_seen: datetime | None = None  # now, unless it comes from another archive
    publisher: str = ""  # as a manifest names it; by default the host of the page stands for it
    headline: str = ""  # as a manifest gives it; by default the stored article's holds

    def columns(self) -> dict[str, str | None]:
        """The values of its row."""
        keywords = json.dumps(sorted(set(self.keywords)), ensure_ascii=False)
        times = {
            "published": self.published and time_text(self.published),
            "first_seen": time_text(self.first_seen) if self.first_seen else now_text(),
        }
        return vars(self) | times | {"keywords": keywords}

    def identity(self, sha256: str = "") -> bytes:
        """A hash of what is said about the file `sha256`. Sightings that agree in it are stored once."""
        keywords = json.dumps(sorted(set(self.keywords)), ensure_ascii=False)
        said = [sha256, self.image_url, self.page_url, self.file_name, self.caption, self.credit, keywords]
        split_by = self.source if self.split else ""  # each source's given split must stay whole
        said += [self.split, self.published and time_text(self.published), split_by]
        if self.publisher or self.headline:  # without them, the hash is that of format 1
            said += [self.publisher, self.headline]
        return hashlib.sha256(json.dumps(said).encode()).digest()[:16]


def sighting_of(row: sqlite3.Row) -> Sighting:
    """The sighting in a row of the table `sightings`. Raises `Rejected` if the row is damaged."""
    try:
        said = {field.name: row[field.name] for field in fields(Sighting)}
        said["keywords"] = tuple(json.loads(said["keywords"]))
        for name in ("published", "first_seen"):
            said[name] = said[name] and datetime.fromisoformat(said[name])
    except (ValueError, TypeError) as error:
        raise Rejected("bad-row", str(error)) from error
    return Sighting(**said)


def check_caption(sighting: Sighting) -> None:
    """Raise `Rejected` if the caption is longer than the archive takes."""
    if len(sighting.caption) > MAX_CAPTION_CHARACTERS:
        raise Rejected("caption-too-long", f"the limit is {MAX_CAPTION_CHARACTERS:,} characters")


def caption_hash(caption: str) -> str:
    """What is kept of a caption that was taken down."""
    return hashlib.sha256(caption.encode(errors="replace")).hexdigest()[:32]


def now_text() -> str:
    """The present, as the archive writes times."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def time_text(time: datetime) -> str:
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).isoformat()
