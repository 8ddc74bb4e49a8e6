"""Embedding photos.

From file to vector on all cores, with the weights loaded, beside the stock transformers processor and model
in batches of 8. The stock path is timed on 32 photos at most, and scaled.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from cutline.benchmark.fitting.inputs import EMBEDDINGS, load_inputs
from cutline.common.workspace import Workspace
from cutline.models.features.encoder import DINOV2, SIGLIP
from speed.harness import Given, Row, Target
from speed.timing import timed

STOCK_BATCH, STOCK_PHOTOS = 8, 32


def stock(processor: Any, model: Any, paths: list[Path]) -> None:
    for start in range(0, len(paths), STOCK_BATCH):
        images = [Image.open(path).convert("RGB") for path in paths[start : start + STOCK_BATCH]]
        with torch.inference_mode():
            getattr(model, "get_image_features", model)(**processor(images=images, return_tensors="pt"))


def ours(name: str, paths: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        load_inputs(EMBEDDINGS + name, Workspace(folder), list(map(str, paths)), paths)


def rows(given: Given) -> Iterator[Row]:
    paths = given.photo_paths()[: given.pick(STOCK_BATCH, 96)]
    sample, target = paths[:STOCK_PHOTOS], given.pick(None, Target(faster=2))
    for name in (DINOV2, SIGLIP):
        baseline = partial(stock, AutoImageProcessor.from_pretrained(name), AutoModel.from_pretrained(name))
        baseline(paths[:2])
        ours(name, paths[:2])
        theirs = timed(partial(baseline, sample)).scaled(len(paths) / len(sample))
        del baseline
        cost = timed(partial(ours, name, paths))
        rate = f"{len(paths) / cost.wall:.1f} a second"
        yield Row(f"`{name}`", f"{len(paths)} photos", cost, "transformers", theirs, target, rate)
