"""Near-duplicates.

Grouping reads the given photos. The perceptual hash is cheaper, but misses most crops. For the search, 250
photos and three synthetic copies of each are hidden among synthetic signatures.
"""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

from cutline.common.workspace import Workspace
from cutline.dataset.archive import Archive
from cutline.dataset.duplicates.candidates import candidate_pairs
from cutline.dataset.duplicates.index import pixels_of, updated_index
from cutline.dataset.duplicates.keypoints import signature, thumbnail
from cutline.dataset.duplicates.overlay import same_photo
from speed.alterations import cropped, cropped_to_a_corner, resized_and_recompressed
from speed.duplicates import cutline_grouping, perceptual_hash_groups
from speed.harness import Given, Row, Target
from speed.synthetic_large import LARGEST, stand_in_archive
from speed.timing import timed

COPIES = {
    "resizes": (resized_and_recompressed, 0.99),
    "crops": (cropped, 0.9),
    "corners": (cropped_to_a_corner, 0.9),
}


def rows(given: Given) -> Iterator[Row]:
    files = [path.read_bytes() for path in given.photo_paths()[: given.pick(100, 5_000)]]
    ours = timed(lambda: cutline_grouping(Workspace(given.scratch))(files))
    theirs = timed(lambda: perceptual_hash_groups(files))
    yield Row("grouping copies", f"{len(files):,} photos", ours, "perceptual hash", theirs)
    yield _search(given, files[1::2][:250], given.pick(5_600, LARGEST))


def _search(given: Given, originals: list[bytes], photos: int) -> Row:
    chance, images = (
        np.random.default_rng(0),
        [Image.open(io.BytesIO(one)).convert("RGB") for one in originals],
    )
    files = originals + [alter(image, chance) for alter, _ in COPIES.values() for image in images]
    files = [pixels_of(data) for data in files]
    hidden, others = (
        np.array([signature(thumbnail(one)) for one in files]),
        _signatures(stand_in_archive(given, photos)),
    )
    table, found = np.concatenate([hidden[: len(images)], others, hidden[len(images) :]]), []
    timing = timed(lambda: found.append(candidate_pairs(table)))

    pairs = {(a, b - len(others)) for a, b, _ in found[0].tolist()}
    copies = [(copy % len(images), copy) for copy in range(len(images), len(files))]
    joined = [(a, b) in pairs and same_photo(files[a], files[b], hidden[a], hidden[b]) for a, b in copies]
    shares = dict(zip(COPIES, np.reshape(joined, (len(COPIES), -1)).mean(axis=1).tolist(), strict=True))
    aims = {f"{least:.0%} of {kind}": shares[kind] >= least for kind, (_, least) in COPIES.items()}
    said = ", ".join(f"{share:.1%} of {kind}" for kind, share in shares.items())
    size, target = f"{photos:,} photos", Target(also=aims)
    return Row("searching an archive for copies", size, timing, target=target, note=f"finds {said}")


def _signatures(workspace: Workspace) -> np.ndarray:
    with Archive(workspace) as archive:
        return updated_index(workspace, archive.photos()["sha256"].unique().tolist()).views["spots"]
