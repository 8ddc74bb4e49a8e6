"""The places where a page gives its time of publication, the most reliable first."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta, timezone
from itertools import islice
from typing import Any

from ....common.dates import parse_date, read_date
from ..parsing import Element
from ..selectors import select
from ..structure.landmarks import Landmarks
from ..structure.outline import Outline
from ..time_limit import check_time
from .last_resort import guess_day
from .lines import MODIFIED, dates_in
from .visible import date_lines, dates_other_thing, own_lines

WEAK_SOURCES = ("url", "script", "htmldate")  # inferred, so that a feed's own date outranks them

_MAX_CANDIDATES = 30
_META_NAMES = ("article:published_time", "og:article:published_time", "og:published_time", "datepublished")
_PUBLISHED_NAME = re.compile(
    r"publi(?:sh|cation)|pub[-_.]?(?:date|time)|issued|\bptime|^pdate$|release[-_]?date"
)
_DATE_NAME = re.compile(
    r"(?:^|[.:_-])(?:date|created|creation_?date|datecreated|timestamp)(?:[.:_-]created)?$"
)
_IN_SCRIPT = re.compile(
    r"""["']?(?:datePublished|(?:first_?)?publi(?:shed|sh|cation)_?(?:date|time|at)|pub_?date)\\?["']?"""
    r"""\s{0,3}:\s{0,3}\\?["']?(\d[\dTZ:.+ -]{7,34})""",
    re.IGNORECASE,
)
_IN_URL = re.compile(r"(?<![\da-z])((?:19|20)\d\d)([/_-]?)(\d\d|[a-z]{3})\2(\d\d)(?![\da-z])")
_YEAR_LAST_IN_URL = re.compile(r"(?<=[/~])\d\d-\d\d-20\d\d(?!\d)")
_CAPTURE = re.compile(r"/\d{8,14}\w{0,3}/(?=https?:|www\.|[\w-]+\.[a-z]{2,}/)")  # a web archive's


def find_published(
    outline: Outline,
    landmarks: Landmarks,
    linked: list[dict[str, Any]],
    css: str | None,
    language: str,
    now: datetime | None,
) -> tuple[datetime | None, str]:
    """The time of publication, and the kind of place that gave it."""
    stated = _stated(outline, landmarks, linked, css)
    for candidates in (stated, _implied(outline, landmarks)):
        for source, text in islice(candidates, _MAX_CANDIDATES):
            check_time()
            if moment := parse_date(text, now, language=language):
                if source != "selector" and not (_has_offset(text, language) and moment.time() != time()):
                    for other, text in islice(stated, 6):
                        exact = text[:4].isdigit() and _has_offset(text, language) and parse_date(text, now)
                        if exact and exact.date() == moment.date():
                            return _on_local_day(exact, outline.url), other
                    return moment, source
                return _on_local_day(moment, outline.url), source
    return None, ""


def _on_local_day(moment: datetime, url: str) -> datetime:
    """Many sites state the time in UTC, and file the story under their own day. The instant is kept."""
    filed = read_date(_day_in(url), language="")
    if filed is None or moment.utcoffset():
        return moment
    local = (moment.astimezone(timezone(timedelta(hours=hours))) for hours in sorted(range(-8, 13), key=abs))
    return next((each for each in local if each.date() == filed.date()), moment)


def _day_in(url: str) -> str:
    url = _CAPTURE.split(url)[-1]
    if found := _IN_URL.search(url):
        return f"{found[1]}-{found[3]}-{found[4]}"
    return found[0] if (found := _YEAR_LAST_IN_URL.search(url)) else ""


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
    yield from _named_metas(landmarks, _PUBLISHED_NAME)
    for element in landmarks.times[:100]:
        if "datePublished" in element.get("itemprop", "") and not dates_other_thing(element, outline):
            yield from (("time", text) for text in _dates_of(element))
            break
    yield from _named_metas(landmarks, _DATE_NAME)


def _named_metas(landmarks: Landmarks, pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    for name in landmarks.metas:
        if pattern.search(name) and not MODIFIED.search(name) and "publisher" not in name:
            yield "meta", landmarks.meta(name)


def _implied(outline: Outline, landmarks: Landmarks) -> Iterator[tuple[str, str]]:
    for element in outline.root.xpath("(//*[@itemprop='datePublished'])[position() < 4]"):
        if not dates_other_thing(element, outline):
            yield from (("microdata", text) for text in _dates_of(element))
    own = list(own_lines(outline))
    lines = sorted(date_lines(own, outline), key=lambda line: line.doubt)
    yield from ((line.source, line.text) for line in lines if line.doubt <= 0)
    yield "url", _day_in(outline.url)
    yield from ((line.source, line.text) for line in lines[:10] if line.doubt > 0)
    # Script data also dates other stories, so it counts only if it names a single day.
    dates = [
        date for script in landmarks.scripts for date in _IN_SCRIPT.findall((script.text or "")[:500_000])
    ]
    if len({date[:10] for date in dates}) == 1:
        yield "script", dates[0]
    yield "htmldate", guess_day(outline, own)


def _dates_of(element: Element) -> Iterator[str]:
    yield from filter(None, (element.get("datetime"), element.get("content")))
    text = " ".join(" ".join(islice(element.itertext(), 20))[:1000].split())
    yield text if text[:4].isdigit() or not (found := dates_in(text)) else found[0][0]
