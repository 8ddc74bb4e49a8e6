"""Photos a second from file to vector, beside the stock transformers processor and model, on all cores."""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from cutline.benchmark.inputs import EMBEDDINGS, load_inputs
from cutline.benchmark.registry import DINOV2, SIGLIP
from cutline.dataset.workspace import Workspace
from speed.timing import timed

STOCK_BATCH = 8


def stock(processor: Any, model: Any, paths: list[Path]) -> None:
    for start in range(0, len(paths), STOCK_BATCH):
        images = [Image.open(path).convert("RGB") for path in paths[start : start + STOCK_BATCH]]
        with torch.inference_mode():
            getattr(model, "get_image_features", model)(**processor(images=images, return_tensors="pt"))


def ours(name: str, paths: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        load_inputs(EMBEDDINGS + name, Workspace(folder), list(map(str, paths)), paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of photos")
    parser.add_argument("--photos", type=int, default=96)
    options = parser.parse_args()
    paths = sorted(options.folder.iterdir())[: options.photos]
    for name in (DINOV2, SIGLIP):
        baseline = partial(stock, AutoImageProcessor.from_pretrained(name), AutoModel.from_pretrained(name))
        rates = []
        for embed in (baseline, partial(ours, name)):
            embed(paths[:STOCK_BATCH])  # loads the weights
            rates.append(len(paths) / timed(partial(embed, paths)).wall)
        print(f"{name}: stock {rates[0]:.1f}, Cutline {rates[1]:.1f} a second, {rates[1] / rates[0]:.2f}x")


if __name__ == "__main__":
    main()
