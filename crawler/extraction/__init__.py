"""Finding the captioned photos and the publication time of any news page, with no per-site code."""

from ...common.dates import parse_date
from .addresses import file_key
from .navigation import refresh_target
from .page import Page, extract, with_listing_date
from .parsing import parse_html
from .photo import Photo, folded
from .selectors import Selectors

__all__ = [
    "Page",
    "Photo",
    "Selectors",
    "extract",
    "file_key",
    "folded",
    "parse_date",
    "parse_html",
    "refresh_target",
    "with_listing_date",
]
