"""What an export holds: a release's rows with their labels, less what was taken down, lost or hidden."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...common.errors import CutlineError, Rejected
from ...common.progress import task
from ...common.workspace import Workspace
from ..archive import Archive, photo_path
from ..archive.tallies import banned_values, has_caption
from ..releases import Release
from ..releases.content import PHOTOS
from ..releases.manifest import SPLITS
from ..releases.privacy import public_source
from .stripping import without_metadata

Row = dict[str, Any]

# What a hidden test photo keeps. Its hash, like its URL or credit, would lead to the original.
SHOWN_WHEN_HIDDEN = ("id", "split", "published", "width", "height", "format")
_SUFFIXES = {"PNG": "png", "WEBP": "webp", "AVIF": "avif", "GIF": "gif", "TIFF": "tif", "BMP": "bmp"}


def label_column(vocabulary: str) -> str:
    return f"labels_{vocabulary.replace('-', '_')}"


class ExportRows:
    """The rows to export, in the release's order. Reading `photos` drops those whose files are lost."""

    def __init__(self, release: Release, *, hide_test: bool) -> None:
        self.release, self.hide_test = release, hide_test
        self.left_out: Counter[str] = Counter()
        self.notes: list[str] = []
        self.taken_down = taken_down(release)
        self._kept = ~self.taken_down
        if self.taken_down.any():
            self.left_out["taken-down"] = int(self.taken_down.sum())
        self._hidden = (release.photos["split"] == "test").to_numpy() & hide_test
        self._table = _hide(_with_labels(release), self._hidden)

    def table(self) -> pa.Table:
        """A row for each photo, with a column of terms for each vocabulary."""
        if not self._kept.any():
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.left_out.items())
            hint = (
                "; 'cutline hydrate' fetches a shared release's photos" if "missing-file" in reasons else ""
            )
            raise CutlineError(
                f"no photo of the release {self.release.name} can be exported ({reasons}){hint}"
            )
        return self._table.filter(pa.array(self._kept))

    def counts(self) -> dict[str, int]:
        """The number of photos in each split that has any."""
        counts = Counter(self.release.photos["split"][self._kept])
        return {split: counts[split] for split in SPLITS if counts[split]}

    def photos(self) -> Iterator[tuple[Row, bytes]]:
        """Each row with its photo's bytes, checked against their hash."""
        hashes = self.release.photos["sha256"].tolist()
        with task("Exporting photos", len(hashes)) as advance:
            for index, row in enumerate(rows(self._table)):
                advance(1)
                if self._kept[index]:
                    try:
                        data = self._read(hashes[index])
                        yield row, without_metadata(data) if self._hidden[index] else data
                    except Rejected as error:
                        self._kept[index] = False
                        self.left_out[error.reason] += 1

    def _read(self, sha256: str) -> bytes:
        try:
            data = photo_path(self.release.workspace, sha256).read_bytes()
        except FileNotFoundError as error:
            raise Rejected("missing-file") from error
        if hashlib.sha256(data).hexdigest() != sha256:
            raise Rejected("damaged-photo")
        return data


def rows(table: pa.Table) -> Iterator[Row]:
    """The rows as dictionaries, made a few at a time."""
    return (row for batch in table.to_batches(1024) for row in batch.to_pylist())


def file_name(id: str, format: str) -> str:
    return f"{id}.{_SUFFIXES.get(format, 'jpg')}"


def removed_values(workspace: Workspace) -> list[str]:
    """The hashes, URLs and sources that were taken down. A workspace may hold a release and no archive."""
    if not workspace.database.exists():
        return []
    with Archive(workspace) as archive:
        return banned_values(archive)


def taken_down(release: Release) -> np.ndarray:
    """For each photo of the release, whether it or its source has been taken down in its workspace."""
    photos, removed = release.photos, removed_values(release.workspace)
    gone = (photos["sha256"].isin(removed) | photos["image_url"].isin(removed)).to_numpy(copy=True)
    # A release drops the query from a source's URL, so a source that is still there may have the same name.
    suspects = np.flatnonzero(photos["source"].isin([public_source(value) for value in removed]) & ~gone)
    if len(suspects):
        with Archive(release.workspace) as archive:
            said = photos.iloc[suspects][["sha256", "caption"]].itertuples(index=False)
            gone[suspects] = [not has_caption(archive, *pair) for pair in said]
    return gone


def _with_labels(release: Release) -> pa.Table:
    table = pa.Table.from_pandas(release.photos, PHOTOS).replace_schema_metadata()
    table = table.drop_columns(["file_name", "size"])
    for name in release.vocabularies:
        labels = release.occurrences(name)
        terms = pa.array(release.vocabulary(name), pa.string()).take(labels.indices)
        table = table.append_column(label_column(name), pa.ListArray.from_arrays(labels.indptr, terms))
    return table


def _hide(table: pa.Table, hidden: np.ndarray) -> pa.Table:
    columns = {
        name: table[name] if name in SHOWN_WHEN_HIDDEN else replaced(table[name], hidden)
        for name in table.column_names
    }
    not_jpeg = np.asarray(table["format"]) != "JPEG"
    return pa.table(columns | {"format": replaced(table["format"], hidden & not_jpeg, "PNG")})


def replaced(column: pa.ChunkedArray, where: np.ndarray, text: str = "") -> pa.ChunkedArray:
    """A column of text with `text` in some rows, or a column of lists with those rows empty."""
    value = pa.scalar([] if pa.types.is_list(column.type) else text, column.type)
    return pc.call_function("if_else", [pa.array(where), value, column]) if where.any() else column
