"""Keywords in XMP sidecar files, as `dc:subject`, which is where photo managers look for them."""

import errno
import glob
import os
import stat
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ...common.errors import Rejected
from ...common.files import write_atomically
from .annotating import Annotation

MAX_BYTES = 50 << 20

_NAMES = {"rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "dc": "http://purl.org/dc/elements/1.1/"}
_RDF, _DC = (f"{{{_NAMES[prefix]}}}" for prefix in ("rdf", "dc"))
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_NAMES["rdf"]}"/></x:xmpmeta>'.encode()


def write_sidecars(annotations: Iterable[Annotation], *, short: bool = False) -> Iterator[Annotation]:
    """Add each photo's keywords to its sidecar, and pass it on: with an `error` if that cannot be done."""
    for annotation in annotations:
        try:
            if not annotation.error:
                add_keywords(sidecar_of(annotation.path, replace_suffix=short), annotation.keywords)
            yield annotation
        except Rejected as error:
            yield replace(annotation, error=str(error))


def sidecar_of(photo: Path, *, replace_suffix: bool = False) -> Path:
    """The sidecar that a photo has, or else `photo.jpg.xmp`, or with `replace_suffix` `photo.xmp`."""
    bases = [photo.stem, photo.name] if replace_suffix else [photo.name, photo.stem]
    for path in (photo.with_name(base + suffix) for base in bases for suffix in (".xmp", ".XMP")):
        exists = os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        # `photo.xmp` may belong to a namesake, such as the raw file of this JPEG.
        if exists and (replace_suffix or path.stem == photo.name or not _has_namesake(photo)):
            return path
    return photo.with_name(bases[0] + ".xmp")


def add_keywords(sidecar: Path, keywords: Iterable[str]) -> None:
    """Add those that are new, and keep all else. Raises `Rejected`, leaving the file untouched."""
    sidecar = Path(os.path.realpath(sidecar))
    try:
        existed = sidecar.exists()
        if existed and sidecar.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MiB")
        parser = etree.XMLParser(resolve_entities=False)
        root = etree.fromstring((sidecar.read_bytes().strip() if existed else b"") or _EMPTY, parser)
        bag = _subjects(root)
        have = {(item.text or "").strip().casefold() for item in bag}
        if new := [keyword for keyword in dict.fromkeys(keywords) if keyword.casefold() not in have]:
            for keyword in new:
                etree.SubElement(bag, f"{_RDF}li").text = keyword
            if existed and not sidecar.stat().st_mode & stat.S_IWUSR:
                raise ValueError("it is read-only")
            write_atomically(sidecar, etree.tostring(root.getroottree(), encoding="utf-8") + b"\n")
    except (OSError, ValueError, etree.XMLSyntaxError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise  # the next sidecar would fare no better
        cause = getattr(error, "strerror", None) or error
        raise Rejected("sidecar-left-alone", f"{sidecar.name}: {cause}") from error


def _subjects(root: etree._Element) -> etree._Element:
    rdf = next(root.iter(f"{_RDF}RDF"), None)
    if rdf is None:
        raise ValueError("it is not XMP")
    if bags := rdf.xpath("rdf:Description/dc:subject/*[self::rdf:Bag or self::rdf:Seq]", namespaces=_NAMES):
        return bags[0]
    if rdf.xpath("rdf:Description/dc:subject | rdf:Description/@dc:subject", namespaces=_NAMES):
        raise ValueError("its keywords are not a list")
    about = rdf.xpath("string(rdf:Description/@rdf:about)", namespaces=_NAMES)
    description = etree.SubElement(rdf, f"{_RDF}Description", {f"{_RDF}about": about}, {"dc": _NAMES["dc"]})
    return etree.SubElement(etree.SubElement(description, f"{_DC}subject"), f"{_RDF}Bag")


def _has_namesake(photo: Path) -> bool:
    others = photo.parent.glob(f"{glob.escape(photo.stem)}.*")
    return any(path != photo and path.stem == photo.stem and path.suffix.lower() != ".xmp" for path in others)
