"""Writing a release in the formats that other tools read."""

import hashlib
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ...common.errors import CutlineError
from ...common.files import PARTIAL
from ..releases import Release
from ..releases.retention import keep_whole
from .card import write_card
from .selection import Selection
from .writers import WRITERS, query_id

__all__ = ["ExportReport", "export", "query_id"]


@dataclass(frozen=True)
class ExportReport:
    folder: Path
    photos: dict[str, int]  # by split
    left_out: Counter[str]  # by reason
    notes: list[str]


def export(
    release: Release, folder: str | os.PathLike[str], format: str = "imagefolder", *, hide_test: bool = False
) -> ExportReport:
    """Write `release` into `folder`, which must be new or empty, and appears whole or not at all.

    `format` is imagefolder, webdataset, csv, croissant, urls or qrels. With `hide_test`, the test photos come
    without anything that would give their labels away.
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

    with _building(folder) as partial:
        keep_whole(release.workspace, release.name)
        selection = Selection(release, hide_test=hide_test)
        WRITERS[format](selection, partial)
        write_card(selection, partial, format)
    return ExportReport(folder, selection.counts(), selection.left_out, selection.notes)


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
    try:
        alone = FileLock(scratch / "lock").acquire(blocking=False)
    except Timeout:
        raise CutlineError(f"another export is writing {folder}") from None
    with alone:
        try:
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise CutlineError(
                    f"{folder} exists and is not an empty folder; export never writes over anything"
                )
            partial = scratch / "export"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            yield partial
            partial.rename(folder)  # which fails if a file has appeared there meanwhile
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
