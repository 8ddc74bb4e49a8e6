"""Import beside a plain script and the bare copy: `python -m speed.importing MANIFEST`.

The input is synthetic: the manifest's photos and captions, repeated, each file made distinct by a trailer.
"""

import argparse
import csv
import hashlib
import itertools
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from PIL import Image

from cutline.dataset import import_path
from cutline.dataset.files import write_atomically
from speed.timing import timed


def make_input(manifest: Path, folder: Path, count: int) -> Path:
    folder.mkdir()
    with manifest.open(encoding="utf-8", newline="") as file:
        rows = itertools.islice(itertools.cycle(list(csv.DictReader(file))), count)
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "caption", "published"])
        for number, row in enumerate(rows):
            (folder / f"{number}.jpg").write_bytes(
                (manifest.parent / row["image"]).read_bytes() + b"%d" % number
            )
            writer.writerow([f"{number}.jpg", row["caption"], date(2024, 1, 1) + timedelta(number % 28)])
    return folder / "manifest.csv"


def plain_import(manifest: Path, target: Path, *, check: bool) -> None:
    """Hash and durably write one photo at a time, and with `check` also decode it and record its row."""
    target.mkdir()
    with manifest.open(encoding="utf-8", newline="") as file, closing(sqlite3.connect(target / "rows")) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE photos (a, b, c)"
        )
        for row in csv.DictReader(file):
            path = manifest.parent / row["image"]
            data = path.read_bytes()
            sha256 = hashlib.sha256(data).hexdigest()
            write_atomically(target / sha256[:2] / sha256, data)
            if check:
                with Image.open(path) as image, db:
                    image.load()
                    db.execute(
                        "INSERT INTO photos VALUES (?, ?, ?)", (sha256, row["caption"], row["published"])
                    )


def print_rates(steps: dict[str, Callable[[], object]], count: int) -> None:
    print(f"{count:,} synthetic photos\n{'':34}{'photos/s':>10}{'CPU ms/photo':>14}")
    for label, step in steps.items():
        timing = timed(step)
        print(f"{label:34}{count / timing.wall:10,.0f}{1000 * timing.cpu / count:14.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="a CSV file with the columns image and caption")
    parser.add_argument("--photos", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root, count = Path(name), arguments.photos
        manifest = make_input(arguments.manifest, root / "input", count)
        steps: dict[str, Callable[[], object]] = {
            "hash and write only, one thread": lambda: plain_import(manifest, root / "copy", check=False),
            "plain script": lambda: plain_import(manifest, root / "plain", check=True),
            "import a manifest": lambda: import_path(root / "a", manifest),
            "import it again": lambda: import_path(root / "a", manifest),
            "merge the workspace": lambda: import_path(root / "b", root / "a"),
            "merge it again": lambda: import_path(root / "b", root / "a"),
        }
        print_rates(steps, count)


if __name__ == "__main__":
    main()
