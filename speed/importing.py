"""Importing.

The given photos are repeated, each file made distinct. The plain script hashes a photo, decodes it, writes
it durably and commits a row to SQLite. On the large input it takes a fifth of the photos, and is scaled.
"""

import csv
import hashlib
import itertools
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from PIL import Image

from cutline.common.files import write_atomically
from speed.harness import Given, Row, Target
from speed.harness.given import column
from speed.timing import Timing, timed, timed_cutline


def rows(given: Given) -> Iterator[Row]:
    count, sample = given.pick((500, 500), (20_000, 4_000))
    size, root = f"{count:,} photos", given.scratch
    manifest = make_input(given, root / "input", range(count))
    plain = timed(lambda: _plain_import(manifest, root / "plain", sample)).scaled(count / sample)
    ours = timed_import(root / "first", manifest, count)
    rate, target = f"{count / ours.wall:,.0f} photos a second", given.pick(None, Target(faster=2))
    yield Row("`cutline import` of a manifest", size, ours, "plain script", plain, target, rate)


def timed_import(workspace: Path, path: Path, new: int) -> Timing:
    """One import, which must add `new` photos."""
    os.sync()  # an import waits for the disk, and would wait for whatever was written before it
    timing = timed_cutline(workspace, "import", path)
    assert f": {new:,} added" in timing.output, timing.output
    return timing


def make_input(given: Given, folder: Path, numbers: range) -> Path:
    """A manifest and its photos, which differ from those of any other numbers."""
    folder.mkdir()
    photos, captions = (
        itertools.cycle(given.photo_paths()),
        itertools.cycle(column(given.captions, "caption")),
    )
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "caption", "published"])
        for number, photo, caption in zip(numbers, photos, captions, strict=False):
            (folder / f"{number}.jpg").write_bytes(photo.read_bytes() + b"%d" % number)
            writer.writerow([f"{number}.jpg", caption, date(2024, 1, 1) + timedelta(number % 28)])
    os.sync()  # or the first to flush would pay for these writes
    return folder / "manifest.csv"


def _plain_import(manifest: Path, target: Path, count: int) -> None:
    target.mkdir()
    with manifest.open(encoding="utf-8", newline="") as file, closing(sqlite3.connect(target / "rows")) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE photos (a, b, c)"
        )
        for row in itertools.islice(csv.DictReader(file), count):
            path = manifest.parent / row["image"]
            data = path.read_bytes()
            sha256 = hashlib.sha256(data).hexdigest()
            write_atomically(target / sha256[:2] / sha256, data)
            with Image.open(path) as image, db:
                image.load()
                db.execute("INSERT INTO photos VALUES (?, ?, ?)", (sha256, row["caption"], row["published"]))
