"""Synthetic archives of any size, for timing only, made from the user's photos and captions.

Each photo is a blend of two of the user's, mirrored and shifted at random, so it has the size and the detail
of a press photo. The captions are those of `synthetic_captions`. Words and pictures are unrelated.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image, ImageOps

from cutline.common.workers import map_batches
from cutline.common.workspace import Workspace
from cutline.dataset.archive import Archive, Sighting, StoredFile, photo_path
from cutline.dataset.images import PhotoInfo, open_photo, opened
from speed.alterations import cropped, encoded
from speed.harness.given import column
from speed.synthetic_captions import SyntheticCaptions

RECIPE = 3  # raised whenever the same arguments would give another archive
PAPER_PHOTOS = 56_117
DAYS = 28
FIRST_DAY = datetime(2000, 2, 1, tzinfo=UTC)  # or real captions would date their photos as old
LAST_DAY: date = (FIRST_DAY + timedelta(DAYS - 1)).date()  # one extra day follows it
RESENT_EVERY = 50
MAX_LAYERS = 600

Sent = tuple[int, list[StoredFile]]  # a photo's number, and its file with any resent copy


def make_archive(
    root: Path, manifest: Path, captions: Path, photos: int = PAPER_PHOTOS, side: int = 512
) -> Workspace:
    """A workspace with `photos` distinct photos over four weeks, and one more day at the same rate.

    Besides those, one photo in RESENT_EVERY is sent again, cropped. A second call reuses the workspace.
    """
    workspace = Workspace(root)
    with making(workspace, manifest, captions, photos, side) as is_new:
        if is_new:
            sent = write_photos(workspace, layers_of(manifest, side), range(photos + photos // DAYS))
            record(workspace, sent, SyntheticCaptions(workspace, column(captions, "caption"), photos), photos)
    return workspace


def working_copy(workspace: Workspace, root: Path) -> Workspace:
    """A workspace with the same archive and nothing else. Its photos are hard links."""
    copy = Workspace(root)
    shutil.copytree(workspace.archive / "photos", copy.archive / "photos", copy_function=os.link)
    with Archive(workspace) as archive, closing(Archive(copy, create=True)) as target:
        archive.db.backup(target.db)
    return copy


@contextmanager
def making(workspace: Workspace, *recipe: object) -> Iterator[bool]:
    """Whether the archive is still to be made. An unfinished one, or one of another recipe, is deleted."""
    wanted, marker = json.dumps([RECIPE, *map(str, recipe)]), workspace.root / "synthetic.json"
    with FileLock(workspace.root / "synthetic.lock"):
        if is_new := not marker.exists() or marker.read_text() != wanted:
            if workspace.archive.exists() and not marker.exists():
                raise FileExistsError(f"{workspace.root} holds an archive that is not synthetic")
            marker.write_text("")
            for folder in (workspace.archive, workspace.releases, workspace.cache):
                shutil.rmtree(folder, ignore_errors=True)
        yield is_new
        marker.write_text(wanted)


def record(workspace: Workspace, sent: Iterable[Sent], captions: SyntheticCaptions, photos: int) -> None:
    """Add a sighting of each file, at the rate of `photos` in four weeks. Row n has caption n."""
    files = enumerate(((number, file) for number, versions in sent for file in versions), 1)
    with Archive(workspace, create=True) as archive:
        archive.db.execute("PRAGMA cache_size = -200000")
        while batch := list(islice(files, 50_000)):
            with archive.transaction():
                for row, (number, file) in batch:
                    sighting = Sighting(
                        source="synthetic",
                        image_url=f"https://photos.example/{row}.jpg",
                        page_url=f"https://news.example/{number}",
                        caption=captions[row][0],
                        published=FIRST_DAY + timedelta(DAYS * number / photos),
                    )
                    archive.add(file, sighting)


def layers_of(manifest: Path, side: int) -> np.ndarray:
    """The user's photos at half brightness, their tones spread so that neither half of a blend hides."""
    paths = (manifest.parent / image for image in column(manifest, "image")[:MAX_LAYERS])
    images = (ImageOps.fit(Image.fromarray(open_photo(path)), (side, side * 2 // 3)) for path in paths)
    return np.array([np.asarray(ImageOps.autocontrast(image)) // 2 for image in images])


def blend(layers: np.ndarray, chance: np.random.Generator) -> Image.Image:
    one, other = (
        np.roll(layers[index, :: chance.choice([1, -1])], chance.integers(layers.shape[1:3]), (0, 1))
        for index in chance.choice(len(layers), 2, replace=False)
    )
    image = Image.fromarray(one + other)
    return ImageOps.mirror(image) if chance.random() < 0.5 else image


def write_photos(workspace: Workspace, layers: np.ndarray, numbers: Sequence[int]) -> Iterator[Sent]:
    work = partial(_write_photos, workspace, layers)
    batches = map_batches(work, numbers, description="Making photos", batch_size=500, prefer="threads")
    return chain.from_iterable(batches)


def write_file(workspace: Workspace, data: bytes, info: PhotoInfo) -> StoredFile:
    """As `Archive.store`, without waiting for the disk after each file."""
    path = photo_path(workspace, hashlib.sha256(data).hexdigest())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return StoredFile(path.name, len(data), info)


def _write_photos(workspace: Workspace, layers: np.ndarray, numbers: Sequence[int]) -> list[Sent]:
    written = []
    for number in numbers:
        chance = np.random.default_rng(number)
        image = blend(layers, chance)
        versions = [encoded(image, 90), *([cropped(image, chance)] if number % RESENT_EVERY == 0 else [])]
        written.append((number, [write_file(workspace, data, _info(data)) for data in versions]))
    return written


def _info(data: bytes) -> PhotoInfo:
    with opened(data) as image:
        return PhotoInfo("JPEG", *image.size)
