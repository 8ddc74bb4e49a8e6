"""Writing photos' files so that each is whole or absent, with one wait for the disk for a whole batch."""

import ctypes
import os
import re
import sys
import uuid
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Self

from filelock import BaseFileLock, FileLock, Timeout

from ...common.files import PARTIAL

FLUSH_TOGETHER = 8  # fewer files are flushed one by one, which never waits for other programs' writes

_LIBC = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None


class Staging:
    """Files on their way into `folder`. They get their names when the block ends well, and else vanish."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._prefix = f".{uuid.uuid4().hex}"
        self._lock = FileLock(folder / f"{self._prefix}.lock")  # tells `sweep` that the files are in use
        self._partials: dict[Path, Path] = {}  # by the path that each will have

    def __enter__(self) -> Self:
        self._lock.acquire()
        return self

    def write(self, sha256: str, data: bytes) -> None:
        """Have the file with this hash, unless it is there and undamaged."""
        path = self._folder / photo_name(sha256)
        if path not in self._partials and not (path.exists() and path.read_bytes() == data):
            self._partials[path] = self._folder / f"{self._prefix}-{len(self._partials)}{PARTIAL}"
            self._partials[path].write_bytes(data)

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if not failure:
                self._flush()
                for folder in {path.parent for path in self._partials}:
                    folder.mkdir(exist_ok=True)
                for path in list(self._partials):
                    self._partials[path].replace(path)
                    del self._partials[path]
        finally:
            for partial in self._partials.values():
                partial.unlink(missing_ok=True)
            _discard(self._lock)

    def _flush(self) -> None:
        """Each flush makes the drive empty its cache, which takes far longer than writing a photo."""
        together = _LIBC.syncfs if _LIBC and len(self._partials) >= FLUSH_TOGETHER else None
        for partial in self._partials.values():
            with FileIO(partial, "r+") as file:
                all_flushed = together and together(file.fileno()) == 0
                os.fsync(file.fileno())
            if all_flushed:
                break


def photo_name(sha256: str) -> str:
    """Where the file with this hash lies in the folder of photos."""
    return f"{sha256[:2]}/{sha256}"


def sweep(folder: Path) -> None:
    """Delete the half-written files of processes that were killed."""
    for prefix in {path.name.partition("-")[0].removesuffix(".lock") for path in folder.glob(".*")}:
        if re.fullmatch(r"\.[0-9a-f]{32}", prefix):
            with suppress(Timeout), FileLock(folder / f"{prefix}.lock", blocking=False) as lock:
                for path in folder.glob(f"{prefix}-*{PARTIAL}"):
                    path.unlink(missing_ok=True)
                _discard(lock)


def _discard(lock: BaseFileLock) -> None:
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)
