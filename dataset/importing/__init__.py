"""Importing photos that a user already has: a manifest, a folder of captioned photos, or another workspace."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..archive import Archive
from ..errors import CutlineError
from ..workspace import WorkspaceLike
from .dates import DateOrder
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
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> ImportReport:
    """Add the photos at `path` to the workspace, which is created unless the input is refused."""
    path = Path(path).expanduser().absolute()
    if not path.exists():
        raise CutlineError(f"{path} does not exist")
    folder = Path(images).expanduser().absolute() if images else None
    manifest = Manifest(path, images=folder, columns=columns, date_order=date_order, encoding=encoding)
    with Archive(workspace, create=True) as archive:
        source = source or f"{path.parent.name}/{path.name}"
        report = take_in(archive, source, manifest.entries(source), manifest.total)
    report.notes += manifest.notes()
    return report
