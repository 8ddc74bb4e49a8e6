"""Writing a release in the formats that other tools read."""

import hashlib
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...common.errors import CutlineError
from ...common.files import PARTIAL, new_folder
from ...common.locks import exclusive
from ..releases import Release
from ..releases.retention import keep_whole
from .card import write_card
from .hidden import hidden_ids, hidden_photos
from .rows import ExportRows
from .writers import HARNESSES, WRITERS, query_id

__all__ = ["ExportReport", "export", "hidden_ids", "hidden_photos", "query_id"]

ARTICLES = "articles.parquet"
PHOTO_FREE = ("urls", "qrels")  # these may be published, so they carry no article either


@dataclass(frozen=True)
class ExportReport:
    folder: Path
    photos: dict[str, int]  # by split
    left_out: Counter[str]  # by reason
    notes: list[str]


def export(
    release: Release, folder: str | os.PathLike[str], format: str = "imagefolder", *, hide_test: bool = False
) -> ExportReport:
    """Write a release in a form that other tools read.

    Parameters
    ----------
    release : Release
    folder : str or path-like
        It must be new or empty, and appears whole or not at all.
    format : str, default="imagefolder"
        "imagefolder", "webdataset", "csv", "croissant", "urls" (which holds no photos) or "qrels"; or, for
        the tool of that name to run, "mteb", "clip-benchmark" or "lmms-eval".
    hide_test : bool, default=False
        Give the test photos without anything that would give their labels away, under ids that only this
        workspace can map.

    Returns
    -------
    ExportReport
        The ``folder``, its ``photos`` by split, those ``left_out`` by reason, and ``notes``.

    Examples
    --------
    >>> export(load("workspace"), "out/public", format="urls").photos  # doctest: +SKIP
    {'train': 8, 'dev': 2, 'gap': 2, 'test': 4}
    """
    folder, format = Path(folder).expanduser().resolve(), format.lower()
    if format not in WRITERS:
        raise CutlineError(f"there is no format '{format}'; use {', '.join(WRITERS)}")
    if hide_test and format == "urls":
        raise CutlineError(
            "a URL leads to its photo's caption, so --hide-test needs a format that holds photos"
        )
    _check_place(release, folder)
    if problems := release.verify():
        raise CutlineError(problems[0])

    while True:
        with suppress(_Outdated), _building(folder) as partial:
            keep_whole(release.workspace, release.name)
            exported = ExportRows(release, hide_test=hide_test)
            WRITERS[format](exported, partial)
            if format not in (*PHOTO_FREE, *HARNESSES) and (articles := exported.articles())["text"].any():
                articles.to_parquet(partial / ARTICLES, index=False)
                exported.notes.append(f"{ARTICLES} has the headline and the text of each page.")
            write_card(exported, partial, format)
            if not release.withheld().equals(exported.withheld):
                raise _Outdated
            return ExportReport(folder, exported.counts(), exported.left_out, exported.notes)


class _Outdated(Exception):
    """A photo was taken down while the export was being written."""


def _check_place(release: Release, folder: Path) -> None:
    if folder == Path.cwd():
        raise CutlineError("an export cannot take the place of the current folder; name a new folder")
    for own in (release.workspace.archive, release.workspace.releases, release.workspace.cache):
        if folder.is_relative_to(own):
            raise CutlineError(f"{own} is for Cutline's own files; export to another folder")


@contextmanager
def _building(folder: Path) -> Iterator[Path]:
    """A hidden folder that becomes `folder` if the block ends well, and is deleted if not.

    Its name follows from the target's, so the next try clears away what a killed one left.
    """
    scratch = folder.parent / f".export-{hashlib.sha256(os.fsencode(folder.name)).hexdigest()[:16]}{PARTIAL}"
    scratch.mkdir(parents=True, exist_ok=True)
    with exclusive(scratch / "lock", f"another export is writing {folder}"):
        try:
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise CutlineError(f"{folder} exists and is not an empty folder; export never writes over it")
            with new_folder(folder, scratch / "export") as partial:
                yield partial
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
