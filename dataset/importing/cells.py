"""The text in a manifest's cells that hold class numbers, lists or objects."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...common.errors import Rejected
from ...common.text import as_text

MAX_DEPTH = 8

# The keys under which an object keeps its text, the likeliest first.
_TEXT_KEYS = ("text", "caption", "raw", "name", "label", "tag", "keyword", "title", "description", "value")
_LANGUAGES = ("x-default", "en", "en-us", "en-gb")
_COMMA = re.compile(r"""['"],\s*['"]""")
_NUMPY_GAP = re.compile(r"""(?<=['"])\s+(?=['"])""")  # NumPy prints ['a' 'b'], which Python reads as ['ab']
_SAVED_AS_TEXT = re.compile(r"""\s*(\[\s*[-\]'"{\[(\d]|\{\s*['"])""")


def class_names(path: Path) -> dict[int, Sequence[str]]:
    """For each column of a Parquet file that Hugging Face calls a ClassLabel, the name of each number."""
    import pyarrow.parquet as pq

    schema, names = pq.read_schema(path), {}
    with suppress(KeyError, TypeError, ValueError, AttributeError, RecursionError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        for index, column in enumerate(schema.names):
            feature = features.get(column) or {}
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                names[index] = list(feature["names"])
    return names


def named_classes(cell: Any, names: Sequence[str]) -> list[str]:
    """The names of a cell's class numbers. Hugging Face gives -1 to a photo that has no label."""
    numbers: list[int] = [
        each for each in (cell if isinstance(cell, list) else [cell]) if each not in (None, -1)
    ]
    if unknown := [each for each in numbers if not (isinstance(each, int) and 0 <= each < len(names))]:
        raise Rejected("class-number", f"the file has no name for the class {str(unknown[0])[:50]}")
    return [names[number] for number in numbers]


def is_class_number(cell: object) -> bool:
    """Whether a cell holds nothing but numbers, in a format that tells numbers from text."""
    items = cell if isinstance(cell, list) else [cell]
    return bool(items) and all(isinstance(item, int | float) and as_text(item) for item in items)


def structure_of(cell: object) -> object:
    """The list or object that a cell holds, also one that Python or JSON saved as text. Else the cell."""
    if isinstance(cell, str) and _SAVED_AS_TEXT.match(cell):
        text = cell.strip() if _COMMA.search(cell) else _NUMPY_GAP.sub(", ", cell.strip())
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(text)
    return cell


def texts_in(cell: object, field: str, depth: int = 0) -> list[str]:
    """The texts in a list or object. Raises `Rejected` for an object whose text cannot be told."""
    if depth > MAX_DEPTH:
        raise Rejected("structured-cell", f"its {field} is nested more than {MAX_DEPTH} deep")
    if isinstance(cell, list) and cell and all(isinstance(x, tuple) and len(x) == 2 for x in cell):
        cell = {str(key): value for key, value in cell}  # a map in Parquet, or (word, score) pairs
    if isinstance(cell, list | tuple | set):
        return [text for item in cell for text in texts_in(item, field, depth + 1)]
    if not isinstance(cell, dict):
        return [cell] if isinstance(cell, str) and cell.strip() else list(filter(None, [as_text(cell)]))
    filled = {str(key).casefold(): value for key, value in cell.items() if value not in (None, "", [])}
    worded = {key: value for key, value in filled.items() if not is_class_number(value)}
    keys = [key for key in (field, *_TEXT_KEYS, *_LANGUAGES) if key in worded]
    if filled and not keys and not len(filled) == len(worded) == 1:
        raise Rejected("structured-cell", f"its {field} is an object of {', '.join(filled)[:100]}")
    return texts_in(worded[(keys or list(worded))[0]], field, depth + 1) if worded else []
