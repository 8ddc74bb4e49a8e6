"""Reading the cells of a CSV, TSV, JSON Lines, Parquet or xlsx file, a row at a time."""

import csv
import json
import math
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from ..errors import CutlineError, Rejected
from ..text import as_text, encoding_of
from .spreadsheet import from_cell

MAX_TEXT_BYTES = 2 << 30  # of a text manifest, or of an unpacked workbook
MAX_JSON_KEYS = 1_000
HEADER_WITHIN_ROWS = 100
DELIMITERS = ",\t;|"

Cells = Sequence[Any]
Row = tuple[int, Cells | Rejected]  # its line or row number, and its cells or why they cannot be read
Body = Iterator[tuple[str, Cells]]  # where each row is, for messages, and its cells


@dataclass(frozen=True)
class Table:
    """Rows that can be read more than once. The header is one of them, and need not be the first."""

    rows: Callable[[], Iterator[Row]]
    unit: str  # what a row's number counts, for messages
    assumed_encoding: str = ""  # of a delimited text, if the user named none


@dataclass(frozen=True)
class Header:
    """The row of a table that names its columns."""

    table: Table
    number: int = 0
    cells: Cells = ()
    score: int = 0

    def rank(self) -> tuple[int, int]:
        return self.score, len(self.cells)


def find_headers(
    path: Path, score: Callable[[Cells], int], *, encoding: str | None = None, enough: float = math.inf
) -> list[Header]:
    """The header of each table in a file, read with the delimiter that makes the most sense of it.

    A header is the first row with the highest `score`, so title rows may stand above it. The search of a
    table ends at a row that scores `enough`.
    """

    def best_row(table: Table) -> Header:
        best = Header(table)
        for number, cells in islice(table.rows(), HEADER_WITHIN_ROWS):
            if not isinstance(cells, Rejected) and (
                (points := score(cells)) > best.score or not any(best.cells)
            ):
                best = Header(table, number, cells, points)
                if points >= enough:
                    break
        return best

    options = [list(map(best_row, tables)) for tables in _readings(path, encoding)]
    return max(options, key=lambda headers: max(map(Header.rank, headers), default=()))


def open_table(path: Path, is_header: Callable[[list[str]], bool]) -> tuple[list[str], Body] | None:
    """The first row that `is_header` accepts, and the rows below it that are not empty."""
    found = find_headers(path, lambda cells: is_header(_texts(cells)), enough=1)
    return next(((_texts(each.cells), _body(each, path.name)) for each in found if each.score), None)


def position(header: Sequence[str], names: Sequence[str]) -> int | None:
    """The column that has the first of these `names`, which are in lower case."""
    spelled = [column.casefold().replace(" ", "_").replace("-", "_") for column in header]
    return next((spelled.index(name) for name in names if name in spelled), None)


def _texts(cells: Cells) -> list[str]:
    return [as_text(cell) for cell in cells]


def _body(header: Header, name: str) -> Body:
    width = len(header.cells)
    for number, cells in dropwhile(lambda row: row[0] <= header.number, header.table.rows()):
        where = f"{name}, {header.table.unit} {number}"
        if isinstance(cells, Rejected):
            raise CutlineError(f"{where}: {cells}")
        if any(_texts(cells[width:])):
            raise CutlineError(f"{where} has {len(cells)} cells, but the header has {width}")
        if any(cell is not None and str(cell).strip() for cell in cells):
            yield where, [*cells, *[None] * (width - len(cells))]


def _readings(path: Path, encoding: str | None) -> list[list[Table]]:
    """The ways to read a file, each a list of tables: a way for each delimiter, a table for each sheet."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return [[Table(partial(_parquet, path), "row")]]
    if magic == b"PK\x03\x04":
        return [[Table(partial(_sheet, path, name), f"sheet '{name}', row") for name in _sheet_names(path)]]
    if magic == b"\xd0\xcf\x11\xe0":
        raise CutlineError(f"{path.name} is an old or encrypted Excel file; save it as plain xlsx or CSV")
    if magic.startswith(b"\x1f\x8b"):
        raise CutlineError(f"{path.name} is compressed; unpack it first")
    _check_size(path, path.stat().st_size)
    assumed = "" if encoding else encoding_of(path)
    lines = partial(_lines, path, encoding or assumed)
    start = next((line.strip() for line in lines() if line.strip()), "")
    if start.startswith("{") or (start and path.suffix.lower() in (".jsonl", ".ndjson", ".json")):
        return [[_json_table(path, lines, array=start.startswith("["))]]
    return [[Table(partial(_delimited, lines, delimiter), "line", assumed)] for delimiter in DELIMITERS]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise CutlineError(f"{path.name} holds over {MAX_TEXT_BYTES >> 30} GiB; split it, or use Parquet")


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            for line in file:
                yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise CutlineError(
            f"{path.name} is not {encoding} text; save it as UTF-8, or import it with --encoding"
        ) from error
    except LookupError as error:
        raise CutlineError(f"'{encoding}' is not a text encoding; try utf-8, cp1252 or utf-16") from error


def _delimited(lines: Callable[[], Iterator[str]], delimiter: str) -> Iterator[Row]:
    """A stray quote would swallow the rows below it, so its line is read alone, with the quotes as text."""
    source, again, taken = enumerate(lines(), 1), deque[tuple[int, str]](), list[tuple[int, str]]()

    def take() -> str | None:
        if line := (again.popleft() if again else next(source, None)):
            taken.append(line)
            return line[1]

    while True:
        try:
            for cells in csv.reader(
                iter(take, None), delimiter=delimiter, skipinitialspace=True, strict=True
            ):
                yield taken[0][0], [from_cell(cell) for cell in cells]
                taken.clear()
            return
        except csv.Error:
            number, line = taken[0]
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            yield number, line.rstrip("\n").split(delimiter)


def _json_table(path: Path, lines: Callable[[], Iterator[str]], array: bool) -> Table:
    """Objects may lack keys, so the header holds the keys of them all."""
    items = _json("".join(lines())) if array else []
    if isinstance(items, Rejected):
        raise CutlineError(f"{path.name} is not valid JSON: {items.detail}")

    def objects() -> Iterable[tuple[int, Any]]:
        if array:
            return enumerate(items, 1)
        return ((number, _json(line)) for number, line in enumerate(lines(), 1) if line.strip())

    keys = list({key: None for _, item in objects() if isinstance(item, dict) for key in item})
    if not keys:
        raise CutlineError(f"{path.name} holds neither a JSON object on each line nor a list of objects")
    if len(keys) > MAX_JSON_KEYS:
        raise CutlineError(
            f"{path.name} has over {MAX_JSON_KEYS:,} different keys; give each photo an object"
        )

    def rows() -> Iterator[Row]:
        yield 0, keys
        for number, item in objects():
            if isinstance(item, dict):
                yield number, [item.get(key) for key in keys]
            else:
                yield number, item if isinstance(item, Rejected) else Rejected("bad-row", "not a JSON object")

    return Table(rows, "item" if array else "line")


def _json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        return Rejected("bad-row", str(error))


def _parquet(path: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            yield 0, file.schema_arrow.names
            batches = ([column.to_pylist() for column in b.columns] for b in file.iter_batches(256))
            yield from enumerate((row for columns in batches for row in zip(*columns, strict=True)), 1)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise CutlineError(f"cannot read {path.name} as Parquet: {error}") from error


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            _check_size(path, sum(member.file_size for member in packed.infolist()))
            if any(map(_is_bomb, packed.infolist())):
                raise ValueError("it unpacks far more than any workbook does")
        with (
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook,
        ):
            yield workbook
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, SyntaxError, OSError) as error:
        raise CutlineError(f"cannot read {path.name} as an xlsx workbook: {error}") from error


def _is_bomb(member: zipfile.ZipInfo) -> bool:
    """Real sheets pack 10 to 30 times. A member that is larger packed than unpacked understates its size."""
    packed, size = member.compress_size, member.file_size
    return size > max(16 << 20, 200 * packed) or packed > 2 * size + 1024


def _sheet_names(path: Path) -> list[str]:
    with _workbook(path) as workbook:
        return [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def _sheet(path: Path, name: str) -> Iterator[Row]:
    with _workbook(path) as workbook:
        sheet = workbook[name]
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the sheet short
        yield from enumerate(sheet.iter_rows(values_only=True), 1)
