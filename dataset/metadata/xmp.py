"""An XMP packet, read and edited so that all that is not touched stays as it is."""

import hashlib
from collections.abc import Container, Iterable, Iterator
from typing import Any, Self

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ...common.text import as_text

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "cutline": "urn:cutline:keywords:1/",
}
FLAT, LIGHTROOM, DIGIKAM = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"
SEPARATORS = {LIGHTROOM: "|", DIGIKAM: "/"}  # between the levels of a hierarchical keyword

_RDF = f"{{{NAMESPACES['rdf']}}}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_EMPTY = (
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/></x:xmpmeta>'.encode()
)
_ARRAYS = (f"{_RDF}Bag", f"{_RDF}Seq", f"{_RDF}Alt")

Element = Any


def tag_of(name: str) -> str:
    """A name such as 'dc:subject' as lxml spells it."""
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


class Packet:
    """The properties in `data`, which may be empty. Raises ValueError unless it is XMP.

    With `recover`, broken XML gives what can be made of it, so such a packet must not replace its source.
    """

    def __init__(self, data: bytes = b"", *, recover: bool = False) -> None:
        parser = etree.XMLParser(resolve_entities=False, recover=recover)
        is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        try:
            root = etree.fromstring(data if is_utf16 else data.strip(b"\0 \t\r\n") or _EMPTY, parser)
        except etree.XMLSyntaxError as error:
            raise ValueError(f"it is not valid XML: {error}") from error
        self._rdf: Element = None if root is None else next(root.iter(f"{_RDF}RDF"), None)
        if self._rdf is None:
            raise ValueError("it is not XMP")
        self._added: Element = None  # the description that takes new properties

    def __bytes__(self) -> bytes:
        return etree.tostring(self._rdf.getroottree(), encoding="utf-8") + b"\n"

    def __contains__(self, name: str) -> bool:
        tag = tag_of(name)
        return any(tag in each.attrib or each.find(tag) is not None for each in self._descriptions())

    def copy(self) -> Self:
        return type(self)(bytes(self), recover=True)

    def values(self, name: str) -> list[str]:
        """The text or items of a property, with the default language first."""
        tag = tag_of(name)
        for description in self._descriptions():
            texts = [description.get(tag)]
            for element in description.iterchildren(tag):
                items = sorted(element.iter(f"{_RDF}li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
                texts += [item.text for item in items or [element]]
            if found := [text for text in map(as_text, texts) if text]:
                return found
        return []

    def paths(self, name: str) -> list[list[str]]:
        """The levels of each hierarchical keyword."""
        return [[level.strip() for level in path.split(SEPARATORS[name])] for path in self.values(name)]

    def add(self, name: str, values: Iterable[str], kind: str = "Bag") -> None:
        """Append to a list. A new property is a 'Bag', a 'Seq', an 'Alt' of languages or, with '', text."""
        for value in values:
            value = "".join(char for char in value if char >= " " and char not in "\ufffe\uffff")
            if not kind:
                self._new(name).text = value
                continue
            if (array := self._array(name)) is None:
                if name in self:
                    raise ValueError(f"its {name} is not a list")
                array = etree.SubElement(self._new(name), f"{_RDF}{kind}")
            etree.SubElement(
                array, f"{_RDF}li", {_LANGUAGE: "x-default"} if kind == "Alt" else {}
            ).text = value

    def discard(self, name: str, values: Iterable[str]) -> None:
        """Take items out of a list, whatever their case."""
        array, unwanted = self._array(name), {value.casefold() for value in values}
        for item in [] if array is None else list(array.iterchildren(f"{_RDF}li")):
            if as_text(item.text).casefold() in unwanted:
                item.getparent().remove(item)

    def delete(self, *tags: str) -> None:
        """Delete properties by their tags, as `tag_of` gives them. A final '*' stands for any ending."""
        starts = tuple(tag[:-1] for tag in tags if tag.endswith("*"))

        def goes(tag: str) -> bool:
            return tag in tags or tag.startswith(starts)

        for description in list(self._descriptions()):
            elements = [each for each in description.iterchildren("*") if goes(each.tag)]
            attributes = [tag for tag in description.attrib if goes(tag)]
            for element in elements:
                description.remove(element)
            for tag in attributes:
                del description.attrib[tag]
            if (
                (elements or attributes)
                and not len(description)
                and set(description.attrib) <= {f"{_RDF}about"}
            ):
                self._rdf.remove(description)
        if self._added is not None and self._added.getparent() is None:
            self._added = None

    def delete_namespace(self, prefix: str) -> None:
        """Delete its properties and its declaration, and leave those of the others, used or not."""
        self.delete(tag_of(f"{prefix}:*"))
        tree = self._rdf.getroottree()
        others = {
            name for each in tree.iter("*") for name, uri in each.nsmap.items() if uri != NAMESPACES[prefix]
        }
        etree.cleanup_namespaces(tree, keep_ns_prefixes=list(filter(None, others)))

    def digest(self, name: str = "") -> str:
        """A hash of what one property or all say, which is the same however a program lays them out."""
        said = sorted(each for each in self._statements() if not name or each[0] == tag_of(name))
        return hashlib.sha256(repr(said).encode()).hexdigest()[:16]

    def says_any(self, texts: Container[str]) -> bool:
        return any(text in texts for _, text in self._statements())

    def _statements(self) -> Iterator[tuple[str, str]]:
        for description in self._descriptions():
            yield from (each for each in description.attrib.items() if each[1] and each[0] != f"{_RDF}about")
            for element in description.iterchildren("*"):
                for part in element.iter("*"):
                    fields = (text for tag, text in part.attrib.items() if tag != f"{_RDF}parseType")
                    yield from ((element.tag, text) for text in map(as_text, (part.text, *fields)) if text)

    def _descriptions(self) -> Iterator[Element]:
        """Deeper descriptions are of other things, such as the files that this one was made from."""
        return self._rdf.iterchildren("*")

    def _array(self, name: str) -> Element:
        found = (element for each in self._descriptions() for element in each.iterchildren(tag_of(name)))
        return next((array for element in found for array in element.iterchildren(*_ARRAYS)), None)

    def _new(self, name: str) -> Element:
        if self._added is None:
            about = next((each.get(f"{_RDF}about", "") for each in self._descriptions()), "")
            self._added = etree.SubElement(self._rdf, f"{_RDF}Description", {f"{_RDF}about": about})
            self._added.text = self._added.tail = "\n"
        prefix = name.partition(":")[0]
        element = etree.SubElement(self._added, tag_of(name), nsmap={prefix: NAMESPACES[prefix]})
        element.tail = "\n"
        return element
