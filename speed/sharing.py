"""Exporting and hydrating.

The release is built from a synthetic archive, and exports are beside a bare copy of its files. For `hydrate`,
its photos are served from loopback with no delay, by a process on the same cores. Whole commands are timed.

img2dataset gets the cheapest of the settings that were tried for the same job: 2 processes with a shard each,
4 threads, the original bytes in Parquet files, SHA-256 verified, and no EXIF. It reads no robots.txt and does
not wait for the disk, both of which `hydrate` does. By default it also resizes each photo and verifies
nothing; at the large size that run takes a tenth of the photos, and its time beyond that of a one-photo run
is multiplied by ten.
"""

import json
import math
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from joblib.externals.loky import get_reusable_executor

from cutline.common.files import file_sha256
from cutline.crawler import fetch_wanted
from cutline.dataset import Archive, Release, export, load
from cutline.dataset.hydration import Hydration
from cutline.dataset.releases import release_names
from speed.crawl import extrapolated
from speed.harness import Given, Row, Target
from speed.newswire import photo_host
from speed.synthetic import make_archive
from speed.timing import Timing, timed, timed_cutline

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
    copied = timed(partial(shutil.copytree, release.workspace.archive / "photos", root / "copy"))
    shutil.rmtree(root / "copy")
    for format in ("imagefolder", "webdataset", "csv"):
        timing = timed(partial(export, release, root / format, format))
        shutil.rmtree(root / format)
        yield Row(f"`export` as {format}", size, timing, "copying the files", copied)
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
    again = timed_cutline(reader, "hydrate", folder, *options)

    theirs = img2dataset(given, photos, SAME_JOB | {"number_sample_per_shard": math.ceil(count / 2)})
    rates = f"{count / ours.wall:,.0f} photos a second against {count / theirs.wall:,.0f}"
    target = Target(faster=0.8)
    yield Row(
        "`cutline hydrate`", size, ours, "img2dataset, same job", theirs, given.pick(None, target), rates
    )

    plain = photos.drop(columns="sha256")
    default = img2dataset(given, sample := plain[: given.pick(count, count // 10)], {})
    if given.large:
        default = extrapolated(img2dataset(given, plain[:1], {}), default, count / len(sample))
    yield Row("`cutline hydrate`", size, ours, "img2dataset, default settings", default)
    yield Row("`cutline hydrate`, nothing absent", size, again)

    workspace = given.scratch / "in-process"
    source = Hydration(workspace, folder).source
    yield Row(
        "`fetch_wanted`",
        size,
        timed(partial(fetch_wanted, workspace, delay=0, allow=["127.0.0.1"], source=source)),
    )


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
