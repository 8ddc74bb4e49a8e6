"""The posts of a live blog: like elements side by side, each with its own time."""

import re
from collections import defaultdict
from itertools import islice

from ..parsing import Element
from . import roles

_MAX_TIMES = 2000
_MAX_DEPTH = 6  # of a time inside its post
_CLOCK_TIME = re.compile(r"\d:\d\d|^\d{10}")
LIVE_NAME = re.compile(r"(?i)live|ticker|update")
_POST_NAME = re.compile(r"(?i)post|entry|update|live|ticker|block|item|card")
_OTHERS_TIME = ("figure", "blockquote", "a")  # when a photo was taken, or a quoted or linked text written


def find_posts(times: list[Element], headline: Element | None) -> dict[Element, str]:
    """Each element that is marked up as a post, with the time that it states."""
    if headline is None:
        return {}
    page_wide = set(headline.iterancestors())
    rows: dict[tuple[object, ...], dict[Element, str]] = defaultdict(dict)
    for time in times[:_MAX_TIMES]:
        if not _CLOCK_TIME.search(stated := time.get("datetime", "")[:100]):
            continue
        for holder in islice(time.iterancestors(), _MAX_DEPTH):
            is_permalink = holder.tag == "a" and len(holder) == 1 and holder[0] is time
            if holder.tag in _OTHERS_TIME and not is_permalink:
                break
            if roles.role_of(holder) & (roles.TEASER | roles.CAPTION):
                break
            names = holder.get("class", "")[:200]
            if holder.tag in ("article", "li", "section") or _POST_NAME.search(names):
                rows[holder.getparent(), holder.tag, *names.split()[:1]].setdefault(holder, stated)
    return {
        post: stated
        for row in rows.values()
        for post, stated in row.items()
        if len(set(row.values())) > 1 or (post.tag == "article" and LIVE_NAME.search(post.get("class", "")))
        # Where every post has an <h1>, one of them passes for the page's.
        if post not in page_wide or (post is headline.getparent() and len(row) > 1)
    }
