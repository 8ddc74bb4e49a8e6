"""The numbers of the stored formats, and refusing a workspace that a later Cutline has written to."""

import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .errors import CutlineError
from .workspace import Workspace, WorkspaceLike

ARCHIVE = 2

RELEASE = 2

RESULT = 2

SAVED_MODEL = 2

_HEAD_BYTES = 512  # every record starts with its number
_STAMP = re.compile(rb'"format(?:_version)?"\s*:\s*(\d+)')
_SQLITE = b"SQLite format 3\0"
_USER_VERSION = slice(60, 64)
_DAMAGE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


class NewerFormat(CutlineError):
    """Something was stored by a later Cutline. It is left untouched."""


def check_format(what: object, found: int, known: int) -> None:
    """Raise `NewerFormat` if `what`, which is stamped `found`, is newer than the format `known`."""
    if found > known:
        raise NewerFormat(f"{what} has format {found}, but this Cutline reads {known}; upgrade Cutline")


def refuse_newer(workspace: WorkspaceLike) -> None:
    """Raise if the archive, a release, a result or a saved model is in a newer format.

    Only the first bytes of each are read, and nothing is written. Damage is left for their readers to name.
    Call it while no `Archive` is open: closing a file drops the process's SQLite locks on it.
    """
    workspace = Workspace(workspace)
    stored: list[tuple[Path, str, Callable[[Path], int], int]] = [
        (workspace.archive, workspace.database.name, _of_database, ARCHIVE),
        (workspace.releases, "[!.]*/manifest.json", _of_record, RELEASE),
        (workspace.results, "**/*.json", _of_record, RESULT),
        (workspace.trained, "*.cutline", _of_model, SAVED_MODEL),
    ]
    for folder, pattern, number_of, known in stored:
        for path in filter(Path.is_file, folder.glob(pattern)):
            with suppress(*_DAMAGE):
                check_format(path, number_of(path), known)


def _of_database(path: Path) -> int:
    """Not through SQLite, which writes beside a database in WAL mode even to read it."""
    head = _head(path)
    return int.from_bytes(head[_USER_VERSION], signed=True) if head.startswith(_SQLITE) else 0


def _of_record(path: Path) -> int:
    return _stamp(_head(path))


def _of_model(path: Path) -> int:
    with zipfile.ZipFile(path) as packed, packed.open("header.npy") as header:
        return _stamp(header.read(_HEAD_BYTES))


def _head(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        return file.read(_HEAD_BYTES)


def _stamp(head: bytes) -> int:
    return int(found[1]) if (found := _STAMP.search(head)) else 0
