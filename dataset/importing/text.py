"""Text as it comes out of users' files."""

import math
import unicodedata
from pathlib import Path

from bs4 import UnicodeDammit

_USUAL = ["utf-8", "windows-1252"]


def encoding_of(path: Path) -> str:
    """The encoding of a text file."""
    return UnicodeDammit(path.read_bytes(), user_encodings=_USUAL).original_encoding or "utf-8"


def as_text(value: object) -> str:
    """A cell or a metadata field as one trimmed line. What stands for nothing becomes ''."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | tuple):
        return " ".join(filter(None, map(as_text, value)))
    if isinstance(value, bytes):
        value = UnicodeDammit(value, user_encodings=_USUAL).unicode_markup or ""
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value).replace("\0", " ").encode(errors="replace").decode()  # JSON allows lone surrogates
    return " ".join(unicodedata.normalize("NFC", text).split())
