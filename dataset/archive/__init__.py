"""The archive. All SQL on it stands in this package."""

from .sighting import Sighting, now_text
from .store import ID_DIGITS, SYNTHETIC_CREDIT, Archive, StoredFile, photo_path

__all__ = ["ID_DIGITS", "SYNTHETIC_CREDIT", "Archive", "Sighting", "StoredFile", "now_text", "photo_path"]
