"""A captioned photo, and the merging of a page's repeats of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from ...dataset.urls.photos import identity
from .addresses import file_name, is_thumbnail, stated_width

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
    published : datetime or None
        The time of its own post in a live blog. None where the page's time holds for it.

    Examples
    --------
    >>> Photo("https://news.example/a.jpg", "A ferry at dawn.").credit
    ''
    """

    image_url: str
    caption: str
    credit: str = ""
    alt: str = ""
    published: datetime | None = None


def folded(text: str) -> str:
    """`text` without case, spacing or punctuation, for comparison."""
    return _NOT_WORD.sub("", text).casefold()


def is_cut_from(short: str, whole: str) -> bool:
    """Whether `short` is the start of `whole`, with an ellipsis for the rest."""
    return (
        short.endswith(("…", "...")) and len(whole) > len(short) and folded(whole).startswith(folded(short))
    )


def without_repeats(photos: Iterable[Photo]) -> list[Photo]:
    """One entry for each photo, although a gallery shows it as a lead, a slide and a thumbnail."""
    kept: list[Photo] = []
    places: dict[object, int] = {}
    for photo in photos:
        url, words = photo.image_url, folded(photo.caption)
        keys: list[object] = [url, identity(url), (file_name(url) or url, words)]
        known = [places[key] for key in keys if key in places and not _are_two(kept[places[key]], photo)]
        namesake = places.setdefault(("caption", words), len(kept))
        if namesake < len(kept) and is_thumbnail(url) != is_thumbnail(kept[namesake].image_url):
            known.append(namesake)
        place = known[0] if known else len(kept)
        places.update(dict.fromkeys(keys, place))
        if known:
            kept[place] = _merged(kept[place], photo)
        else:
            kept.append(photo)
    return kept


def _are_two(first: Photo, other: Photo) -> bool:
    """What looks like a size in a URL may be all that tells two photos apart. Their captions then differ."""
    shorter, longer = sorted((folded(first.caption), folded(other.caption)), key=len)
    return first.image_url != other.image_url and shorter not in longer


def _merged(first: Photo, repeat: Photo) -> Photo:
    is_smaller = 0 < stated_width(first.image_url) < min(stated_width(repeat.image_url) or 800, 800)
    if not is_thumbnail(repeat.image_url) and (is_smaller or is_thumbnail(first.image_url)):
        first = replace(first, image_url=repeat.image_url)
    is_whole = first.caption.endswith((".", "。")) and not first.caption.endswith("...")
    if (
        not is_whole
        and len(repeat.caption) > len(first.caption)
        and folded(first.caption) in folded(repeat.caption)
    ):
        first = replace(first, caption=repeat.caption)
    return replace(first, credit=first.credit or repeat.credit, alt=first.alt or repeat.alt)
