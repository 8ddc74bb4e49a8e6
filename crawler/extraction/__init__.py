"""Finding the captioned photos and the publication time of any news page, with no per-site code."""

from ...common.dates import parse_date
from .addresses import file_key
from .page import Page, extract
from .parsing import parse_html
from .photo import Photo, folded
from .selectors import Selectors

__all__ = ["Page", "Photo", "Selectors", "extract", "file_key", "folded", "parse_date", "parse_html"]
