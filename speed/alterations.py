"""What happens to a photo that is sent again, at a random strength. Each gives a file's bytes."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

Random = np.random.Generator
FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)
SHAPES = (16 / 9, 3 / 2, 4 / 3, 1, 4 / 5, 9 / 16)
AGENCIES = ("WIREPHOTO", "(c) Daily Planet", "newsimages", "PRESS POOL")


def encoded(image: Image.Image, quality: int = 85, format: str = "JPEG") -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, format, quality=quality, method=0)
    return buffer.getvalue()


def _scaled(image: Image.Image, random: Random, least: float, most: float) -> Image.Image:
    scale = np.exp(random.uniform(np.log(least), np.log(most)))
    size = round(image.width * scale), round(image.height * scale)
    return image.resize(size, FILTERS[random.integers(len(FILTERS))])


def _resent(image: Image.Image, random: Random) -> bytes:
    return encoded(_scaled(image, random, 0.4, 1), int(random.integers(40, 91)))


def _cut(image: Image.Image, kept: np.ndarray, place: np.ndarray) -> Image.Image:
    size = np.ceil(kept * image.size)
    corner = np.floor(place * (image.size - size))
    return image.crop((*corner.tolist(), *(corner + size).tolist()))


def _stamped(image: Image.Image, random: Random, style: int) -> Image.Image:
    """An agency's name: in a corner, on a bar, on a see-through box, large across the middle, or tiled."""
    width, height = image.size
    layer = Image.new("RGBA", image.size)
    draw, name = ImageDraw.Draw(layer), AGENCIES[random.integers(len(AGENCIES))]
    font = ImageFont.load_default(width * (0.12 if style == 3 else random.uniform(0.04, 0.06)))
    if style == 0:
        draw.text((0.97 * width, random.choice([0.08, 0.92]) * height), name, "white", font, "rm")
    elif style == 1:
        draw.rectangle((0, random.uniform(0.85, 0.9) * height, width, height), "black")
        draw.text((0.03 * width, 0.95 * height), name, "white", font, "lm")
    elif style == 2:
        draw.rectangle((0.55 * width, 0.6 * height, width, 0.76 * height), (90, 90, 90, 150))
        draw.text((0.57 * width, 0.68 * height), name, "white", font, "lm")
    elif style == 3:
        draw.text((width / 2, height / 2), name, (255, 255, 255, int(random.integers(80, 160))), font, "mm")
    else:
        ink = 255, 255, 255, int(random.integers(50, 110))
        for row, column in np.ndindex(4, 2):
            draw.text(((column + 0.1 + row % 2 * 0.2) * width / 2, (row + 0.4) * height / 4), name, ink, font)
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


def resized(image: Image.Image, random: Random) -> bytes:
    return encoded(_scaled(image, random, 0.25, 1.5))


def recompressed(image: Image.Image, random: Random) -> bytes:
    return encoded(image, int(random.integers(10, 76)), "WEBP" if random.random() < 0.25 else "JPEG")


def resized_and_recompressed(image: Image.Image, random: Random) -> bytes:
    return encoded(_scaled(image, random, 0.3, 1), int(random.integers(25, 76)))


def cropped(image: Image.Image, random: Random) -> bytes:
    return _resent(_cut(image, random.uniform(0.8, 1, 2), random.random(2)), random)


def cropped_to_a_corner(image: Image.Image, random: Random) -> bytes:
    return _resent(_cut(image, np.full(2, 0.8), random.integers(0, 2, 2)), random)


def watermarked(image: Image.Image, random: Random) -> bytes:
    return _resent(_stamped(image, random, int(random.integers(4))), random)


def watermarked_all_over(image: Image.Image, random: Random) -> bytes:
    return _resent(_stamped(image, random, 4), random)


def cropped_and_watermarked(image: Image.Image, random: Random) -> bytes:
    part = _cut(image, random.uniform(0.8, 1, 2), random.random(2))
    return watermarked(part, random)


def mirrored(image: Image.Image, random: Random) -> bytes:
    return _resent(ImageOps.mirror(image), random)


def mirrored_and_cropped(image: Image.Image, random: Random) -> bytes:
    return cropped(ImageOps.mirror(image), random)


def _other_shape(image: Image.Image, random: Random) -> tuple[int, int]:
    """The smallest frame around the photo, in a shape that is clearly not its own."""
    own = image.width / image.height
    shape = random.choice([one for one in SHAPES if 1.15 < max(one / own, own / one) < 3.3] or [own * 1.3])
    return max(image.width, round(image.height * shape)), max(image.height, round(image.width / shape))


def padded_with_bars(image: Image.Image, random: Random) -> bytes:
    colour = ("black", "white", "grey", "navy")[random.integers(4)]
    return _resent(ImageOps.pad(image, _other_shape(image, random), color=colour), random)


def padded_with_a_blurred_fill(image: Image.Image, random: Random) -> bytes:
    size, brightness = _other_shape(image, random), random.choice([1, 1, 0.6])
    blur = ImageFilter.GaussianBlur(max(size) * random.uniform(0.012, 0.05))
    frame = ImageOps.fit(image, size).filter(blur).point(lambda value: brightness * value)
    frame.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    return _resent(frame, random)


ALTERATIONS: tuple[Callable[[Image.Image, Random], bytes], ...] = (
    resized,
    recompressed,
    resized_and_recompressed,
    cropped,
    cropped_to_a_corner,
    watermarked,
    watermarked_all_over,
    cropped_and_watermarked,
    mirrored,
    mirrored_and_cropped,
    padded_with_bars,
    padded_with_a_blurred_fill,
)
