"""Reading a table of keywords that a user has reviewed."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ....common.errors import CutlineError, Rejected
from ....common.tables import open_table, position
from ....common.text import as_text
from ....dataset.folders import Listings
from ....dataset.importing.cells import structure_of, texts_in
from ....dataset.importing.columns import column_key

_PATH = ("path", "photo", "image", "file", "filename")
_WORD = ("word", "keyword", "term", "tag")
_WORDS = ("words", "keywords", "terms", "tags")
_KEEP = ("keep", "accept", "accepted", "approve", "approved", "ok")
_DROP = ("reject", "rejected", "drop", "delete", "remove")
_MARKS = {
    **dict.fromkeys(("yes", "y", "true", "1", "x", "ok", "✓", "✔"), True),
    **dict.fromkeys(("no", "n", "false", "0"), False),
}


class Review(NamedTuple):
    accepted: list[str]
    declined: list[str]


class _Row(NamedTuple):
    where: str
    path: str
    words: list[str]
    keep: bool | None


def read_reviews(table: Path, folder: Path | None = None) -> dict[Path, Review]:
    """Each photo's words. A table that leaves any doubt raises `CutlineError`, before anything is written."""
    if not table.is_file():
        raise CutlineError(f"there is no file {table}")
    if folder and not folder.is_dir():
        raise CutlineError(f"with --apply, PATH is the folder where the table's paths start, not {folder}")
    rows = _rows(table)
    marks = {row.keep for row in rows if row.words}
    if marks == {True, False, None}:
        unmarked = next(row for row in rows if row.words and row.keep is None)
        raise CutlineError(f"{unmarked.where} is not marked, though others say yes and no; mark it too")
    files = _files({row.path for row in rows}, [folder] if folder else [Path(), table.parent])
    reviews: dict[Path, Review] = {}
    for row in rows:
        review = reviews.setdefault(files[row.path], Review([], []))
        keep = True not in marks if row.keep is None else row.keep  # a blank is what the marks are not
        (review.accepted if keep else review.declined).extend(row.words)
    return reviews


def _rows(table: Path) -> list[_Row]:
    found = open_table(table, lambda row: all({*_keys(row)} & {*x} for x in (_PATH, _WORD + _WORDS)))
    if not found:
        raise CutlineError(
            f"{table.name} needs the columns 'path' and 'word', as 'annotate --format csv' has"
        )
    header, body = _keys(found[0]), list(found[1])
    path_at, word_at = position(header, _PATH) or 0, position(header, _WORD + _WORDS) or 0
    keep_at, error_at = position(header, _KEEP + _DROP), position(header, ["error"])
    for at in set(range(len(header))) - {word_at, keep_at}:
        said = {as_text(cells[at]).casefold() for _, cells in body} - {""}
        if said <= _MARKS.keys() and said - {"0", "1"}:
            raise CutlineError(
                f"{table.name} has marks in column {at + 1}; give it one 'keep' or 'reject' column"
            )
    rows = []
    for where, cells in body:
        if _keys(cells) == header or (error_at is not None and cells[error_at]):
            continue
        if not as_text(cells[path_at]):
            raise CutlineError(f"{where} names no photo")
        try:
            words = _words(cells[word_at], header[word_at] in _WORDS)
        except Rejected as error:
            raise CutlineError(f"{where}: {error.detail}") from error
        keep = None if keep_at is None else _keeps(where, header[keep_at], as_text(cells[keep_at]))
        rows.append(_Row(where, str(cells[path_at]).strip(), words, keep))
    if not any(row.words for row in rows):
        raise CutlineError(f"{table.name} has no rows with words; --undo takes all of Cutline's out")
    return rows


def _keys(cells: Sequence[object]) -> list[str]:
    return list(map(column_key, cells))


def _words(cell: object, is_list: bool) -> list[str]:
    if isinstance(cell := structure_of(cell), str):
        cell = cell.replace("\n", ";").split("," if is_list and not {";", "\n"} & set(cell) else ";")
    return list(map(as_text, texts_in(cell, "term")))


def _keeps(where: str, column: str, mark: str) -> bool | None:
    if mark and mark.casefold() not in _MARKS:
        raise CutlineError(f"{where} has '{mark[:50]}' under '{column}'; write yes or no")
    return _MARKS[mark.casefold()] == (column in _KEEP) if mark else None


def _files(paths: set[str], folders: Sequence[Path]) -> dict[str, Path]:
    """Each path from the first of the `folders` that holds the most of them."""
    listings = Listings()

    def file(folder: Path, path: str) -> Path:
        found = folder / os.path.expanduser(path)  # noqa: PTH111 (Path's raises for an unknown user)
        with suppress(Rejected):
            return found if os.path.lexists(found) else listings.find(folder / path.replace("\\", "/"))
        return found

    options = ({path: file(folder, path) for path in paths} for folder in folders)
    return max(options, key=lambda files: sum(map(os.path.lexists, files.values())))
