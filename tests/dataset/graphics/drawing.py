"""The parts of a synthetic graphic: grounds, shapes, emblems and lettering.

`FONT_FOLDERS` must hold the brands' marks in SimpleIcons.ttf, from simpleicons.org, and these
Debian packages:
fonts-{bebas-neue,cabin,dancingscript,dejavu,league-spartan,liberation,lobster,noto-color-emoji,roboto-unhinted}
"""

import string
from functools import cache
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

FONT_FOLDERS = [Path("/usr/share/fonts")]
TYPEFACES = ("Bebas", "Cabin", "Dancing", "DejaVuS", "League", "Liberation", "lobster", "Roboto")
EMOJI_SIZE = 109  # the only one that the font has


@cache
def font_files(names=TYPEFACES):
    """The files whose names start so. Heavy faces are listed more often."""
    files = (file for folder in FONT_FOLDERS for file in folder.rglob("*.[ot]tf"))
    usable = sorted(str(file) for file in files if file.name.startswith(names))
    heavy = [file for file in usable if any(part in file for part in ("Bold.", "Black", "lobster"))]
    return usable + 3 * heavy


@cache
def signs(name):
    """A font of pictures, and its characters."""
    file = font_files(name)[0]
    with TTFont(file, lazy=True) as tables:
        return font(file, EMOJI_SIZE), [chr(code) for code in sorted(tables.getBestCmap()) if code > 0x2600]


def sign(chance, name):
    """One picture of such a font, in RGBA."""
    face, characters = signs(name)
    image = Image.new("RGBA", (150, 150))
    ImageDraw.Draw(image).text((4, 4), chance.choice(characters), "white", face, embedded_color=True)
    return image.crop(image.getbbox()) if image.getbbox() else sign(chance, name)


@cache
def font(file, size):
    return ImageFont.truetype(file, max(size, 5), layout_engine=ImageFont.Layout.BASIC)


def colour(chance, tone=None):
    tone = tone or chance.choice(["light", "dark", "vivid", "vivid", "any"])
    if tone == "vivid":
        return tuple(
            chance.sample([chance.randint(0, 60), chance.randint(0, 255), chance.randint(150, 255)], 3)
        )
    low, high = {"light": (205, 255), "dark": (0, 70), "any": (0, 255)}[tone]
    if tone != "any" and chance.random() < 0.55:
        return (255 * (tone == "light"),) * 3
    return tuple(chance.randint(low, high) for _ in range(3))


def ink_for(chance, image):
    brightness = image.resize((1, 1), Image.Resampling.BOX).convert("L").getpixel((0, 0))
    inks = [colour(chance, "dark" if brightness > 140 else "light"), colour(chance, "vivid")]
    visible = abs(np.dot(inks[1], (0.3, 0.59, 0.11)) - brightness) > 50
    return chance.choice(inks) if visible else inks[0]


def words(chance, count):
    letters = "eeeaaoiitnsr" + string.ascii_lowercase
    return " ".join("".join(chance.choices(letters, k=chance.randint(2, 8))) for _ in range(count))


def field(chance, size, cells, mode="L"):
    """Smooth noise."""
    grid = (cells, max(2, cells * 2 // 3))
    coarse = Image.frombytes(mode, grid, chance.randbytes(grid[0] * grid[1] * len(mode)))
    return coarse.resize(size, Image.Resampling.BICUBIC)


def shading(chance, size):
    return ImageOps.colorize(field(chance, size, chance.randint(2, 4)), colour(chance), colour(chance))


def ground(chance, size, photo, plain=0.35):
    """A flat fill, a gradient, a pattern, or a photograph that is blurred or tinted out of the way."""
    if chance.random() < plain:
        return Image.new("RGB", size, colour(chance, chance.choice(["light", "light", None])))
    image, kind = shading(chance, size), chance.random()
    if chance.random() < 0.35:
        return backdrop(chance, size)
    if kind < 0.25:
        tones = ImageOps.fit(photo(), size).convert("L")
        image = Image.blend(
            image, ImageOps.colorize(tones, colour(chance), colour(chance)), chance.uniform(0.2, 1)
        )
    elif kind < 0.5:
        image = (
            photo()
            .resize((chance.randint(5, 30), chance.randint(4, 18)))
            .resize(size, Image.Resampling.BICUBIC)
        )
    elif kind < 0.7:
        draw, ink = ImageDraw.Draw(image, "RGBA"), (*colour(chance), chance.randint(30, 140))
        for _ in range(chance.randint(2, 14)):
            shape(chance, draw, box(chance, size, 0.05, 0.9), ink)
    elif kind < 0.8:
        figures(chance, image)
    elif kind < 0.92:  # a texture: a small part of a photograph, much enlarged
        whole = photo()
        image = whole.crop(box(chance, whole.size, 0.12, 0.3)).resize(size, Image.Resampling.BICUBIC)
    return ImageEnhance.Brightness(image).enhance(chance.choice([1, 1, chance.uniform(0.2, 0.7)]))


def backdrop(chance, size):
    """What television puts behind a title: streaks, rays, lights or circuits that glow on one hue."""
    hue = chance.choice([colour(chance, "vivid"), (chance.randint(0, 40), chance.randint(40, 170), 220)])
    tones = colour(chance, "dark"), chance.choice([hue, colour(chance, "light")]), hue
    image = ImageOps.colorize(field(chance, size, chance.randint(2, 6)), *tones)
    for _ in range(chance.randint(1, 3)):
        mask, kind = Image.new("L", size), chance.randrange(6)
        draw, (x0, y0), slope = ImageDraw.Draw(mask), box(chance, size, 0, 0)[:2], chance.gauss(0, 0.4)
        for _ in range(chance.randint(6, 40)):
            (x, y), level, reach = box(chance, size, 0, 0)[:2], chance.randint(30, 220), chance.uniform(3, 40)
            if kind == 0:
                draw.line((x - 200, y - 200 * slope, x + 200, y + 200 * slope), level, chance.randint(1, 14))
            elif kind == 1:
                draw.polygon(
                    (x0, y0, 9 * x - 8 * x0, 9 * y - 8 * y0, 9 * x - 8 * x0 + 90, 9 * y - 8 * y0), level
                )
            elif kind == 2:
                draw.circle((x, y), reach / 2, level)
            elif kind == 3:
                draw.line((x - 70, y, x, y, x + reach, y + reach, x + 90, y + reach), level, 1)
                draw.circle((x + 90, y + reach), 2, level)
            elif kind == 4:
                start = chance.randint(0, 360)
                draw.arc((x0 - y, y0 - y, x0 + y, y0 + y), start, start + x / 2, level, chance.randint(1, 7))
            elif chance.random() < 0.3:
                draw.bitmap(
                    (x, y), sign(chance, "Simple").getchannel("A").resize((int(reach) + 12,) * 2), level
                )
        light = chance.choice([colour(chance, "light"), colour(chance, "vivid"), hue])
        image.paste(light, mask=mask.filter(ImageFilter.BoxBlur(chance.choice([0, 0, 1, 3, 6]))))
    return image


def stamp(chance, image, mask, at, ink):
    """Print a shape: flat, or with a shadow, an outline, a glow, a metallic fill or a bevel."""
    mask, at = ImageOps.expand(mask, 8), (at[0] - 8, at[1] - 8)
    fill = Image.new("RGB", mask.size, ink)
    if chance.random() < 0.5:
        kind, blurred = chance.randrange(4), mask.filter(ImageFilter.BoxBlur(chance.randint(1, 5)))
        if kind == 0:
            image.paste(colour(chance, "dark"), (at[0] + 2, at[1] + 3), chance.choice([mask, blurred]))
        elif kind == 1:
            image.paste(colour(chance), at, ImageEnhance.Brightness(blurred).enhance(chance.choice([2, 20])))
        elif kind == 2:
            for depth in range(chance.randint(2, 7), 0, -1):
                image.paste(
                    tuple(level // (1 + depth) for level in ink), (at[0] + depth, at[1] + depth), mask
                )
        if chance.random() < 0.6:
            bands = Image.frombytes("L", (1, 4), chance.randbytes(4)).resize(
                mask.size, Image.Resampling.BICUBIC
            )
            fill = ImageOps.colorize(bands, tuple(level // 2 for level in ink), colour(chance, "light"), ink)
        if chance.random() < 0.4:
            relief = ImageChops.subtract(blurred, ImageChops.offset(blurred, 2, 2), 1, 128).convert("RGB")
            fill = ImageChops.hard_light(fill, relief)
    image.paste(fill, at, mask)


def emblem(chance, image, bounds):
    """A brand's mark or a coloured drawing, as large as `bounds` allow."""
    left, top, right, bottom = map(int, bounds)
    is_drawing = chance.random() < 0.35
    mark = sign(chance, "NotoColorEmoji" if is_drawing else "Simple")
    mark = ImageOps.pad(mark, (max(right - left, 30), max(bottom - top, 30)))
    if is_drawing:
        image.paste(mark, (left, top), mark)
    else:
        stamp(chance, image, mark.getchannel("A"), (left, top), ink_for(chance, image.crop(bounds)))


def figures(chance, image):
    draw, ink, step = (
        ImageDraw.Draw(image, "RGBA"),
        (*colour(chance), chance.randint(60, 200)),
        chance.randint(16, 34),
    )
    face = font(chance.choice(font_files()), step * 2 // 3)
    for y in range(0, image.height, step):
        draw.text((0, y), "    ".join(f"{chance.uniform(0, 99):.2f}" for _ in range(160 // step)), ink, face)


def box(chance, size, least, most):
    width, height = (side * chance.uniform(least, most) for side in size)
    x, y = chance.uniform(0, size[0] - width), chance.uniform(0, size[1] - height)
    return x, y, x + width, y + height


def shape(chance, draw, bounds, ink):
    left, top, right, bottom = bounds
    kind, width = chance.randrange(7), chance.randint(2, 9)
    if kind == 0:
        draw.ellipse(bounds, ink)
    elif kind == 1:
        draw.rounded_rectangle(bounds, chance.choice([0, 0, 6, 14]), ink)
    elif kind == 2:
        draw.arc(bounds, chance.choice([0, chance.randint(0, 250)]), 360, ink, width)
    elif kind == 3:
        draw.pieslice(bounds, chance.randint(0, 360), chance.randint(0, 360), ink)
    else:
        corners = [
            (chance.uniform(left, right), chance.uniform(top, bottom)) for _ in range(chance.randint(3, 7))
        ]
        draw.polygon(corners, ink) if kind < 6 else draw.line(corners, ink, width, "curve")


def lettering(chance, image, bounds, lines):
    """Large words that fill `bounds`, perhaps on a band, outlined, shadowed or shaded."""
    left, top, right, bottom = map(int, bounds)
    if chance.random() < 0.22:
        ImageDraw.Draw(image).rectangle((left - 8, top - 5, right + 8, bottom + 5), colour(chance))
    file, case = chance.choice(font_files()), chance.choice([str.upper, str.upper, str.title])
    shares, stroke = [chance.uniform(0.35, 1) for _ in range(lines)], chance.choice([0, 0, 0, 1, 2])
    tilt = chance.choice([0, 0, 0, 0, 0, chance.uniform(-10, 10)])
    for share in shares:
        height = max(6, int((bottom - bounds[1]) * share / sum(shares)))
        text = case(words(chance, 8)[: max(2, int((right - left) / height * chance.uniform(1, 1.9)))])
        mask = Image.new("L", (60 * len(text) + 20, 80))
        ImageDraw.Draw(mask).text((4, 2), text, 255, font(file, 52), stroke_width=stroke)
        width = int((right - left) * chance.uniform(0.7, 1))
        mask = mask.crop(mask.getbbox()).resize((width, max(4, int(height * 0.82))))
        at = ((left + right - width) // 2, top)
        ink = ink_for(chance, image.crop((left, top, right, top + height)))
        stamp(chance, image, mask.rotate(tilt, Image.Resampling.BILINEAR, expand=True), at, ink)
        top += height


def labels(chance, image, count, ink):
    draw, face = ImageDraw.Draw(image), font(chance.choice(font_files()), chance.randint(7, 15))
    for _ in range(count):
        text = chance.choice([words(chance, 1).title(), str(chance.randint(1, 999))])
        draw.text(box(chance, image.size, 0.05, 0.1)[:2], text, ink, face)
