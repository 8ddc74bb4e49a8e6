"""htmldate's reading of a page whose date no rule has found."""

import re
from copy import deepcopy

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ..parsing import attributes
from ..structure.outline import Outline
from .lines import MODIFIED
from .visible import Line

_MAX_CHARACTERS = 1_000_000  # htmldate cannot be interrupted
_YEAR = re.compile(r"(?<!\d)(?:199|20\d)\d")


def guess_day(outline: Outline, lines: list[Line]) -> str:
    """The day as YYYY-MM-DD, or "".

    htmldate takes almost any date, so of the visible ones it is shown only the page's own `lines`. Its
    extensive search is off: on pages without metadata, it added more wrong days than right ones.
    """
    own = {line.element for line in lines if not MODIFIED.search(line.lead + line.text)}
    page = deepcopy(outline.root)
    for original, element in zip(outline.root.iter("*"), page.iter("*"), strict=True):
        if original.getparent() not in own:
            element.tail = None
        if original not in own and element.tag not in ("script", "title"):
            element.text = None
            is_update = element.tag == "meta" and MODIFIED.search(str(attributes(element))[:300])
            if is_update or element.tag in ("time", "abbr"):
                element.attrib.clear()
    html = etree.tostring(page, method="html", encoding="unicode", with_tail=False)[:_MAX_CHARACTERS]
    if not _YEAR.search(html):
        return ""
    from htmldate import find_date  # slow to load, and seldom needed

    return find_date(html, original_date=True, extensive_search=False) or ""
