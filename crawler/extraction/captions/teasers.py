"""Telling a teaser by its links: its image and its text lead to another page."""

import re
from collections.abc import Callable
from itertools import chain, islice

from ....dataset.urls import same_site
from ....dataset.urls.photos import identity
from ..addresses import MAX_URL_LENGTH
from ..parsing import Element, attributes
from ..structure import roles
from ..structure.outline import Outline
from .wording import Block, clean, is_control_text, read_blocks

# A page that shows one photo, and is named by that photo's number.
_PHOTO_PAGE = re.compile(
    r"/(?:photo|foto|image|img|picture|attachment)s?/(?:.*/)?([A-Za-z]*\d{5,})\b[^/]*/?$"
)


def link_away(image: Element, outline: Outline) -> Element | None:
    """The link around `image`, if it opens another page and not a larger view."""
    link = next(image.iterancestors("a"), None)
    if link is None or not (target := outline.destination(link)):
        return None
    if not outline.is_in_article(link):
        return link
    viewer = _PHOTO_PAGE.search(target[-200:])
    if viewer and any(viewer[1] in value for _, value in attributes(image)):
        return None
    src = image.get("src", "")[:MAX_URL_LENGTH]
    return None if src[:40] == target[:40] and identity(src) == identity(target) else link


def is_teaser(link: Element, outline: Outline, text_of: Callable[[Element], str]) -> bool:
    """Whether a linked image comes with a headline or a name that leads to the same page."""
    if not outline.is_in_article(link) or "author" in link.get("rel", ""):
        return True
    scopes = [link, *(each for each in islice(link.iterancestors(), 3) if each not in outline.spine)]
    target = outline.destination(link)
    twins = (other for other in islice(scopes[-1].iter("a"), 30) if outline.destination(other) == target)
    return not all(is_control_text(text_of(twin)) or _is_photo_text(twin, outline, text_of) for twin in twins)


def _is_photo_text(link: Element, outline: Outline, text_of: Callable[[Element], str]) -> bool:
    """Whether the link's text is a credit that names the photo's source, or a caption and no headline."""
    if link.find(".//img") is None:
        holders = (link, *islice(link.iterancestors(), 3))
        return any(outline.role(holder) & (roles.CAPTION | roles.CREDIT) for holder in holders)
    caption = link.find(".//figcaption")
    if caption is None or text_of(caption) != text_of(link):
        return False
    wording = read_blocks([caption], outline.role)
    is_elsewhere = not same_site(outline.destination(link), outline.url)
    return bool(wording.credit) or (is_elsewhere and wording.caption.endswith((".", "。")))


def is_teaser_text(caption: str, captions: list[Element], image: Element, outline: Outline) -> bool:
    """Whether a marked caption is mostly a link to another page, or lies inside one."""
    around = next((link for element in captions for link in element.iterancestors("a")), None)
    if around is not None and around not in image.iterancestors("a") and outline.destination(around):
        return True
    return sum(len(text) for text in link_texts(captions, outline) if text in caption) > 0.7 * len(caption)


def link_texts(blocks: list[Block], outline: Outline) -> list[str]:
    """The texts of the links to other pages in `blocks`."""
    links = chain.from_iterable(block.iter("a") for block in blocks if not isinstance(block, str))
    return [clean("".join(link.itertext())[:1000]) for link in islice(links, 20) if outline.destination(link)]
