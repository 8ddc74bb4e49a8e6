"""The photos that can be searched, and what is said of each: those of a folder, or of the archive."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ....common.cache.hashes import file_hashes, file_stamp
from ....common.errors import CutlineError, Rejected
from ....common.workspace import Workspace
from ....dataset.archive import Archive, photo_path
from ....dataset.archive.holdings import current_rows, sightings_of
from ....dataset.folders import SUFFIXES, Listings, photos_in, suffix_of
from .hits import Hit
from .words import code_of, file_code, name_code, phrase_codes, words_of

# Each photo's name, under a key that changes whenever its pixels or its description may have.
Listing = dict[int, str]


class Description(NamedTuple):
    hit: Hit
    codes: set[int]  # of the words by which it is found


class FolderPhotos:
    """The photos in and below a folder, named by their paths within it."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        if not folder.is_dir():
            raise CutlineError(f"{folder} is not a folder")
        self._workspace, self._folder = workspace, folder
        self.kind, self.place, self.label = "folder", str(folder.resolve()), str(folder)

    def listing(self) -> Listing:
        """It opens no file, and handles paths as text, which is several times faster than `Path`."""
        names, root = sorted(photos_in(self._folder, self._workspace)), f"{self._folder}/"
        sidecars = self._sidecar_stamps({name[: name.rfind("/") + 1] for name in names})
        return {
            code_of(
                f"{name} {file_stamp(root + name)} {sidecars.get(_stem(name)) if sidecars else None}"
            ): name
            for name in names
        }

    def path(self, name: str, sha256: str = "") -> Path:
        return self._folder / name

    def hashes(self, names: Sequence[str]) -> list[str | None]:
        return file_hashes(self._workspace, [f"{self._folder}/{name}" for name in names])

    def describe(self, names: Sequence[str]) -> list[Description]:
        from ....dataset.metadata.embedded import read_with_sidecars

        listings, found = Listings(), []
        for name, sha256 in zip(names, self.hashes(names), strict=True):
            path, said = self.path(name), {}
            with suppress(Rejected):
                read = read_with_sidecars(path, listings)
                day = read.taken.date().isoformat() if read.taken else ""
                said = {
                    "caption": read.caption,
                    "credit": read.credit,
                    "keywords": read.keywords,
                    "date": day,
                }
            hit = Hit(path, name=name, source=name.rpartition("/")[0], sha256=sha256 or "", **said)
            found.append(Description(hit, word_codes_of(hit) | {name_code(name)}))
        return found

    def are_current(self, hits: Sequence[Hit], keys: Sequence[int]) -> list[bool]:
        """Whether each may still be shown. An edited photo may, until the index is updated."""
        return [hit.path.is_file() for hit in hits]

    def _sidecar_stamps(self, folders: set[str]) -> dict[str, str]:
        """Under the stem of the photos that they may describe."""
        stamps: dict[str, str] = defaultdict(str)
        for folder in folders:
            with suppress(OSError):
                names = os.listdir(f"{self._folder}/{folder}")  # noqa: PTH208
                for name in sorted(folder + name for name in names if name[-4:].lower() == ".xmp"):
                    photo = name[:-4] if suffix_of(name[:-4]) in SUFFIXES else name
                    stamps[_stem(photo)] += f"{file_stamp(f'{self._folder}/{name}')} "
        return stamps


class ArchivePhotos:
    """The archive's photos, named by their hashes, the newest first."""

    kind, place, label = "archive", "", "the archive"

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def listing(self, only: list[str] | None = None) -> Listing:
        if not self._workspace.database.exists():
            return {}
        with Archive(self._workspace) as archive:
            rows = current_rows(archive, only)
        return {code_of(f"{sha256} {numbers}"): sha256 for sha256, numbers in rows.items()}

    def path(self, name: str, sha256: str = "") -> Path:
        return photo_path(self._workspace, sha256 or name)

    def hashes(self, names: Sequence[str]) -> list[str | None]:
        return list(names)

    def describe(self, names: Sequence[str]) -> list[Description]:
        """A photo that appeared several times is found by all its captions, and shown with the first."""
        said: dict[str, list[Hit]] = {name: [] for name in names}
        with Archive(self._workspace) as archive:
            for row in sightings_of(archive, list(names)):
                hit = Hit(
                    self.path(row["sha256"]),
                    name=row["file_name"] or row["page_url"] or row["image_url"],
                    keywords=tuple(json.loads(row["keywords"])),
                    date=(row["published"] or "")[:10],
                    **{field: row[field] for field in ("caption", "credit", "source", "page_url", "sha256")},
                )
                said[hit.sha256].append(hit)
        return [
            Description(
                min(hits, key=lambda hit: not hit.caption, default=Hit(self.path(name), sha256=name)),
                set().union(*map(word_codes_of, hits)),
            )
            for name, hits in said.items()
        ]

    def are_current(self, hits: Sequence[Hit], keys: Sequence[int]) -> list[bool]:
        """Whether each may still be shown. A caption may have been taken down while its photo stays."""
        current = self.listing([hit.sha256 for hit in hits])
        return [key in current for key in keys]


Holdings = FolderPhotos | ArchivePhotos


def holdings_of(workspace: Workspace, folder: str | os.PathLike[str] | None) -> Holdings:
    return FolderPhotos(workspace, Path(folder).expanduser()) if folder else ArchivePhotos(workspace)


def word_codes_of(hit: Hit) -> set[int]:
    said = (code for text in (hit.caption, *hit.keywords) for code in phrase_codes(text))
    file = PurePosixPath(hit.name)
    names = (file_code(name) for name in (hit.name, file.name, file.stem) if words_of(name))
    return {*said, *names, *phrase_codes(hit.credit, "credit"), *phrase_codes(hit.source, "source")}


def _stem(name: str) -> str:
    return name[: name.rfind(".")].lower()
