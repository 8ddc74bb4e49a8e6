"""Reading HTTP headers, whether they come from Scrapy, a WARC file or a stored page."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from w3lib.encoding import http_content_type_encoding

if TYPE_CHECKING:
    from scrapy.http import Response

HeaderPairs = Iterable[tuple[str, str]]


def header_pairs(response: "Response") -> list[tuple[str, str]]:
    """Every header as Latin-1, which keeps each byte."""
    return [
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, values in dict.items(response.headers)
        for value in values
    ]


def header(headers: HeaderPairs, name: str) -> str:
    """The last value of the header with this lower-case name, or ''."""
    return next((value.strip() for each, value in reversed(list(headers)) if each.lower() == name), "")


def charset(headers: HeaderPairs) -> str | None:
    return http_content_type_encoding(header(headers, "content-type"))
