"""Many analyses as one Arrow table, which is read and counted without a Python object for each word."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.json

from ...common.workspace import WorkspaceLike
from .analysis import cached_analyses
from .record import Analysis
from .settings import CaptionSettings

STRINGS = pa.list_(pa.large_string())
SCHEMA = pa.schema(
    dict.fromkeys(
        ("sentences", "people", "first_sentence_people", "places", "organisations", "words", "stems"), STRINGS
    )
    | {"first_sentence_words": pa.int64(), "in_language": pa.bool_()}
)
CHUNK = 10_000

_READ = pyarrow.json.ReadOptions(block_size=1 << 22)  # a line may not be longer than this
_PARSE = pyarrow.json.ParseOptions(explicit_schema=SCHEMA)


def analysis_table(
    workspace: WorkspaceLike, captions: Iterable[str | None], settings: CaptionSettings | None = None
) -> tuple[pa.Table, np.ndarray]:
    """As `analyze_cached`, but a table with a row for each distinct caption, and each caption's row."""
    keys, entries = cached_analyses(workspace, captions, settings)
    rows: dict[str, int] = {}

    def lines() -> Iterator[bytes]:
        for key, line in entries:
            rows[key] = len(rows)
            yield line

    table = _parsed(lines())
    return table, np.fromiter(map(rows.__getitem__, keys), np.int64, len(keys))


def as_table(analyses: Iterable[Analysis]) -> pa.Table:
    """A row for each analysis, and a column for each field but `text`."""
    return _parsed(map(Analysis.to_bytes, analyses))


def _parsed(lines: Iterator[bytes]) -> pa.Table:
    tables = [SCHEMA.empty_table()]
    while chunk := b"\n".join(islice(lines, CHUNK)):
        tables.append(pyarrow.json.read_json(pa.BufferReader(chunk), _READ, _PARSE))
    return pa.concat_tables(tables)
