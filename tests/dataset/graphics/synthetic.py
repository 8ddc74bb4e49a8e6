"""Synthetic graphics, and photographs dressed as publishers dress them, to train on.

Each function draws from a `random.Random`; `photo()` gives a real photograph. `FONT_FOLDERS` must hold the
brands' marks in SimpleIcons.ttf, from simpleicons.org, and these Debian packages:
fonts-{bebas-neue,cabin,dancingscript,dejavu,league-spartan,liberation,lobster,noto-color-emoji,roboto-unhinted}
"""

import string
from functools import cache
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

SIZES = [(400, 225), (400, 225), (400, 266), (400, 300), (320, 320), (280, 380)]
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
