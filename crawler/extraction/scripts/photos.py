"""Adding the photos that only a page's script data captions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from ..addresses import file_key
from ..captions.markup import MAX_IMAGES, Markup
from ..parsing import parse_html
from ..photo import Photo, folded, is_cut_from
from ..selectors import Selectors
from ..structure.landmarks import Landmarks, find_landmarks
from ..structure.outline import Outline
from . import data

# Beside captions in the markup, a large script is a copy of the page. A small one may be a gallery.
_MAX_GALLERY_SCRIPT = 30_000


def script_photos(
    shown: list[Photo],
    linked: list[dict[str, Any]],
    landmarks: Landmarks,
    outline: Outline,
    titles: list[str],
) -> Iterator[Photo]:
    """Photos whose captions are new: not a headline, an alt text or a caption among the `shown` images."""
    captions = {folded(photo.caption) for photo in shown if photo.caption}
    limit = _MAX_GALLERY_SCRIPT if captions else data.MAX_SCRIPT_LENGTH
    state = list(data.own_objects(list(data.page_state(landmarks.scripts, limit)), titles))
    if not captions:
        yield from _in_story_markup(state, outline)
    stated = list(islice(data.photos_in(linked + state, outline.base), MAX_IMAGES))
    if not stated:
        return
    others = [landmarks.meta("description"), landmarks.meta("og:description")]
    others += (image.get("alt", "") for image in landmarks.images[:MAX_IMAGES])
    known = {*titles, *(folded(text[:3000]) for text in others if text)}
    openings = {caption[:40] for caption in captions}
    by_file = {file_key(photo.image_url): photo for photo in shown}
    for photo in stated:
        text, twin = folded(photo.caption), by_file.get(file_key(photo.image_url))
        is_label = photo.caption.isascii() and photo.caption.count(" ") < 2  # a name from the media library
        if twin and is_cut_from(twin.caption, photo.caption):
            yield replace(twin, caption=photo.caption)
        # Where the page shows only a credit, the data holds the media library's note on the photo.
        if is_label or text in known or text[:40] in openings or (twin and (twin.caption or twin.credit)):
            continue
        yield replace(twin, caption=photo.caption, credit=photo.credit) if twin else photo


def _in_story_markup(objects: list[dict[str, Any]], outline: Outline) -> list[Photo]:
    """The photos in HTML that a script would put on the page."""
    values = (value for item in objects for value in item.values())
    stories = dict.fromkeys(filter(data.is_story_markup, values))
    if not stories:
        return []
    root = parse_html("<div>" + "</div><div>".join(islice(stories, 200))[: data.MAX_SCRIPT_LENGTH])
    markup = Markup(Outline(root, outline.url, outline.base, []), find_landmarks(root).images, Selectors())
    return [photo for photo in markup.photos() if photo.caption]
