"""A large synthetic archive, for timing only: `python -m speed.synthetic WORKSPACE MANIFEST CAPTIONS`.

Each photo is a blend of two of the user's, mirrored and shifted at random, so it has the size and the detail
of a press photo. Each caption is one of the user's with a word replaced. Words and pictures are unrelated.
"""

import argparse
import hashlib
import json
import random
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from cutline.dataset.archive import Archive, Sighting, StoredFile, photo_path
from cutline.dataset.cache import map_batches
from cutline.dataset.images import PhotoInfo, open_photo
from cutline.dataset.workspace import Workspace
from speed.alterations import cropped, encoded

PAPER_PHOTOS = 56_117
DAYS = 28
FIRST_DAY = datetime(2024, 2, 1, tzinfo=UTC)
LAST_DAY: date = (FIRST_DAY + timedelta(DAYS - 1)).date()  # `build --until` this leaves out the extra day
RESENT_EVERY = 50
MAX_LAYERS = 600


def make_archive(
    root: Path, manifest: Path, captions: Path, photos: int = PAPER_PHOTOS, side: int = 512
) -> Workspace:
    """A workspace with `photos` distinct photos over four weeks, and one more day at the same rate.

    Besides those, one photo in RESENT_EVERY is sent again, cropped. A second call reuses the workspace.
    """
    workspace = Workspace(root)
    recipe = json.dumps(
        {"manifest": str(manifest), "captions": str(captions), "photos": photos, "side": side}
    )
    marker = workspace.root / "synthetic.json"
    if marker.exists() and marker.read_text() == recipe:
        return workspace
    if workspace.archive.exists():
        raise SystemExit(f"{root} holds another archive, or an unfinished one; name a new folder")

    paths = [manifest.parent / image for image in pd.read_csv(manifest)["image"][:MAX_LAYERS]]
    layers = np.array([_layer(path, (side, side * 2 // 3)) for path in paths])
    texts = _distinct_captions(pd.read_csv(captions)["caption"].dropna().tolist())
    work, numbers = partial(_write_photos, workspace, layers), range(photos + photos // DAYS)
    with Archive(workspace, create=True) as archive:
        for batch in map_batches(
            work, numbers, description="Making photos", batch_size=500, prefer="threads"
        ):
            with archive.transaction():
                for number, files in batch:
                    for copy, file in enumerate(files):
                        sighting = Sighting(
                            source="synthetic",
                            image_url=f"https://photos.example/{number}-{copy}.jpg",
                            page_url=f"https://news.example/{number}",
                            caption=next(texts),
                            published=FIRST_DAY + timedelta(DAYS * number / photos),
                        )
                        archive.add(file, sighting)
    marker.write_text(recipe)
    return workspace


def _layer(path: Path, size: tuple[int, int]) -> np.ndarray:
    """A photo at half brightness, its tones spread out so that neither half of a blend hides the other."""
    image = ImageOps.fit(Image.fromarray(open_photo(path)), size)
    return np.asarray(ImageOps.autocontrast(image)) // 2


def _write_photos(
    workspace: Workspace, layers: np.ndarray, numbers: Sequence[int]
) -> list[tuple[int, list[StoredFile]]]:
    written = []
    for number in numbers:
        chance = np.random.default_rng(number)
        one, other = (
            np.roll(layers[index, :: chance.choice([1, -1])], chance.integers(layers.shape[1:3]), (0, 1))
            for index in chance.choice(len(layers), 2, replace=False)
        )
        image = Image.fromarray(one + other)
        image = ImageOps.mirror(image) if chance.random() < 0.5 else image
        versions = [encoded(image, 90), *([cropped(image, chance)] if number % RESENT_EVERY == 0 else [])]
        written.append((number, [_write(workspace, data) for data in versions]))
    return written


def _write(workspace: Workspace, data: bytes) -> StoredFile:
    """As `Archive.store`, without waiting for the disk after each file."""
    path = photo_path(workspace, hashlib.sha256(data).hexdigest())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    with Image.open(path) as image:
        return StoredFile(path.name, len(data), PhotoInfo("JPEG", *image.size))


def _distinct_captions(captions: list[str]) -> Iterator[str]:
    chance, seen = random.Random(0), set()
    split = [words for caption in captions if (words := caption.split())]
    while True:
        words = list(chance.choice(split))
        words[chance.randrange(len(words))] = chance.choice(chance.choice(split))
        while " ".join(words) in seen:
            words.append(chance.choice(chance.choice(split)))
        seen.add(caption := " ".join(words))
        yield caption


def archive_from_arguments(description: str | None) -> Workspace:
    """The synthetic workspace that the command line describes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("workspace", type=Path, help="where the archive is made, and kept for the next run")
    parser.add_argument("manifest", type=Path, help="a CSV file with an 'image' column")
    parser.add_argument("captions", type=Path, help="a CSV file with a 'caption' column")
    parser.add_argument("--photos", type=int, default=PAPER_PHOTOS)
    parser.add_argument("--side", type=int, default=512, help="the photos' width in pixels")
    given = parser.parse_args()
    return make_archive(
        given.workspace, given.manifest.resolve(), given.captions.resolve(), given.photos, given.side
    )


if __name__ == "__main__":
    archive_from_arguments(__doc__)
