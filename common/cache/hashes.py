"""Files' hashes, cached for as long as the files stay as they are."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from ..files import file_sha256
from ..workspace import Workspace
from . import cached


def file_hashes(workspace: Workspace, paths: Sequence[str | Path]) -> list[str | None]:
    """Each file's SHA-256, or None where it cannot be read. A file is read again only once it has changed."""
    keys = [file_stamp(path) for path in paths]
    files = {key: path for key, path in zip(keys, paths, strict=True) if key}
    path = workspace.cache / "hashes-1.sqlite"
    digests = dict(
        cached(
            path, _digests, files, description="Checking photos", batch_size=500, prefer="threads", local=True
        )
    )
    return [(digests[key].hex() or None) if key else None for key in keys]


def file_stamp(path: str | Path) -> str | None:
    """Changes whenever the file may have. None if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    stamp = f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}:{status.st_mtime_ns}"
    return stamp if stat.S_ISREG(status.st_mode) else None


def _digests(paths: Sequence[str | Path]) -> list[bytes]:
    return [_digest(Path(path)) for path in paths]


def _digest(path: Path) -> bytes:
    try:
        return bytes.fromhex(file_sha256(path))
    except OSError:
        return b""
