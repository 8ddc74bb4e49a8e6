"""Finding the header in a user's table, whatever its format, separator or title rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..common.errors import CutlineError, Rejected
from ..common.tables import Row, readings
from ..common.text import as_text

HEADER_WITHIN_ROWS = 50

Rows = Iterator[tuple[str, Sequence[Any]]]  # where each row is, for messages, and its cells


def open_table(path: Path, is_header: Callable[[list[str]], bool]) -> tuple[list[str], Rows] | None:
    """The first row, in lower case, that `is_header` accepts, and the rows below it that are not empty."""
    for table in (table for reading in readings(path) for table in reading):
        rows = table.rows()
        for _, cells in islice(rows, HEADER_WITHIN_ROWS):
            if not isinstance(cells, Rejected) and is_header(header := _folded(cells)):
                return header, _body(rows, header, f"{path.name}, {table.unit}")
    return None


def position(header: Sequence[str], names: Sequence[str]) -> int | None:
    """The column that has the first of these `names`."""
    spelled = [column.replace(" ", "_").replace("-", "_") for column in header]
    return next((spelled.index(name) for name in names if name in spelled), None)


def _folded(cells: Sequence[Any]) -> list[str]:
    return [as_text(cell).casefold() for cell in cells]


def _body(rows: Iterator[Row], header: list[str], unit: str) -> Rows:
    for number, cells in rows:
        where = f"{unit} {number}"
        if isinstance(cells, Rejected):
            raise CutlineError(f"{where}: {cells}")
        if len(cells) > len(header) and any(_folded(cells[len(header) :])):
            raise CutlineError(f"{where} has {len(cells)} cells, but the header has {len(header)}")
        if any(cell is not None and str(cell).strip() for cell in cells):
            yield where, [*cells, *[None] * (len(header) - len(cells))]
