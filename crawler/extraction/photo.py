"""A captioned photo, and the merging of a page's repeats of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...dataset.photo_urls import identity
from .addresses import file_name, stated_width

_NOT_WORD = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Photo:
    """One photo of a page or a listing. Text that is not given is the empty string.

    Attributes
    ----------
    image_url : str
        The absolute http or https address of its best-sized version.
    caption : str
        On one line, without the credit.
    credit : str
        The photographer or the agency, without a label.
    alt : str
        The image's alternative text.

    Examples
    --------
    >>> Photo("https://news.example/a.jpg", "A ferry at dawn.").credit
    ''
    """

    image_url: str
    caption: str
    credit: str = ""
    alt: str = ""


def folded(text: str) -> str:
    """`text` without case, spacing or punctuation, for comparison."""
    return _NOT_WORD.sub("", text).casefold()


def without_repeats(photos: Iterable[Photo]) -> list[Photo]:
    """One entry for each photo, although a gallery shows it as a lead, a slide and a thumbnail."""
    kept: list[Photo] = []
    places: dict[object, int] = {}
    for photo in photos:
        keys: list[object] = [photo.image_url, identity(photo.image_url)]
        if name := file_name(photo.image_url):
            keys.append((name, folded(photo.caption)))
        known = (places[key] for key in keys if key in places)
        place = next((place for place in known if not _are_two(kept[place], photo)), len(kept))
        places.update(dict.fromkeys(keys, place))
        if place == len(kept):
            kept.append(photo)
        else:
            kept[place] = _merged(kept[place], photo)
    return kept


def _are_two(first: Photo, other: Photo) -> bool:
    """A version or a size folder may be all that tells two photos apart. Their captions then differ too."""
    shorter, longer = sorted((folded(first.caption), folded(other.caption)), key=len)
    return first.image_url != other.image_url and shorter not in longer


def _merged(first: Photo, repeat: Photo) -> Photo:
    if 0 < stated_width(first.image_url) < min(stated_width(repeat.image_url) or 800, 800):
        first = replace(first, image_url=repeat.image_url)
    if first.caption.endswith(("…", "...")) and len(repeat.caption) > len(first.caption):
        first = replace(first, caption=repeat.caption)
    return replace(first, credit=first.credit or repeat.credit, alt=first.alt or repeat.alt)
