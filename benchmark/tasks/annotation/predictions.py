"""Reading a user's file of scores, and joining it to a release by photo id and term."""

import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from ....common.errors import CutlineError
from ....common.tables import open_table, position
from ....common.text import as_text, encoding_of
from ....dataset.exporting import query_id
from ...fitting.tuning import BATCH_PHOTOS
from .experiment import TEST, Experiment

CHUNK_SCORES = 1_000_000
NAMED = 5  # of each kind of mistake

_ID = ("id", "photo_id", "photo", "image_id", "doc_id", "docno")
_TERM = ("term", "word", "keyword", "label", "query", "query_id")
_SCORE = ("score", "probability", "prob", "confidence")

Chunk = tuple[Sequence[Any], Sequence[Any], Sequence[Any]]  # ids, terms and scores


def read_scores(
    experiment: Experiment, vocabulary: str, path: Path, allow_missing: bool
) -> Iterator[np.ndarray]:
    """Batches of (test photos, terms), with -inf for no score. One error names every mistake."""
    ids = experiment.release.photos.query("split == 'test'")["id"].tolist()
    terms = experiment.terms(vocabulary)
    row_of = {photo: row for row, photo in enumerate(ids)}
    column_of = _columns(terms)
    scores, is_scored = _unscored(len(ids), len(terms), experiment.workspace.cache), np.zeros(len(ids), bool)
    mistakes: dict[str, dict[str, None]] = {}

    def note(kind: str, items: Iterable[object]) -> None:
        mistakes.setdefault(kind, {}).update(dict.fromkeys(map(str, islice(items, 1000))))

    for chunk_ids, chunk_terms, chunk_scores in _chunks(path, column_of):
        rows, unknown = _look_up(chunk_ids, row_of)
        note("ids that are not of test photos", unknown)
        columns, unknown = _look_up(chunk_terms, column_of)
        note(f"terms that are not in {vocabulary}", unknown)
        known = (rows >= 0) & (columns >= 0)
        places, values = (rows * len(terms) + columns)[known], _numbers(chunk_scores)[known]
        repeated = pd.Series(places).duplicated().to_numpy() | ~np.isnan(scores.ravel()[places])
        for kind, bad in (
            ("duplicate pairs", repeated),
            ("scores that are NaN or no number", np.isnan(values)),
        ):
            note(kind, (f"{ids[place // len(terms)]} {terms[place % len(terms)]}" for place in places[bad]))
        scores.ravel()[places] = np.where(np.isnan(values), 0, values)
        is_scored[rows[known]] = True

    present = experiment.photos(TEST)["id"].to_numpy()
    order = np.array([row_of[photo] for photo in present])
    if not is_scored[order].any():
        if not any(mistakes.values()):
            raise CutlineError(f"{path.name} holds no scores")
    elif not allow_missing:
        note("test photos with no score (see --allow-missing)", present[~is_scored[order]])
    if problems := [f"{kind}: {_some(list(items))}" for kind, items in mistakes.items() if items]:
        which = f"This is against the release {experiment.release.name}; --release names another"
        raise CutlineError(f"{path.name} has {'; '.join(problems)}. {which}")
    for start in range(0, len(order), BATCH_PHOTOS):
        batch = scores[order[start : start + BATCH_PHOTOS]]
        yield np.where(np.isnan(batch), -np.inf, batch)


def _columns(terms: Sequence[str]) -> dict[str, int]:
    """Each term's column, by its spelling and in lower case. "Turkey" and "turkey" may both be terms."""
    exact = {spelled: column for column, term in enumerate(terms) for spelled in (query_id(term), term)}
    return {spelled.casefold(): column for spelled, column in exact.items()} | exact


def _unscored(photos: int, terms: int, folder: Path) -> np.ndarray:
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


def _look_up(cells: Sequence[Any], places: dict[str, int]) -> tuple[np.ndarray, list[str]]:
    """Each cell's place, or -1, and the texts that have none."""
    codes, distinct = pd.factorize(pd.Series(cells), use_na_sentinel=False)
    texts = [as_text(cell) for cell in distinct]
    found = np.array([places.get(text, places.get(text.casefold(), -1)) for text in texts], np.int64)
    return found[codes], [text for text, place in zip(texts, found, strict=True) if place < 0]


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
    table = open_table(path, lambda row: len(row) > 1 and position(row, _ID) is not None)
    if not table:
        if is_parquet:
            raise CutlineError(f"{path.name} has no column 'id'")
        yield from _batched(_trec_run(path))
        return
    header, rows = table
    id_at, term_at, score_at = position(header, _ID) or 0, position(header, _TERM), position(header, _SCORE)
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
