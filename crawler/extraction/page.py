"""Everything that Cutline takes from one page."""

import re
from dataclasses import dataclass
from datetime import datetime

from . import script_data
from .addresses import absolute
from .captions.markup import Markup
from .parsing import Element, parse_html
from .photo import Photo, folded, without_repeats
from .published import find_published
from .script_photos import script_photos
from .selectors import Selectors
from .structure.landmarks import Landmarks, find_landmarks, painted_elements
from .structure.outline import Outline

_NO_SELECTORS = Selectors()
_SHELL_TEXT_LENGTH = 200


@dataclass(frozen=True)
class Page:
    """What `extract` found.

    Attributes
    ----------
    photos : list of Photo
        The captioned photos, each once.
    published : datetime or None
        The time of publication, with an offset.
    published_source : str
        Where it was found: "selector", "json-ld", "meta", "time", "microdata", "url", "text" or "script".
        Empty if it was not.
    directives : frozenset of str
        The robots meta directives to all robots or to Cutline, in lower case.
    tdm_reserved : bool or None
        The ``tdm-reservation`` meta tag. None if the page does not say.
    is_shell : bool
        Whether the page is scripts and next to no text, and so worth fetching again.

    Examples
    --------
    >>> extract('<meta name="robots" content="NoAI">', "https://news.example/harbour").directives
    frozenset({'noai'})
    """

    photos: list[Photo]
    published: datetime | None
    published_source: str
    directives: frozenset[str]
    tdm_reserved: bool | None
    is_shell: bool


def extract(
    html: str | bytes | Element, url: str, *, selectors: Selectors | None = None, now: datetime | None = None
) -> Page:
    """Find the captioned photos and the publication time of one page. Nothing is fetched.

    Parameters
    ----------
    html : str, bytes or lxml element
        The page. Bytes are decoded as a browser would, and a tree is left unchanged.
    url : str
        Its address, against which its links are resolved.
    selectors : Selectors, optional
        CSS selectors that replace some of the general rules.
    now : datetime, default=the present
        When the page was fetched. A later date is ignored.

    Returns
    -------
    Page
        Its photos, its date and what it says to robots.

    Raises
    ------
    Rejected
        If the page passes a limit.

    Examples
    --------
    >>> html = '<figure><img src="/a.jpg"><figcaption>A ferry. (AP Photo/Ines Varga)</figcaption></figure>'
    >>> [photo] = extract(html, "https://news.example/harbour").photos
    >>> photo.image_url, photo.caption, photo.credit
    ('https://news.example/a.jpg', 'A ferry.', 'AP Photo/Ines Varga')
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
    photos = [photo for photo in shown if photo.caption]
    if not (selectors.photo or selectors.caption or selectors.exclude):
        photos += script_photos(shown, linked, landmarks, outline, titles)

    published, source = find_published(outline, landmarks, linked, selectors.published, now)
    return Page(
        photos=without_repeats(photos),
        published=published,
        published_source=source,
        directives=_directives(landmarks),
        tdm_reserved=_tdm_reserved(landmarks),
        is_shell=not photos and not outline.prose_length and _awaits_script(landmarks) and _is_blank(root),
    )


def _directives(landmarks: Landmarks) -> frozenset[str]:
    content = ",".join(landmarks.metas.get("robots", []) + landmarks.metas.get("cutline", []))
    return frozenset(re.findall(r"[^\s,;]+", re.sub(r":\s+", ":", content.lower())))


def _tdm_reserved(landmarks: Landmarks) -> bool | None:
    values = {value.strip() for value in landmarks.metas.get("tdm-reservation", [])} & {"0", "1"}
    return "1" in values if values else None


def _awaits_script(landmarks: Landmarks) -> bool:
    """JSON-LD draws nothing, and a page that shows its date has been drawn."""
    return not landmarks.times and any("ld+json" not in each.get("type", "") for each in landmarks.scripts)


def _is_blank(root: Element) -> bool:
    length = 0
    for element in root.iter():
        hidden = element.tag in ("script", "style", "noscript", "title") or not isinstance(element.tag, str)
        length += len((element.tail or "").strip()) + (0 if hidden else len((element.text or "").strip()))
        if length > _SHELL_TEXT_LENGTH:
            return False
    return True
