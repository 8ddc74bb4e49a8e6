"""A folder of photos that carry their own captions, inside them or in sidecars."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...common.errors import CutlineError, Rejected
from ...common.text import as_text, check_encoding
from ...common.workspace import Workspace
from ..archive import Sighting
from ..folders import Listings, photos_in
from ..metadata.embedded import read_with_sidecars
from .intake import ImportItem, read_file

_TABLES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


class FolderReader:
    """The photos in and below a folder, or one photo, of which at least one has a caption or keywords."""

    def __init__(self, path: Path, workspace: Workspace, encoding: str | None = None) -> None:
        check_encoding(encoding)
        self._encoding, self._listings = encoding, Listings()
        self._not_unicode: dict[str, str] = {}  # a text of each such photo
        self._broken_sidecars: dict[Path, str] = {}  # the fault of each
        self._root = path if path.is_dir() else path.parent
        self._names = sorted(photos_in(path, workspace)) if path.is_dir() else [path.name]
        self.total = len(self._names)
        if not any(map(self._has_words, self._names)):
            lack = "no photo with an embedded caption or keywords" if self._names else "no photos"
            tables = sorted(file for file in path.glob("*.*") if file.suffix in _TABLES)
            hint = f"; to use a manifest, run 'cutline import {tables[0]}'" if tables else ""
            raise CutlineError(f"{path} holds {lack}{hint}")

    def items(self, source: str) -> Iterator[ImportItem]:
        return (ImportItem(as_text(name), partial(self._read, source, name)) for name in self._names)

    def notes(self) -> list[str]:
        """What the user should know, once the items are read."""
        notes = []
        if (texts := self._not_unicode) and not self._encoding:
            notes.append(
                f"Photos whose text is not Unicode, and was read as Windows-1252: {len(texts):,}, such as "
                f"{min(texts)}: '{texts[min(texts)][:80]}'. If that is wrong, import again with --encoding."
            )
        if faults := self._broken_sidecars:
            first = as_text(min(faults).relative_to(self._root))
            notes.append(f"Sidecars not read: {len(faults):,}, such as {first}: {faults[min(faults)]}")
        return notes

    def _has_words(self, name: str) -> bool:
        with suppress(Rejected):
            return bool(self._read("", name))
        return False

    def _read(self, source: str, name: str) -> tuple[Sighting, bytes]:
        data = read_file(self._root / name)
        found = read_with_sidecars(
            self._root / name,
            self._listings,
            data=data,
            encoding=self._encoding,
            broken=self._broken_sidecars,
        )
        if found.not_unicode:
            self._not_unicode[as_text(name)] = found.not_unicode
        if not (found.caption or found.keywords):
            raise Rejected("no-caption", "no caption or keywords in its XMP, IPTC, EXIF or sidecar")
        return Sighting(
            source=source,
            file_name=as_text(name),
            caption=found.caption,
            credit=found.credit,
            keywords=found.keywords,
            published=found.taken,
            published_source=found.taken_source,
        ), data
