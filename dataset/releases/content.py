"""What a release holds, as Arrow tables, and the fingerprint of that content."""

# pyright: reportAttributeAccessIssue=false
# (pyarrow.compute makes its functions at run time)

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..archive import ID_DIGITS

PHOTOS_FILE = "photos.parquet"
TIME = pa.timestamp("us", tz="UTC")
FORMAT_1_PHOTOS = pa.schema(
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
PHOTOS = pa.schema([*FORMAT_1_PHOTOS, *((name, pa.string()) for name in ("story", "publisher", "headline"))])
# A row for each term: as it is shown, and the stem or folded name by which captions are matched to it.
TERMS = pa.schema({"term": pa.string(), "key": pa.string()})
# A row for each photo, in the order of the photos: the numbers of its terms, and how often each occurs.
LABELS = pa.schema({"id": pa.string(), "terms": pa.list_(pa.int32()), "counts": pa.list_(pa.int32())})

# Where a photo was found is left out: that does not change any result, and may differ between crawls.
FORMAT_1_FINGERPRINTED = ["id", "split", "published", "sha256", "caption", "clean_caption"]
FINGERPRINTED = [*FORMAT_1_FINGERPRINTED, "story", "headline"]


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
        photos = pa.table({"split": self.photos["split"], "digest": self._row_digests()})
        terms = {terms_file(name): pa.table({"digest": self._term_digests(name)}) for name in self.terms}
        return _fingerprint({PHOTOS_FILE: photos} | terms)

    def format_1_fingerprint(self) -> str:
        return _fingerprint(self.files() | {PHOTOS_FILE: self.photos.select(FORMAT_1_FINGERPRINTED)})

    def withholding(self, rows: np.ndarray) -> Self:
        """The content with these rows blank but for their split and date, and with the same fingerprint.

        A blank row has the size 0, and the digest of what it held in place of the file's hash.
        """
        digests = self._row_digests()
        ids = pc.utf8_slice_codeunits(digests, 0, ID_DIGITS)
        stand_ins = {"id": ids, "story": ids, "sha256": digests}
        photos = blanked(self.photos, rows, ("split", "published"), stand_ins)
        labels = {name: blanked(table, rows, (), stand_ins) for name, table in self.labels.items()}
        terms = {name: self.terms_withholding(name, rows) for name in self.terms}
        return replace(self, photos=photos, terms=terms, labels=labels)

    def terms_withholding(self, name: str, rows: np.ndarray) -> pa.Table:
        """A vocabulary's table, with a stand-in for each term that only these rows have."""
        numbers, digests = self.labels[name]["terms"], self._term_digests(name)
        theirs, others = (np.asarray(pc.list_flatten(numbers.filter(some))) for some in (rows, ~rows))
        goes = np.isin(np.arange(len(digests)), np.setdiff1d(theirs, others))
        return blanked(self.terms[name], goes, (), {"term": _stand_in_terms(digests), "key": digests})

    def _term_digests(self, name: str) -> pa.Array:
        """A SHA-256 of each term and its key. A term that is withheld has that for its key."""
        terms, keys = (column.combine_chunks() for column in self.terms[name].columns)
        return pc.if_else(pc.equal(terms, _stand_in_terms(keys)), keys, _digests([terms, keys]))

    def _row_digests(self) -> pa.Array:
        """A SHA-256 of each photo's values and labels."""
        columns = [self.photos[name] for name in FINGERPRINTED]
        columns += [self.labels[name][part] for name in sorted(self.labels) for part in ("terms", "counts")]
        return pc.if_else(pc.equal(self.photos["size"], 0), self.photos["sha256"], _digests(columns))


def blanked(
    table: pa.Table, rows: np.ndarray, kept: tuple[str, ...], stand_ins: dict[str, pa.Array]
) -> pa.Table:
    """`table` with these rows empty, apart from the `kept` columns and those that have `stand_ins`."""

    def blank(field: pa.Field) -> pa.ChunkedArray:
        nothing = [] if pa.types.is_list(field.type) else 0 if pa.types.is_integer(field.type) else ""
        other = stand_ins[field.name] if field.name in stand_ins else pa.scalar(nothing, field.type)
        return pc.if_else(pa.array(rows), other, table[field.name]).cast(field.type)

    return pa.table(
        [table[one.name] if one.name in kept else blank(one) for one in table.schema], table.schema.names
    )


def list_lengths(column: "pa.Array | pa.ChunkedArray") -> np.ndarray:
    """The length of each list in a column of lists."""
    return np.asarray(pc.call_function("list_value_length", [column]).fill_null(0))


_COMMA = pa.scalar(",", pa.large_string())


def _digests(columns: list[pa.ChunkedArray]) -> pa.Array:
    """A SHA-256 of each row."""
    texts = [_as_text(column) for column in columns]
    lengths = [pc.binary_length(text).cast(pa.large_string()) for text in texts]
    lines = pc.binary_join_element_wise(*lengths, *texts, _COMMA).cast(pa.large_binary())
    return pa.array([hashlib.sha256(line).hexdigest() for line in lines.to_pylist()], pa.string())


def _stand_in_terms(digests: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise("withheld", pc.utf8_slice_codeunits(digests, 0, ID_DIGITS), "-")


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_list(column.type):
        return pc.binary_join(column.cast(pa.list_(pa.large_string())), _COMMA)
    return (column.cast(pa.int64()) if column.type == TIME else column).cast(pa.large_string()).fill_null("")


def _fingerprint(tables: dict[str, pa.Table]) -> str:
    columns = {
        f"{path}:{name}": _digest(table[name].combine_chunks())
        for path, table in tables.items()
        for name in table.column_names
    }
    return hashlib.sha256(json.dumps(columns, sort_keys=True).encode()).hexdigest()


def _digest(column: pa.Array) -> str:
    if pa.types.is_list(column.type):
        data = np.concatenate([list_lengths(column), column.flatten()]).astype("<i4").tobytes()
    else:
        data = json.dumps((column.cast(pa.int64()) if column.type == TIME else column).to_pylist()).encode()
    return hashlib.sha256(data).hexdigest()
