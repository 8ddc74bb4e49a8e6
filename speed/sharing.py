"""Exporting and hydrating.

The release is synthetic, and `hydrate` fetches it from loopback with no delay. img2dataset has the cheapest
settings that were found for the same job: 2 processes, 4 threads, the original bytes and verified hashes. It
reads no robots.txt and does not wait for the disk.
"""

import json
import math
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from joblib.externals.loky import get_reusable_executor

from cutline.common.files import file_sha256
from cutline.dataset import Archive, Release, load
from cutline.dataset.releases import release_names
from speed.harness import Given, Row, Target
from speed.newswire import photo_host
from speed.synthetic import make_archive
from speed.timing import Timing, timed_command, timed_cutline

PEER = Path(__file__).parent / "peers" / "download.py"
SAME_JOB = {
    "processes_count": 2,
    "thread_count": 4,
    "output_format": "parquet",
    "disable_all_reencoding": True,
    "extract_exif": False,
    "verify_hash": ["sha256", "sha256"],
}


def rows(given: Given) -> Iterator[Row]:
    count = given.pick(500, 20_000)
    with ProcessPoolExecutor(1) as apart:  # like the build, so that its memory does not count here
        folder = given.kept / f"sharing-{count}"
        author = apart.submit(make_archive, folder, given.photos, given.captions, count).result()
        apart.submit(_stop_workers)
    if not release_names(author):
        timed_cutline(author, "build")
    yield from _exports(load(author), given.scratch)
    with photo_host(author) as origin:
        yield from _hydration(given, given.scratch / "urls", point_at(origin, given.scratch / "urls"))


def _stop_workers() -> None:
    """Or the process would wait five minutes for joblib's idle workers."""
    get_reusable_executor(reuse=True).shutdown()


def _exports(release: Release, root: Path) -> Iterator[Row]:
    size = f"{len(release.photos):,} photos"
    copied = timed_command("cp", "-r", release.workspace.photos, root / "copy")
    shutil.rmtree(root / "copy")
    for format in ("imagefolder", "webdataset", "mteb", "clip-benchmark", "lmms-eval"):
        timing = timed_cutline(release.workspace, "export", root / format, "--format", format)
        shutil.rmtree(root / format)
        beside = ("`cp -r`", copied) if format == "imagefolder" else ()
        yield Row(f"`cutline export` as {format}", size, timing, *beside)
    timing = timed_cutline(release.workspace, "export", root / "urls", "--format", "urls")
    yield Row("`cutline export` as urls", size, timing)


def point_at(origin: str, folder: Path) -> pd.DataFrame:
    """Move an export's URLs, which are not part of its fingerprint, and give img2dataset's table."""
    path, manifest = folder / "release" / "photos.parquet", folder / "release" / "manifest.json"
    table = pq.read_table(path)
    urls = [f"{origin}/{sha256}.jpg" for sha256 in table["sha256"].to_pylist()]
    pages = [f"{origin}/{url.rpartition('/')[2]}" for url in table["page_url"].to_pylist()]
    for name, values in (("image_url", urls), ("page_url", pages)):  # a photo's publisher is asked too
        table = table.set_column(table.column_names.index(name), name, pa.array(values))
    pq.write_table(table, path)
    said = json.loads(manifest.read_text())
    said["files"][path.name] = file_sha256(path)
    manifest.write_text(json.dumps(said))
    return table.select(["caption", "sha256"]).to_pandas().assign(url=urls)


def _hydration(given: Given, folder: Path, photos: pd.DataFrame) -> Iterator[Row]:
    count, reader = len(photos), given.scratch / "reader"
    size, options = f"{count:,} photos", ("--delay", 0, "--allow", "127.0.0.1")
    os.sync()
    ours = timed_cutline(reader, "hydrate", folder, *options)
    with Archive(reader) as archive:
        assert len(archive.photos()) == count, ours.output

    theirs = img2dataset(given, photos, SAME_JOB | {"number_sample_per_shard": math.ceil(count / 2)})
    yield Row("`cutline hydrate`", size, ours, "img2dataset", theirs, given.pick(None, Target(faster=0.8)))


def img2dataset(given: Given, photos: pd.DataFrame, options: Mapping[str, object]) -> Timing:
    table, folder = given.scratch / "urls.parquet", given.scratch / "img2dataset"
    photos.to_parquet(table)
    os.sync()
    timing = given.timed_peer(PEER, table, folder, json.dumps(options))
    assert sum(json.loads(path.read_text())["successes"] for path in folder.glob("*_stats.json")) == len(
        photos
    )
    shutil.rmtree(folder)
    return timing
