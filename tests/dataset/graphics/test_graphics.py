import doctest
import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from skimage import data

from cutline.dataset import graphics
from cutline.dataset.graphics import MIN_SIDE, is_graphic, mobilenet
from cutline.dataset.images import open_photo
from cutline.workflows.newsroom.synthetic import synthetic_stories
from tests.dataset.graphics import accuracy
from tests.support import photo_bytes


def verdict(image, format="JPEG"):
    image.save(file := io.BytesIO(), format)
    return is_graphic(open_photo(file.getvalue(), min_side=MIN_SIDE))


def drawn(kind, paper, ink):
    image = Image.new("RGB", (900, 600), paper)
    draw = ImageDraw.Draw(image)
    for step in range(9):
        if kind == "bars":
            draw.rectangle((50 + 90 * step, 480 - 45 * (step * 4 % 9), 110 + 90 * step, 540), ink)
        elif kind == "line":
            draw.line(
                (90 * step, 100 + 50 * (step * 4 % 9), 90 * step + 90, 100 + 50 * ((step + 1) * 4 % 9)),
                ink,
                4,
            )
        elif kind == "text":
            draw.text(
                (40, 30 + 60 * step), "The council has voted to mend the old harbour wall", ink, font_size=30
            )
    if kind == "logo":
        draw.regular_polygon((200, 300, 120), 6, fill=ink)
        draw.text((360, 240), "TARN", ink, font_size=130)
    return image


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize(("paper", "ink"), [("white", "navy"), ("#15202b", "white"), ("gold", "firebrick")])
@pytest.mark.parametrize("kind", ["bars", "line", "text", "logo"])
def test_graphics(kind, paper, ink, format):
    assert verdict(drawn(kind, paper, ink), format)


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee", "rocket", "camera"])
def test_a_photo_stays_one_in_grey_and_between_bars(name):
    photo = Image.fromarray(getattr(data, name)()).convert("RGB")
    padded = (ImageOps.pad(photo, (800, 400), color=colour) for colour in ("black", "white"))
    assert not any(map(verdict, [photo, photo.convert("L"), *padded]))


def test_the_synthetic_photos_of_the_demo_and_the_tests_are_photos():
    files = [*(story.photo() for story in synthetic_stories(60)), *map(photo_bytes, range(200))]
    assert not any(is_graphic(open_photo(file, min_side=MIN_SIDE)) for file in files)


@pytest.mark.parametrize("shape", [(1, 1), (2, 5000), (5000, 2)])
def test_any_shape_has_a_score(shape):
    for look in graphics.looks(np.zeros((*shape, 3), np.uint8)):
        assert np.isfinite(mobilenet.features(look[None])).all()


def test_many_pictures_get_the_verdicts_that_each_gets_alone():
    chart = np.asarray(drawn("bars", "white", "navy"))
    are_charts = [number % 3 > 0 for number in range(40)]
    pictures = [chart if is_chart else open_photo(photo_bytes(n)) for n, is_chart in enumerate(are_charts)]
    assert graphics.are_graphics(list(map(graphics.looks, pictures))).tolist() == are_charts


@pytest.mark.parametrize(
    ("name", "stride"), [("conv_stem", 2), ("blocks.2.0.conv_dw", 2), ("blocks.1.1.conv_pw", 1)]
)
def test_layers_agree_with_pytorch(name, stride):
    torch = pytest.importorskip("torch")
    kernel, bias = (torch.tensor(mobilenet._weights()[key]) for key in (name, f"{name}.bias"))
    side, _, inputs, outputs = kernel.shape
    groups = outputs if inputs == 1 else 1
    maps = np.random.default_rng(0).normal(size=(9, 12, 2, inputs * groups)).astype(np.float32)
    expected = torch.conv2d(
        torch.tensor(maps).permute(2, 3, 0, 1), kernel.permute(3, 2, 0, 1), bias, stride, side // 2, 1, groups
    )
    np.testing.assert_allclose(
        mobilenet._convolve(name, maps, stride), expected.permute(2, 3, 0, 1), atol=1e-3
    )


def test_the_example():
    assert doctest.testmod(graphics) == (0, 3)


def test_accuracy_on_real_pictures(shared):
    scores = accuracy.score(accuracy.headlines(shared, "dev")).groupby("label").sum()
    shares = scores["left_out"] / scores["of"]
    assert shares["photo"] < 0.01 and shares["graphic"] >= 0.9
