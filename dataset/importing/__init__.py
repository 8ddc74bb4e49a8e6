"""Importing photos that a user has: a manifest, a folder of captioned photos, or another workspace."""

import hashlib
import itertools
import os
from collections.abc import Mapping
from pathlib import Path

from ...common.errors import CutlineError
from ...common.files import file_sha256
from ...common.text import as_text
from ...common.workspace import Workspace, WorkspaceLike
from ..archive import Archive
from ..archive.merge import is_workspace, merge
from ..folders import SUFFIXES
from .folder import Folder
from .intake import ImportReport, take_in
from .manifest import Manifest

__all__ = ["ImportReport", "import_path"]


def import_path(
    workspace: WorkspaceLike,
    path: str | os.PathLike[str],
    *,
    source: str | None = None,
    images: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    recheck: bool = False,
) -> ImportReport:
    """Add the photos at `path` to the workspace, which is created unless the input is refused.

    `source` is the name to record them under. The other options are for a manifest: the folder that its paths
    start from, the column that holds a field, 'dmy', 'mdy' or 'ymd', and its text encoding.
    Of a workspace merged before, only new rows are read; `recheck` reads all, and restores lost files.
    Photos that a manifest names by URL are only queued: `cutline.crawler.fetch_wanted` fetches them.
    """
    workspace, path = Workspace(workspace), _absolute(path)
    if not (path.is_file() or path.is_dir()):
        raise CutlineError(f"there is no file or folder {path}")

    if path.is_file() and path.suffix.lower() not in SUFFIXES:
        folder = _absolute(images) if images else path.parent
        found = Manifest(path, folder, columns=columns or {}, date_order=date_order, encoding=encoding)
    elif images or columns or date_order or encoding:
        raise CutlineError(f"--images, --column, --date-order and --encoding are for a manifest, not {path}")
    elif is_workspace(other := Workspace(path)) and other.root != workspace.root:
        if source:
            raise CutlineError("another workspace's photos keep their own sources; leave out --source")
        return merge(workspace, other, recheck=recheck)
    else:
        found = Folder(path, workspace)

    with Archive(workspace, create=True) as archive:
        source = as_text(source) or _name_source(archive, path)
        if archive.is_removed("source", source):
            raise CutlineError(f"the source '{source}' was taken down with 'cutline remove'")
        report = take_in(archive, source, found.entries(source), found.total)
    report.notes += found.notes()
    return report


def _absolute(path: str | os.PathLike[str]) -> Path:
    """Only the folder is resolved, because a linked manifest's photos lie beside the link."""
    path = Path(path).expanduser()
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _name_source(archive: Archive, path: Path) -> str:
    """The name that this place or this very file had before, or else an unused 'folder/file' or 'folder'."""
    # Only a hash of the path is kept. What lies inside the workspace keeps its name when that is moved.
    root = archive.workspace.root
    relative = path.relative_to(root) if path.is_relative_to(root) else path
    place = content = hashlib.sha256(bytes(relative)).digest()
    if path.is_file():
        content = bytes.fromhex(file_sha256(path))
    stem = as_text(path.name if path.is_dir() else f"{path.parent.name}/{path.name}".lstrip("/"))
    with archive.transaction():
        known = dict(archive.db.execute("SELECT source, place FROM imports"))
        names = itertools.chain(
            (name for name, hashes in known.items() if hashes.startswith(place)),
            (name for name, hashes in known.items() if hashes.endswith(content)),
            (name for n in itertools.count(1) if (name := f"{stem} ({n})" if n > 1 else stem) not in known),
        )
        source = next(names)
        archive.db.execute("INSERT OR REPLACE INTO imports VALUES (?, ?)", (source, place + content))
    return source
