"""The editorial images in a page's markup, each with its caption and credit."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from ....common.dates import parse_date
from ....dataset.credits import is_names, split_credit
from ..addresses import best_url
from ..dates.lines import is_date_line
from ..parsing import Element
from ..photo import Photo, folded, is_cut_from
from ..selectors import Selectors, select
from ..structure import roles
from ..structure.outline import Outline
from ..time_limit import check_time
from . import teasers, traits
from .neighbours import Neighbours, Surroundings
from .sharing import share_out
from .wording import INLINE, Block, Wording, clean, is_control_text, read_attributes, read_blocks, read_text

MAX_IMAGES = 2000


class _Group(NamedTuple):
    """The images that share a text."""

    captions: list[Element]
    photos: dict[Element, Photo]


class Markup:
    """A reader of one page's `images`. A source's `photo` selector overrules the tests for teasers."""

    def __init__(
        self, outline: Outline, images: list[Element], selectors: Selectors, now: datetime | None = None
    ) -> None:
        self._outline, self._selectors, self._now = outline, selectors, now
        self._chosen, self._excluded, self._captions, self._credits = (
            set(select(outline.root, css))
            for css in (selectors.photo, selectors.exclude, selectors.caption, selectors.credit)
        )
        self._role = self._selected_role if selectors.caption or selectors.credit else outline.role
        self._images = [image for image in images if not traits.is_icon(image)][:MAX_IMAGES]
        self._neighbours = Neighbours(self._images, outline.spine - self._chosen, self._role)
        self._readings: dict[tuple[Block, ...], Wording] = {}
        self._read_attributes = cache(read_attributes)

    def photos(self) -> Iterator[Photo]:
        """Every image that is not plainly something else. Its caption may be empty."""
        groups: dict[object, _Group] = {}
        for image in self._images:
            check_time()
            link = None if self._selectors.photo else teasers.link_away(image, self._outline)
            is_teaser = link is not None and teasers.is_teaser(link, self._outline, self._neighbours.text)
            if is_teaser or self._is_excluded(image):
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
                posted = self._outline.post_time(image)
                published = parse_date(posted, self._now) if posted else None
                group.photos[image] = Photo(url, *wording, clean(image.get("alt", "")[:2000]), published)
        for captions, photos in groups.values():
            if len(photos) == 1:
                yield from photos.values()
            else:
                wordings = dict.fromkeys(self._read([caption]) for caption in captions)
                yield from share_out(photos, [wording for wording in wordings if wording.caption])

    def _selected_role(self, element: Element) -> int:
        if element in self._credits:
            return roles.CREDIT
        if element in self._captions:
            return roles.CAPTION
        return self._outline.role(element) & ~(roles.CAPTION if self._selectors.caption else 0)

    def _is_excluded(self, image: Element) -> bool:
        if self._excluded and not self._excluded.isdisjoint((image, *image.iterancestors())):
            return True
        caption = next(image.iterancestors("figcaption"), None)
        if caption is not None and next(caption.getparent().iter("img"), image) is not image:
            return True  # a camera icon
        if self._selectors.photo:
            return self._chosen.isdisjoint((image, *image.iterancestors()))
        return self._outline.is_foreign(image)

    def _read(self, blocks: list[Block]) -> Wording:
        key = tuple(blocks)
        if key not in self._readings:
            self._readings[key] = read_blocks(blocks, self._role) if blocks else Wording()
        return self._readings[key]

    def _wording(self, image: Element, near: Surroundings) -> Wording:
        captions = near.captions or self._described_by(image)
        caption, credit = self._read(captions + near.credits)
        if (
            caption
            and not self._selectors.photo
            and teasers.is_teaser_text(caption, captions, image, self._outline)
        ):
            return Wording()
        if near.unmarked and not (caption and credit):
            loose = self._read(near.unmarked)
            if not (credit or loose.credit or self._selectors.photo) and is_names(loose.caption):
                loose = Wording(credit=loose.caption)  # the photographer, over a corner of the image
            credit = credit or loose.credit
            # A large image may also float in a paragraph of the story, or stand above one.
            is_story = any(isinstance(block, str) or block.tag == "p" for block in near.unmarked)
            is_own_block = not is_story and (traits.is_large(image) or _is_bare_sentence(near.unmarked))
            is_likely = near.framed or credit or self._selectors.photo or is_own_block
            if not caption and is_likely and self._is_loose_caption(image, near.unmarked, loose.caption):
                caption = loose.caption
        if not (caption and credit):
            stated = self._stated(image)
            caption = caption or ("" if self._selectors.caption else stated.caption)
            credit = credit or stated.credit
        if caption.endswith(("…", "...")):
            others = (read_text(image.get(name, "")).caption for name in ("title", "alt"))
            whole = (text for text in (self._stated(image).caption, *others) if is_cut_from(caption, text))
            caption = next(whole, caption)
        if caption and not credit:
            hints = (split_credit(image.get(name, "")[:1000])[1] for name in ("title", "alt"))
            credit = next(filter(None, hints), "")
        return Wording(caption, credit)

    def _stated(self, image: Element) -> Wording:
        elements = (image, *islice(image.iterancestors(), 3))
        captions, credits = zip(*map(self._read_attributes, elements), strict=True)
        return Wording(next(filter(None, captions), ""), next(filter(None, credits), ""))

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
        if is_date_line(caption, strict=False):
            return False
        if traits.is_minor(image) or not is_phrase or not self._outline.is_in_article(image):
            return False
        elements = [block for block in blocks if not isinstance(block, str)]
        parts = (part for element in elements for part in islice(element.iter("*"), 40))
        lines = [part for part in parts if part.tag not in INLINE and not is_control_text(part.text or "")]
        title = folded(self._outline.title)
        if len(lines) > 3 or (title and folded(caption).startswith(title)):
            return False
        longest_link = max(map(len, teasers.link_texts(blocks, self._outline)), default=0)
        return longest_link < min(30, 0.7 * len(caption))


def _is_bare_sentence(blocks: list[Block]) -> bool:
    """Whether the text is one element with no markup inside, and ends as a sentence does."""
    if len(blocks) != 1 or isinstance(block := blocks[0], str) or len(block):
        return False
    return (block.text or "").rstrip().endswith((".", "。"))
