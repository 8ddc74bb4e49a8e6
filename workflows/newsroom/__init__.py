"""A small news site on loopback, for `cutline demo` to crawl, and a folder of photos to practise on."""

from .practice import write_practice_photos
from .server import serve
from .stories import DAYS, Story, manifest_stories
from .synthetic import synthetic_stories

__all__ = ["DAYS", "Story", "manifest_stories", "serve", "synthetic_stories", "write_practice_photos"]
