"""Synthetic stories: collages of scikit-image's sample pictures, with invented people and captions."""

import io
import random
from collections.abc import Callable
from datetime import datetime
from functools import cache, partial

from PIL import Image, ImageDraw, ImageOps
from skimage import data

from ...dataset.archive import SYNTHETIC_CREDIT
from .stories import Story, publication_time

SIZE = (384, 256)

# For each sample picture: what a caption calls it, and the two people who are usually seen with it.
SUBJECTS = {
    "astronaut": ("an astronaut in an orange suit", "Maria Keller", "David Okafor"),
    "chelsea": ("a tabby cat with green eyes", "Laura Bennett", "Peter Lindgren"),
    "coffee": ("a cup of coffee on a saucer", "Anna Moretti", "James Whitfield"),
    "rocket": ("a rocket on its launch pad", "Sarah Novak", "Michael Tanaka"),
    "camera": ("a cameraman with a tripod", "Thomas Reyes", "Emily Larsen"),
    "coins": ("a tray of ancient silver coins", "Helen Markos", "Robert Ashworth"),
    "retina": ("a medical scan of a retina", "Susan Ibarra", "Daniel Fischer"),
    "immunohistochemistry": ("stained tissue under a microscope", "Julia Brandt", "Samuel Carver"),
}
# For each background: what a caption calls it, and its dark and light colours.
GROUNDS = {
    "grass": ("on a grass lawn", "#10300c", "#9fd870"),
    "brick": ("against a brick wall", "#40100a", "#f09a70"),
    "gravel": ("on a gravel path", "#2a2823", "#e2dccb"),
    "moon": ("under the night sky", "#020418", "#4a62c8"),
}
VERBS = ("presents", "photographs", "inspects", "unveils", "discusses")
EVENTS = ("festival", "conference", "exhibition", "auction", "ceremony")
CITIES = ("Lisbon", "Nairobi", "Toronto", "Oslo", "Seoul", "Lima")
ASIDES = (
    "Officials expect the budget to rise next year.",
    "Ticket sales have doubled since the spring.",
    "Critics say that the plan came too late.",
    "The council will vote on the proposal soon.",
    "Organizers thanked hundreds of volunteers.",
)


def synthetic_stories(
    count: int = 560, seed: int = 0, when: Callable[[float], datetime] = publication_time
) -> list[Story]:
    """Stories at even steps from `when(0)` to `when(1)`. Only some words of a caption show in its photo."""
    draw = random.Random(seed)
    stories = []
    for number in range(count):
        subject, ground = draw.choice(list(SUBJECTS)), draw.choice(list(GROUNDS))
        thing, *people = SUBJECTS[subject]
        published = when(number / count)
        person, verb, event, city, aside = map(draw.choice, (people, VERBS, EVENTS, CITIES, ASIDES))
        caption = (
            f"{person}, left, {verb} {thing} {GROUNDS[ground][0]} during the {event} in {city},"
            f" {published:%A, %B} {published.day}, {published.year}. {aside}"
        )
        lead = f"Visitors to the {event} in {city} queued on {published:%A} to hear {person} speak."
        photo = partial(_collage, subject, ground, draw.getrandbits(64))
        stories.append(Story(photo, "JPEG", caption, SYNTHETIC_CREDIT, published, lead))
    return stories


@cache
def _sample(name: str) -> Image.Image:
    return Image.fromarray(getattr(data, name)()).convert("RGB")


def _collage(subject: str, ground: str, seed: int) -> bytes:
    draw = random.Random(seed)
    texture = _sample(ground).convert("L").rotate(draw.uniform(0, 360), translate=(draw.randint(-20, 20), 0))
    texture = ImageOps.fit(ImageOps.crop(texture, 110), SIZE)
    # Uneven light makes each background a picture of its own.
    light = Image.frombytes("L", (8, 6), draw.randbytes(48)).resize(SIZE, Image.Resampling.BICUBIC)
    photo = ImageOps.colorize(Image.blend(texture, light, 0.4), *GROUNDS[ground][1:])

    side = draw.randint(130, 210)
    cutout = ImageOps.fit(_sample(subject), (side, side)).rotate(
        draw.uniform(-40, 40), Image.Resampling.BILINEAR
    )
    disc = Image.new("L", cutout.size)
    ImageDraw.Draw(disc).ellipse((1, 1, side - 2, side - 2), fill=255)
    photo.paste(cutout, (draw.randint(0, SIZE[0] - side), draw.randint(0, SIZE[1] - side)), disc)
    buffer = io.BytesIO()
    photo.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
