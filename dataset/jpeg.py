"""Moved to `images/jpeg.py`."""

from .images.jpeg import *  # noqa: F403
