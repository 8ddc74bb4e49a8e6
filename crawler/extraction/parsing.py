"""From a page's bytes to its tree."""

from typing import Any, TypeAlias

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from w3lib.encoding import html_to_unicode

from ...dataset.errors import Rejected

Element: TypeAlias = Any  # lxml publishes no types

MAX_PAGE_BYTES = 32 * 2**20


def parse_html(html: str | bytes, encoding: str | None = None) -> Element:
    """The root of a page. Bytes are decoded as a browser would; `encoding` is the HTTP header's charset."""
    if len(html) > MAX_PAGE_BYTES:
        raise Rejected("page-too-large", f"more than {MAX_PAGE_BYTES // 2**20} MiB")
    text = (
        html
        if isinstance(html, str)
        else html_to_unicode(encoding and f"text/html; charset={encoding}", html)[1]
    )
    # Without `huge_tree`, a page ends at its 256th unclosed tag.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, collect_ids=False, huge_tree=True)
    root = etree.fromstring(text.encode(errors="replace") or b"<html>", parser)
    return etree.Element("html") if root is None else root
