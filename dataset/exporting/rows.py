"""What an export holds: a release's rows with their labels, less what was withdrawn, lost or hidden."""

# pyright: reportAttributeAccessIssue=false
# (pyarrow.compute makes its functions at run time)

import hashlib
from collections import Counter
from collections.abc import Container, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...common.errors import CutlineError, Rejected
from ...common.progress import task
from ..archive import photo_path
from ..images import PLAIN_FORMATS
from ..releases import Release
from ..releases.content import PHOTOS, blanked
from ..releases.manifest import SPLITS
from .citation import ExportSettings
from .hidden import hide_test_of
from .stripping import without_metadata

Row = dict[str, Any]

_SUFFIXES = {"PNG": "png", "WEBP": "webp", "AVIF": "avif", "GIF": "gif", "TIFF": "tif", "BMP": "bmp"}


def label_column(vocabulary: str) -> str:
    return f"labels_{vocabulary.replace('-', '_')}"


class ExportRows:
    """The rows to export, in the release's order. Reading `photos` drops those whose files are lost."""

    def __init__(self, release: Release, *, hide_test: bool) -> None:
        self.release, self.hide_test = release, hide_test
        self.settings = release.workspace.settings("export", ExportSettings)
        self.notes: list[str] = []
        self.withheld = release.withheld()
        self.left_out = Counter(filter(None, self.withheld.tolist()))
        table, is_test = _with_labels(release), (release.photos["split"] == "test").to_numpy()
        order = np.arange(len(table))
        if hide_test:  # and the order of the test photos says nothing either
            table = _hide(table, is_test, hide_test_of(release))
            order[is_test] = order[is_test][np.asarray(table["id"])[is_test].argsort()]
        self._table, self._hashes = table.take(order), release.photos["sha256"].to_numpy()[order]
        self._kept, self._hidden = (self.withheld == "").to_numpy()[order], is_test & hide_test

    def articles(self) -> pd.DataFrame:
        """The articles, but for those beside a hidden photo."""
        articles = self.release.articles()
        return articles.loc[~articles["page_url"].isin(self.hidden_pages())]

    def hidden_pages(self) -> "pd.Series":
        return self.release.photos.loc[self._hidden, "page_url"]

    def keep_only(self, ids: Container[str]) -> None:
        """For a format that holds a part of the release. The other photos do not count as left out."""
        self._kept &= [id in ids for id in self._table["id"].to_pylist()]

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

    def photos(self, ids: Container[str] | None = None) -> Iterator[tuple[Row, bytes]]:
        """Each row, or each of these, with its photo's bytes, checked against their hash."""
        with task("Exporting photos", len(self._hashes)) as advance:
            for index, row in enumerate(rows(self._table)):
                advance(1)
                if self._kept[index] and (ids is None or row["id"] in ids):
                    try:
                        data = self._read(self._hashes[index])
                        is_plain = row["format"] in PLAIN_FORMATS  # loaders open no HEIC or raw file
                        yield row, data if is_plain and not self._hidden[index] else without_metadata(data)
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
    return f"{id}.{_SUFFIXES.get(format, 'jpg') if format in PLAIN_FORMATS else 'png'}"


def _with_labels(release: Release) -> pa.Table:
    table = pa.Table.from_pandas(release.photos, PHOTOS).replace_schema_metadata()
    table = table.drop_columns(["file_name", "size"])
    for name in release.vocabularies:
        labels = release.occurrences(name)
        terms = pa.array(release.vocabulary(name), pa.string()).take(labels.indices)
        table = table.append_column(label_column(name), pa.ListArray.from_arrays(labels.indptr, terms))
    return table


def _hide(table: pa.Table, hidden: np.ndarray, ids: dict[str, str]) -> pa.Table:
    """A time to the second, like an id, would find the photo in another crawl. So only its day stays."""
    own = {id: hidden_id for hidden_id, id in ids.items()}
    stand_ins = {
        "id": pa.array([own.get(id, "") for id in table["id"].to_pylist()], pa.string()),
        "published": pc.floor_temporal(table["published"], unit="day"),
        "format": pc.if_else(pc.equal(table["format"], "JPEG"), "JPEG", "PNG"),
    }
    return blanked(table, hidden, ("split", "width", "height"), stand_ins)
