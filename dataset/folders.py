"""Finding the photos in a user's folder."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from ..common.workspace import Workspace

# Those in the second line cannot be opened, but they are photos, so a report has to count them.
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".gif", ".tif", ".tiff", ".bmp"),
    *(".heic", ".heif", ".jxl", ".jp2", ".psd", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf"),
}

log = logging.getLogger(__name__)


def photos_in(root: Path, workspace: Workspace) -> Iterator[str]:
    """Paths from `root`, without hidden files or the workspace's own folders, which may lie inside it."""
    own = {workspace.archive, workspace.releases, workspace.results, workspace.site, workspace.cache}
    for folder, folders, files in os.walk(root, onerror=lambda error: log.warning("Left out: %s", error)):
        folders[:] = [name for name in folders if name[0] != "." and Path(folder, name).resolve() not in own]
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        for name in files:  # as text, since a Path for each file would cost more than the walk
            if name[0] != "." and name[name.rfind(".") :].lower() in SUFFIXES:
                yield prefix + name
