"""Reading a submission to retrieval: a run of scores, or a table of embeddings."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import CutlineError
from ....common.tables import open_table, position
from ....models.base.embedding import unit
from ..score_files import ID_COLUMNS, Axis, Mistakes, read_scores

_PHOTO = ("photo_embedding", "image_embedding")
_CAPTION = ("caption_embedding", "text_embedding")


def read_matches(path: Path, pool: Axis, *, allow_missing: bool) -> np.ndarray:
    """(photos, captions) scores, with -inf for none. A caption is named by the id of its photo."""
    table = open_table(path, lambda row: position(row, _PHOTO + _CAPTION) is not None)
    if not table:
        captions = replace(pool, strangers=f"queries that are {pool.strangers.removeprefix('ids that are ')}")
        # A run holds each query's best photos, so a photo may be in none. A caption must not be missing.
        scores = np.vstack(list(read_scores(path, pool, captions, allow_missing=True)))
        Mistakes(path).check(pool, scores.max(axis=0) > -np.inf, allow_missing=allow_missing, what="ranking")
        return scores
    header, rows = table
    columns = [at for names in (ID_COLUMNS, _PHOTO, _CAPTION) if (at := position(header, names)) is not None]
    if len(columns) < 3:
        raise CutlineError(f"{path.name} needs the columns id, {_PHOTO[0]} and {_CAPTION[0]}")
    mistakes, found = Mistakes(path), dict[int, list[np.ndarray]]()
    for where, cells in rows:
        (row,) = pool.look_up([cells[columns[0]]], mistakes).tolist()
        if row in found:
            mistakes.note("duplicate ids", [pool.names[row]])
        elif row >= 0:
            found[row] = [_vector(cells[at], where) for at in columns[1:]]
    mistakes.check(
        pool, np.isin(range(len(pool.names)), list(found)), allow_missing=allow_missing, what="embedding"
    )
    if len(widths := sorted({len(vector) for pair in found.values() for vector in pair})) > 1:
        raise CutlineError(f"{path.name} has embeddings of different lengths: {widths[0]} and {widths[-1]}")
    photos, captions = (unit(np.array(vectors)) for vectors in zip(*found.values(), strict=True))
    scores = np.full((len(pool.names),) * 2, -np.inf)
    scores[np.ix_(list(found), list(found))] = photos @ captions.T
    return scores


def _vector(cell: Any, where: str) -> np.ndarray:
    """From a list, or from a list as text."""
    numbers: Sequence[Any] = re.findall(r"[^\s,;\[\]()]+", cell) if isinstance(cell, str) else cell
    with suppress(ValueError, TypeError):
        vector = np.array(numbers, float)
        if vector.ndim == 1 and np.isfinite(vector).all() and vector.any():
            return vector
    raise CutlineError(f"{where}: an embedding must be a list of finite numbers, not all zero")
