"""Caption analysis beside stock spaCy on the same cores, and a rebuild from the cache.

    python -m speed.captions CAPTIONS.csv [--size 56117] [--stock-size N]

The input is synthetic: the file's `caption` column, repeated with a serial number that makes each row new.
"""

import argparse
import csv
import random
import tempfile
from itertools import cycle, islice
from pathlib import Path

import joblib
import spacy
from joblib.externals.loky import get_reusable_executor

from cutline.dataset.captions import CaptionSettings, analyze_cached, caption_vocabularies
from cutline.dataset.captions.model import find_model
from speed.timing import Timing, timed

MIN_COUNTS = {"entire-caption": 50, "first-sentence": 50, "named-entity": 10}


def synthetic(path: Path, size: int) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        captions = [row["caption"] for row in csv.DictReader(file)]
    random.Random(0).shuffle(captions)
    return [f"{caption} {100_000 + serial}" for serial, caption in enumerate(islice(cycle(captions), size))]


def stock(captions: list[str], cores: int, only_ner: bool) -> None:
    nlp = spacy.load(find_model(CaptionSettings()).folder, enable=["ner"] if only_ner else [])
    for doc in nlp.pipe(captions, n_process=cores):
        _ = doc.ents


def report(name: str, timing: Timing, count: int) -> None:
    each = f"{timing.wall / count * 1e3:.3f} ms wall, {timing.cpu / count * 1e3:.3f} ms CPU a caption"
    print(f"{name:<34}{count:>8,} captions {timing.wall:7.1f} s   {each}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", type=Path)
    parser.add_argument("--size", type=int, default=56_117)
    parser.add_argument("--stock-size", type=int, help="captions for stock spaCy; by default as many")
    arguments = parser.parse_args()
    captions, cores = synthetic(arguments.captions, arguments.size), joblib.cpu_count()
    fewer = captions[: arguments.stock_size]
    print(f"{cores} cores; every time includes loading the model")

    with tempfile.TemporaryDirectory() as workspace:

        def build() -> None:
            is_train = [2 * row < len(captions) for row in range(len(captions))]
            caption_vocabularies(analyze_cached(workspace, captions), is_train, MIN_COUNTS)

        def cold() -> None:
            build()
            get_reusable_executor().shutdown()  # workers' CPU time counts once they have ended

        ours = timed(cold)
        report("Cutline, cold, with vocabularies", ours, len(captions))
        report("Cutline, cached, with vocabularies", timed(build), len(captions))

    for name, only_ner in (("stock nlp.pipe", False), ("stock nlp.pipe, NER alone", True)):
        theirs = timed(lambda only_ner=only_ner: stock(fewer, cores, only_ner))
        report(name, theirs, len(fewer))
        scale = len(captions) / len(fewer)
        wall, cpu = scale * theirs.wall / ours.wall, scale * theirs.cpu / ours.cpu
        print(f"  Cutline is {wall:.1f}x as fast by wall time, {cpu:.1f}x by CPU time")


if __name__ == "__main__":
    main()
