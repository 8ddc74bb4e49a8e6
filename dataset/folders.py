"""Finding the photos in a user's folder."""

import logging
import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..common.errors import Rejected
from ..common.workspace import Workspace

RAW_SUFFIXES = {
    *(".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".sr2", ".raf", ".orf", ".rw2", ".rwl", ".pef", ".srw"),
}
# What a camera saves beside a raw file.
CAMERA_SUFFIXES = {".jpg", ".jpeg", ".heic", ".heif", ".hif"}
SUFFIXES = {
    *RAW_SUFFIXES,
    *CAMERA_SUFFIXES,
    *(".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".gif", ".tif", ".tiff", ".bmp"),
    *(".jxl", ".jp2", ".psd"),  # these cannot be opened, but they are photos, so a report has to count them
}

# Where a NAS, an operating system or a photo manager keeps thumbnails, snapshots and deleted files.
_NOT_THE_USERS = {
    *("@eadir", "#recycle", "#snapshot", "@sharebin", "@tmp"),  # Synology
    *("@recycle", "@recently-snapshot", "@__thumb", "@transcode"),  # QNAP
    *("$recycle.bin", "recycler", "system volume information", "~snapshot", "lost+found"),
    *("__macosx", "network trash folder"),
}
_PREVIEW_FOLDERS = (".lrdata",)

log = logging.getLogger(__name__)


def photos_in(root: Path, workspace: Workspace) -> Iterator[str]:
    """Paths from `root`. Of a raw file and the camera's JPEG of it, only the JPEG is given.

    Hidden files, thumbnails, bins and the workspace's own folders, which may lie inside, are left out.
    """
    own = {workspace.archive, workspace.releases, workspace.results, workspace.site, workspace.cache}
    for folder, folders, files in os.walk(root, onerror=lambda error: log.warning("Left out: %s", error)):
        folders[:] = [name for name in folders if _is_users(name) and Path(folder, name).resolve() not in own]
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        # As text, since a Path for each file would cost more than the walk.
        suffixes = {name: suffix_of(name) for name in files if name[0] != "."}
        has_raw = not RAW_SUFFIXES.isdisjoint(suffixes.values())
        paired = {_stem(name) for name, suffix in suffixes.items() if has_raw and suffix in CAMERA_SUFFIXES}
        for name, suffix in suffixes.items():
            if suffix in SUFFIXES and not (suffix in RAW_SUFFIXES and _stem(name) in paired):
                yield prefix + name


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


class Listings:
    """Looks for files as macOS and Windows do, whatever their case and Unicode form.

    A folder is listed once, so later changes to it may not be seen.
    """

    def __init__(self) -> None:
        self._by_stem = lru_cache(maxsize=1024)(_by_stem)

    def namesakes(self, path: Path) -> list[Path]:
        """The files of its folder that differ from `path` at most in their suffix."""
        names = self._by_stem(path.parent).get(_stem(path.name), [])
        stem = path.name.rpartition(".")[0]
        # Where 'a.jpg' and 'A.jpg' are two photos, 'a.xmp' is not about both.
        rivals = {name.rpartition(".")[0] for name in names if suffix_of(name) == suffix_of(path.name)} - {
            stem
        }
        is_ambiguous = path.name in names
        return [path.with_name(n) for n in names if not (is_ambiguous and n.rpartition(".")[0] in rivals)]

    def raw_twins(self, photo: Path) -> list[Path]:
        """The raw files that a camera saved with this JPEG or HEIC file."""
        if suffix_of(photo.name) not in CAMERA_SUFFIXES:
            return []
        return [path for path in self.namesakes(photo) if suffix_of(path.name) in RAW_SUFFIXES]

    def find(self, path: Path) -> Path:
        """`path`, or if it is absent the one that is spelled like it. Raises `Rejected` if several are."""
        if os.path.lexists(path):
            return path
        found = Path()
        for part in path.parts:
            if not os.path.lexists(found / part):
                names = self._by_stem(found).get(_stem(part), [])
                if not (alike := [name for name in names if _folded(name) == _folded(part)]):
                    return path
                if len(alike) > 1:
                    raise Rejected("ambiguous-file", f"it may be {' or '.join(alike)}")
                part = alike[0]
            found /= part
        return found


def _is_users(folder: str) -> bool:
    name = folder.lower()
    return name[0] != "." and name not in _NOT_THE_USERS and not name.endswith(_PREVIEW_FOLDERS)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _stem(name: str) -> str:
    return _folded(name.rpartition(".")[0] or name)


def _by_stem(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        for name in sorted(os.listdir(folder)):  # noqa: PTH208 - no Path for each photo
            names.setdefault(_stem(name), []).append(name)
    return names
