"""Scores the detector of graphics on model-labelled real pictures.

    python -m tests.dataset.graphics.accuracy DATA [test|dev]

DATA holds the folders that `labels.csv` names. It lists the pictures that are a `graphic`, and those that are
`mixed` and not scored: drawings, renderings, and photographs under large lettering. All others are photos.
"""

import argparse
import csv
import zlib
from collections import Counter
from pathlib import Path

from cutline.dataset.graphics import MIN_SIDE, is_graphic
from cutline.dataset.images import open_photo


def labelled(data, paths):
    """(path, label) for each of `paths`."""
    with Path(__file__).with_name("labels.csv").open(newline="") as file:
        labels = {data / row["file"]: row["label"] for row in csv.DictReader(file)}
    return [(path, labels.get(path, "photo")) for path in paths]


def headlines(data, sample):
    """Half of the publishers are `dev` and the rest `test`, so that no house style is in both."""
    with (data / "news-headlines/manifest.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if ("dev", "test")[zlib.crc32(row["source"].encode()) % 2] == sample
        ]
    return labelled(data, [data / "news-headlines" / row["image"] for row in rows])


def score(pictures):
    """For each label, how many pictures are called graphics, and of how many."""
    called = Counter(label for path, label in pictures if is_graphic(open_photo(path, min_side=MIN_SIDE)))
    return {label: (called[label], count) for label, count in Counter(label for _, label in pictures).items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sample", nargs="?", default="test")
    arguments = parser.parse_args()
    for label, (called, count) in score(headlines(arguments.data, arguments.sample)).items():
        print(f"{label}: {called} of {count} left out ({called / count:.1%})")
