"""Captions that a listing carries, told from the headlines and summaries put in their place."""

import html
import re
from collections.abc import Iterable

from ftfy import fix_encoding

from ...dataset.credits import bare_credit, split_credit
from ..extraction import Photo
from ..extraction.photo import folded

_TAG = re.compile(r"</?[a-zA-Z!][^<>]*>")
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li)\b[^<>]*>", re.I)
_FILE_NAME = re.compile(r"https?://\S+|\S+\.(?:jpe?g|png|gif|webp|avif)|[A-Za-z]{2,5}[_-]?\d{3,}", re.I)
MAX_FIELD_CHARACTERS = 20_000  # with its markup; of a summary, only the start matters
MIN_SHARED_LETTERS = 30  # a shortened summary is known by this long a start


def plain_text(fragment: str) -> str:
    """The words of a field, which may hold HTML or have been encoded twice."""
    text = html.unescape(_TAG.sub("", _BLOCK_TAG.sub(" ", fragment[:MAX_FIELD_CHARACTERS])))
    return " ".join(fix_encoding(text).split())


def captioned(image_url: str | None, caption: str, credit: str = "") -> Photo | None:
    """The photo, if it has a URL and its caption is more than a credit or a file name."""
    if not image_url or not 0 < len(caption) <= MAX_FIELD_CHARACTERS:
        return None
    caption, credit_in_caption = split_credit(plain_text(caption))
    credit = bare_credit(plain_text(credit)) or credit_in_caption
    if not caption or caption == credit or _FILE_NAME.fullmatch(caption):
        return None
    return Photo(image_url=image_url, caption=caption, credit=credit)


def without_echoes(photos: Iterable[Photo | None], *article_texts: str) -> tuple[Photo, ...]:
    """The photos, each once, whose caption is not one of these headlines or summaries over again."""
    distinct: dict[str, Photo] = {}
    for photo in filter(None, photos):
        distinct.setdefault(photo.image_url, photo)
    if not distinct:
        return ()
    texts = [folded(plain_text(text)) for text in article_texts if text]
    return tuple(photo for photo in distinct.values() if not any(_echoes(photo, text) for text in texts))


def _echoes(photo: Photo, text: str) -> bool:
    caption = folded(photo.caption)
    return caption == text or (len(caption) >= MIN_SHARED_LETTERS and text.startswith(caption))
