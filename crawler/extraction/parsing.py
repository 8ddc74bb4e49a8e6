"""From a page's bytes to its tree."""

import re
from typing import Any, TypeAlias

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from w3lib.encoding import html_to_unicode

from ...common.errors import Rejected

Element: TypeAlias = Any  # lxml publishes no types

MAX_PAGE_BYTES = 32 * 2**20
MAX_ATTRIBUTES = 100  # an element with more is not read: lxml lists them in quadratic time

_STRIDE = 25_000
_GIANT_TAG = re.compile(r"""<[a-zA-Z][\w-]*+(?:\s++[\w:.-]++(?:=(?:"[^"]*+"|'[^']*+'|[^\s>"']++))?){3000}""")


def parse_html(html: str | bytes, encoding: str | None = None) -> Element:
    """The root of a page. Bytes are decoded as a browser would; `encoding` is the HTTP header's charset."""
    if len(html) > MAX_PAGE_BYTES:
        raise Rejected("page-too-large", f"more than {MAX_PAGE_BYTES // 2**20} MiB")
    codec, text = "", html
    if not isinstance(text, str):
        codec, text = html_to_unicode(encoding and f"text/html; charset={encoding}", text)
    _refuse_giant_tags(text)
    is_ready = codec == "utf-8" and "\N{REPLACEMENT CHARACTER}" not in text
    data = html if is_ready else text.encode(errors="replace")
    # Without `huge_tree`, a page ends at its 256th unclosed tag.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, collect_ids=False, huge_tree=True)
    root = etree.fromstring(data or b"<html>", parser)
    return etree.Element("html") if root is None else root


def attributes(element: Element) -> list[tuple[str, str]]:
    return element.items() if len(element.attrib) <= MAX_ATTRIBUTES else []


def _refuse_giant_tags(text: str) -> None:
    """The parser's time is quadratic in a tag's attributes. Such a tag is long, so a few probes meet it."""
    for end in range(_STRIDE, len(text), _STRIDE):
        start = text.rfind("<", end - _STRIDE, end)
        if start >= 0 and _GIANT_TAG.match(text, start, start + 50 * _STRIDE):
            raise Rejected("page-too-large", "a tag has thousands of attributes")
