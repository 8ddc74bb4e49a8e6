"""The caption, credit, date and keywords that picture desks write into a photo as XMP, IPTC or EXIF."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.IptcImagePlugin import getiptcinfo

from ..common.dates import read_date
from ..common.text import as_text
from .images import PARSE_ERRORS, PhotoSource, opened

Fields = dict[str, list[str]]  # caption, credit, creator, date, keywords

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_XMP = {
    "caption": f"{_DC}description",
    "credit": f"{_PHOTOSHOP}Credit",
    "creator": f"{_DC}creator",
    "date": f"{_PHOTOSHOP}DateCreated",
    "keywords": f"{_DC}subject",
}
_IPTC = {"caption": 120, "credit": 110, "creator": 80, "date": 55, "time": 60, "keywords": 25}

# What cameras and converters leave in the caption field.
_NOT_A_CAPTION = re.compile(
    r"[\w ]{0,30}(digital (still )?camera|camera pictures|sony dsc)|default|untitled|dcim[\\/]\S+"
    r"|(created with|processed with) .{0,40}|\S+\.(jpe?g|png|tiff?)|\W*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Embedded:
    caption: str
    credit: str
    keywords: tuple[str, ...]
    taken: datetime | None
    taken_source: str


def read_embedded(data: PhotoSource) -> Embedded:
    """Each field from the first of XMP, IPTC and EXIF that has it. Raises `Rejected` unless it is a photo."""
    blocks: dict[str, Fields] = {}
    with opened(data) as image:
        for name, read in (("xmp", _xmp), ("iptc", _iptc), ("exif", _exif)):
            with suppress(*PARSE_ERRORS):  # one broken block leaves the others
                blocks[name] = read(image)

    def said(field: str) -> Iterator[list[str]]:
        return filter(None, (block.get(field) for block in blocks.values()))

    captions = (values[0] for values in said("caption"))
    dates = ((read_date(text), name) for name, block in blocks.items() for text in block.get("date", ()))
    taken, taken_source = next(((time, name) for time, name in dates if time), (None, ""))
    return Embedded(
        caption=next((caption for caption in captions if not _NOT_A_CAPTION.fullmatch(caption)), ""),
        credit=", ".join(next(said("credit"), None) or next(said("creator"), ())),
        keywords=tuple(next(said("keywords"), ())),
        # Desks' programs often write a wrong offset, so the clock time is kept, and with it the desk's day.
        taken=taken and taken.replace(tzinfo=UTC),
        taken_source=taken_source,
    )


def _texts(values: object) -> list[str]:
    return list(filter(None, map(as_text, values if isinstance(values, list) else [values])))


def _xmp(image: Image.Image) -> Fields:
    if image.format == "PNG":
        image.load()  # its metadata may follow its pixels
    packet = image.info.get("xmp")
    parser = etree.XMLParser(resolve_entities=False, recover=True)
    root = etree.fromstring(packet.strip(b"\0 \n"), parser) if packet else None
    fields: Fields = {}
    # Deeper descriptions are of other things, such as the files that this one was made from.
    for description in () if root is None else (d for rdf in root.iter(f"{_RDF}RDF") for d in rdf):
        for field, tag in _XMP.items():
            values = [description.get(tag)]
            for element in description.iterchildren(tag):
                items = sorted(element.iter(f"{_RDF}li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
                values += [item.text for item in items or [element]]
            fields[field] = fields.get(field) or _texts(values)
    return fields


def _iptc(image: Image.Image) -> Fields:
    records = getiptcinfo(image) or {}  # pyright: ignore[reportArgumentType]
    fields = {field: _texts(records.get((2, number))) for field, number in _IPTC.items()}
    fields["date"] = [f"{day}T{time}" for day in fields["date"] for time in fields["time"]] + fields["date"]
    return fields


def _exif(image: Image.Image) -> Fields:
    exif = image.getexif()

    def ascii_tag(tag: int) -> list[str]:
        """Pillow reads these as Latin-1, but programs write UTF-8 into them too."""
        value = exif.get(tag)
        return _texts(value.encode("latin-1") if isinstance(value, str) else value)

    def windows_tag(tag: int) -> str:
        value = exif.get(tag)
        return bytes(value).decode("utf-16-le", "replace") if isinstance(value, bytes | tuple) else ""

    return {
        "caption": ascii_tag(Base.ImageDescription) or _texts(windows_tag(Base.XPTitle)),
        "creator": ascii_tag(Base.Artist),
        "date": _texts(exif.get_ifd(IFD.Exif).get(Base.DateTimeOriginal)),
        "keywords": _texts(windows_tag(Base.XPKeywords).split(";")),
    }
