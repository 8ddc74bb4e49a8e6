"""The demo and the reproduction.

The demo publishes its own synthetic photos. `reproduce` runs on blends of the given photos at Corel5k's
size, with 4 random keywords each.
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from speed.harness import Given, Row, Target
from speed.stand_ins import labels
from speed.synthetic import blend, layers_of
from speed.timing import timed_cutline


def keyword_manifest(given: Given, photos: int, words: int) -> Path:
    layers, table = layers_of(given.photos, 192), [("image", "keywords", "split")]
    for number, terms in enumerate(labels(photos, words, each=4).tolil().rows):
        blend(layers, np.random.default_rng(number)).save(given.scratch / f"{number}.jpg")
        table.append(
            (f"{number}.jpg", ";".join(f"w{term}" for term in terms), "train" if number % 10 else "test")
        )
    with (manifest := given.scratch / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(table)
    return manifest


def rows(given: Given) -> Iterator[Row]:
    if not given.large:  # it has one size
        yield Row(
            "`cutline demo`", "", timed_cutline(given.scratch / "demo", "demo"), target=Target(seconds=60)
        )
    photos, words = given.pick((200, 30), (2000, 260))
    manifest = keyword_manifest(given, photos, words)
    reproduction = timed_cutline(given.scratch / "reproduction", "reproduce", manifest)
    yield Row("`cutline reproduce`", f"{photos:,} photos", reproduction)
