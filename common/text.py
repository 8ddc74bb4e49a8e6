"""Text as it comes out of users' files, and as it goes into LaTeX."""

import logging
import math
import unicodedata
from pathlib import Path

from bs4 import UnicodeDammit

from .errors import CutlineError

_USUAL = ["utf-8", "windows-1252"]
_SAMPLE_BYTES = 16 << 20
_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\text{name}{{}}" for sign, name in _NAMED.items()}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # which the `\\` that ends the row before would take as its own
    | {"–": "--", "†": r"\dag{}", "‡": r"\ddag{}"}
)

# Its warning of bytes that fit no encoding names no file, and would stand above the reader's own error.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def encoding_of(path: Path) -> str:
    """The encoding that the start of a text file has."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    whole_lines = start if len(start) < _SAMPLE_BYTES else start.rpartition(b"\n")[0]
    return UnicodeDammit(whole_lines or b" ", user_encodings=_USUAL).original_encoding or "utf-8"


def check_encoding(name: str | None) -> None:
    """Raise unless `name` is None or a text encoding."""
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError) as error:
        raise CutlineError(f"'{name}' is not a text encoding; try cp1251, mac-roman or shift-jis") from error


def is_utf8(value: object) -> bool:
    """False for bytes that `as_text` has to read in a code page."""
    return not isinstance(value, bytes) or value.decode(errors="ignore").encode() == value


def as_text(value: object, encoding: str | None = None) -> str:
    """A cell or a metadata field as one trimmed line. What stands for nothing becomes ''.

    Bytes that are not UTF-8 are read in `encoding`, or else as Windows-1252.
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | tuple):
        return " ".join(filter(None, map(as_text, value)))
    if isinstance(value, bytes):
        encodings = ["utf-8", encoding] if encoding else _USUAL
        value = UnicodeDammit(value or b" ", user_encodings=encodings).unicode_markup or ""
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value).replace("\0", " ").encode(errors="replace").decode()  # JSON allows lone surrogates
    return " ".join(unicodedata.normalize("NFC", text).split())


def latex_text(text: str) -> str:
    """Text that stays text in a LaTeX document."""
    return text.translate(_LATEX)
