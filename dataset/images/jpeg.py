"""The segments of a JPEG file, and whether one that lacks its end marker has all its pixels."""

import io
import re
import zlib
from collections.abc import Iterator

from PIL import Image

END = b"\xff\xd9"
SCAN, APP0, APP1, APP2, COMMENT = 0xDA, 0xE0, 0xE1, 0xE2, 0xFE

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # one with a length after it, or the end of the image
# Noise after each of the eight restart markers, since a decoder may be waiting for any of them.
_NOISES = [
    b"".join(bytes([byte] * 70 + [0xFF, 0xD0 + n % 8]) for n in range(9)) for byte in (0xFE, 0xA5, 0x5A)
]


def segments(jpeg: bytes) -> Iterator[tuple[int, int, int]]:
    """The marker, start and end of each segment of the first picture. A scan includes its pixels."""
    marker = _MARKER.search(jpeg)
    while marker and marker[0] != END:
        kind, start = marker[0][1], marker.start()
        end = start + 2 + int.from_bytes(jpeg[start + 2 : start + 4])
        marker = _MARKER.search(jpeg, end)
        if kind == SCAN:  # its length covers only its header, and its data runs to the next marker
            end = marker.start() if marker else len(jpeg)
        yield kind, start, end


def has_all_pixels(jpeg: bytes) -> bool:
    """Whether every scan has begun, and no pixel depends on what would follow the last byte."""
    jpeg = jpeg.removesuffix(b"\xff")
    bands, ended = _decoded(jpeg)
    return _final_coefficients(jpeg) >= 64 * bands and all(_decoded(jpeg + x)[1] == ended for x in _NOISES)


def _decoded(unended: bytes) -> tuple[int, int]:
    """The number of bands, and a checksum of the pixels."""
    with Image.open(io.BytesIO(unended + END), formats=["JPEG"]) as image:
        return len(image.getbands()), zlib.crc32(image.tobytes())


def _final_coefficients(jpeg: bytes) -> int:
    """How many of the 64 coefficients of each band have a scan that gives their last bit."""
    count = 0
    for kind, start, _ in segments(jpeg):
        if kind == SCAN:
            bands = jpeg[start + 4]
            first, last, bits = jpeg[start + 5 + 2 * bands : start + 8 + 2 * bands]
            count += 0 if bits & 15 else bands * (last - first + 1)
    return count
