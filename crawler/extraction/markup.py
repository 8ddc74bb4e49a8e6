"""Pairing each image in a page's markup with the text that belongs to it.

From an image, the search climbs one ancestor at a time and looks at the siblings on the way. It ends
at a caption, or at an ancestor that also holds something else: another photo, a heading or the story.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from . import roles
from .addresses import IMAGE_FILE, best_url, identity, stated_width
from .outline import Outline
from .parsing import Element
from .photo import Photo, folded
from .selectors import Selectors, select
from .wording import Wording, clean, read_blocks, read_text

MAX_IMAGES = 2000
_MAX_CLIMB = 9
_MAX_SIBLINGS = 8
_MAX_SEARCHED = 60  # elements inside one sibling
_MAX_UNMARKED_LENGTH = 600
_MAX_SHARING = 4  # photos under one caption
_MIN_SIDE = 120

_TEXT = roles.CAPTION | roles.CREDIT
_CAPTION_ATTRIBUTES = ("data-caption", "data-image-caption", "data-img-caption", "data-sub-html", "caption")
_CREDIT_ATTRIBUTES = ("data-credit", "data-image-credit", "data-copyright", "data-photographer", "credit")


@dataclass
class _Surroundings:
    """What the climb from one image has met."""

    captions: list[Element] = field(default_factory=list)
    credits: list[Element] = field(default_factory=list)
    unmarked: list[Element | str] = field(default_factory=list)
    framed: bool = False  # the unmarked text shares a figure, or the like, with the image
    holder: Element = None


class Markup:
    """The editorial images of one page, with a caption or without."""

    def __init__(self, outline: Outline, images: list[Element], selectors: Selectors) -> None:
        self._outline = outline
        self._role = outline.role
        root = outline.root
        self._chosen = set(select(root, selectors.photo)) if selectors.photo else None
        self._excluded = set(select(root, selectors.exclude))
        self._own_captions = set(select(root, selectors.caption)) if selectors.caption else None
        self._own_credits = set(select(root, selectors.credit))
        if selectors.caption or selectors.credit:
            self._role = self._overridden_role
        self._images = [image for image in images if not _is_icon(image)][:MAX_IMAGES]
        self._holders: set[Element] = set()
        for image in self._images:
            while image is not None and image not in self._holders:
                self._holders.add(image)
                image = image.getparent()
        self._readings: dict[tuple[Element | str, ...], Wording] = {}
        self._marks: dict[Element, list[Element]] = {}

    def photos(self) -> Iterator[Photo]:
        """Every image that is not plainly something else. Its caption may be empty."""
        sharing: dict[Element, list[Photo]] = {}
        for image in filter(self._is_wanted, self._images):
            link = next(islice(image.iterancestors("a"), 1), None)
            leads_away = self._chosen is None and link is not None and self._outline.leads_away(link)
            if leads_away and self._is_teaser(link):
                continue
            near = self._climb(image)
            if leads_away and not near.captions:
                continue
            wording = self._wording(image, near)
            if not (wording.caption or self._outline.is_in_article(image)):
                continue
            if url := best_url(image, self._outline.base):
                photo = Photo(url, *wording, clean(image.get("alt", "")[:2000]))
                group = sharing.setdefault(near.holder if wording.caption else image, [])
                _add_version(group, photo)
        for group in sharing.values():
            yield from group if len(group) <= _MAX_SHARING else group[-1:]

    def _overridden_role(self, element: Element) -> int:
        role = self._outline.role(element)
        if element in self._own_credits:
            return roles.CREDIT
        if self._own_captions is None:
            return role
        return roles.CAPTION if element in self._own_captions else role & ~roles.CAPTION

    def _is_wanted(self, image: Element) -> bool:
        if self._excluded and not self._excluded.isdisjoint((image, *image.iterancestors())):
            return False
        if self._chosen is not None:
            return not self._chosen.isdisjoint((image, *image.iterancestors()))
        return not self._outline.is_foreign(image)

    def _is_teaser(self, link: Element) -> bool:
        """Whether a linked image comes with a headline that leads to the same page."""
        if not self._outline.is_in_article(link):
            return True
        href = link.get("href")
        scope = link
        for ancestor in islice(link.iterancestors(), 3):
            scope = scope if ancestor in self._outline.spine else ancestor
        links = (other for other in islice(scope.iter("a"), 30) if other.get("href") == href)
        return any(len(self._text(other)) > 15 for other in links)

    def _climb(self, image: Element) -> _Surroundings:
        near, node = _Surroundings(), image
        if len(image):  # a custom element, or one with a background, may hold its own caption
            self._note(self._marked(image), near)
        for _ in range(_MAX_CLIMB):
            parent = node.getparent()
            if parent is None:
                break
            had_caption = bool(near.captions)
            closed = self._look_around(node, parent, near) and parent not in self._outline.spine
            if not closed or had_caption or (near.captions and near.credits):
                break
            if parent.tag in ("li", "article") or (self._chosen and parent in self._chosen):
                break
            node = parent
        return near

    def _look_around(self, node: Element, parent: Element, near: _Surroundings) -> bool:
        """Note the text beside `node`. Returns whether `parent` holds this photo and nothing else."""
        if (
            len(parent) == 1
            and not (node.tail or parent.text or " ").strip()
            and not (parent.text or "").strip()
        ):
            near.framed |= bool(near.unmarked and self._role(parent) & (roles.FRAME | roles.CAPTION))
            return True
        had_caption = bool(near.captions)
        unmarked: list[Element | str] = [text for text in (parent.text, node.tail) if text and text.strip()]
        closed = len(parent) <= 2 * _MAX_SIBLINGS and parent not in self._outline.spine
        beside = 0  # blocks of other text between the image and the sibling at hand
        for sibling in islice(node.itersiblings(), _MAX_SIBLINGS):
            if sibling in self._holders and not self._role(sibling) & _TEXT:
                if self._text(sibling) or near.captions or unmarked:
                    closed = False
                    if parent.tag != "figure":
                        break
            elif marked := self._marked(sibling):
                in_story = parent in self._outline.spine and beside > 0 and self._role(sibling) & _TEXT
                self._note([] if had_caption and not closed else marked, near, had_caption or bool(in_story))
            elif self._text(sibling):
                unmarked.append(sibling)
                beside += 1
                if beside > 3 or (sibling.tag == "p" and not closed):
                    closed = False
                    break
            if sibling.tail and sibling.tail.strip():
                unmarked.append(sibling.tail)
        before = list(islice(node.itersiblings(preceding=True), _MAX_SIBLINGS))
        alone = not any(sibling in self._holders and self._text(sibling) for sibling in before)
        if closed and alone:
            # A caption between two images is the first one's.
            follows_image = any(sibling in self._holders for sibling in before)
            for sibling in before:
                if follows_image and self._text(sibling):
                    closed = False
                elif marked := self._marked(sibling):
                    self._note(marked, near, bool(near.captions))
                elif self._text(sibling):
                    unmarked.insert(0, sibling)
        closed = closed and alone and self._is_brief(unmarked)
        if not near.unmarked and not had_caption:
            if closed:
                near.unmarked = unmarked
            elif self._is_styled_caption(after := node.getnext()) and not (node.tail or "").strip():
                near.unmarked, near.framed = [after], True
            near.holder = parent if closed else node
        if near.captions and not had_caption:
            near.holder = near.captions[0]
        if closed and near.unmarked and self._role(parent) & (roles.FRAME | roles.CAPTION):
            near.framed = True
        return closed

    def _note(self, marked: list[Element], near: _Surroundings, credits_only: bool = False) -> None:
        for element in marked:
            if self._role(element) & roles.CREDIT and not self._role(element) & roles.CAPTION:
                near.credits.append(element)
            elif not credits_only:
                near.captions.append(element)

    def _marked(self, block: Element) -> list[Element]:
        """The outermost captions and credits in `block`, unless they are another embed's."""
        if block not in self._marks:
            found, waiting = [], [block]
            for _ in range(_MAX_SEARCHED):
                if not waiting:
                    break
                element = waiting.pop()
                role = self._role(element)
                if role & _TEXT:
                    found += [element] if "".join(element.itertext()).strip() else []
                elif element.tag not in ("figure", "table", "svg") and not role & (
                    roles.PLAYER | roles.ELSEWHERE
                ):
                    waiting += reversed(element[:_MAX_SIBLINGS])
            self._marks[block] = found
        return self._marks[block]

    def _text(self, block: Element, depth: int = 0) -> str:
        """The start of the text that a reader sees in `block`."""
        if (
            depth > 8
            or block.tag == "noscript"
            or self._role(block) & (roles.CONTROL | _TEXT) == roles.CONTROL
        ):
            return ""
        text = (block.text or "").strip()
        for child in islice(block, 30):
            if len(text) > _MAX_UNMARKED_LENGTH:
                break
            text += self._text(child, depth + 1) + (child.tail or "").strip()
        return text

    def _is_brief(self, blocks: list[Element | str]) -> bool:
        """Whether `blocks` are little enough, and plain enough, to be one photo's text."""
        length = 0
        for block in blocks:
            if isinstance(block, str):
                length += len(block.strip())
            elif next(block.iter("h1", "h2", "h3", "time", "form", "ul", "blockquote"), None) is not None:
                return False
            else:
                length += len(self._text(block))
        return length <= _MAX_UNMARKED_LENGTH

    def _is_styled_caption(self, block: Element) -> bool:
        """Whether the block after an image in running text is set apart as editors set captions."""
        if block is not None and block.tag == "br" and not (block.tail or "").strip():
            block = block.getnext()
        if block is None or block in self._holders or not 0 < len(text := self._text(block)) < 400:
            return False
        if self._role(block) & (roles.HEADING | roles.ELSEWHERE):
            return False
        inner = block
        for _ in range(4):
            if inner.tag in ("em", "i", "small", "center") or re.search(
                "center|italic", inner.get("style", "")
            ):
                return len(self._text(inner)) == len(text)
            if len(inner) != 1 or (inner.text or "").strip():
                break
            inner = inner[0]
        return text.startswith(("▲", "△", "↑")) or all(self._read([block]))

    def _read(self, blocks: list[Element | str]) -> Wording:
        key = tuple(blocks)
        if key not in self._readings:
            self._readings[key] = read_blocks(blocks, self._role) if blocks else Wording()
        return self._readings[key]

    def _wording(self, image: Element, near: _Surroundings) -> Wording:
        caption, credit = self._read(near.captions + near.credits)
        if caption and self._is_link_text(near.captions, caption):
            return Wording()
        if self._own_captions is not None:
            return Wording(caption, credit)
        if near.unmarked and not (caption and credit):
            loose = self._read(near.unmarked)
            credit = credit or loose.credit
            trusted = near.framed or credit or self._chosen or _width(image) >= 500
            if not caption and trusted and self._is_loose_caption(image, near.unmarked, loose.caption):
                caption = loose.caption
        if not (caption and credit):
            stated = _stated_wording(image)
            caption, credit = caption or stated.caption, credit or stated.credit
        return Wording(caption, credit)

    def _is_loose_caption(self, image: Element, blocks: list[Element | str], caption: str) -> bool:
        if not (self._chosen or self._outline.is_in_article(image)) or 0 < _width(image) < 250:
            return False
        return folded(caption) != folded(self._outline.headline) and not self._is_link_text(blocks, caption)

    def _is_link_text(self, blocks: list[Element | str], caption: str) -> bool:
        """Whether `caption` is mostly the text of links to other pages, as a teaser's is."""
        elements = (block for block in blocks if not isinstance(block, str))
        links = islice(chain.from_iterable(block.iter("a") for block in elements), 20)
        texts = (clean("".join(link.itertext())) for link in links if self._outline.leads_away(link))
        return self._chosen is None and sum(len(text) for text in texts if text in caption) > 0.7 * len(
            caption
        )


def _width(image: Element) -> int:
    width = image.get("width", "").removesuffix("px")
    return int(width) if width.isdecimal() and len(width) < 6 else 0


def _is_icon(image: Element) -> bool:
    # Lazy loaders state a width of 1, and responsive layouts a ratio such as 16 by 9.
    small = 0 < _width(image) < _MIN_SIDE and not ("data-src" in image.attrib or "layout" in image.attrib)
    return (small and _width(image) > 4) or (image.get("src", "").endswith(".svg") and len(image.attrib) < 4)


def _stated_wording(image: Element) -> Wording:
    """The wording in the attributes of an image or its wrappers, where lightboxes look for it."""
    caption = credit = ""
    for element in (image, *islice(image.iterancestors(), 3)):
        if element.get("itemtype", "").endswith("ImageObject"):
            stated = {meta.get("itemprop"): meta.get("content", "") for meta in element.iterchildren("meta")}
            caption = caption or stated.get("caption", "")
            credit = credit or stated.get("creditText") or stated.get("copyrightHolder") or ""
        for name, value in element.items():
            if name in _CAPTION_ATTRIBUTES and " " in value:
                caption = caption or value
            elif name in _CREDIT_ATTRIBUTES:
                credit = credit or value
    if caption == image.get("alt"):
        caption = ""
    return read_text(caption, credit) if caption or credit else Wording()


def _add_version(group: list[Photo], photo: Photo) -> None:
    """Add one of the images under a caption. Most are one photo: blurred, sharp, and without scripts."""
    for index, other in enumerate(group[: _MAX_SHARING + 1]):
        if not (photo.alt and other.alt and photo.alt != other.alt) or identity(photo.image_url) == identity(
            other.image_url
        ):
            if (stated_width(photo.image_url) or 800) > (stated_width(other.image_url) or 800) or (
                photo.alt and not other.alt
            ):
                group[index] = photo
            return
    group.append(photo)
