"""Measure the search for near-duplicates on altered copies of real photos, beside a perceptual hash.

python -m speed.duplicates MANIFEST [--rows odd] [--seed 1]

Each kind of copy is searched for in an archive that holds all the photos and that kind's copies.
"""

import argparse
import hashlib
import io
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.fft import dctn
from scipy.sparse.csgraph import connected_components

from cutline.common.workspace import Workspace
from cutline.dataset.archive import photo_path
from cutline.dataset.duplicates.grouping import survey
from speed.alterations import ALTERATIONS

ROWS = {"even": slice(0, None, 2), "odd": slice(1, None, 2), "all": slice(None)}
PHASH_BITS = 10  # a common threshold

Grouping = Callable[[list[bytes]], list[int]]


def perceptual_hash_groups(files: list[bytes]) -> list[int]:
    """The usual recipe: 64 bits from the DCT of a 32 by 32 thumbnail, and every pair compared."""
    bits = []
    for data in files:
        grey = Image.open(io.BytesIO(data)).convert("L").resize((32, 32), Image.Resampling.LANCZOS)
        low = np.asarray(dctn(np.asarray(grey, float)))[:8, :8].ravel()
        bits.append(low > np.median(low))
    codes = np.packbits(bits, axis=1).view(np.uint64)
    return connected_components(np.bitwise_count(codes ^ codes.T) <= PHASH_BITS)[1].tolist()


def cutline_grouping(workspace: Workspace) -> Grouping:
    def groups(files: list[bytes]) -> list[int]:
        hashes = [hashlib.sha256(data).hexdigest() for data in files]
        for sha256, data in zip(hashes, files, strict=True):
            if not (path := photo_path(workspace, sha256)).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        distinct = list(dict.fromkeys(hashes))
        numbers = survey(workspace, distinct, distinct).groups
        return [numbers[sha256] for sha256 in hashes]

    return groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="a CSV file with an 'image' column")
    parser.add_argument(
        "--rows", choices=ROWS, default="odd", help="which photos to alter; tuning used the even"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kinds", nargs="*", help="only the alterations with these names")
    given = parser.parse_args()
    names = pd.read_csv(given.manifest)["image"].tolist()
    originals = [(given.manifest.parent / name).read_bytes() for name in names]
    chosen, random = range(len(names))[ROWS[given.rows]], np.random.default_rng(given.seed)

    with tempfile.TemporaryDirectory() as folder:
        methods = {"pHash": perceptual_hash_groups, "Cutline": cutline_grouping(Workspace(folder))}
        for label, method in methods.items():
            groups = method(originals)
            sizes = Counter(groups)
            joined = sorted(
                (group, name) for group, name in zip(groups, names, strict=True) if sizes[group] > 1
            )
            print(
                f"{label}: {len(joined)} of {len(names)} unaltered photos joined to another",
                *joined[:8],
                sep="\n  ",
            )

        print(f"\n{len(chosen)} copies of each kind: share found, and photos newly joined to another")
        before = {label: len(set(method(originals))) for label, method in methods.items()}
        for alter in (one for one in ALTERATIONS if not given.kinds or one.__name__ in given.kinds):
            copies = [alter(Image.open(io.BytesIO(originals[row])).convert("RGB"), random) for row in chosen]
            print(f"{alter.__name__:<26}", end="")
            for label, method in methods.items():
                groups = method(originals + copies)
                found = np.mean([groups[row] == groups[len(names) + n] for n, row in enumerate(chosen)])
                print(f"{label:>10} {found:6.1%} {before[label] - len(set(groups[: len(names)])):3}", end="")
            print(flush=True)


if __name__ == "__main__":
    main()
