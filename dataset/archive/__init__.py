"""The archive. All SQL on it stands in this package."""

from .store import ID_DIGITS, SYNTHETIC_CREDIT, Archive, Sighting, StoredFile, now_text, photo_path

__all__ = ["ID_DIGITS", "SYNTHETIC_CREDIT", "Archive", "Sighting", "StoredFile", "now_text", "photo_path"]
