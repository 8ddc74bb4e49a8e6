"""RSS, RDF and Atom, with Media RSS.

Feeds are read from the XML tree because feedparser merges `media:description` into the article's summary,
and loses which photo it belongs to.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from html import escape

from w3lib.url import add_or_replace_parameter, url_query_parameter

from ...common.errors import Rejected
from ..extraction import Photo, parse_html
from ..extraction.page import find_photos
from ..extraction.parsing import Element
from .captions import captioned, without_echoes
from .links import Link, Window, resolved
from .streams import children, elements, name, text

_MEDIA = ("media:content", "enclosure")
_NOT_AN_IMAGE = re.compile(r"\.(?:mp[34]|m4[av]|m3u8|mov|webm|ogg|wav|pdf)(?:\?|$)", re.I)
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_FIGURE = re.compile(r"<figcaption|class=[^<>]{0,200}caption", re.I)


def read_feed(pieces: Iterable[str], root: str, url: str, window: Window) -> Iterator[Link]:
    """A link for each entry, and one for the next page if the window reaches past this one."""
    next_page, is_wordpress, has_entries = None, False, False
    for element in elements(pieces, root, ("item", "entry", "link", "generator"), holds_html=True):
        if name(element).removeprefix("atom:") in ("item", "entry"):
            has_entries = True
            if link := _entry(element, url, window):
                yield link
        elif element.get("rel") in ("next", "prev-archive"):
            next_page = _address(element, element.get("href"), url)
        elif name(element).endswith("generator"):
            is_wordpress = "wordpress" in (element.text or "").lower()
    if next_page:
        yield from window.continue_at(next_page)
    elif is_wordpress and has_entries:  # it pages every feed, and links to none of the pages
        page = url_query_parameter(url, "paged") or ""
        number = int(page) if page.isdecimal() and len(page) < 7 else 1
        window.next_page = add_or_replace_parameter(url, "paged", str(number + 1))


def _entry(entry: Element, feed_url: str, window: Window) -> Link | None:
    fields = {key.removeprefix("atom:"): value for key, value in children(entry).items()}
    link = window.admit(
        _article_url(entry, fields, feed_url),
        published=text(fields, "pubDate", "pubdate", "published", "dc:date", "dc:issued", "issued"),
        modified=text(fields, "updated", "dc:modified", "modified"),
    )
    if link is None:
        return None
    headline = text(fields, "title")
    photos = without_echoes(_media(entry, feed_url), headline, text(fields, "description", "summary"))
    if figures := list(_figures(fields, link.url, feed_url)):
        photos = without_echoes([*photos, *figures], headline)
    return link._replace(photos=photos) if photos else link


def _article_url(entry: Element, fields: dict[str, Element], feed_url: str) -> str | None:
    links = list(entry.iterchildren("{*}link"))
    alternates = [link for link in links if link.get("rel", "alternate") == "alternate"]
    guid = text(fields, "guid", "id")
    is_permalink = "://" in guid and ("guid" not in fields or fields["guid"].get("isPermaLink") != "false")
    candidates = [
        (entry, text(fields, "feedburner:origLink")),
        *((link, link.text) for link in links),
        *((link, link.get("href")) for link in alternates if "html" in link.get("type", "html")),
        (entry, guid if is_permalink else None),
    ]
    return next(filter(None, (_address(element, each, feed_url) for element, each in candidates)), None)


def _address(element: Element, reference: str | None, feed_url: str) -> str | None:
    """A URL in the feed, which is relative to the `xml:base` in force."""
    return resolved(reference, _base(element, feed_url) or feed_url) if reference else None


def _base(element: Element, feed_url: str) -> str | None:
    """Each `xml:base` is relative to the one around it, and the outermost to the feed."""
    base = None
    for holder in reversed([element, *element.iterancestors()]):
        base = resolved(holder.get(_XML_BASE), base or feed_url) or base
    return base


def _media(holder: Element, feed_url: str, credit: str = "") -> Iterator[Photo | None]:
    """The photos of an entry or a `media:group`. The holder's own description belongs to its widest image."""
    fields = children(holder)
    credit = text(fields, "media:credit", "media:copyright") or credit
    contents = [child for child in holder if name(child) in _MEDIA or child.get("rel") == "enclosure"]
    contents = contents or [child for child in holder if name(child) == "media:thumbnail"]
    images = [content for content in contents if _is_image(content)]
    # Beside a video or a recording, the holder's description is about that.
    shared = text(fields, "media:description") if len(images) == len(contents) else ""
    widths: dict[str, int] = {}
    for image in sorted(images, key=_width, reverse=True):
        own = children(image)
        caption = text(own, "media:description") or (image.text or "").strip()
        if not caption:
            caption, shared = shared, ""
        if widths.setdefault(caption, _width(image)) == _width(image):  # else it is a smaller copy
            image_url = _address(image, image.get("url") or image.get("href"), feed_url)
            yield captioned(image_url, caption, text(own, "media:credit", "media:copyright") or credit)
    for child in holder:
        if name(child) == "media:group":
            yield from _media(child, feed_url, credit)


def _is_image(content: Element) -> bool:
    declared = content.get("medium") or content.get("type")
    return (
        declared.lower().startswith("image") if declared else not _NOT_AN_IMAGE.search(content.get("url", ""))
    )


def _width(image: Element) -> int:
    width = image.get("width", "")
    return int(width) if width.isdecimal() and len(width) < 7 else 0


def _figures(fields: dict[str, Element], article_url: str, feed_url: str) -> Iterator[Photo]:
    """The photos that the entry's HTML marks as captioned. Text that only follows an image is the story."""
    for key in ("content:encoded", "content", "description", "summary"):
        if _FIGURE.search(markup := text(fields, key)):
            base = escape(_base(fields[key], feed_url) or article_url)
            try:
                photos = find_photos(
                    parse_html(f'<base href="{base}"><article>{markup}</article>'), article_url
                )
            except Rejected:
                continue
            yield from (replace(photo, published=None) for photo in photos)  # the entry dates them
