"""Finding when an article was published. A time of modification is never taken for it."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any

from ...common.dates import parse_date, read_date
from .parsing import Element
from .selectors import select
from .structure.landmarks import Landmarks
from .structure.outline import Outline

_MAX_CANDIDATES = 30
_META_NAMES = ("article:published_time", "og:article:published_time", "og:published_time", "datepublished")
_PUBLISHED_NAME = re.compile(
    r"publi(?:sh|cation)|pub[-_.]?(?:date|time)|issued|\bptime|^pdate$|release[-_]?date"
)
_DATE_NAME = re.compile(
    r"(?:^|[.:_-])(?:date|created|creation_?date|datecreated|timestamp)(?:[.:_-]created)?$"
)
_NOT_PUBLISHED = re.compile(r"(?i)modif|updat|expir|publisher|aktualis|actualiz|atualiz|aggiorn|mis à jour")
_IN_SCRIPT = re.compile(
    r"""["']?(?:datePublished|(?:first_?)?publi(?:shed|sh|cation)_?(?:date|time|at)|pub_?date)\\?["']?"""
    r"""\s{0,3}:\s{0,3}\\?["']?(\d[\dTZ:.+ -]{7,34})""",
    re.IGNORECASE,
)
_IN_URL = re.compile(r"(?<![\da-z])((?:19|20)\d\d)([/_-]?)(\d\d|[a-z]{3})\2(\d\d)(?![\da-z])")
_IN_TEXT = re.compile(
    r"(?<!\d)(?:\d{4} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?[日일]?|\d\d?[./-] ?\d\d?[./-] ?\d{4}"
    r"|\d\d?(?:\.|st|nd|rd|th|er)? (?:de )?[^\W\d]{3,12}\.?,? (?:de )?\d{4}"
    r"|[A-Z][a-z]{2,8}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})"
    r"(?:,? (?:at )?\d\d?:\d\d(?: ?[APap][Mm])?(?: [A-Z]{2,3}T\b)?)?"
)
_DATED_CLASS = re.compile(r"(?i)date|datum|publi|posted|time|fecha|byline|meta|info")


def find_published(
    outline: Outline,
    landmarks: Landmarks,
    linked: list[dict[str, Any]],
    css: str | None,
    now: datetime | None,
) -> tuple[datetime | None, str]:
    """The time of publication, and the kind of place that gave it."""
    language = outline.root.get("lang", "").replace("_", "-")
    stated = _stated(outline, landmarks, linked, css)
    for candidates in (stated, _implied(outline, landmarks)):
        for source, text in islice(candidates, _MAX_CANDIDATES):
            if moment := parse_date(text, now, language=language):
                if source != "selector" and not (_has_offset(text, language) and moment.time() != time()):
                    for other, text in islice(stated, 6):
                        exact = text[:4].isdigit() and _has_offset(text, language) and parse_date(text, now)
                        if exact and exact.date() == moment.date():
                            return exact, other
                return moment, source
    return None, ""


def _has_offset(text: str, language: str) -> bool:
    moment = read_date(text, language=language)
    return bool(moment and moment.tzinfo)


def _stated(
    outline: Outline, landmarks: Landmarks, linked: list[dict[str, Any]], css: str | None
) -> Iterator[tuple[str, str]]:
    """Dates that are marked up for machines, the most reliable first."""
    for element in select(outline.root, css)[:3]:
        yield from (("selector", text) for text in _dates_of(element))
    dated = [item for item in linked if isinstance(item.get("datePublished"), str)]
    articles = [item for item in dated if re.search("Article|Posting|Report", str(item.get("@type"))[:200])]
    for item in articles[:3]:
        yield "json-ld", item["datePublished"]
    for name in _META_NAMES:
        if name in landmarks.metas:
            yield "meta", landmarks.meta(name)
    for item in dated[:5]:
        if item not in articles and item.get("@type") != "ImageObject":
            yield "json-ld", item["datePublished"]
    for pattern in (_PUBLISHED_NAME, _DATE_NAME):
        for name in landmarks.metas:
            if pattern.search(name) and not _NOT_PUBLISHED.search(name):
                yield "meta", landmarks.meta(name)
    times = [element for element in landmarks.times[:100] if not _is_modification(element)]
    marked = [element for element in times if "datePublished" in element.get("itemprop", "")]
    inside = [
        element for element in times if outline.is_in_article(element) and not _is_teased(element, outline)
    ]
    for element in marked[:1] + inside[:3]:
        yield from (("time", text) for text in _dates_of(element))


def _implied(outline: Outline, landmarks: Landmarks) -> Iterator[tuple[str, str]]:
    for element in outline.root.xpath("(//*[@itemprop='datePublished'])[1]"):
        yield from (("microdata", text) for text in _dates_of(element))
    if found := _IN_URL.search(outline.url):
        yield "url", f"{found[1]}-{found[3]}-{found[4]}"
    named = outline.root.xpath("(//body//*[contains(@class, 'publish')])[position() < 4]")
    for element in named + _near_headline(outline):
        if _DATED_CLASS.search(element.get("class", "")) and not _is_teased(element, outline):
            text = " ".join(" ".join(islice(element.itertext(), 20))[:1000].split())
            if (
                len(text) < 200
                and (found := _IN_TEXT.search(text))
                and not _NOT_PUBLISHED.search(text, 0, found.start())
            ):
                yield "text", found[0]
    # Script data also dates other stories, so it counts only if it names a single day.
    dates = [
        date for script in landmarks.scripts for date in _IN_SCRIPT.findall((script.text or "")[:500_000])
    ]
    if len({date[:10] for date in dates}) == 1:
        yield "script", dates[0]


def _near_headline(outline: Outline) -> list[Element]:
    """The elements where a date line may be. Those far above the headline show today's date."""
    if outline.headline is None:
        return list(islice(outline.article.iter("*"), 400))
    before = outline.headline.xpath("preceding::*[position() < 15]")
    after = outline.headline.xpath("following::*[position() < 400]")
    return after + [element for element in before if outline.article.tag != "body"]


def _dates_of(element: Element) -> Iterator[str]:
    yield from filter(None, (element.get("datetime"), element.get("content")))
    text = " ".join(" ".join(islice(element.itertext(), 20))[:1000].split())
    yield text if text[:4].isdigit() or not (found := _IN_TEXT.search(text)) else found[0]


def _is_modification(element: Element) -> bool:
    names = f"{element.get('class', '')} {element.get('itemprop', '')}"
    parent = element.getparent()
    lead = (parent.text or "")[-40:] if parent is not None and element.getprevious() is None else ""
    return "publi" not in names.lower() and bool(
        _NOT_PUBLISHED.search(f"{names} {lead} {(element.text or '')[:40]}")
    )


def _is_teased(element: Element, outline: Outline) -> bool:
    """Whether `element` dates another story or a comment."""
    for ancestor in islice(element.iterancestors(), 12):
        if ancestor in outline.spine:
            break
        if ancestor.tag in ("article", "nav") or re.search(
            "(?i)related|teaser|comment|recomm|sidebar|latest|popular", ancestor.get("class", "")
        ):
            return True
    return False
