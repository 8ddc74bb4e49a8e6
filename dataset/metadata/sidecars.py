"""Finding and reading the XMP files that lie beside photos."""

import os
from pathlib import Path

from ..folders import RAW_SUFFIXES, SUFFIXES, Listings, suffix_of
from .xmp import Packet

MAX_BYTES = 50 << 20


def sidecars_of(photo: Path, listings: Listings) -> tuple[list[Path], list[Path]]:
    """The sidecars that are a photo's own, and one that it only shares. `photo.jpg.xmp` comes first.

    `photo.xmp` is the raw file's where there is one, and is shared where several photos have that name.
    """
    namesakes = listings.namesakes(photo)
    short = [path for path in namesakes if suffix_of(path.name) == ".xmp"]
    long = listings.namesakes(photo.with_name(f"{photo.name}.xmp"))
    own = [path for path in long if suffix_of(path.name) == ".xmp"]
    return (own + short, []) if owns_short_name(photo, listings) else (own, short)


def owns_short_name(photo: Path, listings: Listings) -> bool:
    """Whether `photo.xmp` is this photo's. A video, a note or an edit list of the same name has no claim."""
    others = [
        path for path in listings.namesakes(photo) if suffix_of(path.name) in SUFFIXES and path != photo
    ]
    if suffix_of(photo.name) in RAW_SUFFIXES:
        return not any(suffix_of(path.name) in RAW_SUFFIXES for path in others)
    return not others


def read_sidecar(path: Path) -> bytes:
    """Its bytes, or none if it is absent. Raises OSError or ValueError."""
    if not os.path.lexists(path):
        return b""
    if not path.is_file():
        raise ValueError("it is not an ordinary file")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES >> 20} MiB")
    return path.read_bytes()


def open_sidecar(path: Path) -> Packet:
    return Packet(read_sidecar(path))
