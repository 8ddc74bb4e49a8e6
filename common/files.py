"""Hashing a file, and writing or deleting so that a crash leaves nothing half done."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

PARTIAL = ".partial"
_OUR_PARTIAL = re.compile(rf"\.[0-9a-f]{{32}}\{PARTIAL}")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, data: bytes) -> None:
    """Write `data` to `path`, which is never short and keeps its permissions."""
    write_together({path: data})


def write_together(files: Mapping[Path, bytes], *, withdraw: Path | None = None) -> None:
    """Write each file atomically, and replace none until all are on disk, so a full disk changes nothing.

    They take their places in order, just after the file `withdraw` is deleted. A crash may leave hidden
    `.partial` files, which the next process to write in that folder deletes.
    """
    for folder in {path.parent for path in files}:
        _sweep_once(folder)
    partials = {path: path.with_name(f".{uuid.uuid4().hex}{PARTIAL}") for path in files}
    try:
        for path, data in files.items():
            _write(partials[path], data, path)
        if withdraw:
            withdraw.unlink(missing_ok=True)
        for path, data in files.items():
            while not _moved(partials[path], path):  # another process, starting to write here, swept it
                _write(partials[path], data, path)
            del partials[path]
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)


@contextmanager
def new_folder(folder: Path, partial: Path) -> Iterator[Path]:
    """Yield the empty folder `partial`, which becomes `folder` if the block succeeds and goes if it fails.

    Hold a lock on `partial`'s name: what a killed process left there is deleted first.
    """
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir(parents=True)
        yield partial
        partial.rename(folder)  # which fails if `folder` has a file in it
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def delete_folder(folder: Path) -> None:
    """Delete a folder, if it exists, so that it is never seen with only some of its files."""
    doomed = folder.with_name(f".deleting{PARTIAL}")
    shutil.rmtree(doomed, ignore_errors=True)  # left by a process that was killed
    if _moved(folder, doomed):
        shutil.rmtree(doomed)


def _write(partial: Path, data: bytes, path: Path) -> None:
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # there is no old file, or the file system has no permissions
                shutil.copymode(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _moved(source: Path, target: Path) -> bool:
    try:
        source.replace(target)
    except FileNotFoundError:
        return False
    return True


@lru_cache(maxsize=4096)
def _sweep_once(folder: Path) -> None:
    with suppress(OSError):
        for name in filter(_OUR_PARTIAL.fullmatch, os.listdir(folder)):  # noqa: PTH208 - no Path for each photo
            (folder / name).unlink(missing_ok=True)
