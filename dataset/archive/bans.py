"""What was taken down: asking about it, listing it, and lifting a ban that was a mistake."""

import hashlib
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...common.workspace import Workspace, WorkspaceLike
from ..publishers import publisher_names, publisher_of
from .articles import forget_pages
from .queue import REOPEN
from .sighting import Sighting, caption_hash, now_text
from .store import IN_LIST, Archive

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


@dataclass(frozen=True)
class Ban:
    kind: str  # 'sha256', 'source', 'publisher', or 'url' for an image that format 1 took down
    value: str
    removed_at: str


def bans(archive: Archive) -> list[Ban]:
    """What the user took down, oldest first, without the photos that went with a source or a publisher."""
    query = (
        "SELECT kind, value, removed_at FROM removed WHERE kind != 'sha256' OR coalesce("
        "(SELECT max(ban = value) FROM tombstones WHERE sha256 = value), 1) ORDER BY removed_at, kind, value"
    )
    return [Ban(*row) for row in archive.run(query)]


def ban_stamp(archive: Archive) -> str:
    """Changes whenever something is taken down or a ban is lifted."""
    rows = archive.run("SELECT kind, value FROM removed ORDER BY kind, value").fetchall()
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()


def banned_hashes(archive: Archive) -> set[str]:
    """The hash of every photo that was taken down."""
    return archive.values("SELECT value FROM removed WHERE kind = 'sha256'")


def is_banned_url(archive: Archive, url: str) -> bool:
    """Whether a URL is on the site of a publisher that was taken down."""
    return archive.is_removed("publisher", publisher_of(url))


def removed_as(archive: Archive, sighting: Sighting) -> str:
    """The hash of the removed photo that had this URL and this caption, on whichever page, or ''."""
    query = (
        "SELECT sha256 FROM tombstones WHERE image_url = ? AND caption_hash = ?"
        " AND EXISTS (SELECT 1 FROM removed WHERE kind = 'sha256' AND value = sha256)"
    )
    return min(archive.values(query, sighting.image_url, caption_hash(sighting.caption)), default="")


def forget_showing(archive: Archive, sighting: Sighting, sha256: str) -> None:
    """Delete a page that shows the removed photo `sha256` again, and keep it out until the ban is lifted."""
    if not sighting.page_url:
        return
    with archive.transaction():
        archive.run(
            "INSERT OR IGNORE INTO tombstones SELECT ban, sha256, ?, ?, ?, likeness FROM tombstones"
            " WHERE sha256 = ?",
            *(sighting.image_url, sighting.page_url, caption_hash(sighting.caption), sha256),
        )
        forget_pages(archive, [sighting.page_url])
        scrub = "UPDATE articles SET listed = '', text = replace(text, ?, '') WHERE url = ?"
        archive.run(scrub, sighting.caption, sighting.page_url)


def taken_down(workspace: WorkspaceLike, photos: "pd.DataFrame") -> "np.ndarray":
    """For each row of a release's `photos`, whether it was taken down. The workspace need have no archive.

    Returns an array of shape (n_photos,) and dtype bool.
    """
    import numpy as np

    if not Workspace(workspace).database.exists():
        return np.zeros(len(photos), bool)
    with Archive(workspace) as archive:
        hashes, urls, sources, publishers = (
            archive.values("SELECT value FROM removed WHERE kind = ?", kind)
            for kind in ("sha256", "url", "source", "publisher")
        )
        gone = (photos["sha256"].isin(hashes) | photos["image_url"].isin(urls)).to_numpy(copy=True)
        if publishers:
            places = photos.reindex(columns=["page_url", "image_url", "publisher"]).fillna("")
            gone |= np.array(
                [not publishers.isdisjoint(publisher_names(*row)) for row in places.to_numpy()], bool
            )
        # A photo that two sources had stays, with the caption of the other. A release drops the query from
        # a source's URL, so a source that is still there may have the name of one that went.
        suspects = photos["sha256"].isin(archive.values("SELECT sha256 FROM tombstones"))
        if sources:
            suspects |= photos["source"].map(_without_query).isin(set(map(_without_query, sources)))
        query = "SELECT 1 FROM sightings WHERE sha256 = ? AND caption = ? AND +page_url = ?"
        for at in np.flatnonzero(suspects.to_numpy() & ~gone):
            gone[at] = not archive.values(
                query, *(photos[name].iloc[at] for name in ("sha256", "caption", "page_url"))
            )
    return gone


def lift(archive: Archive, values: set[str]) -> None:
    """Lift the bans on these hashes, sources, publishers and URLs, and on the photos that went with them.

    Articles that showed those photos, or that were refused since, wait to be read again.
    """
    with archive.transaction():
        theirs = f"ban {IN_LIST} OR sha256 {IN_LIST}"
        hashes = archive.values(f"SELECT sha256 FROM tombstones WHERE {theirs}", values, values)
        pages = archive.values(f"SELECT page_url FROM tombstones WHERE {theirs}", values, values)
        archive.run(f"DELETE FROM tombstones WHERE {theirs}", values, values)
        hashes -= archive.values(f"SELECT sha256 FROM tombstones WHERE sha256 {IN_LIST}", hashes)
        urls = archive.values(f"SELECT url FROM urls WHERE sha256 != '' AND sha256 {IN_LIST}", values)
        archive.run(f"DELETE FROM removed WHERE value {IN_LIST}", values | hashes)
        archive.run(f"DELETE FROM removed WHERE kind = 'url' AND value {IN_LIST}", urls)
        archive.db.execute(
            f"UPDATE urls SET {REOPEN} WHERE kind = 'article' AND state != 'waiting'"
            " AND (reason = 'removed' OR url IN (SELECT value FROM json_each(:pages)))",
            {"now": now_text(), "pages": json.dumps(list(pages))},
        )


def _without_query(source: str) -> str:
    return source.partition("#")[0].partition("?")[0] if publisher_of(source) else source
