"""Trains the detector of graphics, with PyTorch, and writes `dataset/graphics.npz`.

    python -m tests.dataset.graphics.training DATA

It never reads the test half of the headlines. A third of the dev half is kept back to set the threshold.
"""

import io
import random
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import nn

from cutline.dataset import graphics
from cutline.dataset.images import open_photo
from cutline.workflows.newsroom.synthetic import synthetic_stories
from tests.dataset.graphics import synthetic
from tests.dataset.graphics.accuracy import headlines, labelled

WIDTHS = (4, 24, 48, 64, 96)
GRAPHICS, DRESSED = 12_000, 8_000
STEPS, BATCH = 4_500, 64
PHOTOS_LOST = 0.005


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(
                nn.Sequential(nn.Conv2d(a, b, 3, 2, 1, bias=False), nn.BatchNorm2d(b), nn.ReLU())
                for a, b in pairwise(WIDTHS)
            )
        )
        self.output = nn.Linear(2 * WIDTHS[-1], 1)

    def forward(self, thumbnails):
        maps = self.layers(torch.from_numpy(graphics.channels(thumbnails)).permute(0, 3, 1, 2))
        return self.output(torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1))[:, 0]


def thumbnail(source):
    return graphics.thumbnail(open_photo(source, min_side=graphics.MIN_SIDE))


def published(chance, image):
    image.save(file := io.BytesIO(), "JPEG", quality=chance.randint(60, 95))
    return thumbnail(file.getvalue())


def real_pictures(data):
    """The (path, label) pairs to train on, and those kept back."""
    dev = headlines(data, "dev")
    others = [*sorted(data.glob("news-site/photos/*")), *sorted(data.glob("press-photos/images/*"))]
    others += sorted(data.glob("corel5k/images/**/*.jp*g"))[::4]
    return dev[1::3] * 2 + dev[2::3] * 2 + labelled(data, others), dev[::3]


def examples(pictures):
    """Thumbnails of photos and of graphics."""
    chance = random.Random(0)
    photos, real = ([path for path, label in pictures if label == one] for one in ("photo", "graphic"))
    large = [path for path in photos if "corel5k" not in path.parts]

    def photo():
        return Image.fromarray(open_photo(chance.choice(large)))

    def cropped(path):
        image = Image.fromarray(open_photo(path))
        return ImageOps.fit(
            image.crop(synthetic.box(chance, image.size, 0.55, 1)), chance.choice(synthetic.SIZES)
        )

    negative = list(map(thumbnail, photos)) * 2
    negative += [thumbnail(story.photo()) for story in synthetic_stories(700, 1)]
    negative += [published(chance, synthetic.dressed_photo(chance, photo)) for _ in range(DRESSED)]
    positive = [published(chance, synthetic.graphic(chance, photo)) for _ in range(GRAPHICS)]
    positive += [published(chance, cropped(path)) for path in real * 25] * 3
    return np.array(negative), np.array(positive)


def varied(thumbnails, chance):
    """Mirrored, shifted and sometimes with swapped colours, so that no picture is learned by heart."""
    top, left = chance.integers(0, 9, 2)
    batch = thumbnails[:, top : top + 72, left : left + 120][:, :, :: chance.choice([1, -1])]
    return batch[..., chance.permutation(3)] if chance.random() < 0.3 else batch


def fit(negative, positive, steps=STEPS):
    torch.manual_seed(0)
    chance, network = np.random.default_rng(0), Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
    few = BATCH * 3 // 8
    truth = torch.tensor([0.0] * (BATCH - few) + [1.0] * few)
    for _ in range(steps):
        parts = (
            one[chance.integers(len(one), size=size)]
            for one, size in ((negative, BATCH - few), (positive, few))
        )
        with torch.autocast("cpu", torch.bfloat16):
            scores = network(varied(np.concatenate(list(parts)), chance))
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(scores.float(), truth * 0.98 + 0.01).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


@torch.no_grad()
def save(network, kept_back):
    """Write the weights, with the threshold that loses `PHOTOS_LOST` of the photos `kept_back`."""
    scores = network(np.array([thumbnail(path) for path, label in kept_back if label == "photo"]))
    arrays = {
        "output": network.output.weight[0],
        "threshold": scores.quantile(1 - PHOTOS_LOST) - network.output.bias[0],
    }
    for number, (convolution, norm, _) in enumerate(network.layers):
        fused = nn.utils.fuse_conv_bn_eval(convolution, norm)
        arrays |= {f"kernel{number}": fused.weight.permute(2, 3, 1, 0), f"bias{number}": fused.bias}
    np.savez(graphics.WEIGHTS_FILE, **{name: array.half().numpy() for name, array in arrays.items()})


if __name__ == "__main__":
    pictures, kept_back = real_pictures(Path(sys.argv[1]))
    save(fit(*examples(pictures)), kept_back)
