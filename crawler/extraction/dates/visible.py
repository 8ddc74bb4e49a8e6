"""The dates that a page shows, ranked by how likely each is to be the article's own."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ..addresses import absolute
from ..parsing import Element
from ..photo import folded
from ..structure import roles
from ..structure.outline import Outline
from ..time_limit import check_time
from .lines import MODIFIED, PUBLISHED, dates_in, words_beside

_MAX_ELEMENTS = 8000
_MAX_LINE = 150
_NEAR = 12  # lines of text from the headline
_YEAR = re.compile(r"\d{4}|\d[./]\d\d?[./]\d\d")
_DATED_NAME = re.compile(r"(?i)date|datum|publi|posted|time|fecha|byline|meta|submitted|created")
_OTHER_NAME = re.compile(
    r"(?i)related|teaser|comment(?!s?[-_]?(?:count|enabled|open))|recomm|sidebar|latest|popular|tweet|today"
)
_HOME = re.compile(r"https?://[^/?#]+(?:/(?:index\.\w+)?)?")
_UNSEEN = ("script", "style", "head", "title", "option", "textarea", "noscript")


class DateLine(NamedTuple):
    text: str
    source: str
    doubt: float  # up to 0 for a date that is next to the headline, or labelled


class Line(NamedTuple):
    """A run of text, or a `<time>` with its machine-readable value."""

    element: Element
    text: str
    lead: str  # the text before it, which may be its label
    place: int  # in lines from the headline; negative above it
    prose: int  # paragraphs between it and the headline


def date_lines(lines: list[Line], outline: Outline) -> Iterator[DateLine]:
    """The dates near the headline or in the article that are not plainly of something else."""
    for line in lines:
        element, text = line.element, line.text
        is_time = element.tag == "time" and text == element.get("datetime")
        names = " ".join(
            each.get(name, "")[:200]
            for each in (element, *islice(element.iterancestors(), 1))
            for name in ("class", "id", "data-testid")
        )
        is_named = is_time or bool(_DATED_NAME.search(names))
        is_inside = outline.is_in_article(element)
        for found in [None] if is_time else dates_in(text)[:2]:
            label = f"{line.lead} {text[: found.start() if found else 0]}"[-25:]
            if MODIFIED.search(label):
                continue
            is_labelled = bool(PUBLISHED.search(label) or "publi" in names.lower())
            words = [] if is_time else words_beside(text)
            if sum(word.islower() for word in words) > (5 if is_labelled or is_named else 2):
                continue  # a sentence
            distance = line.place if line.place >= 0 else -2 * line.place
            if not (
                is_labelled
                or ((is_named or not words) and is_inside)
                or (distance <= 2 * _NEAR and line.prose <= 1)
            ):
                continue
            doubt = min(distance / _NEAR, 4) + min(line.prose, 3) - 1 - 0.5 * is_named - 1.5 * is_labelled
            yield DateLine(found[0] if found else text, "time" if is_time else "text", doubt)


def own_lines(outline: Outline) -> Iterator[Line]:
    """The short lines with a year, less the masthead's, an update's and those of other stories."""
    runs = list(_runs(outline.root))
    start = _headline_index(runs, outline)
    paragraphs = [index for index, (_, text) in enumerate(runs) if len(text) > _MAX_LINE]
    starts_at_logo = bool(runs) and _leads_home(runs[start][0], outline.base)
    for index, (element, text) in enumerate(runs):
        if len(text) > _MAX_LINE or not _YEAR.search(text):
            continue
        check_time()
        in_masthead = index < start and (starts_at_logo or _is_in_masthead(element, start - index, outline))
        if in_masthead or _is_modification(element) or dates_other_thing(element, outline):
            continue
        lead = runs[index - 1][1] if index and len(runs[index - 1][1]) < 30 else ""
        prose = sum(min(index, start) < each < max(index, start) for each in paragraphs)
        yield Line(element, text, "" if _YEAR.search(lead) else lead, index - start, prose)


def _headline_index(runs: list[tuple[Element, str]], outline: Outline) -> int:
    """Where the story begins. Many blogs give the <h1> to their name, so the <title> is asked first."""
    title = folded((outline.root.findtext("head/title") or "")[:300])
    headings = islice(outline.root.iter("h1", "h2", "h3"), 60)
    texts = {each: folded("".join(islice(each.itertext(), 20))[:300]) for each in headings}
    named = [each for each, text in texts.items() if len(text) > 8 and text in title]
    heading = max(
        named, key=lambda each: (len(texts[each]), each is outline.headline), default=outline.headline
    )
    parts = set(islice((outline.article if heading is None else heading).iter(), _MAX_ELEMENTS))
    return next((index for index, (element, _) in enumerate(runs) if element in parts), 0)


def _runs(root: Element) -> Iterator[tuple[Element, str]]:
    """The page's runs of text in reading order, each with the element that holds it."""
    for event, element in islice(etree.iterwalk(root, ("start", "end")), 2 * _MAX_ELEMENTS):
        if event == "end":
            element, text = element.getparent(), element.tail
        elif element.tag == "time" and (stated := element.get("datetime")):
            yield element, stated
            text = element.text
        else:
            text = None if element.tag in _UNSEEN else element.text
        if text and not text.isspace() and element is not None:
            yield element, " ".join(text[:1000].split())


def _is_in_masthead(element: Element, lines_above: int, outline: Outline) -> bool:
    """A masthead shows today's date. It stands a menu away from the headline, or shares only the body."""
    shared = next((each for each in element.iterancestors() if each in outline.spine), outline.root)
    if lines_above > _NEAR:
        return next(element.iterancestors("article"), None) is None
    return element.tag != "time" and {shared.tag, outline.article.tag} <= {"body", "html"}


def _leads_home(element: Element, base: str) -> bool:
    links = [each for each in (element, *islice(element.iterancestors(), 4)) if each.tag == "a"]
    return any(_HOME.fullmatch(absolute(each.get("href", ""), base) or "") for each in links)


def _is_modification(element: Element) -> bool:
    names = f"{element.get('class', '')} {element.get('itemprop', '')}"
    label = (element.text or "")[:20] if element.tag == "time" else ""
    return not PUBLISHED.search(names) and bool(MODIFIED.search(f"{names} {label}"))


def _is_under_photo(element: Element, outline: Outline) -> bool:
    near = islice(element.getparent().iter("img"), 1) if outline.role(element) & roles.CAPTION else ()
    return any(element.getparent() not in outline.spine for _ in near)


def dates_other_thing(element: Element, outline: Outline) -> bool:
    """Whether `element` dates another story, a comment, a quoted post or a photo."""
    for holder in (element, *islice(element.iterancestors(), 12)):
        if holder in outline.spine:
            break
        if holder.tag in ("article", "nav", "blockquote", "figcaption") or _is_under_photo(holder, outline):
            return True
        if _OTHER_NAME.search(holder.get("class", "")[:300]) or holder.get("id", "").startswith("comment"):
            return True
    return False
