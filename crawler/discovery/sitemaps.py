"""Sitemaps and their indexes, in XML or as text, and the sitemaps that a robots.txt file names."""

import re
from collections.abc import Iterable, Iterator

from .captions import captioned, without_echoes
from .links import Link, Window, resolved
from .streams import children, elements, lines, name, text

_SITEMAP_FILE = (".xml", ".xml.gz")  # a first guess: once fetched, the content decides
_SITEMAP_LINE = re.compile(r"\s*sitemap\s*:\s*(\S+)", re.I)


def read_sitemap(pieces: Iterable[str], root: str, url: str, window: Window) -> Iterator[Link]:
    """A link for each entry. Only the news extension gives a publication date; `lastmod` is not one."""
    for entry in elements(pieces, root, ("url", "sitemap")):
        fields = children(entry)
        news = children(fields["news:news"]) if "news:news" in fields else {}
        target = resolved(text(fields, "loc"), url)
        is_listing = name(entry) == "sitemap" or (target or "").lower().endswith(_SITEMAP_FILE)
        link = window.admit(
            target,
            "listing" if is_listing else "article",
            published=text(news, "news:publication_date"),
            modified=text(fields, "lastmod"),
        )
        if link and "image:image" in fields:
            images = (children(child) for child in entry if name(child) == "image:image")
            photos = (
                captioned(resolved(text(image, "image:loc"), url), caption)
                for image in images
                if (caption := text(image, "image:caption"))
            )
            link = link._replace(photos=without_echoes(photos, text(news, "news:title")))
        if link:
            yield link


def read_text_sitemap(pieces: Iterable[str], window: Window) -> Iterator[Link]:
    """A link for each line."""
    for line in filter(None, map(str.strip, lines(pieces))):
        kind = "listing" if line.endswith(_SITEMAP_FILE) else "article"
        if not line.startswith("#") and (link := window.admit(resolved(line, ""), kind)):
            yield link


def read_robots(pieces: Iterable[str], url: str, window: Window) -> Iterator[Link]:
    """A link for each distinct `Sitemap:` line."""
    named = dict.fromkeys(found[1] for line in lines(pieces) if (found := _SITEMAP_LINE.match(line)))
    return filter(None, (window.admit(resolved(each, url), "listing") for each in named))
