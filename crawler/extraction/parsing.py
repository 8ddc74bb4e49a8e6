"""From a page's bytes to its tree."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from w3lib.encoding import html_to_unicode

from ...common.errors import Rejected
from .time_limit import check_time, time_limit

Element: TypeAlias = Any  # lxml publishes no types

MAX_PAGE_BYTES = 32 * 2**20
MAX_ATTRIBUTES = 100  # an element with more is not read: lxml lists them in quadratic time

_PIECE_BYTES = 32_768
_MAX_TAG_ATTRIBUTES = 3000


@time_limit()
def parse_html(html: str | bytes, encoding: str | None = None) -> Element:
    """The root of a page. Bytes are decoded as a browser would; `encoding` is the HTTP header's charset."""
    if len(html) > MAX_PAGE_BYTES:
        raise Rejected("page-too-large", f"more than {MAX_PAGE_BYTES // 2**20} MiB")
    codec, text = "", html
    if not isinstance(text, str):
        codec, text = html_to_unicode(encoding and f"text/html; charset={encoding}", text)
    is_ready = codec == "utf-8" and "\N{REPLACEMENT CHARACTER}" not in text
    data = html if is_ready and isinstance(html, bytes) else text.encode(errors="replace")
    root = _tree(data or b"<html>")
    return etree.Element("html") if root is None else root


def attributes(element: Element) -> list[tuple[str, str]]:
    return element.items() if len(element.attrib) <= MAX_ATTRIBUTES else []


def _tree(data: bytes) -> Element:
    """Building an element takes time quadratic in its attributes, and cannot be interrupted.

    So the page is fed in pieces. One that adds no element, and is not inside a script or a style, may be
    part of a giant tag, and the attributes are counted before the parser sees that tag's end.
    """
    parser = etree.HTMLPullParser(
        ("start", "end"),
        tag=("html", "script", "style"),
        encoding="utf-8",
        remove_comments=True,
        collect_ids=False,
        huge_tree=True,  # else a page ends at its 256th unclosed tag
    )
    root = newest = None
    in_code = is_counted = False
    for piece in _pieces(data):
        parser.feed(piece)
        for event, element in parser.read_events():
            root = element if element.tag == "html" else root
            in_code = event == "start" and element.tag != "html"
        previous, newest = newest, _last_element(root)
        if newest is previous and len(piece) == _PIECE_BYTES and not (in_code or is_counted):
            counter, is_counted = etree.HTMLParser(target=_TagGuard(), encoding="utf-8", huge_tree=True), True
            for each in _pieces(data):
                counter.feed(each)
            counter.close()
    return parser.close()


def _pieces(data: bytes) -> Iterator[bytes]:
    for start in range(0, len(data), _PIECE_BYTES):
        check_time()
        yield data[start : start + _PIECE_BYTES]


def _last_element(element: Element) -> Element:
    while element is not None and (last := next(reversed(element), None)) is not None:
        element = last
    return element


class _TagGuard:
    """A parser's target that builds no tree, and so meets a giant tag in linear time."""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(attributes) > _MAX_TAG_ATTRIBUTES:
            raise Rejected("page-too-large", "a tag has thousands of attributes")

    def close(self) -> None:
        return None
