"""The editorial images in a page's markup, each with its caption and credit."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from ...dataset.credits import is_names, split_credit
from . import roles
from .addresses import MAX_URL_LENGTH, best_url, file_name, identity, stated_width
from .neighbours import Neighbours, Surroundings
from .outline import Outline
from .parsing import Element, attributes
from .photo import Photo, folded
from .selectors import Selectors, select
from .wording import INLINE, Block, Wording, clean, is_control_text, read_attributes, read_blocks

MAX_IMAGES = 2000
_MAX_SHARING = 4  # photos under one caption
_MIN_WIDTH = 120
# A page that shows one photo, and is named by that photo's number.
_PHOTO_PAGE = re.compile(
    r"/(?:photo|foto|image|img|picture|attachment)s?/(?:[^?#]*/)?([A-Za-z]*\d{5,})\b[^/]*/?$"
)


class _Group(NamedTuple):
    """The images that share a text."""

    captions: list[Element]
    photos: dict[Element, Photo]


class Markup:
    def __init__(self, outline: Outline, images: list[Element], selectors: Selectors) -> None:
        self._outline, self._selectors = outline, selectors
        self._chosen, self._excluded, self._captions, self._credits = (
            set(select(outline.root, css))
            for css in (selectors.photo, selectors.exclude, selectors.caption, selectors.credit)
        )
        self._role = self._selected_role if selectors.caption or selectors.credit else outline.role
        self._images = [image for image in images if not _is_icon(image)][:MAX_IMAGES]
        self._neighbours = Neighbours(self._images, outline.spine - self._chosen, self._role)
        self._readings: dict[tuple[Block, ...], Wording] = {}
        self._statements: dict[Element, Wording] = {}

    def photos(self) -> Iterator[Photo]:
        """Every image that is not plainly something else. Its caption may be empty."""
        groups: dict[object, _Group] = {}
        for image in self._images:
            link = self._link_away(image)
            if (link is not None and self._is_teaser(link)) or self._is_excluded(image):
                continue
            near = self._neighbours.around(image)
            if link is not None and not (near.captions or near.credits or self._read(near.unmarked).credit):
                continue
            wording = self._wording(image, near)
            if not (wording.caption or self._outline.is_in_article(image)):
                continue
            if url := best_url(image, self._outline.base):
                key = (*(near.captions or near.unmarked or [image]), wording.caption)
                group = groups.setdefault(key, _Group(near.captions, {}))
                group.photos[image] = Photo(url, *wording, clean(image.get("alt", "")[:2000]))
        for group in groups.values():
            yield from group.photos.values() if len(group.photos) == 1 else self._under_one_text(group)

    def _under_one_text(self, group: _Group) -> list[Photo]:
        """Several images with the same text: slides beside a list of captions, a pair, or one photo."""
        photos = sorted(group.photos.values(), key=_width_asked)
        files = {_file(photo): photo for photo in (*group.photos.values(), *photos)}  # the widest of each
        wordings = list(
            dict.fromkeys(read for each in group.captions if (read := self._read([each])).caption)
        )
        if len(wordings) == len(files) > 1:
            pairs = zip(files.values(), wordings, strict=True)
            return [replace(photo, caption=caption, credit=credit) for photo, (caption, credit) in pairs]
        if len(files) > _MAX_SHARING or (len(files) > 1 and len(wordings) > 2):
            return []
        if len(files) > 1 and all(map(_is_slide, group.photos)):
            return list(files.values())[:1]  # a script swaps the one caption as the slides turn
        # Photos side by side have their own alt texts or are marked up alike. Stand-ins, blurred or for
        # another screen, are marked up differently.
        shown = [image for image in group.photos if image.getparent().tag != "noscript"]
        alike = (
            len(shown) > 1
            and len({(image.get("class"), image.getparent().get("class")) for image in shown}) == 1
        )
        if alike or len({photo.alt for photo in photos if photo.alt}) > 1:
            return list(files.values())
        return [max(reversed(photos), key=lambda photo: (bool(photo.alt), _width_asked(photo)))]

    def _selected_role(self, element: Element) -> int:
        if element in self._credits:
            return roles.CREDIT
        if element in self._captions:
            return roles.CAPTION
        return self._outline.role(element) & ~(roles.CAPTION if self._selectors.caption else 0)

    def _is_excluded(self, image: Element) -> bool:
        if self._excluded and not self._excluded.isdisjoint((image, *image.iterancestors())):
            return True
        if next(image.iterancestors("figcaption"), None) is not None:
            return True  # a camera icon
        if self._selectors.photo:
            return self._chosen.isdisjoint((image, *image.iterancestors()))
        return self._outline.is_foreign(image)

    def _link_away(self, image: Element) -> Element | None:
        """The link around `image`, if it opens another page and not a larger view."""
        link = None if self._selectors.photo else next(image.iterancestors("a"), None)
        if link is None or not (target := self._outline.destination(link)):
            return None
        if not self._outline.is_in_article(link):
            return link
        viewer = _PHOTO_PAGE.search(target[-200:])
        if viewer and any(viewer[1] in value for _, value in attributes(image)):
            return None
        return None if identity(target) == identity(image.get("src", "")[:MAX_URL_LENGTH]) else link

    def _is_teaser(self, link: Element) -> bool:
        """Whether a linked image comes with a headline or a name that leads to the same page."""
        outline = self._outline
        if not outline.is_in_article(link) or "author" in link.get("rel", ""):
            return True
        scopes = [link, *(each for each in islice(link.iterancestors(), 3) if each not in outline.spine)]
        texts = (
            other
            for other in islice(scopes[-1].iter("a"), 30)
            if not is_control_text(self._neighbours.text(other))
        )
        return outline.destination(link) in map(outline.destination, texts)

    def _read(self, blocks: list[Block]) -> Wording:
        key = tuple(blocks)
        if key not in self._readings:
            self._readings[key] = read_blocks(blocks, self._role) if blocks else Wording()
        return self._readings[key]

    def _wording(self, image: Element, near: Surroundings) -> Wording:
        captions = near.captions or self._described_by(image)
        caption, credit = self._read(captions + near.credits)
        linked = sum(len(text) for text in self._link_texts(captions) if text in caption)
        if caption and (linked > 0.7 * len(caption) or self._is_in_other_link(image, captions)):
            return Wording()
        if near.unmarked and not (caption and credit):
            loose = self._read(near.unmarked)
            if not (credit or loose.credit or self._selectors.photo) and is_names(loose.caption):
                loose = Wording(credit=loose.caption)  # the photographer, over a corner of the image
            credit = credit or loose.credit
            is_likely = near.framed or credit or self._selectors.photo or _is_large(image)
            if not caption and is_likely and self._is_loose_caption(image, near.unmarked, loose.caption):
                caption = loose.caption
        if not (caption and credit):
            stated = self._stated(image)
            caption = caption or ("" if self._selectors.caption else stated.caption)
            credit = credit or stated.credit
        if caption and not credit:
            hints = (split_credit(image.get(name, "")[:1000])[1] for name in ("title", "alt"))
            credit = next(filter(None, hints), "")
        return Wording(caption, credit)

    def _stated(self, image: Element) -> Wording:
        elements = (image, *islice(image.iterancestors(), 3))
        for element in elements:
            if element not in self._statements:
                self._statements[element] = read_attributes(element)
        captions, credits = zip(*(self._statements[element] for element in elements), strict=True)
        return Wording(next(filter(None, captions), ""), next(filter(None, credits), ""))

    def _is_in_other_link(self, image: Element, captions: list[Element]) -> bool:
        link = next((link for caption in captions for link in caption.iterancestors("a")), None)
        return link is not None and link not in image.iterancestors("a") and self._outline.destination(link)

    def _described_by(self, image: Element) -> list[Element]:
        """The caption that an image names by its id, wherever that stands."""
        named = (self._by_id.get(name) for name in image.get("aria-describedby", "").split()[:3])
        return [element for element in named if element is not None and self._role(element) & roles.CAPTION]

    @cached_property
    def _by_id(self) -> dict[str, Element]:
        return {element.get("id"): element for element in self._outline.root.iter("*")}

    def _is_loose_caption(self, image: Element, blocks: list[Block], caption: str) -> bool:
        """Whether text that only its place marks as a caption can be trusted to be one."""
        if self._selectors.caption or self._selectors.photo:
            return not self._selectors.caption
        is_phrase = " " in caption or not caption.isascii()
        is_minor = 0 < _width(image) < 250 or "logo" in image.get("src", "").lower()
        if is_minor or not is_phrase or not self._outline.is_in_article(image):
            return False
        parts = (
            part for block in blocks if not isinstance(block, str) for part in islice(block.iter("*"), 40)
        )
        lines = [part for part in parts if part.tag not in INLINE and not is_control_text(part.text or "")]
        title = folded(self._outline.title)
        if len(lines) > 3 or (title and folded(caption).startswith(title)):
            return False
        return all(len(text) < min(30, 0.7 * len(caption)) for text in self._link_texts(blocks))

    def _link_texts(self, blocks: list[Block]) -> list[str]:
        """The texts of the links to other pages in `blocks`. A teaser's text is mostly such a link."""
        elements = (block for block in blocks if not isinstance(block, str) and not self._selectors.photo)
        links = islice(chain.from_iterable(block.iter("a") for block in elements), 20)
        return [clean("".join(link.itertext())) for link in links if self._outline.destination(link)]


def _file(photo: Photo) -> str:
    return file_name(photo.image_url) or identity(photo.image_url)


def _width_asked(photo: Photo) -> int:
    return stated_width(photo.image_url) or 800


def _width(image: Element) -> int:
    width = re.fullmatch(r"([0-9]{1,5})(?:px)?", image.get("width", ""))
    return int(width[1]) if width else 0


def _is_slide(image: Element) -> bool:
    return any(
        each.tag == "li" or "slide" in each.get("class", "").lower()
        for each in islice(image.iterancestors(), 3)
    )


def _is_large(image: Element) -> bool:
    return _width(image) >= 500 or next(image.iterancestors("picture"), None) is not None


def _is_icon(image: Element) -> bool:
    # Lazy loaders state a width of 1, and responsive layouts a ratio such as 16 by 9.
    if 4 < _width(image) < _MIN_WIDTH:
        return image.get("layout") not in ("responsive", "fill") and image.get("height") != "9"
    parent = image.getparent()
    sized = (
        next(parent.iter("source"), image)
        if parent is not None and parent.tag in ("picture", "source")
        else image
    )
    if re.fullmatch(r"(?:[1-9]|1[01])[0-9]px", sized.get("sizes", "")):
        return True
    return image.get("src", "").endswith(".svg") and len(image.attrib) < 4
