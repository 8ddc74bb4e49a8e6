"""A photo without its metadata: the caption inside a press photo would give a hidden test away."""

import io
import re
from collections.abc import Iterator

from PIL import ExifTags, Image

from ..images import open_photo, opened, orientation

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # one with a length after it, or the end of the image
_END, _SCAN, _COMMENT = 0xD9, 0xDA, 0xFE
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
    marker = _MARKER.search(jpeg)
    while marker and (kind := marker[0][1]) != _END:
        start = marker.start()
        end = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        marker = _MARKER.search(jpeg, end)
        if kind == _SCAN:  # its length covers only its header, and its data runs to the next marker
            yield jpeg[start : marker.start() if marker else None]
        elif kind < 0xE0 or (kind != _COMMENT and jpeg.startswith(_OF_COLOUR, start + 4)):
            yield jpeg[start:end]
