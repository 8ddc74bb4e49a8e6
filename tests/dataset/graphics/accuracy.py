"""Scores the detector of graphics on model-labelled real pictures.

    python -m tests.dataset.graphics.accuracy DATA [test|dev]

DATA holds the folders that `labels.csv` names. It lists the pictures that are a `graphic`, with their kinds,
and those that are `mixed`: drawings, renderings, and photographs under large lettering. The rest are photos.
"""

import argparse
import zlib
from pathlib import Path

import pandas as pd

from cutline.dataset.graphics import MIN_SIDE, is_graphic
from cutline.dataset.images import open_photo


def labelled(data, paths):
    """The `picture`, `label` and `kind` of each of `paths`."""
    labels = pd.read_csv(Path(__file__).with_name("labels.csv"), index_col="file")
    found = labels.reindex([path.relative_to(data).as_posix() for path in paths])
    return found.fillna({"label": "photo", "kind": ""}).assign(picture=list(paths))


def headlines(data, sample):
    """Half of the publishers are `dev` and the rest `test`, so that no house style is in both."""
    rows = pd.read_csv(data / "news-headlines/manifest.csv")
    rows = rows.loc[[("dev", "test")[zlib.crc32(source.encode()) % 2] == sample for source in rows["source"]]]
    paths = [data / "news-headlines" / image for image in rows["image"]]
    return labelled(data, paths).assign(publisher=rows["source"].to_numpy())


def score(pictures):
    """For each label and kind, how many pictures are left out, and of how many."""
    verdicts = pictures["picture"].map(lambda path: is_graphic(open_photo(path, min_side=MIN_SIDE)))
    return verdicts.groupby([pictures["label"], pictures["kind"]]).agg(left_out="sum", of="size")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sample", nargs="?", default="test")
    arguments = parser.parse_args()
    print(score(headlines(arguments.data, arguments.sample)))
