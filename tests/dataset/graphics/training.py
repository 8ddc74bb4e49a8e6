"""Makes the weights in `dataset/graphics/`.

    python -m tests.dataset.graphics.training DATA [FONTS]

It never reads the test half of the headlines. The thresholds come from the dev half, each picture of which
is scored by classifiers that have not seen its publisher. `drawing.py` says what FONTS must hold.
"""

import io
import random
import sys
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.numpy import load_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from cutline.common.workers import map_batches
from cutline.dataset import graphics
from cutline.dataset.graphics import mobilenet
from cutline.dataset.images import open_photo
from cutline.workflows.newsroom.synthetic import synthetic_stories
from tests.dataset.graphics import drawing, synthetic
from tests.dataset.graphics.accuracy import headlines, labelled
from tests.support import photo_bytes

GRAPHICS, DRESSED, COLLAGES, BLURS = 4_000, 2_000, 300, 200
WEIGHTS = {"graphic": 20, "mixed": 5, "photo": 2}  # of a real picture; a synthetic one has 1
SHARES = (0.5, 1)  # of the glance and of the closer look in the score
PHOTOS_PASSED = (0.12, 0.005)  # to the closer look, and then as graphics
FOLDS = 5


def save_network():
    """Write timm's weights as `mobilenet` reads them."""
    arrays = load_file(hf_hub_download("timm/mobilenetv3_small_100.lamb_in1k", "model.safetensors"))
    layers = [key.removesuffix(".weight") for key, array in arrays.items() if array.ndim == 4]
    folded = {}
    for name in sorted(set(layers) - {"conv_head"}):
        kernel, bias = arrays[f"{name}.weight"].transpose(2, 3, 1, 0), arrays.get(f"{name}.bias")
        if bias is None:
            block, dot, part = name.rpartition(".")
            order = ["conv_dw", "conv_pw"] if block == "blocks.0.0" else ["conv_pw", "conv_dw", "conv_pwl"]
            norm = f"{block}{dot}bn{order.index(part) + 1 if part in order else 1}"
            scale = arrays[f"{norm}.weight"] / np.sqrt(arrays[f"{norm}.running_var"] + 1e-5)
            kernel, bias = kernel * scale, arrays[f"{norm}.bias"] - arrays[f"{norm}.running_mean"] * scale
        folded |= {name: kernel.astype(np.float16), f"{name}.bias": bias}
    np.savez_compressed(mobilenet.WEIGHTS_FILE, **folded)


def examples(data):
    """The `picture`, `label` and `weight` of each example, and the `publisher` of those from headlines."""
    news = labelled(data, sorted([*data.glob("news-site/photos/*"), *data.glob("press-photos/images/*")]))
    corel = labelled(data, sorted(data.glob("corel5k/images/**/*.jp*g"))[::3])
    real = pd.concat([headlines(data, "dev"), news, corel])
    real["weight"] = (
        real["label"].map(WEIGHTS).mask(real["publisher"].notna() & (real["label"] == "photo"), 4)
    )
    chance, photos = random.Random(0), news.loc[news["label"] == "photo", "picture"].tolist()

    def photo():
        return Image.fromarray(open_photo(chance.choice(photos), min_side=200))

    def published(make):
        make(chance, photo).save(file := io.BytesIO(), "JPEG", quality=chance.randint(60, 95))
        return file.getvalue()

    made = {
        "graphic": [published(synthetic.graphic) for _ in range(GRAPHICS)],
        "photo": [
            *(published(synthetic.dressed_photo) for _ in range(DRESSED)),
            *(story.photo() for story in synthetic_stories(COLLAGES, seed=1)),
            *(photo_bytes(10**6 + number) for number in range(BLURS)),
        ],
    }
    tables = [pd.DataFrame({"picture": files, "label": label, "weight": 1}) for label, files in made.items()]
    return pd.concat([real, *tables], ignore_index=True)


def described(pictures):
    """Features (pictures, sizes, features)."""

    def work(batch):
        decoded = (open_photo(picture, min_side=graphics.MIN_SIDE) for picture in batch)
        return [[mobilenet.features(look[None])[0] for look in graphics.looks(pixels)] for pixels in decoded]

    return np.array(list(chain(*map_batches(work, pictures, description="Describing", batch_size=200))))


def fit(features, table):
    """Weights (sizes, features) and intercepts (sizes,). Mixed pictures count as graphics, but lightly."""
    weights, intercepts = [], []
    for x, share in zip(features.swapaxes(0, 1), SHARES, strict=True):
        mean, scale = x.mean(axis=0), x.std(axis=0) + 0.01
        model = LogisticRegression(C=0.001).fit(
            (x - mean) / scale, table["label"] != "photo", table["weight"]
        )
        weights.append(share * model.coef_[0] / scale)
        intercepts.append(share * model.intercept_[0] - weights[-1] @ mean)
    return np.array(weights, np.float32), np.array(intercepts)


def save_classifiers(features, table):
    dev = np.flatnonzero(table["publisher"].notna())
    scores = np.zeros((len(dev), len(graphics.SIZES)))
    for _, fold in GroupKFold(FOLDS).split(dev, groups=table["publisher"].iloc[dev]):
        others = np.setdiff1d(table.index, dev[fold])
        weights, intercepts = fit(features[others], table.iloc[others])
        scores[fold] = ((features[dev[fold]] * weights).sum(axis=2) + intercepts).cumsum(axis=1)
    labels = table["label"].iloc[dev].to_numpy()
    thresholds = np.diag(np.quantile(scores[labels == "photo"], np.subtract(1, PHOTOS_PASSED), axis=0))
    print(pd.Series((scores > thresholds).all(axis=1)).groupby(labels).agg(left_out="sum", of="size"))
    weights, intercepts = fit(features, table)
    np.savez(graphics.CLASSIFIERS_FILE, weights=weights, thresholds=thresholds - intercepts.cumsum())


if __name__ == "__main__":
    drawing.FONT_FOLDERS += map(Path, sys.argv[2:])
    save_network()
    table = examples(Path(sys.argv[1]))
    save_classifiers(described(table["picture"].tolist()), table)
