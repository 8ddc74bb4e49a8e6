"""The containers in which loaders take photos: WebDataset's tar files, and Parquet for Hugging Face."""

import io
import json
import tarfile
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .rows import Row

GROUP_PHOTOS = 64  # a row group is held in memory whole, by the writer and by the reader


def write_tar(path: Path, samples: Iterable[tuple[str, dict[str, bytes]]]) -> None:
    """Each sample is an id, and its parts by their suffixes."""
    with tarfile.open(path, "x", format=tarfile.USTAR_FORMAT) as shard:
        for id, parts in samples:
            for suffix, data in parts.items():
                member = tarfile.TarInfo(f"{id}.{suffix}")
                member.size = len(data)
                shard.addfile(member, io.BytesIO(data))


def write_parquet(path: Path, columns: Sequence[str], photos: Iterable[tuple[Row, bytes]]) -> None:
    """These columns of text, and `image`, which `datasets` decodes."""
    image = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    features = {name: {"_type": "Value", "dtype": "string"} for name in columns}
    about = json.dumps({"info": {"features": features | {"image": {"_type": "Image"}}}})
    schema = pa.schema(dict.fromkeys(columns, pa.string()) | {"image": image}, {"huggingface": about})
    records = (row | {"image": {"bytes": data}} for row, data in photos)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(records, GROUP_PHOTOS)):
            writer.write_table(pa.Table.from_pylist(group, schema))
