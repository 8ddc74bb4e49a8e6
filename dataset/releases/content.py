"""What a release holds, as Arrow tables, and the fingerprint of that content."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PHOTOS_FILE = "photos.parquet"
TIME = pa.timestamp("us", tz="UTC")
PHOTOS = pa.schema(
    {
        "id": pa.string(),
        "split": pa.string(),
        "published": TIME,
        "caption": pa.large_string(),
        "clean_caption": pa.large_string(),
        "keywords": pa.list_(pa.string()),
        "sha256": pa.string(),
        "credit": pa.string(),
        "image_url": pa.string(),
        "page_url": pa.string(),
        "source": pa.string(),
        "file_name": pa.string(),
        "width": pa.int64(),
        "height": pa.int64(),
        "format": pa.string(),
        "size": pa.int64(),
    }
)
# A row for each term: as it is shown, and the stem or folded name by which captions are matched to it.
TERMS = pa.schema({"term": pa.string(), "key": pa.string()})
# A row for each photo, in the order of the photos: the numbers of its terms, and how often each occurs.
LABELS = pa.schema({"id": pa.string(), "terms": pa.list_(pa.int32()), "counts": pa.list_(pa.int32())})

# Where a photo was found is left out: that does not change any result, and may differ between crawls.
FINGERPRINTED = ["id", "split", "published", "sha256", "caption", "clean_caption"]


def terms_file(vocabulary: str) -> str:
    return f"vocabularies/{vocabulary}.parquet"


def labels_file(vocabulary: str) -> str:
    return f"labels/{vocabulary}.parquet"


@dataclass(frozen=True)
class Content:
    photos: pa.Table
    terms: dict[str, pa.Table]  # by vocabulary
    labels: dict[str, pa.Table]

    def files(self) -> dict[str, pa.Table]:
        """Each table under its path in a release's folder."""
        return (
            {PHOTOS_FILE: self.photos}
            | {terms_file(name): table for name, table in self.terms.items()}
            | {labels_file(name): table for name, table in self.labels.items()}
        )

    def fingerprint(self) -> str:
        """A SHA-256 of the values themselves, so that it does not depend on how Parquet stores them."""
        tables = self.files() | {PHOTOS_FILE: self.photos.select(FINGERPRINTED)}
        columns = {
            f"{path}:{name}": _digest(table[name].combine_chunks())
            for path, table in tables.items()
            for name in table.column_names
        }
        return hashlib.sha256(json.dumps(columns, sort_keys=True).encode()).hexdigest()


def list_lengths(column: "pa.Array | pa.ChunkedArray") -> np.ndarray:
    """The length of each list in a column of lists."""
    return np.asarray(pc.call_function("list_value_length", [column]).fill_null(0))


def _digest(column: pa.Array) -> str:
    if pa.types.is_list(column.type):
        data = np.concatenate([list_lengths(column), column.flatten()]).astype("<i4").tobytes()
    else:
        data = json.dumps((column.cast(pa.int64()) if column.type == TIME else column).to_pylist()).encode()
    return hashlib.sha256(data).hexdigest()
