"""Writing keywords where photo managers read them, and taking them out again."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....common.errors import CutlineError, Rejected
from ....common.progress import task
from ....common.workspace import Workspace, WorkspaceLike
from ..annotating import Annotation, PathLike, photo_files
from .reviews import read_reviews
from .writer import KeywordWriter, WriteReport

__all__ = ["KeywordWriter", "WriteReport", "apply_keywords", "undo_keywords", "write_keywords"]

log = logging.getLogger(__name__)


def write_keywords(writer: KeywordWriter, annotations: Iterable[Annotation]) -> Iterator[Annotation]:
    """Write each photo's keywords, and pass it on: with an `error` if that cannot be done."""
    for annotation in annotations:
        try:
            if not annotation.error:
                writer.suggest(annotation.path, annotation.keywords)
            yield annotation
        except Rejected as error:
            yield replace(annotation, error=str(error))
    for note in writer.report.notes():
        log.warning("%s", note)


def apply_keywords(
    workspace: WorkspaceLike, table: PathLike, *, folder: PathLike | None = None, **options: Any
) -> WriteReport:
    """Give each photo in a reviewed table exactly its words there, in place of Cutline's earlier ones.

    Parameters
    ----------
    workspace : str, Path or Workspace
    table : str or Path
        A CSV, TSV, xlsx, JSON Lines or Parquet file with the columns `path` and `word`, and perhaps `keep`.
    folder : str or Path, optional
        Where its paths start. By default the current folder or the table's, whichever has the photos.
    **options
        `short`, `embed`, `output` and `encoding`, as for `KeywordWriter`.

    Returns
    -------
    WriteReport
        The numbers of `photos` and `changed` files, and why each photo in `failed` was passed over.

    Examples
    --------
    >>> from cutline.benchmark import apply_keywords
    >>> apply_keywords("workspace", "reviewed.csv").photos  # doctest: +SKIP
    266
    """
    reviews = read_reviews(Path(table).expanduser(), None if folder is None else Path(folder).expanduser())
    writer = KeywordWriter(workspace, [folder] if folder else list(reviews), **options)
    return _each(writer, list(reviews), lambda photo: writer.review(photo, *reviews[photo]))


def undo_keywords(
    workspace: WorkspaceLike, paths: PathLike | Iterable[PathLike], **options: Any
) -> WriteReport:
    """Take Cutline's keywords out again. What the user or another program has written stays.

    Parameters
    ----------
    workspace : str, Path or Workspace
    paths : str, Path or iterable of them
        Photos, or folders of them.
    **options
        `embed` and `output`, as they were given to `KeywordWriter`.

    Returns
    -------
    WriteReport

    Examples
    --------
    >>> from cutline.benchmark import undo_keywords
    >>> undo_keywords("workspace", "folder/").changed  # doctest: +SKIP
    266
    """
    named = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    writer = KeywordWriter(workspace, named, **options)
    return _each(writer, list(dict.fromkeys(photo_files(Workspace(workspace), named))), writer.undo)


def _each(writer: KeywordWriter, photos: list[Path], write: Any) -> WriteReport:
    """One photo that fails stops no other. If all do, the first failure is an error."""
    report = writer.report
    with task("Writing keywords", len(photos)) as advance:
        for photo in photos:
            try:
                write(photo)
            except Rejected as error:
                report.failed[photo] = str(error)
            advance(1)
    failures = [f"{photo} is left as it was: {cause}" for photo, cause in report.failed.items()]
    if not report.photos:
        raise CutlineError(failures[0])
    for note in (*failures, *report.notes()):
        log.warning("%s", note)
    return report
