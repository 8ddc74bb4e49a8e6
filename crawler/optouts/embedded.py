"""The Data Mining property of PLUS and the IPTC, which a photo carries in its own XMP."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...common.errors import Rejected
from ...dataset.images import opened
from .names import DATA_MINING

# As an attribute, an element or a resource, and under any prefix. XMP is plain text in the file, also where
# it follows the pixels or is a JPEG's extended packet, and decoders give neither.
_PROPERTY = re.compile(rb":DataMining\b.{0,400}?(DMI-[A-Z-]+)", re.DOTALL)
_PNG_KEYS = ("XML:com.adobe.xmp", "Raw profile type xmp")


def mining_refusal(photo: bytes) -> Rejected | None:
    """The reason not to take a photo, if the property has any of its DMI-PROHIBITED values."""
    for text in (photo, *_compressed_packets(photo)):
        for value in _PROPERTY.findall(text):
            if value.startswith(b"DMI-PROHIBITED"):
                return Rejected(DATA_MINING, f"its metadata says {value[:60].decode()}")
    return None


def prohibited_files(files: Iterable[tuple[str, Path]]) -> dict[str, str]:
    """Of these URLs with their stored files, the reason for each that has a `mining_refusal`."""
    found = {}
    for url, path in files:
        with suppress(FileNotFoundError):  # which `verify` reports
            if refusal := mining_refusal(path.read_bytes()):
                found[url] = refusal.reason
    return found


def _compressed_packets(photo: bytes) -> list[bytes]:
    """A PNG may compress its XMP, and ImageMagick writes it in hexadecimal after a name and a length."""
    packets = []
    if photo.startswith(b"\x89PNG") and any(key.encode() in photo for key in _PNG_KEYS):
        with suppress(Rejected), opened(photo, max_pixels=50_000_000) as image:
            plain, raw = (getattr(image, "text", {}).get(key, "") for key in _PNG_KEYS)
            packets.append(plain.encode())
            packets.append(bytes.fromhex("".join(raw.split()[2:])))
    return packets
