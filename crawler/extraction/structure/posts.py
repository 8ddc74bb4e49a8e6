"""The posts of a live blog: like elements side by side, each with its own time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile

from ..dates.lines import MODIFIED, dates_in
from ..parsing import Element, attributes
from . import roles

_MAX_TIMES = 2000
_MAX_DEPTH = 6  # of a time inside its post
_CLOCK_TIME = re.compile(r"\d:\d\d|^\d{10}")
LIVE_NAME = re.compile(r"(?i)live|ticker|update")
LIVE_TITLE = re.compile(
    r"(?i)(?<![a-z])(?:live(?:blog|ticker)?|(?:news)?ticker|newsblog|as.it.happened|en.direct|directo|diretta"
    r"|ao.vivo|en.vivo|minuto.a.minuto|updates)(?![a-z])"
)
_TIME_NAME = re.compile(r"(?i)time|(?<!up)date|publi|created")
_POST_NAME = re.compile(r"(?i)post|entry|update|live|ticker|block|item|card")
_OTHERS_TIME = ("figure", "blockquote", "a")  # when a photo was taken, or a quoted or linked text written


def find_posts(times: list[Element], headline: Element | None, live: Element | None) -> dict[Element, str]:
    """Each element that is marked up as a post, with the time that it states.

    Inside `live`, the article of a page that calls itself live, any markup of a post and its time will do.
    """
    if headline is None:
        return {}
    page_wide = set(headline.iterancestors())
    rows: dict[tuple[object, ...], dict[Element, str]] = defaultdict(dict)
    loose = {} if live is None else dict(islice(_stamps(live), _MAX_TIMES))
    for time, stated in (
        {each: each.get("datetime", "")[:100] for each in times[:_MAX_TIMES]} | loose
    ).items():
        if not _CLOCK_TIME.search(stated):
            continue
        for holder in (*[time] * (time in loose), *islice(time.iterancestors(), _MAX_DEPTH)):
            is_permalink = holder.tag == "a" and len(holder) == 1 and holder[0] is time
            if holder.tag in _OTHERS_TIME and not is_permalink:
                break
            if roles.role_of(holder) & (roles.TEASER | roles.CAPTION):
                break
            names = holder.get("class", "")[:200]
            if holder.tag in ("article", "li", "section") or _POST_NAME.search(names) or time in loose:
                rows[holder.getparent(), holder.tag, *names.split()[:1]].setdefault(holder, stated)
    posts = {
        post: stated
        for row in rows.values()
        for post, stated in row.items()
        if len(set(row.values())) > 1 or (post.tag == "article" and LIVE_NAME.search(post.get("class", "")))
        # Where every post has an <h1>, one of them passes for the page's.
        if post not in page_wide or (post is headline.getparent() and len(row) > 1)
    }
    # Without a box for each post, a heading's time holds until the next heading.
    for heading in [post for post in posts if post.tag in ("h2", "h3", "h4")]:
        for block in takewhile(lambda each: each not in posts, heading.itersiblings("*")):
            posts[block] = posts[heading]
    return posts


def _stamps(article: Element) -> Iterator[tuple[Element, str]]:
    """The elements that state a day and an hour, in an attribute or as their text."""
    for element in islice(article.iter("*"), 50_000):
        names = f"{element.tag} {element.get('class', '')[:200]} {element.get('itemprop', '')}"
        is_named = bool(_TIME_NAME.search(names)) and not MODIFIED.search(element.get("itemprop", ""))
        stated = [
            value
            for name, value in attributes(element)
            if (is_named and name in ("content", "title"))
            or (_TIME_NAME.search(name) and "modif" not in name)
        ]
        stated = [value[:100] for value in stated if value[:4].isdigit()]
        stated += [found[0] for found in dates_in((element.text or "")[:60] if is_named else "")]
        if time := next(filter(_CLOCK_TIME.search, stated), ""):
            yield element, time
