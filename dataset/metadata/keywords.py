"""Telling keywords that describe a photo from a desk's bookkeeping."""

import re
from collections.abc import Iterable

from .xmp import FLAT, SEPARATORS, Packet

_BOOKKEEPING = re.compile(
    r"\S*\d{5}\S*"  # the number of an assignment, a frame or a camera; a year or an F-16 has fewer digits
    r"|\d{1,4}([-/.])\d\d?\1\d{1,4}"
    r"|darktable([|/].*)?|\S+\.(jpe?g|png|tiff?|dng|nef|cr[23]|arw)|[-_.,;:*#?!/ ]*"
    r"|(?-i:WP[A-Z][a-z]\w*|ROP)|wpresize|mycapture|photogallery|keywords?|selects|untagged",
    re.IGNORECASE,
)
_LONGEST = 200


def is_bookkeeping(keyword: str) -> bool:
    """Whether a keyword is a number, a date, a file's name or a mark that a publishing system leaves."""
    return len(keyword) <= _LONGEST and bool(_BOOKKEEPING.fullmatch(keyword.strip()))


def without_bookkeeping(keyword_lists: Iterable[Iterable[str]]) -> list[list[str]]:
    """Each photo's other keywords. Where there are no others at all, numbers are labels and they stay."""
    rows = list(map(list, keyword_lists))
    words = {word for row in rows for word in row}
    unwanted = set(filter(is_bookkeeping, words))
    if unwanted == words:
        unwanted = {word for word in words if not word.strip()[-1:].isdigit()}
    return [[word for word in row if word not in unwanted] for row in rows] if unwanted else rows


def split_keywords(fields: Iterable[str]) -> list[str]:
    """The keywords in fields that may each hold a list. One comma may be part of a name: 'Ruiz, Ana'."""
    lists = (field.split("," if ";" not in field and field.count(",") > 1 else ";") for field in fields)
    return list(dict.fromkeys(word for words in lists for each in words if (word := each.strip(" ,"))))


def keywords_of(packet: Packet) -> list[str]:
    """The flat keywords and the last level of the hierarchical ones, without darktable's own tree."""
    paths = [path for name in SEPARATORS for path in packet.paths(name)]
    own = [path for path in paths if path[0] != "darktable"]
    # darktable also writes each level of its tags, as 'format' and 'jpg', among the flat keywords.
    of_darktable = {level for path in paths for level in path} - {level for path in own for level in path}
    return [*(word for word in packet.values(FLAT) if word not in of_darktable), *(path[-1] for path in own)]
