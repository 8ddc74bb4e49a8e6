"""Synthetic graphics, and photographs dressed as publishers dress them, to train on.

Each function draws from a `random.Random`; `photo()` gives a real photograph.
"""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from tests.dataset.graphics.drawing import (
    box,
    colour,
    emblem,
    field,
    font,
    font_files,
    ground,
    ink_for,
    labels,
    lettering,
    shading,
    shape,
    words,
)

SIZES = [(400, 225), (400, 225), (400, 266), (400, 300), (320, 320), (280, 380)]


def title_card(chance, size, photo):
    image = ground(chance, size, photo, 0.12)
    for _ in range(chance.choice([0, 0, 2, 5])):
        shape(chance, ImageDraw.Draw(image), box(chance, size, 0.1, 0.7), colour(chance))
    for _ in range(chance.choice([0, 0, 1, 2, 4])):
        emblem(chance, image, box(chance, size, 0.2, 0.7))
    lettering(chance, image, box(chance, size, 0.35, 0.95), chance.randint(1, 5))
    if chance.random() < 0.3:
        lettering(chance, image, box(chance, size, 0.15, 0.4), chance.randint(1, 3))
    return image


def logo(chance, size, photo):
    image = ground(chance, size, photo, 0.35)
    draw, inks = ImageDraw.Draw(image), [ink_for(chance, image), colour(chance), colour(chance)]
    radius = min(size) * chance.uniform(0.16, 0.7)
    x, y = size[0] * chance.choice([0.5, 0.5, 0.25]), size[1] / 2
    outline = chance.choice([draw.ellipse, draw.ellipse, draw.rounded_rectangle])
    for ring in range(chance.randint(0, 3)):
        outline((x - radius, y - radius, x + radius, y + radius), fill=inks[ring])
        radius *= chance.uniform(0.7, 0.95)
    if is_drawn := chance.random() < 0.75:
        emblem(chance, image, np.add(0.75 * radius * np.array([-1, -1, 1, 1]), (x, y, x, y)).tolist())
    for _ in range(0 if is_drawn else chance.choice([1, 2, 4, 12, 30])):
        part = np.add(box(chance, (1.6 * radius,) * 2, 0.15, 0.9), (x - 0.8 * radius, y - 0.8 * radius) * 2)
        shape(chance, draw, tuple(part), chance.choice(inks))
    if x < size[0] / 2:
        lettering(chance, image, (size[0] * 0.45, y - 35, size[0] * 0.95, y + 35), chance.randint(1, 2))
    elif chance.random() < 0.7:
        y += radius * chance.uniform(-0.7, 0.5)
        lettering(
            chance, image, (x - radius, y - radius / 3, x + radius, y + radius / 3), chance.randint(1, 2)
        )
    return image


def chart(chance, size, photo):
    image = ground(chance, size, photo, 0.45)
    draw, ink = ImageDraw.Draw(image, "RGBA"), ink_for(chance, image)
    inks = [colour(chance, "vivid") for _ in range(chance.randint(1, 4))]
    left, top, right, bottom = box(chance, size, 0.7, 1)
    for y in np.linspace(top, bottom, chance.choice([0, 5, 9])):
        draw.line((left, y, right, y), (*ink, 70))
        draw.text((left - 18, y - 5), str(chance.randint(0, 99)), ink)
    kind, xs = chance.randrange(5), np.linspace(left, right, chance.choice([5, 8, 14, 30, 60]))
    step = xs[1] - xs[0]
    for number, one in enumerate(inks):
        walk = np.cumsum([chance.gauss(0, 1) for _ in xs])
        ys = top + (bottom - top) * (0.05 + 0.85 * (walk - walk.min()) / np.ptp(walk))
        if kind == 0:
            draw.line(list(zip(xs, ys, strict=True)), one, chance.randint(1, 4))
        elif kind == 1:
            draw.pieslice((left, top, left + bottom - top, bottom), number * chance.randint(50, 90), 360, one)
        for x, y in zip(xs[:-1], ys, strict=False):
            if kind == 2:
                draw.rectangle((x, y, x + step * 0.7, bottom), one)
            elif kind > 2 and number < 2:  # candlesticks
                one, reach = chance.choice(inks), chance.uniform(3, 22)
                draw.line((x + step / 4, y - 1.7 * reach, x + step / 4, y + 1.7 * reach), one)
                draw.rectangle((x, y - reach, x + step / 2, y + reach), one)
    labels(chance, image, chance.randint(0, 12), ink)
    return image.transpose(Image.Transpose.TRANSPOSE) if kind == 2 and chance.random() < 0.4 else image


def screenshot(chance, size, photo):
    image = Image.new("RGB", size, colour(chance, chance.choice(["light"] * 4 + ["dark"])))
    draw, ink, file = ImageDraw.Draw(image), ink_for(chance, image), chance.choice(font_files())
    height, y, margin = chance.randint(6, 18), chance.randint(0, 40), chance.randint(4, 60)
    while y < size[1] - 10:
        if chance.random() < 0.15:
            draw.rectangle((0, y, size[0], y + chance.choice([0, height])), colour(chance))
        else:
            draw.text((margin, y), words(chance, chance.randint(2, 130 // height)), ink, font(file, height))
        y += height * chance.choice([1.3, 1.3, 2, 3])
    for _ in range(chance.randint(0, 5)):
        shape(chance, draw, box(chance, size, 0.05, 0.2), colour(chance))
    if chance.random() < 0.4:
        left, top, right, bottom = map(int, box(chance, size, 0.15, 0.55))
        image.paste(ImageOps.fit(photo(), (right - left, bottom - top)), (left, top))
    return image


def land_map(chance, size, photo):
    heights = Image.blend(
        field(chance, size, chance.randint(3, 7)), field(chance, size, 30), chance.uniform(0.1, 0.35)
    )
    levels, pale = chance.randint(3, 10), chance.random() < 0.5
    base = colour(chance, "light" if pale else None)
    palette = [
        base if chance.random() < 0.4 else colour(chance, "light" if pale else "vivid") for _ in range(levels)
    ]
    image = Image.fromarray(np.array(palette, np.uint8)[np.asarray(heights).astype(int) * levels // 256])
    image = Image.blend(image, ImageOps.fit(photo(), size), chance.choice([0, 0, 0.12]))
    draw, ink = ImageDraw.Draw(image, "RGBA"), ink_for(chance, image)
    for _ in range(chance.choice([3, 12, 50])):
        heading = np.array([chance.gauss(0, 14), chance.gauss(0, 14)])
        path = np.cumsum(
            [np.add(heading, (chance.gauss(0, 7), chance.gauss(0, 7))) for _ in range(12)], axis=0
        )
        path += box(chance, size, 0, 0)[:2]
        draw.line(path.ravel().tolist(), (*ink, chance.randint(50, 255)), chance.choice([1, 1, 2]))
    labels(chance, image, chance.randint(3, 25), ink)
    if chance.random() < 0.3:
        lettering(chance, image, (20, 8, size[0] * 0.6, 32), 1)
    return image


def graphic(chance, photo):
    kind = chance.choices([title_card, logo, chart, screenshot, land_map], [30, 27, 18, 11, 14])[0]
    image = kind(chance, chance.choice(SIZES), photo)
    if chance.random() < 0.3:  # shading
        image = ImageChops.overlay(image, shading(chance, image.size).point(lambda level: 64 + level // 2))
    if chance.random() < 0.25:  # a glow
        glow = image.reduce(8).resize(image.size, Image.Resampling.BICUBIC)
        image = Image.blend(image, ImageChops.screen(image, glow), chance.uniform(0.3, 1))
    if chance.random() < 0.2:  # a texture over everything
        image = Image.blend(image, ImageOps.fit(photo(), image.size), chance.uniform(0.05, 0.2))
    if chance.random() < 0.25:  # cropped by a page that wants another shape
        image = image.crop(box(chance, image.size, 0.55, 0.9)).resize(image.size)
    return image.filter(ImageFilter.BoxBlur(0.6)) if chance.random() < 0.15 else image


def dead_leaves(chance, size):
    """Overlapping patches, the usual model of a cluttered natural scene. Flat colour alone is no graphic."""
    image = Image.new("RGB", size, colour(chance, "any"))
    draw, largest = ImageDraw.Draw(image), chance.uniform(0.2, 0.6)
    for _ in range(chance.randint(50, 200)):
        bounds = np.subtract(box(chance, np.multiply(size, 1.3), 0.03, largest), np.multiply(size * 2, 0.15))
        chance.choice([draw.ellipse] * 9 + [draw.rectangle])(tuple(bounds), colour(chance, "any"))
    return image


def with_signboard(chance, image, photo):
    """Put a logo into the scene, askew and in uneven light, as on a shop's front."""
    left, top, right, bottom = map(int, box(chance, image.size, 0.25, 0.6))
    size, board = (right - left, bottom - top), logo(chance, (300, 200), photo)
    board = ImageEnhance.Color(board).enhance(chance.uniform(0.4, 0.9)).resize(size)
    light = ImageOps.fit(photo(), (6, 4)).resize(size, Image.Resampling.BICUBIC)
    board = Image.blend(board, ImageChops.multiply(board, light), chance.uniform(0.3, 0.7)).convert("RGBA")
    corners = np.add(
        np.multiply([-1, -1, -1, 1, 1, 1, 1, -1], [chance.uniform(0.5, 0.75) for _ in range(8)]), 0.5
    )
    board = board.transform(
        size, Image.Transform.QUAD, (corners * (size * 4)).tolist(), Image.Resampling.BILINEAR
    )
    image.paste(board, (left, top), board)


def dressed_photo(chance, photo):
    """A photograph that is cropped, padded, paired, toned or given a strap."""
    size, image, kind = chance.choice(SIZES), photo(), chance.random()
    image = ImageOps.fit(image.crop(box(chance, image.size, 0.45, 1)), size)
    if kind < 0.2:
        inner = (int(size[0] * chance.uniform(0.4, 0.9)), int(size[1] * chance.choice([1, 1, 0.85])))
        blurred = image.resize((8, 5)).resize(size, Image.Resampling.BICUBIC)
        frame = chance.choice([blurred, shading(chance, size), *[Image.new("RGB", size, colour(chance))] * 2])
        frame.paste(ImageOps.fit(image, inner), ((size[0] - inner[0]) // 2, (size[1] - inner[1]) // 2))
        image = frame
    elif kind < 0.3:
        image.paste(
            ImageOps.expand(ImageOps.fit(photo(), (size[0] // 2, size[1] - 6)), 3, "white"), (size[0] // 2, 0)
        )
    elif kind < 0.42:
        left = size[0] * chance.uniform(0.03, 0.75)
        lettering(chance, image, (left, size[1] * 0.84, size[0] * 0.97, size[1] * 0.95), chance.randint(1, 2))
    elif kind < 0.52:
        image = image.convert("L").convert("RGB")
    elif kind < 0.75:
        image = ImageEnhance.Color(image).enhance(chance.uniform(0.8, 1.7))
        image = ImageEnhance.Contrast(image).enhance(chance.uniform(0.8, 1.4))
    elif kind < 0.78:
        image = field(chance, size, chance.randint(4, 40), "RGB")
    elif kind < 0.81:
        image = dead_leaves(chance, size)
    elif kind < 0.9:
        with_signboard(chance, image, photo)
    return image
