"""One writer for each format of export."""

import io
import itertools
import json
import re
import shutil
import tarfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...common.files import file_sha256
from ...common.spreadsheet import write_csv
from ..releases.content import PHOTOS_FILE
from ..releases.manifest import MANIFEST
from .croissant import IMAGES, TABLE, describe
from .selection import Selection, file_name, label_column, removed_values, replaced, rows

RELEASE = "release"  # the folder of a URL-only export that `hydrate` reads
SHARD_PHOTOS = 1_000
_WHEREABOUTS = ("image_url", "page_url", "source", "file_name", "credit")


def imagefolder(selection: Selection, folder: Path) -> None:
    """SPLIT/ID.jpg, and SPLIT/metadata.parquet, which keeps its types even where all lists are empty."""
    table = _write_photos(selection, lambda split: folder / split)
    for split in selection.counts():
        pq.write_table(_of_split(table, split), folder / split / "metadata.parquet")


def webdataset(selection: Selection, folder: Path) -> None:
    """SPLIT/SPLIT-NNNNNN.tar. Loaders want the same keys throughout, so a photo is `jpg` in any format."""
    for split, photos in itertools.groupby(selection.photos(), lambda photo: photo[0]["split"]):
        (folder / split).mkdir(exist_ok=True)
        for first in photos:
            number = sum(1 for _ in (folder / split).iterdir())
            with tarfile.open(
                folder / split / f"{split}-{number:06}.tar", "x", format=tarfile.USTAR_FORMAT
            ) as shard:
                for row, data in itertools.chain([first], itertools.islice(photos, SHARD_PHOTOS - 1)):
                    text = json.dumps(row, default=datetime.isoformat)
                    for key, value in (
                        ("jpg", data),
                        ("txt", row["caption"].encode()),
                        ("json", text.encode()),
                    ):
                        member = tarfile.TarInfo(f"{row['id']}.{key}")
                        member.size = len(value)
                        shard.addfile(member, io.BytesIO(value))


def csv(selection: Selection, folder: Path) -> None:
    """photos.csv and images/, which `cutline import` reads too."""

    def cell(value: object) -> object:
        if isinstance(value, list):
            return ";".join(term.replace(";", ",") for term in value)
        return value.isoformat() if isinstance(value, datetime) else value

    table = _write_photos(selection, lambda _: folder / IMAGES, prefix=f"{IMAGES}/")
    with (folder / "photos.csv").open("w", encoding="utf-8", newline="") as file:
        write_csv(file, table.column_names, (map(cell, row.values()) for row in rows(table)))


def croissant(selection: Selection, folder: Path) -> None:
    """croissant.json, which describes photos.parquet and images/."""
    _write_described(
        selection, _write_photos(selection, lambda _: folder / IMAGES, prefix=f"{IMAGES}/"), folder
    )


def urls(selection: Selection, folder: Path) -> None:
    """The Croissant form without photos, and the release itself for `cutline hydrate`."""
    table = selection.table()
    _write_described(selection, table, folder)
    _copy_release(selection, folder / RELEASE)
    if selection.taken_down.any():
        selection.notes.append(
            f"Photos that were taken down have no URLs here, but {RELEASE}/ keeps their captions and labels, "
            "which the fingerprint covers. A release built after the take-down has neither."
        )
    if local := table["image_url"].to_pylist().count(""):
        selection.notes.append(f"Photos that came from files, and have no URL to be fetched from: {local:,}.")


def qrels(selection: Selection, folder: Path) -> None:
    """VOCABULARY.SPLIT.qrels in TREC's form, for dev and test: each term is a query."""
    table = selection.table()
    splits = {"dev"} if selection.hide_test else {"dev", "test"}
    for name, split in itertools.product(selection.release.vocabularies, splits & selection.counts().keys()):
        photos = _of_split(table, split)
        labelled = zip(photos["id"].to_pylist(), photos[label_column(name)].to_pylist(), strict=True)
        queries = {term: query_id(term) for term in selection.release.vocabulary(name)}
        lines = sorted(f"{queries[term]} 0 {id} 1\n" for id, terms in labelled for term in terms)
        (folder / f"{name}.{split}.qrels").write_text("".join(lines), encoding="utf-8")


def query_id(term: str) -> str:
    """A term as a TREC query, which cannot hold a space: 'ana_ruiz'. A true '_' or '%' is percent-encoded."""
    return re.sub(r"\s", "_", term.replace("%", "%25").replace("_", "%5F"))


def _write_photos(selection: Selection, folder_of: Callable[[str], Path], prefix: str = "") -> pa.Table:
    """Write each photo into its split's folder, and give the rows of those written, with a `file_name`."""
    names = []
    for split, photos in itertools.groupby(selection.photos(), lambda photo: photo[0]["split"]):
        folder = folder_of(split)
        folder.mkdir(exist_ok=True)
        for row, data in photos:
            name = file_name(row["id"], row["format"])
            (folder / name).write_bytes(data)
            names.append(prefix + name)
    return selection.table().add_column(1, "file_name", pa.array(names, pa.string()))


def _copy_release(selection: Selection, copy: Path) -> None:
    """The release's files, without the whereabouts of what was taken down. Those are not fingerprinted."""
    release, removed = selection.release, removed_values(selection.release.workspace)
    for name in release.manifest.files:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(release.file(name), copy / name)
    for path in copy.glob("*.parquet"):  # the photos, and the lists of exclusions and duplicates
        table = pq.read_table(path)
        gone = (
            selection.taken_down
            if path.name == PHOTOS_FILE
            else table["sha256"].to_pandas().isin(removed).to_numpy()
        )
        if gone.any():
            columns = {
                name: replaced(table[name], gone) if name in _WHEREABOUTS else table[name]
                for name in table.column_names
            }
            pq.write_table(pa.table(columns), path, compression="zstd")
    hashes = {name: file_sha256(copy / name) for name in release.manifest.files}
    manifest = release.manifest.model_copy(update={"files": hashes})
    (copy / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")


def _write_described(selection: Selection, table: pa.Table, folder: Path) -> None:
    pq.write_table(table, folder / TABLE)
    metadata = describe(selection.release, table.schema, file_sha256(folder / TABLE))
    (folder / "croissant.json").write_text(json.dumps(metadata, indent=2) + "\n", encoding="utf-8")


def _of_split(table: pa.Table, split: str) -> pa.Table:
    return table.filter(pc.field("split") == split)


WRITERS: dict[str, Callable[[Selection, Path], None]] = {
    writer.__name__: writer for writer in (imagefolder, webdataset, csv, croissant, urls, qrels)
}
