"""CSV whose cells a spreadsheet shows as text and never runs as formulas."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

# Text that already has the guarding apostrophe gets one more, so that `from_cell` can always undo it.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def as_cell(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """The inverse of `as_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table to a file opened with ``newline=""``. Numbers stay numbers, and all text is quoted."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(as_cell, columns))
    writer.writerows([as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
