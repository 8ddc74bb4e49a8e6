"""A small synthetic photo library, on which to try importing, searching and tagging."""

import io
from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import ExifTags, Image

from ...common.errors import CutlineError
from ...common.files import write_atomically
from .stories import Story
from .synthetic import synthetic_stories

CAPTIONED = 96
NEW = 12
FIRST_DAY = datetime(2025, 1, 6, 12, tzinfo=UTC)  # fixed, so that everyone gets the tutorial's photos


def write_practice_photos(folder: Path) -> None:
    """Write `captioned/`, whose JPEG files hold their captions, and `new/`, whose files hold nothing."""
    if folder.exists() and any(folder.iterdir()):
        raise CutlineError(f"{folder} is not empty; name a new folder for the practice photos")
    stories = synthetic_stories(CAPTIONED + NEW, when=lambda share: FIRST_DAY + share * timedelta(days=180))
    for number, story in enumerate(stories[:CAPTIONED], 1):
        write_atomically(folder / "captioned" / f"desk-{number:02}.jpg", _captioned(story))
    for number, story in enumerate(stories[CAPTIONED:], 1):
        write_atomically(folder / "new" / f"IMG_{number:04}.jpg", story.photo())


def _captioned(story: Story) -> bytes:
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = story.caption
    exif[ExifTags.Base.Artist] = story.credit
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{story.published:%Y:%m:%d %H:%M:%S}"
    buffer = io.BytesIO()
    Image.open(io.BytesIO(story.photo())).save(buffer, "JPEG", quality="keep", exif=exif)
    return buffer.getvalue()
