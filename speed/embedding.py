"""Embedding photos.

From file to vector on all cores, with the weights loaded. One peer is stock transformers in batches of 8,
timed on 16 photos at most and scaled; the cosine is the lowest with its vectors. The other is the same model
in OpenVINO, tuned for throughput. `SearchIndex.update` also checks each file, reads its caption and writes
the index. Its large photos are the given ones, enlarged to 24 megapixels.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import normalize
from transformers import AutoImageProcessor, AutoModel

from cutline.benchmark import SearchIndex
from cutline.benchmark.fitting.inputs import EMBEDDINGS, load_inputs
from cutline.common.workspace import Workspace
from cutline.models.features.encoder import DINOV2, SIGLIP
from cutline.models.features.towers import Tower
from speed.harness import Given, Row, Target
from speed.timing import timed

STOCK_BATCH, STOCK_PHOTOS, LARGE_PHOTOS = 8, 16, 32


def pixels(processor: Any, paths: list[Path]) -> torch.Tensor:
    return processor([Image.open(path).convert("RGB") for path in paths], return_tensors="pt")["pixel_values"]


def stock(processor: Any, model: Tower, paths: list[Path], vectors: list[np.ndarray]) -> None:
    for start in range(0, len(paths), STOCK_BATCH):
        with torch.inference_mode():
            vectors.extend(normalize(model(pixels(processor, paths[start : start + STOCK_BATCH]))).numpy())


def openvino_queue(model: Tower, example: torch.Tensor) -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    import openvino

    with torch.no_grad():
        converted = openvino.convert_model(model, example_input=example, input=list(example.shape))
    compiled = openvino.compile_model(converted, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
    return openvino.AsyncInferQueue(compiled)


def queued(processor: Any, queue: Any, paths: list[Path]) -> None:
    for path in paths:
        queue.start_async(pixels(processor, [path]).numpy())
    queue.wait_all()


def ours(name: str, paths: list[Path]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        return load_inputs(EMBEDDINGS + name, Workspace(folder), list(map(str, paths)), paths)


def indexing(given: Given, processor: Any, model: Tower, paths: list[Path]) -> Iterator[Row]:
    (small := given.scratch / "small").mkdir()
    (large := given.scratch / "large").mkdir()
    for number, path in enumerate(paths):
        shutil.copy(path, small / f"{number}{path.suffix}")
    for number, path in enumerate(paths[:LARGE_PHOTOS]):
        Image.open(path).convert("RGB").resize((6000, 4000), Image.Resampling.BILINEAR).save(
            large / f"{number}.jpg", quality=92
        )
    for folder, kind in ((small, ""), (large, ", large photos")):
        files = sorted(folder.iterdir())
        plain = timed(partial(stock, processor, model, files[:STOCK_BATCH], [])).scaled(
            len(files) / STOCK_BATCH
        )
        cost = timed(SearchIndex(given.scratch / f"workspace-{folder.name}", folder=folder).update)
        yield Row(
            f"`SearchIndex.update`{kind}",
            f"{len(files)} photos",
            cost,
            "transformers",
            plain,
            Target(faster=2),
        )


def rows(given: Given) -> Iterator[Row]:
    paths = given.photo_paths()[: given.pick(STOCK_BATCH, 96)]
    sample, size = paths[:STOCK_PHOTOS], f"{len(paths)} photos"
    for name in (DINOV2, SIGLIP):
        processor, expected = AutoImageProcessor.from_pretrained(name), []
        model = Tower(AutoModel.from_pretrained(name), ["pixel_values"]).eval()
        stock(processor, model, paths[:2], [])
        plain = timed(partial(stock, processor, model, sample, expected)).scaled(len(paths) / len(sample))
        peer = partial(queued, processor, openvino_queue(model, pixels(processor, paths[:1])))
        peer(paths[:4])
        best = timed(partial(peer, paths))
        del peer
        cosine = (ours(name, sample) * expected).sum(axis=1).min()
        cost = timed(partial(ours, name, paths))
        note = f"{len(paths) / cost.wall:.1f} a second, cosine {cosine:.4f}"
        target = Target(faster=given.pick(None, 2), also={"cosine 0.999": cosine >= 0.999})
        yield Row(f"`{name}`", size, cost, "transformers", plain, target, note)
        yield Row(f"`{name}`", size, cost, "OpenVINO", best)
        if name == SIGLIP and given.large:
            yield from indexing(given, processor, model, paths)
