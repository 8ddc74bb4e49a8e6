"""Reading a user's file of captions, and joining it to photos by their ids."""

import logging
from pathlib import Path

import numpy as np

from ....common.errors import CutlineError
from ....common.tables import open_table, position
from ....common.text import as_text
from ..score_files import ID_COLUMNS, Axis, Mistakes

_CAPTION = ("caption", "prediction", "predicted_caption", "generated_caption", "text")

log = logging.getLogger(__name__)


def read_captions(path: Path, photos: Axis, *, allow_missing: bool) -> list[str]:
    """A caption for each of the photos, or '' for none. One error names every mistake."""
    table = open_table(path, lambda row: None not in (position(row, ID_COLUMNS), position(row, _CAPTION)))
    if not table:
        raise CutlineError(f"{path.name} has no header with the columns 'id' and 'caption'")
    header, body = table
    id_at, caption_at = position(header, ID_COLUMNS) or 0, position(header, _CAPTION) or 0
    cells = [(row[id_at], row[caption_at]) for _, row in body]
    mistakes, captions = Mistakes(path), dict[int, str]()
    for row, (_, cell) in zip(photos.look_up([one for one, _ in cells], mistakes), cells, strict=True):
        if row in captions or (row >= 0 and isinstance(cell, list) and len(cell) > 1):
            mistakes.note("photos with more than one caption", [photos.names[row]])
        elif row >= 0 and cell is not None:
            captions[row] = as_text(cell)
    is_given = np.isin(np.arange(len(photos.names)), list(captions))
    mistakes.check(photos, is_given, allow_missing=allow_missing, what="caption")
    if not any(captions.values()):
        raise CutlineError(f"every caption in {path.name} is empty")
    if empty := sum(not caption for caption in captions.values()):
        log.warning("%s has an empty caption, which scores 0, for %d of its photos.", path.name, empty)
    return [captions.get(row, "") for row in range(len(photos.names))]
