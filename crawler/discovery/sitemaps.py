"""Sitemaps and their indexes, in XML or as text, and the sitemaps that a robots.txt file names."""

import re
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

from .captions import captioned, without_echoes
from .links import Link, Window, resolved
from .streams import children, elements, lines, name, text

_SITEMAP_FILE = (".xml", ".xml.gz")
_SITEMAP_LINE = re.compile(r"\s*sitemap\s*:\s*(\S+)", re.I)
_URLSET = re.compile(r"<urlset(?:\s+[\w:]+=(?:\"[^\"<]*\"|'[^'<]*'))*\s*>")
_PLAIN_ENTRY = re.compile(
    r"\s*<url>\s*<loc>(https?://[a-z0-9.-]+/[!$%'-;=?-~]{0,1000})</loc>\s*(?:<lastmod>([\w:.+-]{1,40})</lastmod>\s*)?"
    r"(?:<changefreq>\w*</changefreq>\s*)?(?:<priority>[\d.]*</priority>\s*)?</url>",
    re.ASCII,
)
_LONGEST_PLAIN_ENTRY = 4_000


def read_sitemap(pieces: Iterable[str], root: str, url: str, window: Window) -> Iterator[Link]:
    """A link for each entry. Only the news extension gives a publication date; `lastmod` is not one."""
    pieces = yield from _plain_entries(iter(pieces), window)
    for entry in elements(pieces, root, ("url", "sitemap")):
        fields = children(entry)
        news = children(fields["news:news"]) if "news:news" in fields else {}
        target = resolved(text(fields, "loc"), url)
        is_listing = name(entry) == "sitemap" or (target or "").endswith(_SITEMAP_FILE)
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


def _plain_entries(pieces: Iterator[str], window: Window) -> Generator[Link, None, Iterable[str]]:
    """The links of the leading entries that hold only a URL and a date. Returns the document without them.

    The largest sitemaps have no other entries, and building a tree of them would triple the time.
    """
    text = next(pieces, "")
    if not (opening := _URLSET.match(text)):
        return chain([text], pieces)
    place = opening.end()
    while True:
        while entry := _PLAIN_ENTRY.match(text, place):
            place, (url, modified) = entry.end(), entry.groups("")
            kind = "listing" if url.endswith(_SITEMAP_FILE) else "article"
            if link := window.admit(url, kind, modified=modified):
                yield link
        rest = text[place:]
        if len(rest) > _LONGEST_PLAIN_ENTRY or "</url>" in rest or not (piece := next(pieces, "")):
            return chain([opening[0] + rest], pieces)
        text, place = rest + piece, 0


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
