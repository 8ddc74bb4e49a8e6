"""Everything that Cutline takes from one page."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any

from . import script_data
from .addresses import absolute, file_name, identity
from .landmarks import Landmarks, find_landmarks, painted_elements
from .markup import MAX_IMAGES, Markup
from .outline import Outline
from .parsing import Element, parse_html
from .photo import Photo, folded, without_repeats
from .published import find_published
from .selectors import Selectors

_NO_SELECTORS = Selectors()
_SHELL_TEXT_LENGTH = 200


@dataclass(frozen=True)
class Page:
    """What `extract` found."""

    photos: list[Photo]
    published: datetime | None
    published_source: str  # selector, json-ld, meta, time, microdata, url, text, script, or empty
    directives: frozenset[str]  # robots meta directives to all robots or to Cutline, in lower case
    tdm_reserved: bool | None  # None if the page does not say
    is_shell: bool  # scripts and next to no text: worth fetching again


def extract(
    html: str | bytes | Element, url: str, *, selectors: Selectors | None = None, now: datetime | None = None
) -> Page:
    """The captioned photos and the publication time of the page at `url`.

    `html` may be an lxml tree, which is left unchanged. A date after `now` is ignored.
    """
    root = parse_html(html) if isinstance(html, str | bytes) else html
    selectors = selectors or _NO_SELECTORS
    landmarks = find_landmarks(root)
    outline = Outline(root, url, absolute(landmarks.base, url) or url)
    titles = [title for text in (outline.title, landmarks.meta("og:title")) if (title := folded(text[:300]))]
    linked = list(script_data.own_objects(script_data.linked_data(landmarks.scripts), titles))

    shown = list(Markup(outline, landmarks.images, selectors).photos())
    if not any(photo.caption for photo in shown) and (painted := painted_elements(outline.article)):
        shown = list(Markup(outline, landmarks.images + painted, selectors).photos())
    photos = without_repeats(photo for photo in shown if photo.caption)
    if not (selectors.photo or selectors.caption or selectors.exclude):
        summaries = {
            *titles,
            *(folded(landmarks.meta(name)[:3000]) for name in ("description", "og:description")),
        }
        summaries |= {folded(image.get("alt", "")[:3000]) for image in landmarks.images[:MAX_IMAGES]}
        stated = list(islice(script_data.photos_in(linked, outline.base), MAX_IMAGES))
        if not photos:
            state = list(script_data.own_objects(list(script_data.page_state(landmarks.scripts)), titles))
            photos = _in_story_markup(state, url, outline.base)
            stated += islice(script_data.photos_in(state, outline.base), MAX_IMAGES)
        photos = without_repeats([*photos, *_unshown(stated, shown, summaries)])

    published, source = find_published(outline, landmarks, linked, url, selectors.published, now)
    return Page(
        photos=photos,
        published=published,
        published_source=source,
        directives=_directives(landmarks),
        tdm_reserved=_tdm_reserved(landmarks),
        is_shell=not photos and not outline.prose_length and bool(landmarks.scripts) and _is_blank(root),
    )


def _in_story_markup(objects: list[dict[str, Any]], url: str, base: str) -> list[Photo]:
    """The photos in HTML that a script would put on the page."""
    stories = dict.fromkeys(
        value for item in objects for value in item.values() if script_data.is_story_markup(value)
    )
    if not stories:
        return []
    root = parse_html("<div>" + "</div><div>".join(islice(stories, 200))[: script_data.MAX_SCRIPT_LENGTH])
    markup = Markup(Outline(root, url, base), find_landmarks(root).images, _NO_SELECTORS)
    return [photo for photo in markup.photos() if photo.caption]


def _unshown(stated: Iterable[Photo], shown: list[Photo], summaries: set[str]) -> Iterator[Photo]:
    """The photos in script data whose captions are new: no headline, alt text or caption already read."""
    known = summaries | {folded(photo.caption) for photo in shown}
    openings = {folded(photo.caption)[:40] for photo in shown if photo.caption}
    by_file = {file_name(photo.image_url) or identity(photo.image_url): photo for photo in shown}
    for photo in stated:
        text = folded(photo.caption)
        twin = by_file.get(file_name(photo.image_url) or identity(photo.image_url))
        is_label = photo.caption.isascii() and photo.caption.count(" ") < 2  # a name from the media library
        if is_label or text in known or text[:40] in openings or (twin and twin.caption):
            continue
        yield replace(twin, caption=photo.caption, credit=twin.credit or photo.credit) if twin else photo


def _directives(landmarks: Landmarks) -> frozenset[str]:
    content = ",".join(landmarks.metas.get("robots", []) + landmarks.metas.get("cutline", []))
    return frozenset(re.findall(r"[^\s,;]+", re.sub(r":\s+", ":", content.lower())))


def _tdm_reserved(landmarks: Landmarks) -> bool | None:
    values = {value.strip() for value in landmarks.metas.get("tdm-reservation", [])} & {"0", "1"}
    return "1" in values if values else None


def _is_blank(root: Element) -> bool:
    length = 0
    for element in root.iter():
        hidden = element.tag in ("script", "style", "noscript", "title") or not isinstance(element.tag, str)
        length += len((element.tail or "").strip()) + (0 if hidden else len((element.text or "").strip()))
        if length > _SHELL_TEXT_LENGTH:
            return False
    return True
