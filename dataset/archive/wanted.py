"""The earlier names of `queue.py`."""

from .queue import PHOTO_PRIORITY
from .queue import PendingPhoto as Wanted
from .queue import enqueue_photo as want

__all__ = ["PHOTO_PRIORITY", "Wanted", "want"]
