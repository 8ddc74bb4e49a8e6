"""Dates as a reader sees them: in a line of their own, and not in a sentence."""

import re

_DATE = re.compile(
    r"(?<![\d.])(?:\d{4} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?[日일]?|\d\d? ?[./|-] ?\d\d? ?[./|-] ?\d{4}"
    r"|\d\d?[./]\d\d?[./]\d\d"
    r"|\d\d?(?:\.|st|nd|rd|th|er|º)?[ -]?(?:de |of )?[^\s\d.,:|()-]{3,12}\.?,?[ -](?:del? )?\d{4}"
    r"|[^\W\d]{3,10}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})(?!\d)"
    r"(?:,? (?:at |[-|] )?\d\d?:\d\d(?::\d\d)?(?: ?[APap]\.?[Mm]\b)?(?: [A-Z]{1,3}T\b)?)?"
)
_CLOCK_TIME = re.compile(r"\d[:h]\d\d")
_WORD = re.compile(r"[^\W\d]{2,}")
PUBLISHED = re.compile(
    r"(?i)publi|posted|filed|created|veröffentl|erstellt|pubblic|\bdat(?:e|um) ?:|опублик|입력|发布|配信"
)
MODIFIED = re.compile(
    r"(?i)modif|updat|expir|aktualis|geändert|actualiz|atualiz|aggiorn|mise? à jour|수정|更新"
)


def dates_in(text: str) -> list[re.Match[str]]:
    """What has the shape of a date, with the time of day that follows it."""
    return list(_DATE.finditer(text))


def words_beside(text: str) -> list[str]:
    """The words of `text` that are no part of a date."""
    return _WORD.findall(_DATE.sub(" ", text))


def is_date_line(text: str, *, strict: bool) -> bool:
    """Whether `text` only says when something was posted. "Paris, 2 May 2019" does so unless `strict`."""
    if len(text) > 120 or not _DATE.search(text):
        return False
    words = words_beside(text)
    if PUBLISHED.search(text[:20]) or MODIFIED.search(text[:20]):
        return sum(word.islower() for word in words) <= 3
    if _CLOCK_TIME.search(text):
        return sum(word.islower() for word in words) <= (0 if strict else 2)
    return len(words) <= (0 if strict else 3)
