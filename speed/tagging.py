"""The whole `annotate` command on one photo, and queries on an index of many. WORKSPACE has a trained model.

The index is real, and is built from synthetic photos: tiny pictures of random colours.
"""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from cutline.benchmark import SearchIndex, load_model
from speed.timing import timed, timed_command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--photos", type=int, default=100_000)
    options = parser.parse_args()
    model, random = load_model(options.workspace), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "cutline.cli", "-C", scratch]
        runs = []
        for _ in range(5):
            shutil.rmtree(Path(scratch, "cache"), ignore_errors=True)
            runs.append(timed_command(*command, "annotate", options.photo, "--model", model.path).wall)
        print(f"annotate, one new photo: {np.median(runs):.2f} s (median of {len(runs)})")

        (folder := Path(scratch, "photos")).mkdir()
        for number in range(options.photos):
            Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).save(folder / f"{number}.bmp")
        index = SearchIndex(scratch, folder=folder, model=model)
        print(f"indexing {options.photos:,} photos: {timed(index.update).wall:.0f} s")
        for size in (1, 3):
            queries = [" ".join(random.choice(model.terms, size, replace=False)) for _ in range(20)]
            slowest = max(timed(partial(index.query, query)).wall for query in queries)
            print(f"the slowest of {len(queries)} queries of {size} words: {slowest * 1000:.0f} ms")
        whole = timed_command(*command, "search", model.terms[0], "--folder", folder, "--model", model.path)
        print(f"the whole search command, which checks every file for changes: {whole.wall:.1f} s")


if __name__ == "__main__":
    main()
