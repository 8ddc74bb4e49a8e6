"""What the newsroom publishes, and when."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ...common.errors import CutlineError
from ...dataset.archive import Archive
from ...dataset.importing import import_path

DAYS = 28

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Story:
    """An article with one captioned photo."""

    photo: Callable[[], bytes]
    format: str
    caption: str
    credit: str
    published: datetime | None
    lead: str = ""  # the article's first sentence


def publication_time(share: float) -> datetime:
    """The time that lies `share` of the way through the four weeks that ended yesterday."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return today - timedelta(days=DAYS) + timedelta(seconds=int(share * DAYS * 86_400))


def manifest_stories(manifest: Path, scratch: Path) -> list[Story]:
    """A story for each captioned photo of a manifest, which is imported into `scratch` and served from there.

    Dates are pressed into the four weeks in their own order, and photos of one day stay together. A photo
    without a date, or with one in the future, is published without a date.
    """
    imported = import_path(scratch, manifest)
    for reason, count in imported.rejected.items():
        log.warning("%d rows of the manifest are left out: %s", count, reason)
    with Archive(scratch) as archive:
        photos = archive.photos().query("caption != ''")
        if photos.empty:
            raise CutlineError(f"{manifest} has no photo file with a caption for the demo to publish")
        days = photos["published"].where(photos["published"] <= datetime.now(UTC)).dt.floor("D")
        shares = (days.rank(method="min") - 1) / days.count()
        return [
            Story(
                archive.path(photo["sha256"]).read_bytes,
                photo["format"],
                photo["caption"],
                photo["credit"],
                publication_time(share) if share >= 0 else None,
            )
            for photo, share in zip(photos.to_dict("records"), shares, strict=True)
        ]
