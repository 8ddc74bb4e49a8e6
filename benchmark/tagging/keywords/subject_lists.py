"""Reading a user's list of subjects, as a text editor, a spreadsheet or a photo manager saves it."""

import re
from collections.abc import Sequence
from pathlib import Path

from ....common.errors import CutlineError, Rejected
from ....common.tables import Header, find_headers, open_table, position
from ....common.text import as_text, encoding_of
from ....dataset.metadata.keywords import split_keywords

MAX_BYTES = 20 << 20
TITLE_ROWS = 5  # how far down a heading may stand

_HEADINGS = ("subject", "subjects", "keyword", "keywords", "subject_heading", "subject_headings")
# A photo can show these too, so they are a heading only in the first row, or beside other headings.
_WEAK_HEADINGS = (
    "term",
    "terms",
    "tag",
    "tags",
    "word",
    "words",
    "label",
    "labels",
    "topic",
    "topics",
    "name",
)
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".json", ".jsonl")
# A comment or a Markdown fence; or, in Lightroom's export, a category or a synonym.
_NO_SUBJECT = re.compile(r"#.*|```.*|\[.*\]|\{.*\}")
_BULLET = re.compile(r"^(?:[-*•–]|\d+[.)]) ")


def read_subjects(path: Path) -> list[str]:
    """The subjects in a file: one on each line, all on one line, or in a table's column 'subject'."""
    if not path.is_file():
        raise CutlineError(f"there is no file {path}; --subjects takes a file with a subject on each line")
    if path.stat().st_size > MAX_BYTES:
        raise CutlineError(f"{path} is over {MAX_BYTES >> 20} MiB, which is too large for a list of subjects")
    if path.suffix.lower() in _TABLES:
        entries = _named_column(path, _HEADINGS + _WEAK_HEADINGS) or _below_heading(_cells(path))
    else:
        lines = _lines(path)
        entries = _named_column(path, _HEADINGS) or [
            entry for line in _below_heading(lines) for entry in _entries(line)
        ]
    entries = [_BULLET.sub("", entry).strip('"“” ') for entry in entries if not _NO_SUBJECT.fullmatch(entry)]
    # Of a path such as 'Places|Harbour', the last level is the subject.
    return [re.split(r"\|| > ", word)[-1].strip() for word in entries if word]


def _named_column(path: Path, names: Sequence[str]) -> list[str]:
    """Of a table with several columns."""

    def is_header(row: Sequence[str]) -> bool:
        return sum(map(bool, row)) > 1 and not any(map(str.isdigit, row)) and position(row, names) is not None

    header, rows = open_table(path, is_header) or ([], ())
    column = position(header, names) or 0
    return [text for _, cells in rows if (text := as_text(cells[column]))]


def _cells(path: Path) -> list[str]:
    """Of a table with one column or one row."""
    header = max(find_headers(path, lambda _: 0), key=Header.rank)
    found = (cells for _, cells in header.table.rows() if not isinstance(cells, Rejected))
    rows = [row for cells in found if (row := [text for text in map(as_text, cells) if text])]
    if len(rows) > 1 and (wide := next((row for row in rows if len(row) > 1), None)):
        raise CutlineError(
            f"{path.name} has several columns, as in '{', '.join(wide)[:60]}'; head the right one 'subject'"
        )
    is_header = len(rows) == 1 and position(rows[0], _HEADINGS) is not None
    return [] if is_header else [text for row in rows for text in row]


def _lines(path: Path) -> list[str]:
    text = path.read_text(encoding_of(path), errors="replace").replace("\ufeff", "")
    if "\0" in text or text.startswith(("{\\rtf", "%PDF", "<?xml")):
        raise CutlineError(f"{path.name} is not plain text; save it as text, CSV or xlsx")
    lines = [line for line in map(as_text, text.splitlines()) if line]
    return [word.strip() for word in lines[0].split(",")] if len(lines) == 1 and ";" not in text else lines


def _entries(line: str) -> list[str]:
    """A line may be a list, but 'arts, culture, and media' is one subject."""
    is_whole = _NO_SUBJECT.fullmatch(line) or (" and " in line and ";" not in line)
    return [line] if is_whole else split_keywords([line])


def _below_heading(entries: list[str]) -> list[str]:
    for row, entry in enumerate(entries[:TITLE_ROWS]):
        if position([entry.rstrip(":")], _HEADINGS if row else _HEADINGS + _WEAK_HEADINGS) is not None:
            return entries[row + 1 :]
    return entries
