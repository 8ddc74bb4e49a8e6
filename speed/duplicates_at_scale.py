"""How the search for candidate pairs grows, up to ten times a synthetic archive's size.

python -m speed.duplicates_at_scale WORKSPACE MANIFEST CAPTIONS [--photos 56117]

Signatures of the archive's photos as they would be mirrored, inverted and turned stand in for further photos.
"""

import itertools
import time
import tracemalloc

import numpy as np

from cutline.dataset.archive import Archive
from cutline.dataset.releases.candidates import candidate_pairs
from cutline.dataset.releases.duplicates import signatures_of
from cutline.dataset.releases.keypoints import FREQUENCIES, SAMPLES, SPOT, SPOTS
from speed.synthetic import archive_from_arguments


def variant(table: np.ndarray, turned: bool, inverted: bool, flipped: bool, mirrored: bool) -> np.ndarray:
    """Mirroring a patch changes the sign of its odd frequencies, and turning it swaps the two directions."""
    down, across = np.divmod(FREQUENCIES, SAMPLES)
    changed = table.copy()
    bits = np.unpackbits(table["code"].copy().view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
    bits ^= ((inverted + flipped * down + mirrored * across) % 2).astype(np.uint8)
    changed["y"], changed["x"] = np.abs(flipped - table["y"]), np.abs(mirrored - table["x"])
    if turned:
        bits = bits.take(np.abs((across * SAMPLES + down)[:, None] - FREQUENCIES).argmin(axis=1), axis=1)
        changed["y"], changed["x"] = changed["x"].copy(), changed["y"].copy()
    changed["code"] = np.packbits(bits, axis=1, bitorder="little").view("<u8").reshape(table.shape)
    return changed


def main() -> None:
    workspace = archive_from_arguments(__doc__)
    with Archive(workspace) as archive:
        signatures, _ = signatures_of(workspace, dict(archive.db.execute("SELECT sha256, size FROM files")))
    table = np.frombuffer(b"".join(signatures.values()), SPOT).reshape(-1, SPOTS)
    ways = itertools.islice(itertools.product((False, True), repeat=4), 10)
    tables = [variant(table, *way) for way in ways]
    print(f"{'photos':>9}{'CPU s':>8}{'peak MB':>9}{'pairs to compare':>18}")
    for count in (1, 3, 10):
        joined = np.concatenate(tables[:count])
        tracemalloc.start()
        started = time.process_time()
        pairs = candidate_pairs(joined)
        seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{len(joined):>9,}{seconds:>8.1f}{peak:>9.0f}{len(pairs):>18,}")


if __name__ == "__main__":
    main()
