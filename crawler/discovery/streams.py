"""Reading a listing in pieces, so that memory stays flat however large it is."""

import codecs
import gzip
import html.entities
import io
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

from ...common.errors import Rejected
from ..extraction.parsing import Element

PIECE_BYTES = 1 << 16
MAX_LISTING_BYTES = 64_000_000  # as fetched, and unpacked; the sitemap protocol allows 50 MiB
MAX_ENTRY_CHARACTERS = 4_000_000

_GZIP = b"\x1f\x8b"
_CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_STRAY_AMPERSAND = r"&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});)(\w{1,32};)?"
_HTML_TAG = (
    r"<(?=/?(?i:a|b|br|center|div|em|figcaption|figure|font|h[1-6r]|i|iframe|img|li|ol|p|span|strong|table"
    r"|t[dhr]|ul)[\s/>])"
)
# What is escaped before parsing. CDATA sections are matched only to be left alone.
_SLIPS = re.compile(f"{_CDATA}|{_STRAY_AMPERSAND}", re.S)
_SLIPS_AND_HTML = re.compile(f"{_SLIPS.pattern}|{_HTML_TAG}", re.S)
_NO_CONTROLS = bytes(byte if byte >= 32 or byte in b"\t\n\r" else 32 for byte in range(256))
# Publishers misspell namespace URIs, so each is known by one part of it.
_PREFIXES = {
    "mrss": "media:",
    "sitemap-image": "image:",
    "sitemap-news": "news:",
    "purl.org/dc/": "dc:",
    "modules/content": "content:",
    "feedburner": "feedburner:",
    "/atom": "atom:",
    "schemas/sitemap/": "",
    "/rss/1.0": "",
    "/rss2": "",
    "rdf/simple": "",
}


def unpacked(body: bytes) -> Iterator[bytes]:
    """The pieces of `body`, out of its gzip wrapping if it has one."""
    length = 0
    for piece in _inflated(body) if body.startswith(_GZIP) else _pieces(body):
        if (length := length + len(piece)) > MAX_LISTING_BYTES:
            raise Rejected("listing-too-large", f"the limit is {MAX_LISTING_BYTES:,} bytes, unpacked")
        yield piece


def _pieces(body: bytes) -> Iterator[bytes]:
    return (body[start : start + PIECE_BYTES] for start in range(0, len(body), PIECE_BYTES))


def _inflated(body: bytes) -> Iterator[bytes]:
    """Bytes after the last member, such as a cache's comment, are ignored. The gzip module fails on them."""
    file = gzip.GzipFile(fileobj=io.BytesIO(body))
    piece, error = b"", None
    try:
        while part := file.read1(PIECE_BYTES):
            if len(piece := piece + part) >= PIECE_BYTES:
                yield piece
                piece = b""
    except (OSError, EOFError, zlib.error) as failure:
        error = None if str(failure).startswith("Not a gzipped file") else failure
    yield piece
    if error:
        raise Rejected("damaged-listing", str(error)) from error


def decoded(body: bytes, encoding: str | None) -> Iterator[str]:
    """The pieces of `body` as text: by its byte order mark, else the HTTP charset, else its declaration.

    That order is RFC 7303's. Servers and templates both state defaults, so where the two differ and one says
    UTF-8, which other text cannot pass for, the bytes decide.
    """
    head = next(unpacked(body), b"")
    stated = list(
        dict.fromkeys(filter(None, (resolve_encoding(encoding or ""), html_body_declared_encoding(head))))
    )
    if len(stated) == 2 and "utf-8" in stated:
        stated.remove("utf-8")
        stated = ["utf-8"] if _is_utf8(body) else stated
    return codecs.iterdecode(
        unpacked(body), read_bom(head)[0] or next(iter(stated), "utf-8"), errors="replace"
    )


def _is_utf8(body: bytes) -> bool:
    try:
        with suppress(Rejected):  # the reader meets it again, after the good entries
            deque(codecs.iterdecode(unpacked(body), "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def lines(pieces: Iterable[str]) -> Iterator[str]:
    """The lines of a text that comes in pieces."""
    rest = ""
    for piece in pieces:
        *whole, rest = re.split(r"[\r\n]+", rest + piece)
        _check_entry_size(len(rest))
        yield from whole
    yield rest


def elements(
    pieces: Iterable[str], root: str, wanted: Iterable[str], *, holds_html: bool = False
) -> Iterator[Element]:
    """Each outermost element with a `wanted` name, which may be discarded once the next is asked for.

    `pieces` start at the `root` element. The parser therefore sees no DTD, and no entity can be defined.
    With `holds_html`, HTML that is not escaped, and whose tags need not be closed, is read as text.
    """
    tags = [f"{{*}}{name}" for name in wanted]
    parser = etree.XMLPullParser(
        tag=tags,
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    unread, closed, container = 0, False, None
    for piece in _well_formed(pieces, holds_html):
        parser.feed(piece)
        unread += len(piece)
        closed = closed or f"</{root}".encode() in piece
        last = None
        for _, element in parser.read_events():
            parent = element.getparent()
            if parent is container or next(element.iterancestors(tags), None) is None:
                container, last = parent, element
                yield element
        if container is not None and last is not None:
            del container[: container.index(last)]
            unread = 0
        _check_entry_size(unread)
    if not closed:
        raise Rejected("damaged-listing", f"it ends before </{root}>")
    for error in parser.feed_error_log:
        if error.type_name in ("ERR_TAG_NAME_MISMATCH", "ERR_RESOURCE_LIMIT"):  # entries were lost
            raise Rejected("damaged-listing", error.message)


def _well_formed(pieces: Iterable[str], holds_html: bool) -> Iterator[bytes]:
    """Pieces that end between tags, without the slips that would make the parser drop text silently."""
    rest = ""
    for piece in pieces:
        text = rest + piece
        open_section = text.find("<![CDATA[", text.rfind("]]>") + 1)
        end = open_section if open_section >= 0 else text.rfind(">") + 1
        text, rest = text[:end], text[end:]
        _check_entry_size(len(rest))
        if holds_html or "&" in text:
            text = (_SLIPS_AND_HTML if holds_html else _SLIPS).sub(_escaped, text)
        yield text.encode(errors="replace").translate(_NO_CONTROLS)


def _escaped(match: re.Match[str]) -> str:
    if match[0].startswith("<!"):
        return match[0]
    return html.escape(html.entities.html5.get(match[1] or "", match[0]))


def _check_entry_size(characters: int) -> None:
    if characters > MAX_ENTRY_CHARACTERS:
        raise Rejected("listing-too-large", f"the limit is {MAX_ENTRY_CHARACTERS:,} characters an entry")


def name(element: Element) -> str:
    """An element's name with its usual prefix, such as ``media:content``, whatever prefix the file uses."""
    return _name(element.tag)


@lru_cache(maxsize=1024)
def _name(tag: str) -> str:
    if not tag.startswith("{"):
        return tag
    uri, _, local = tag.rpartition("}")
    return next((prefix for part, prefix in _PREFIXES.items() if part in uri.lower()), "other:") + local


def children(element: Element) -> dict[str, Element]:
    """The first child of each name."""
    return {_name(child.tag): child for child in element[::-1]}


def text(fields: dict[str, Element], *names: str) -> str:
    """The text of the first of these fields that has any."""
    for each in names:
        if (field := fields.get(each)) is not None:
            found = "".join(field.itertext()) if len(field) else field.text
            if found and (found := found.strip()):
                return found
    return ""
