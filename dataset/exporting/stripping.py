"""A photo without its metadata: the caption inside a press photo would give a hidden test away."""

import io
from collections.abc import Iterator

from PIL import ExifTags, Image

from ..images import open_photo, opened, orientation
from ..images.jpeg import APP0, COMMENT, segments

_OF_COLOUR = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")  # the application segments that decoding depends on


def without_metadata(data: bytes) -> bytes:
    """A JPEG with its compressed pixels untouched, or any other photo as a PNG. Both open as `data` does."""
    with opened(data) as image:
        if image.format in ("JPEG", "MPO"):
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = orientation(image)
            turn = exif.tobytes()
            return b"".join(
                [b"\xff\xd8\xff\xe1", (len(turn) + 2).to_bytes(2), turn, *_picture(data), b"\xff\xd9"]
            )
    png = io.BytesIO()
    Image.fromarray(open_photo(data)).save(png, "PNG")
    return png.getvalue()


def _picture(jpeg: bytes) -> Iterator[bytes]:
    """The segments of the first picture in a JPEG file, less its comments and application data."""
    for kind, start, end in segments(jpeg):
        if kind < APP0 or (kind != COMMENT and jpeg.startswith(_OF_COLOUR, start + 4)):
            yield jpeg[start:end]
