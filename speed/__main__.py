"""Time Cutline beside its baselines and peers: see docs/speed.md."""

import argparse
import hashlib
import json
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from speed.harness.given import SIZES, Given, column, demo_manifest
from speed.harness.page import figures_path, write_page
from speed.harness.rows import MISSED
from speed.harness.topics import FOLDER, Topic, find_topics, run_topic


def absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()  # not resolved, since an environment's Python is a link


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m speed", description=__doc__)
    add, root = parser.add_argument, FOLDER.parent
    add("topics", nargs="*", help="default: all")
    add("--size", choices=SIZES, help="default: both")
    add("--photos", type=absolute, help="a CSV file with the columns image and caption; default: the demo's")
    add("--captions", type=absolute, help="a CSV file with the column caption; default: those of the photos")
    add("--pages", type=absolute, help="a folder of saved articles; default: synthetic ones")
    add("--work", type=absolute, default=root / "speed-work", help="keeps large inputs and the last figures")
    add("--peers", type=absolute, default=root / ".venv-peers/bin/python", help="the peers' Python")
    add("--write", type=absolute, metavar="PAGE", help="time nothing: write the last figures into this page")
    return parser


def measure(topics: list[Topic], options: argparse.Namespace) -> list[str]:
    """Run each topic at each size, and name the runs that failed."""
    photos = options.photos or demo_manifest(options.work / "demo")
    captions = options.captions or photos
    data = (
        f"made from {len(column(photos, 'image')):,} photos and {len(column(captions, 'caption')):,} captions"
    )
    data = f"inputs {data}" + ("" if options.photos else " (the demo's synthetic photos)")
    kept = options.work / hashlib.sha256(photos.read_bytes() + captions.read_bytes()).hexdigest()[:12]
    kept.mkdir(parents=True, exist_ok=True)
    failed, missed, began = [], [], time.monotonic()
    for topic, size in product(topics, [options.size] if options.size else SIZES):
        print(f"{topic.name}, {size}", flush=True)
        figures, start = figures_path(options.work, topic, size), time.monotonic()
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=options.work) as scratch:
            given = Given(size, photos, captions, options.pages, kept, Path(scratch), options.peers)
            if run_topic(topic, given, data, figures):
                missed += [row for row in json.loads(figures.read_text())["rows"] if MISSED in row["target"]]
            else:
                failed.append(f"{topic.name} ({size})")
        print(f"  {time.monotonic() - start:.0f} s in all", flush=True)
    print(f"The run took {(time.monotonic() - began) / 60:.0f} minutes.")
    for row in missed:
        print(f"Below its target: {row['work']}, {row['input']}: {row['target']}")
    return failed


def main(argv: list[str] | None = None, folder: Path = FOLDER) -> None:
    parser, known = arguments(), find_topics(folder)
    options = parser.parse_args(argv)
    names = " ".join(options.topics).replace(",", " ").split() or list(known)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no topic '{unknown[0]}'; there are {', '.join(known)}")
    topics = [known[name] for name in names]
    try:
        if options.write:
            write_page(options.write, topics, options.work)
        elif failed := measure(topics, options):
            sys.exit(f"Failed: {', '.join(failed)}")
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
