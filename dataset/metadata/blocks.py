"""The XMP, IPTC and EXIF blocks inside a photo, as the same named fields."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field

from PIL import Image, JpegImagePlugin, TiffImagePlugin
from PIL.ExifTags import IFD, Base
from PIL.IptcImagePlugin import getiptcinfo

from ...common.text import as_text, is_utf8
from ..images import PARSE_ERRORS, PhotoSource, opened
from .camera_text import is_camera_text
from .keywords import keywords_of
from .ledger import Ledger, take_out
from .xmp import Packet

Fields = dict[str, list[str]]

# Each field's XMP property and the kind of its value, its IPTC dataset, and the bytes that IPTC allows.
FIELDS = {
    "caption": ("dc:description", "Alt", 120, 2000),
    "credit": ("photoshop:Credit", "", 110, 32),
    "creator": ("dc:creator", "Seq", 80, 32),
    "date": ("photoshop:DateCreated", "", 55, 8),
    "keywords": ("dc:subject", "Bag", 25, 64),
    "rights": ("dc:rights", "Alt", 116, 128),
    "title": ("dc:title", "Alt", 5, 64),
    "headline": ("photoshop:Headline", "", 105, 256),
    "instructions": ("photoshop:Instructions", "", 40, 256),
    "source": ("photoshop:Source", "", 115, 32),
    "city": ("photoshop:City", "", 90, 32),
    "state": ("photoshop:State", "", 95, 32),
    "country": ("photoshop:Country", "", 101, 64),
}
_IPTC_TIME = (2, 60)
_IPTC_RESOURCE, _DIGEST_RESOURCE = 0x0404, 0x0425  # among Photoshop's image resources
_DIGEST_HEADER = b"8BIM\x04\x25\0\0\0\0\0\x10"


@dataclass
class Blocks:
    """What a photo says of itself. Keywords that Cutline embedded are only in the `ledger`."""

    format: str
    packet: Packet = field(default_factory=Packet)
    ledger: Ledger = field(default_factory=Ledger)
    iptc: Fields = field(default_factory=dict)
    exif: Fields = field(default_factory=dict)
    corrected: Fields = field(default_factory=dict)  # the IPTC fields that were changed after the XMP
    not_unicode: set[str] = field(default_factory=set)  # texts that were read in a code page

    def ranked(self) -> list[tuple[str, Fields]]:
        """Each block's name and fields, the most trusted first."""
        xmp = xmp_fields(self.packet)
        return [("iptc", self.corrected), ("xmp", xmp), ("iptc", self.iptc), ("exif", self.exif)]


def read_blocks(photo: PhotoSource, encoding: str | None = None) -> Blocks:
    """Raises `Rejected` unless it is a photo. `encoding` is that of IPTC and EXIF text that is not UTF-8."""

    def texts(values: object) -> list[str]:
        found = {each: as_text(each, encoding) for each in (values if isinstance(values, list) else [values])}
        blocks.not_unicode.update(text for raw, text in found.items() if not is_utf8(raw))
        return list(filter(None, found.values()))

    def ascii_tag(tag: int) -> list[str]:
        """Pillow reads these as Latin-1, but programs write UTF-8 into them too."""
        value = exif.get(tag)
        return texts(value.encode("latin-1") if isinstance(value, str) else value)

    def windows_tag(tag: int) -> list[str]:
        value = exif.get(tag)
        return texts(bytes(value).decode("utf-16-le", "replace") if isinstance(value, bytes | tuple) else "")

    with opened(photo, pixels=False) as image:
        blocks = Blocks(image.format or "")
        with suppress(*PARSE_ERRORS):  # one broken block leaves the others
            if image.format == "PNG":
                image.load()  # its metadata may follow its pixels
            blocks.packet = Packet(image.info.get("xmp") or b"", recover=True)
            blocks.ledger = take_out(blocks.packet)
        with suppress(*PARSE_ERRORS):
            records, is_newer = _iptc(image)
            iptc = {name: texts(records.get((2, about[2]))) for name, about in FIELDS.items()}
            times = texts(records.get(_IPTC_TIME))
            blocks.iptc = iptc | {
                "date": [f"{d}T{time}" for d in iptc["date"] for time in times] + iptc["date"]
            }
            blocks.corrected = _differences(blocks.iptc, blocks.packet) if is_newer else {}
        with suppress(*PARSE_ERRORS):
            exif = image.getexif()
            camera = " ".join(ascii_tag(Base.Make) + ascii_tag(Base.Model))
            described = [
                text for text in ascii_tag(Base.ImageDescription) if not is_camera_text(text, camera)
            ]
            blocks.exif = {
                "caption": described or windows_tag(Base.XPTitle),
                "creator": ascii_tag(Base.Artist),
                "rights": ascii_tag(Base.Copyright),
                "rating": texts(exif.get(Base.Rating)),
                "keywords": texts(";".join(windows_tag(Base.XPKeywords)).split(";")),
            }
            blocks.exif["date"] = texts(exif.get_ifd(IFD.Exif).get(Base.DateTimeOriginal))
    return blocks


def xmp_fields(packet: Packet) -> Fields:
    fields = {name: packet.values(about[0]) for name, about in FIELDS.items()}
    return fields | {"keywords": keywords_of(packet)}


def _iptc(image: Image.Image) -> tuple[dict, bool]:
    """The IPTC datasets, and whether they changed after a program last brought the XMP in step with them.

    Such a program leaves their MD5 digest, as the Metadata Working Group's guidelines ask.
    """
    if image.format in ("JPEG", "MPO"):
        resources = image.info.get("photoshop", {})
        data, digest = resources.get(_IPTC_RESOURCE, b""), resources.get(_DIGEST_RESOURCE)
    elif tags := getattr(image, "tag", None):  # a TIFF's tags as bytes: IPTC is often declared as numbers
        data = tags.tagdata.get(TiffImagePlugin.IPTC_NAA_CHUNK, b"")
        digest = tags.tagdata.get(Base.ImageResources, b"").partition(_DIGEST_HEADER)[2][:16]
    else:
        return {}, False
    if not data:
        return {}, False
    # Pillow parses IPTC only as part of an image, and knows nothing of raw files.
    holder = JpegImagePlugin.JpegImageFile.__new__(JpegImagePlugin.JpegImageFile)
    holder.info = {"photoshop": {_IPTC_RESOURCE: data}}
    unpadded = (data[: len(data) - padding] for padding in range(4))
    in_step = {hashlib.md5(each, usedforsecurity=False).digest() for each in unpadded}
    return getiptcinfo(holder) or {}, bool(digest) and digest not in in_step


def _differences(iptc: Fields, packet: Packet) -> Fields:
    """The IPTC fields that are not the XMP's, with each value that IPTC only cut or misspelled made whole."""
    changed = {}
    for name, (xmp_name, _, _, limit) in FIELDS.items():
        old = packet.values(xmp_name)
        new = [next((text for text in old if _is_copy(value, text, limit)), value) for value in iptc[name]]
        same_day = name == "date" and new and old and new[-1] == old[0][:10].replace("-", "")
        if new and set(new) != set(old) and not same_day:
            changed[name] = new
    return changed


def _is_copy(iptc: str, xmp: str, limit: int) -> bool:
    is_cut = len(iptc.encode()) > limit - 4
    spellings = (xmp, xmp.encode("cp1252", "replace").decode("cp1252"))
    return any(text.startswith(iptc) if is_cut else text == iptc for text in spellings)
