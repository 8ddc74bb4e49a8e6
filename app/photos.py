"""A photo as the pages show it, whether it lies in a folder or in the archive."""

import json
import re
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote, urlencode

from ..benchmark.tagging.searching import Hit
from ..common.workspace import Workspace
from ..dataset.archive import photo_path

_SHA256 = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True, kw_only=True)
class Photo:
    id: str  # in addresses: an archived file's SHA-256, or a path within the folder, percent-encoded
    path: Path
    name: str
    caption: str
    keywords: tuple[str, ...]
    date: str
    credit: str
    source: str
    page_url: str

    @classmethod
    def of_hit(cls, hit: Hit, *, in_folder: bool) -> Self:
        said = {name: getattr(hit, name) for name in cls.__annotations__ if name != "id"}
        # Encoded, because a file's name need not be Unicode, and must come back from the browser as it was.
        return cls(id=quote(hit.name, errors="surrogateescape") if in_folder else hit.sha256, **said)

    @classmethod
    def of_sighting(cls, workspace: Workspace, row: sqlite3.Row) -> Self:
        return cls(
            id=row["sha256"],
            path=photo_path(workspace, row["sha256"]),
            name=row["file_name"] or row["page_url"],
            keywords=tuple(json.loads(row["keywords"])),
            date=(row["published"] or "")[:10],
            **{name: row[name] for name in ("caption", "credit", "source", "page_url")},
        )

    @property
    def is_archived(self) -> bool:
        return is_hash(self.id)

    @property
    def title(self) -> str:
        """Its file's name, or the site that it was crawled from."""
        site = re.match(r"https?://(?:www\.)?([^/?#]+)", self.name)
        return site[1] if site else self.name.rpartition("/")[2] or self.id[:16]

    def picture(self, *, large: bool = False) -> str:
        """The address of its pixels."""
        if self.is_archived:
            return archived_picture(self.id) + "?large" * large
        return f"/folder/picture?{urlencode({'photo': self.id})}" + "&large" * large


def archived_picture(sha256: str) -> str:
    return f"/archive/photos/{sha256[:2]}/{sha256}"


def is_hash(photo_id: str) -> bool:
    return bool(_SHA256.fullmatch(photo_id))


def name_of(photo_id: str) -> str:
    """The path within the folder that an id stands for."""
    return unquote(photo_id, errors="surrogateescape")
