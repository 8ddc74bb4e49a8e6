"""Several images under one text: slides beside a list of captions, photos side by side, or one photo."""

from dataclasses import replace

from ..addresses import file_key, stated_width
from ..parsing import Element
from ..photo import Photo
from .traits import is_large, is_slide
from .wording import Wording

MAX_SHARING = 4  # photos under one caption


def share_out(found: dict[Element, Photo], wordings: list[Wording]) -> list[Photo]:
    """The photos that these images amount to. `wordings` are those of their caption elements, one each."""
    if not _are_alike(list(found)):  # a magnifying glass or an arrow is no second photo
        found = {image: photo for image, photo in found.items() if not _is_drawing(image, photo)} or found
    photos = sorted(found.values(), key=_width)
    files = list({file_key(photo.image_url): photo for photo in (*found.values(), *photos)}.values())
    if len(files) > 1:
        if len(wordings) == len(files):
            pairs = zip(files, wordings, strict=True)
            return [replace(photo, caption=caption, credit=credit) for photo, (caption, credit) in pairs]
        if len(files) > MAX_SHARING or len(wordings) > 2:
            return []
        if all(map(is_slide, found)):
            return files[:1]  # a script swaps the one caption as the slides turn
        if _are_alike(list(found)) or len({photo.alt for photo in photos if photo.alt}) > 1:
            return files
    return [max(reversed(photos), key=lambda photo: (bool(photo.alt), _width(photo)))]


def _are_alike(images: list[Element]) -> bool:
    """Photos side by side are marked up alike. A stand-in, blurred or for another screen, is not."""
    shown = [image for image in images if image.getparent().tag != "noscript"]
    classes = {(image.get("class"), image.getparent().tag, image.getparent().get("class")) for image in shown}
    return len(shown) > 1 and len(classes) == 1


def _is_drawing(image: Element, photo: Photo) -> bool:
    return photo.image_url.lower().endswith((".png", ".gif")) and not is_large(image)


def _width(photo: Photo) -> int:
    return stated_width(photo.image_url) or 800
