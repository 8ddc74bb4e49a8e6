"""Finding the captioned photos and the publication time of any news page, with no per-site code."""

from .dates import parse_date
from .page import Page, extract
from .parsing import parse_html
from .photo import Photo
from .selectors import Selectors

__all__ = ["Page", "Photo", "Selectors", "extract", "parse_date", "parse_html"]
