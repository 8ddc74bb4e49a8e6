"""Importing photos that a user has: a manifest, a folder of captioned photos, or another workspace."""

import os
from collections.abc import Mapping
from pathlib import Path

from ...common.errors import CutlineError
from ...common.text import as_text
from ...common.workspace import Workspace, WorkspaceLike
from ..archive import Archive
from ..archive.upkeep.imports import name_source
from ..folders import SUFFIXES
from .folder import FolderReader
from .intake import ImportReport, take_in
from .manifest import ManifestReader
from .workspace import merge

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

    Parameters
    ----------
    workspace : str or path-like
        The workspace's folder.
    path : str or path-like
        A manifest, a folder of photos with embedded captions, one such photo, or another workspace.
    source : str, optional
        The name to record the photos under. By default it comes from `path`.
    images : str or path-like, optional
        The folder that a manifest's paths start from. By default, its own.
    columns : mapping of str to str, optional
        A manifest's column for each field that has an unusual name, such as ``{"caption": "Legende"}``.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read a manifest's dates, where they leave it in doubt.
    encoding : str, optional
        Of a text manifest, or of IPTC and EXIF text, that is neither Unicode nor Windows-1252.
    recheck : bool, default=False
        Read all of a workspace that was merged before, and not only its new rows. This restores lost files.

    Returns
    -------
    ImportReport
        Photos that a manifest names by URL are only `queued`: `cutline.crawler.fetch_wanted` fetches them.

    Examples
    --------
    >>> report = import_path("workspace", "photos/manifest.csv", date_order="dmy")
    >>> report.added, report.rejected
    (865, Counter({'missing-file': 1}))
    """
    workspace, path = Workspace(workspace), _absolute(path)
    if not (path.is_file() or path.is_dir()):
        raise CutlineError(f"there is no file or folder {path}")

    if path.is_file() and path.suffix.lower() not in SUFFIXES:
        folder = _absolute(images) if images else path.parent
        found = ManifestReader(path, folder, columns=columns or {}, date_order=date_order, encoding=encoding)
    elif images or columns or date_order:
        raise CutlineError(f"--images, --column and --date-order are for a manifest, not {path}")
    elif (other := Workspace(path)).database.is_file() and other.root != workspace.root:
        if source:
            raise CutlineError("another workspace's photos keep their own sources; leave out --source")
        if encoding:
            raise CutlineError("--encoding is for a manifest or a folder of photos, not for a workspace")
        return merge(workspace, other, recheck=recheck)
    else:
        found = FolderReader(path, workspace, encoding)

    with Archive(workspace, create=True) as archive:
        source = as_text(source) or name_source(archive, path)
        if archive.is_removed("source", source):
            raise CutlineError(f"the source '{source}' was taken down with 'cutline remove'")
        report = take_in(archive, source, found.items(source), found.total)
    report.notes += found.notes()
    return report


def _absolute(path: str | os.PathLike[str]) -> Path:
    """Only the folder is resolved, because a linked manifest's photos lie beside the link."""
    path = Path(path).expanduser()
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name
