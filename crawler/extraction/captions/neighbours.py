"""Finding the text that stands beside an image.

From an image, the search climbs one ancestor at a time and looks at the siblings on the way. It ends
at a caption, or at an ancestor that also holds something else: another photo, a heading or the story.
"""

from dataclasses import dataclass, field
from itertools import islice

from ..parsing import Element
from ..structure import roles
from .wording import Block, Role, read_blocks

_MAX_CLIMB = 9
_MAX_SIBLINGS = 8
_MAX_SEARCHED = 60  # elements inside one sibling
_MAX_UNMARKED_LENGTH = 600
_MARKED = roles.CAPTION | roles.CREDIT
_UNSEEN = ("meta", "link", "input", "script", "style")
_NOT_CAPTIONS = ("h1", "h2", "h3", "h4", "time", "form", "ul", "blockquote")


@dataclass
class Surroundings:
    captions: list[Element] = field(default_factory=list)
    credits: list[Element] = field(default_factory=list)
    unmarked: list[Block] = field(default_factory=list)  # text that no tag or class explains
    framed: bool = False  # the unmarked text shares a figure, or the like, with the image


@dataclass
class _Level:
    """The siblings of one ancestor of the image."""

    marked: list[Element] = field(default_factory=list)
    unmarked: list[Block] = field(default_factory=list)
    closed: bool = True  # their parent holds this photo and nothing else


class Neighbours:
    def __init__(self, images: list[Element], spine: set[Element], role: Role) -> None:
        self._spine, self._role = spine, role
        self._holders: dict[Element, int] = {}  # the images and their ancestors, with 1 or 2 for "several"
        for image in images:
            while image is not None and self._holders.get(image, 0) < 2:
                self._holders[image] = self._holders.get(image, 0) + 1
                image = image.getparent()
        self._marks: dict[Element, list[Element]] = {}
        self._texts: dict[Element, str] = {}

    def around(self, image: Element) -> Surroundings:
        near, node = Surroundings(), image
        self._add_marked(near, self._marked(image) if len(image) else [])  # a custom element's own
        # The parser nests each <source> in the one before it.
        for parent in islice(
            image.iterancestors(), _MAX_CLIMB + len(list(islice(image.iterancestors("source"), 30)))
        ):
            had_caption = bool(near.captions)
            if not (had_caption or near.unmarked) and (cell := self._cell_below(node, parent)) is not None:
                self._add_marked(near, self._marked(cell))
                near.unmarked, near.framed = [cell], True
                break
            level = self._level(node, parent)
            # One level above a caption there may still be its credit.
            self._add_marked(near, level.marked if level.closed or not had_caption else [])
            if not near.unmarked and not had_caption:
                if level.closed:
                    near.unmarked = level.unmarked
                    near.framed = any(map(self._is_description, level.unmarked))
                if not near.captions and not near.framed and (styled := self._styled_caption(node)):
                    near.unmarked, near.framed = near.unmarked or styled, True
            if level.closed and near.unmarked and self._role(parent) & (roles.FRAME | roles.CAPTION):
                near.framed = True
            if not level.closed or had_caption or (near.captions and near.credits):
                break
            if parent.tag == "article":
                break
            node = parent
        if not near.captions:
            self._add_marked(near, self._figure_caption(image))
        return near

    def _figure_caption(self, image: Element) -> list[Element]:
        """The caption of a figure that holds no other image, whatever stands between the two."""
        figure = next(image.iterancestors("figure"), None)
        if figure is None or self._holders[figure] > 1 or figure in self._spine:
            return []
        stray = [each for each in islice(figure.itersiblings("*"), 1) if each.tag == "figcaption"]
        is_alone = next(figure.iterdescendants("figure", "video", "iframe"), None) is None
        captions = list(islice(figure.iter("figcaption"), 1)) or stray
        return captions if is_alone and captions and self.text(captions[0]) else []

    def _cell_below(self, cell: Element, row: Element) -> Element | None:
        """The text in the same column, where a row of like texts stands under a row of bare photos."""
        if self._holders[row] == 1 or self._holders[cell] > 1 or row in self._spine:
            return None
        below = next(row.itersiblings("*"), None)
        if below is None or below in self._holders:
            return None
        cells, texts = (list(islice(each.iterchildren("*"), _MAX_SIBLINGS + 1)) for each in (row, below))
        if len(cells) != len(texts) or len(cells) > _MAX_SIBLINGS or self.text(row):
            return None
        is_row = len({(text.tag, self._role(text)) for text in texts}) == 1 and self._is_brief(texts[:1])
        is_parallel = (
            texts[0].tag == cell.tag or self._marked(texts[0]) or below.get("class", 0) == row.get("class")
        )
        return texts[cells.index(cell)] if is_row and is_parallel else None

    def text(self, block: Element) -> str:
        """The start of the text that a reader sees in `block`."""
        if block not in self._texts:
            self._texts[block] = self._visible_text(block, _MAX_CLIMB)[: _MAX_UNMARKED_LENGTH + 1]
        return self._texts[block]

    def _visible_text(self, block: Element, depth: int) -> str:
        if block.tag == "noscript" or self._role(block) & (roles.CONTROL | _MARKED) == roles.CONTROL:
            return ""
        text = (block.text or "").strip()
        for child in islice(block, 30 if depth else 0):
            if len(text) > _MAX_UNMARKED_LENGTH:
                break
            text += self._visible_text(child, depth - 1) + (child.tail or "").strip()
        return text

    def _add_marked(self, near: Surroundings, marked: list[Element]) -> None:
        is_first = not near.captions
        for element in marked:
            if not self._role(element) & roles.CAPTION:
                near.credits.append(element)
            elif is_first or self._role(element) & roles.CREDIT:
                near.captions.append(element)

    def _level(self, node: Element, parent: Element) -> _Level:
        earlier = islice(node.itersiblings(preceding=True), 4 * _MAX_SIBLINGS)
        before = [sibling for sibling in earlier if _is_seen(sibling) and sibling.tag != "source"]
        level = _Level(closed=parent not in self._spine and len(before) <= _MAX_SIBLINGS)
        level.unmarked += (_loose(parent.text) if level.closed else []) + _loose(node.tail)
        self._look_after(node, parent, level)
        if level.closed:
            self._look_before(before, level)
        level.closed = level.closed and self._is_brief(level.unmarked)
        return level

    def _look_after(self, node: Element, parent: Element, level: _Level) -> None:
        passed = 0  # blocks of other text since the image
        for count, sibling in enumerate(each for each in islice(node.itersiblings(), 60) if _is_seen(each)):
            if sibling in self._holders and not self._is_caption_with_icon(sibling):
                # Images with no text between them are versions of one photo, or share a caption.
                in_story = not level.closed and sibling.tag != "noscript"
                if in_story or self.text(sibling) or level.marked or level.unmarked:
                    level.closed = False
                    if parent.tag != "figure":
                        return
            elif marked := self._marked(sibling):
                level.marked += marked
                level.unmarked += [sibling] if self._has_more_than_credits(sibling, marked) else []
            elif self.text(sibling):
                level.unmarked.append(sibling)
                passed += 1
            level.unmarked += _loose(sibling.tail)
            story_goes_on = passed and not level.closed and (sibling.tag == "p" or level.marked)
            if story_goes_on or passed > 3 or count == _MAX_SIBLINGS:
                level.closed = False
                return

    def _look_before(self, siblings: list[Element], level: _Level) -> None:
        texts = [sibling for sibling in siblings if self.text(sibling)]
        if texts and any(sibling in self._holders for sibling in siblings):
            level.closed = False  # that text is the earlier image's
            return
        for sibling in texts:
            if marked := self._marked(sibling):
                level.marked += marked
            else:
                level.unmarked.insert(0, sibling)

    def _is_description(self, block: Block) -> bool:
        return not isinstance(block, str) and bool(self._role(block) & roles.DESCRIPTION)

    def _has_more_than_credits(self, block: Element, marked: list[Element]) -> bool:
        if any(self._role(element) & roles.CAPTION for element in marked):
            return False
        return len(self.text(block)) > sum(len(self.text(element)) for element in marked) + 10

    def _is_caption_with_icon(self, holder: Element) -> bool:
        return bool(self._role(holder) & _MARKED) and not any(
            self._role(inner) & roles.CAPTION
            for inner in holder[:_MAX_SIBLINGS]
            if holder.tag != "figcaption"
        )

    def _marked(self, block: Element) -> list[Element]:
        """The outermost captions and credits in `block`, unless they are another embed's."""
        if block not in self._marks:
            found, waiting = [], [block]
            for _ in range(_MAX_SEARCHED):
                if not waiting:
                    break
                element = waiting.pop()
                role = self._role(element)
                if role & _MARKED and element not in self._spine:
                    found += self._captions_in(element)
                elif element.tag not in ("figure", "table", "svg") and not role & (
                    roles.PLAYER | roles.FURNITURE | roles.DOUBTFUL
                ):
                    waiting += reversed(element[:_MAX_SIBLINGS])
            self._marks[block] = found
        return self._marks[block]

    def _captions_in(self, element: Element) -> list[Element]:
        """`element`, or its children if it is a list of like captions, one for each slide."""
        children = element[: _MAX_SIBLINGS + 1]
        kinds = {(child.tag, self._role(child)) for child in children}
        if len(children) > 1 and kinds == {(children[0].tag, roles.CAPTION)} and element.tag != "figcaption":
            return children
        return [element] if self.text(element) else []

    def _is_brief(self, blocks: list[Block]) -> bool:
        """Whether `blocks` are little enough, and plain enough, to be one photo's text."""
        elements = [block for block in blocks if not isinstance(block, str)]
        length = sum(len(block if isinstance(block, str) else self.text(block)) for block in blocks)
        return length <= _MAX_UNMARKED_LENGTH and all(
            next(element.iter(*_NOT_CAPTIONS), None) is None for element in elements
        )

    def _styled_caption(self, node: Element) -> list[Block]:
        """The block after an image in running text, if it is set apart as editors set captions."""
        block = node.getnext()
        if block is not None and block.tag == "br" and not _loose(block.tail):
            block = block.getnext()
        if block is None or block in self._holders or _loose(node.tail):
            return []
        text = self.text(block)
        if not 0 < len(text) < 400 or self._role(block) & (roles.HEADING | roles.NOT_A_PHOTO):
            return []
        for inner in islice(block.iter("*"), 4):
            style = inner.get("style", "") + inner.get("align", "")
            is_set_apart = (
                inner.tag in ("em", "i", "small", "center") or "center" in style or "italic" in style
            )
            if is_set_apart and self.text(inner) == text:
                return [block]
        return [block] if text.startswith(("▲", "△", "↑")) or all(read_blocks([block], self._role)) else []


def _is_seen(element: Element) -> bool:
    return element.tag not in _UNSEEN or bool(_loose(element.tail))


def _loose(text: str | None) -> list[Block]:
    """The text between two elements, as a list of no blocks or one."""
    return [text.strip()] if text and not text.isspace() else []
