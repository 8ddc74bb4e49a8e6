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
from ..metadata.blocks import read_blocks
from ..metadata.embedded import Embedded, reconcile
from ..metadata.sidecars import open_sidecar, sidecars_of
from .intake import ImportItem, read_file

_TABLES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


class FolderReader:
    """The photos in and below a folder, or one photo, of which at least one has a caption or keywords."""

    def __init__(self, path: Path, workspace: Workspace, encoding: str | None = None) -> None:
        check_encoding(encoding)
        self._encoding, self._listings = encoding, Listings()
        self._not_unicode: dict[str, str] = {}  # a text of each such photo
        self._broken_sidecars: dict[str, str] = {}  # the fault of each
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
            notes.append(f"Sidecars not read: {len(faults):,}, such as {min(faults)}: {faults[min(faults)]}")
        return notes

    def _has_words(self, name: str) -> bool:
        with suppress(Rejected):
            return bool(self._read("", name))
        return False

    def _read(self, source: str, name: str) -> tuple[Sighting, bytes]:
        data = read_file(self._root / name)
        found = self._described(self._root / name, data)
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

    def _described(self, photo: Path, data: bytes) -> Embedded:
        """A raw file and its JPEG are one photo, which may have been captioned in either."""
        files, twins, packets = [read_blocks(data, self._encoding)], self._listings.raw_twins(photo), []
        for twin in twins:
            with suppress(Rejected):
                files.append(read_blocks(twin, self._encoding))
        own, shared = sidecars_of(photo, self._listings)
        of_twins = [path for twin in twins for path in sidecars_of(twin, self._listings)[0]]
        for path in dict.fromkeys([*own, *of_twins, *shared]):
            try:
                packets.append(open_sidecar(path))
            except (OSError, ValueError) as error:
                fault = getattr(error, "strerror", None) or str(error)
                self._broken_sidecars[as_text(path.relative_to(self._root))] = fault
        return reconcile(files, packets)
