"""A synthetic archive too large to analyse, in which cached results stand in for the two linear stages.

Those are reading each photo's signature and analysing each caption. Every file and caption is distinct. One
photo in RESENT_EVERY is a real picture with a cropped copy. The others are small files whose signatures are
made of real spots, each used once. Without its cache the archive is of no use.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from cutline.common.cache import cached
from cutline.common.workers import map_batches
from cutline.common.workspace import Workspace
from cutline.dataset.archive import Archive
from cutline.dataset.captions import analyze_cached
from cutline.dataset.captions.recipe import Recipe, text_key
from cutline.dataset.duplicates.index import VIEW, pixels_of, sign, signature_cache
from cutline.dataset.duplicates.keypoints import FREQUENCIES, SAMPLES, signature, thumbnail
from cutline.dataset.images import PhotoInfo
from speed.alterations import encoded
from speed.harness.given import Given, column
from speed.synthetic import RESENT_EVERY, Sent, blend, layers_of, making, record, write_file, write_photos
from speed.synthetic_captions import SyntheticCaptions

LARGEST = 560_000
SMALL = PhotoInfo("JPEG", 96, 64)
RESENT_SIDE = 256
# Turned, inverted, flipped and mirrored. None of these is another's mirror image, which would be a copy.
SYMMETRIES = [(a, b, c and not a, c and a) for a, b, c in itertools.product((False, True), repeat=3)]
CHUNK = 50_000


def stand_in_archive(given: Given, photos: int) -> Workspace:
    """The archive of this size that all topics share."""
    return make_stand_in_archive(given.kept / f"stand-ins-{photos}", given.photos, given.captions, photos)


def make_stand_in_archive(root: Path, manifest: Path, captions: Path, photos: int = LARGEST) -> Workspace:
    """A workspace with `photos` photos over four weeks and their resent copies. A second call reuses it."""
    workspace = Workspace(root)
    texts = partial(SyntheticCaptions, workspace, column(captions, "caption"), photos)
    with making(
        workspace, manifest, captions, photos, "stand-ins", signature_cache(workspace).stem
    ) as is_new:
        if is_new:
            record(workspace, _write_photos(workspace, manifest, photos), texts(), photos)
        # A change to the rules of caption analysis gives the cache a new name, and it is filled again.
        path = Recipe.of().cache_file(workspace)
        if not (filled := path.with_suffix(".filled")).exists():
            _fill_captions(workspace, path, texts())
            filled.touch()
    return workspace


def _write_photos(workspace: Workspace, manifest: Path, photos: int) -> Iterator[Sent]:
    real = dict(write_photos(workspace, layers_of(manifest, RESENT_SIDE), range(0, photos, RESENT_EVERY)))
    hashes = [file.sha256 for files in real.values() for file in files]
    signed = map_batches(partial(sign, workspace), hashes, description="Reading photos", batch_size=128)
    fill(signature_cache(workspace), dict(zip(hashes, itertools.chain.from_iterable(signed), strict=True)))

    work, count = partial(_pictures, layers_of(manifest, SMALL.width)), math.ceil(photos / len(SYMMETRIES))
    batches = map_batches(work, range(photos, photos + count), description="Making spots", batch_size=1000)
    pictures, pool = zip(*itertools.chain.from_iterable(batches), strict=True)
    table = _dealt(np.array(pool))
    for start in range(0, photos, CHUNK):
        values = {}
        for number in range(start, min(start + CHUNK, photos)):
            if number in real:
                yield number, real[number]
                continue
            file = write_file(workspace, pictures[number % count] + number.to_bytes(8), SMALL)
            values[file.sha256] = np.array([(file.sha256, False, False, table[number])], VIEW).tobytes()
            yield number, [file]
        fill(signature_cache(workspace), values)


def _pictures(layers: np.ndarray, seeds: Sequence[int]) -> list[tuple[bytes, np.ndarray]]:
    files = (encoded(blend(layers, np.random.default_rng(seed))) for seed in seeds)
    return [(data, signature(thumbnail(pixels_of(data)))) for data in files]


def _dealt(pool: np.ndarray) -> np.ndarray:
    """The spots of `pool` (photos, SPOTS) under each symmetry, dealt out at random to as many new photos."""
    table = np.concatenate([_variant(pool, *symmetry) for symmetry in SYMMETRIES])
    chance = np.random.default_rng(0)
    for spots in table.T:
        spots[:] = spots[chance.permutation(len(spots))]
    return table


def _variant(table: np.ndarray, turned: bool, inverted: bool, flipped: bool, mirrored: bool) -> np.ndarray:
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


def _fill_captions(workspace: Workspace, path: Path, captions: SyntheticCaptions) -> None:
    analyze_cached(workspace, [""])  # which every build asks for
    with Archive(workspace) as archive:
        rows = archive.db.execute("SELECT row, caption FROM sightings")
        while chunk := rows.fetchmany(CHUNK):
            fill(path, {text_key(caption): captions[row][1].to_bytes() for row, caption in chunk})


def fill(path: Path, values: Mapping[str, bytes]) -> None:
    for _ in cached(path, list, values, description="Filling the cache", batch_size=CHUNK, local=True):
        pass
