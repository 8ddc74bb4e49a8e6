"""One writer for each format of export."""

import io
import itertools
import json
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...common import formats
from ...common.files import file_sha256, write_atomically
from ...common.tables.spreadsheet import write_csv
from ..releases.privacy import why_withheld
from ..releases.writing import parquet_bytes, with_manifest
from .card import CARD
from .croissant import IMAGES, TABLE, describe
from .harnesses import clip_benchmark, lmms_eval, mteb
from .hidden import hidden_ids
from .rows import ExportRows, Row, file_name, label_column, rows
from .shards import write_tar

RELEASE = "release"  # the folder of a URL-only export that `hydrate` reads
SHARD_PHOTOS = 1_000


def imagefolder(exported: ExportRows, folder: Path) -> None:
    """SPLIT/ID.jpg, and SPLIT/metadata.parquet, which keeps its types even where all lists are empty."""
    table = _write_photos(exported, lambda split: folder / split)
    for split in exported.counts():
        pq.write_table(_of_split(table, split), folder / split / "metadata.parquet")


def webdataset(exported: ExportRows, folder: Path) -> None:
    """SPLIT/SPLIT-NNNNNN.tar. Loaders want the same keys throughout, so a photo is `jpg` in any format."""

    def sample(row: Row, data: bytes) -> tuple[str, dict[str, bytes]]:
        record = json.dumps(row, default=datetime.isoformat).encode()
        return row["id"], {"jpg": data, "txt": row["clean_caption"].encode(), "json": record}

    for split, photos in itertools.groupby(exported.photos(), lambda photo: photo[0]["split"]):
        (folder / split).mkdir(exist_ok=True)
        samples = itertools.starmap(sample, photos)
        for number, first in enumerate(samples):
            some = itertools.chain([first], itertools.islice(samples, SHARD_PHOTOS - 1))
            write_tar(folder / split / f"{split}-{number:06}.tar", some)


def csv(exported: ExportRows, folder: Path) -> None:
    """photos.csv and images/, which `cutline import` reads too."""

    def cell(value: object) -> object:
        if isinstance(value, list):
            return ";".join(term.replace(";", ",") for term in value)
        return value.isoformat() if isinstance(value, datetime) else value

    table = _write_photos(exported, lambda _: folder / IMAGES, prefix=f"{IMAGES}/")
    with (folder / "photos.csv").open("w", encoding="utf-8", newline="") as file:
        write_csv(file, table.column_names, (map(cell, row.values()) for row in rows(table)))


def croissant(exported: ExportRows, folder: Path) -> None:
    """croissant.json, which describes photos.parquet and images/."""
    _write_described(
        exported, _write_photos(exported, lambda _: folder / IMAGES, prefix=f"{IMAGES}/"), folder
    )


def urls(exported: ExportRows, folder: Path) -> None:
    """The Croissant form without photos, and the release itself for `cutline hydrate`."""
    table = exported.table()
    _write_described(exported, table, folder)
    _copy_release(exported, folder / RELEASE)
    if local := table["image_url"].to_pylist().count(""):
        exported.notes.append(f"Photos that came from files, and have no URL to be fetched from: {local:,}.")


def qrels(exported: ExportRows, folder: Path) -> None:
    """VOCABULARY.SPLIT.qrels in TREC's form, for dev and test: each term is a query."""
    table = exported.table()
    splits = {"dev"} if exported.hide_test else {"dev", "test"}
    # The answers to a hidden test have to name the photos as its entrants do.
    known_as = {id: hidden for hidden, id in hidden_ids(exported.release).items()}
    if known_as and not exported.hide_test:
        exported.notes.append(
            "This release's test was exported hidden, so its photos have their hidden ids here."
        )
    for name, split in itertools.product(exported.release.vocabularies, splits & exported.counts().keys()):
        photos = _of_split(table, split)
        labelled = zip(photos["id"].to_pylist(), photos[label_column(name)].to_pylist(), strict=True)
        queries = {term: query_id(term) for term in exported.release.vocabulary(name)}
        lines = sorted(
            f"{queries[term]} 0 {known_as.get(id, id)} 1\n" for id, terms in labelled for term in terms
        )
        (folder / f"{name}.{split}.qrels").write_text("".join(lines), encoding="utf-8")


def query_id(term: str) -> str:
    """A term as a TREC query, which cannot hold a space: 'ana_ruiz'. A true '_' or '%' is percent-encoded."""
    return re.sub(r"\s", "_", term.replace("%", "%25").replace("_", "%5F"))


def _write_photos(exported: ExportRows, folder_of: Callable[[str], Path], prefix: str = "") -> pa.Table:
    """Write each photo into its split's folder, and give the rows of those written, with a `file_name`."""
    names = []
    for split, photos in itertools.groupby(exported.photos(), lambda photo: photo[0]["split"]):
        folder = folder_of(split)
        folder.mkdir(exist_ok=True)
        for row, data in photos:
            name = file_name(row["id"], row["format"])
            (folder / name).write_bytes(data)
            names.append(prefix + name)
    return exported.table().add_column(1, "file_name", pa.array(names, pa.string()))


def _copy_release(exported: ExportRows, copy: Path) -> None:
    """The release's files, with nothing left of the photos that are withheld but a blank row."""
    release, is_withheld = exported.release, (exported.withheld != "").to_numpy()
    manifest = release.manifest
    files = {name: release.file(name).read_bytes() for name in manifest.files}
    if is_withheld.any():
        content = release.content().withholding(is_withheld)
        files |= {name: parquet_bytes(table) for name, table in content.files().items()}
        exported.notes.append(f"In {RELEASE}/, each photo that is left out is a blank row.")
        if manifest.format == 1:  # whose fingerprint cannot be checked without every caption
            manifest = manifest.model_copy(
                update={"format": formats.RELEASE, "fingerprint": content.fingerprint()}
            )
            files[CARD] = files[CARD].replace(release.fingerprint.encode(), manifest.fingerprint.encode())
            exported.notes.append(f"That gives it a new fingerprint, {manifest.fingerprint}.")
    for name in files.keys() & {"excluded.parquet", "duplicates.parquet"}:
        audit = pd.read_parquet(io.BytesIO(files[name]))
        goes = why_withheld(release.workspace, audit.assign(caption="")) != ""
        if "first_id" in audit:  # a copy's address leads to the same picture
            goes |= audit["first_id"].isin(release.photos["id"][is_withheld])
        if goes.any():
            files[name] = parquet_bytes(pa.Table.from_pandas(audit.loc[~goes], preserve_index=False))
    for name, data in with_manifest(manifest, files).items():
        write_atomically(copy / name, data)


def _write_described(exported: ExportRows, table: pa.Table, folder: Path) -> None:
    pq.write_table(table, folder / TABLE)
    metadata = describe(exported.release, exported.settings, table.schema, file_sha256(folder / TABLE))
    if lacking := exported.settings.lacking():
        exported.notes.append(
            f"croissant.json has stand-ins, as `[export]` in cutline.toml gave no {' or '.join(lacking)}."
        )
    (folder / "croissant.json").write_text(json.dumps(metadata, indent=2) + "\n", encoding="utf-8")


def _of_split(table: pa.Table, split: str) -> pa.Table:
    return table.filter(pc.field("split") == split)


HARNESSES = {"mteb": mteb, "clip-benchmark": clip_benchmark, "lmms-eval": lmms_eval}
WRITERS: dict[str, Callable[[ExportRows, Path], None]] = {
    writer.__name__: writer for writer in (imagefolder, webdataset, csv, croissant, urls, qrels)
} | HARNESSES
