"""Reading a user's file of scores, and joining it to a release by photo id and term."""

import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from ...common.errors import CutlineError
from ...common.tables import open_table, position
from ...common.text import as_text, encoding_of
from ...dataset.exporting import query_id
from ..fitting.tuning import BATCH_PHOTOS

UNKNOWN, UNUSED = -1, -2  # in place of a row or a column
CHUNK_SCORES = 1_000_000
NAMED = 5  # of each kind of mistake

ID_COLUMNS = ("id", "photo_id", "photo", "image_id", "doc_id", "docno")
_TERM = ("term", "word", "keyword", "label", "query", "query_id", "caption_id")
_SCORE = ("score", "probability", "prob", "confidence")

Chunk = tuple[Sequence[Any], Sequence[Any], Sequence[Any]]  # ids, terms and scores


class Mismatch(CutlineError):
    """A submission names photos or terms that are not the expected ones, or lacks some."""


@dataclass(frozen=True)
class Axis:
    """The rows or the columns of a matrix of scores."""

    strangers: str  # what a message calls those that are not in `places`
    names: Sequence[str]  # for messages
    places: Mapping[str, int]  # each spelling's index, or UNUSED if its scores are accepted and left out

    @classmethod
    def of_ids(cls, ids: Sequence[str], others: Iterable[str] = (), split: str = "test") -> "Axis":
        places = dict.fromkeys(others, UNUSED) | {photo: row for row, photo in enumerate(ids)}
        return cls(f"ids that are not of {split} photos", ids, places)

    @classmethod
    def of_terms(cls, terms: Sequence[str], vocabulary: str) -> "Axis":
        """A term is found in any case, but "Turkey" and "turkey" may both be terms."""
        exact = {spelled: column for column, term in enumerate(terms) for spelled in (query_id(term), term)}
        folded = {spelled.casefold(): column for spelled, column in exact.items()}
        return cls(f"terms that are not in {vocabulary}", terms, folded | exact)

    def look_up(self, cells: Sequence[Any], mistakes: "Mistakes") -> np.ndarray:
        """Each cell's index, or UNUSED or UNKNOWN. The unknown are noted."""
        codes, distinct = pd.factorize(pd.Series(cells), use_na_sentinel=False)
        texts = [as_text(cell) for cell in distinct]
        found = np.array(
            [self.places.get(t, self.places.get(t.casefold(), UNKNOWN)) for t in texts], np.int64
        )
        mistakes.note(self.strangers, compress(texts, found == UNKNOWN))
        return found[codes]


class Mistakes:
    """Gathers what is wrong with a file, so that one error can name it all."""

    def __init__(self, path: Path) -> None:
        self._path, self._found = path, dict[str, dict[str, None]]()

    def note(self, kind: str, items: Iterable[object]) -> None:
        self._found.setdefault(kind, {}).update(dict.fromkeys(map(str, islice(items, 1000))))

    def check(self, photos: Axis, is_given: np.ndarray, *, allow_missing: bool, what: str = "score") -> None:
        """Raise `Mismatch` if anything was noted, or if some of the `photos` were not given."""
        if not is_given.any():
            if not any(self._found.values()):
                raise CutlineError(f"{self._path.name} holds no {what}s")
        elif not allow_missing:
            self.note(f"photos with no {what} (see --allow-missing)", compress(photos.names, ~is_given))
        if problems := [f"{kind}: {_some(list(items))}" for kind, items in self._found.items() if items]:
            raise Mismatch(f"{self._path.name} has {'; '.join(problems)}")


def read_scores(
    path: Path, photos: Axis, terms: Axis, *, allow_missing: bool, folder: Path | None = None
) -> Iterator[np.ndarray]:
    """Batches of (photos, terms), with -inf for no score. They wait in a nameless file in `folder`."""
    width, mistakes = len(terms.names), Mistakes(path)
    scores, is_scored = _unscored(len(photos.names), width, folder), np.zeros(len(photos.names), bool)
    for chunk_ids, chunk_terms, chunk_scores in _chunks(path, terms.places):
        rows, columns = photos.look_up(chunk_ids, mistakes), terms.look_up(chunk_terms, mistakes)
        known = (rows >= 0) & (columns >= 0)
        places, values = (rows * width + columns)[known], _numbers(chunk_scores)[known]
        repeated = pd.Series(places).duplicated().to_numpy() | ~np.isnan(scores.ravel()[places])
        for kind, bad in {
            "duplicate pairs": repeated,
            "scores that are NaN or no number": np.isnan(values),
        }.items():
            mistakes.note(
                kind, (f"{photos.names[at // width]} {terms.names[at % width]}" for at in places[bad])
            )
        scores.ravel()[places] = np.where(np.isnan(values), 0, values)
        is_scored[rows[known]] = True
    mistakes.check(photos, is_scored, allow_missing=allow_missing)
    for start in range(0, len(scores), BATCH_PHOTOS):
        batch = scores[start : start + BATCH_PHOTOS]
        yield np.where(np.isnan(batch), -np.inf, batch)


def _unscored(photos: int, terms: int, folder: Path | None) -> np.ndarray:
    """(photos, terms) of NaN, in a nameless file. It is written first: a full disk would crash a mapping."""
    with tempfile.TemporaryFile(dir=folder) as file:
        row = np.full(terms, np.nan).tobytes()
        file.writelines(row for _ in range(photos))
        file.flush()
        return np.asarray(np.memmap(file, float, shape=(photos, terms)))


def _some(items: list[str]) -> str:
    shown = ", ".join(repr(item[:60]) for item in items[:NAMED])
    more = f"{len(items) - NAMED:,}{' or' if len(items) >= 1000 else ''} more"
    return f"{shown} and {more}" if len(items) > NAMED else shown


def _numbers(cells: Sequence[Any]) -> np.ndarray:
    """NaN where a cell is no number. A decimal comma is taken as a point."""
    values = pd.Series(cells)
    if values.dtype.kind in "fiub":
        return values.to_numpy(float, na_value=np.nan)
    return np.fromiter(map(_number, cells), float)  # pandas' own parser rounds, which would make ties


def _number(cell: Any) -> float:
    try:
        return float(str(cell).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def _chunks(path: Path, terms: Container[str]) -> Iterator[Chunk]:
    with path.open("rb") as file:
        is_parquet = file.read(4) == b"PAR1"
    table = open_table(path, lambda row: len(row) > 1 and position(row, ID_COLUMNS) is not None)
    if not table:
        if is_parquet:
            raise CutlineError(f"{path.name} has no column 'id'")
        yield from _batched(_trec_run(path))
        return
    header, rows = table
    id_at, term_at, score_at = (
        position(header, ID_COLUMNS) or 0,
        position(header, _TERM),
        position(header, _SCORE),
    )
    # "word" and "score" are terms of news too, so a wide table may have such columns.
    looks_wide = len(header) > 6 and 2 * sum(column.casefold() in terms for column in header) > len(header)
    is_long = term_at is not None and score_at is not None and not looks_wide
    wide = [(at, term) for at, term in enumerate(header) if at != id_at and term]
    if is_parquet:
        for batch in pq.ParquetFile(path).iter_batches(CHUNK_SCORES // (1 if is_long else len(header))):
            columns = [column.to_pandas() for column in batch.columns]
            if is_long:
                yield columns[id_at], columns[term_at or 0], columns[score_at or 0]
            else:
                values = np.column_stack([_numbers(columns[at]) for at, _ in wide]).ravel()
                photos, words = pd.Categorical(columns[id_at]), pd.Categorical([term for _, term in wide])
                yield photos.repeat(len(wide)), words[np.tile(np.arange(len(wide)), len(batch))], values  # pyright: ignore[reportReturnType]
    elif is_long:
        yield from _batched((row[id_at], row[term_at or 0], row[score_at or 0]) for _, row in rows)
    else:
        yield from _batched(
            (row[id_at], term, row[at]) for _, row in rows for at, term in wide if row[at] not in ("", None)
        )


def _trec_run(path: Path) -> Iterator[tuple[str, str, str]]:
    with path.open(encoding=encoding_of(path), errors="replace") as file:
        for number, line in enumerate(file, 1):
            if (fields := line.removeprefix("\ufeff").split()) and len(fields) != 6:
                raise CutlineError(
                    f"{path.name} has no header with 'id', and line {number} is not of a TREC run"
                    " (term Q0 id rank score tag)"
                )
            if fields:
                yield fields[2], fields[0], fields[4]


def _batched(triples: Iterator[tuple[Any, Any, Any]]) -> Iterator[Chunk]:
    while chunk := list(islice(triples, CHUNK_SCORES)):
        yield [row[0] for row in chunk], [row[1] for row in chunk], [row[2] for row in chunk]
