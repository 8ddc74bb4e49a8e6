"""HTML pages: telling an article from a section, and finding a section's feeds and articles."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from ...common.errors import Rejected
from ...dataset.urls import same_site
from ...dataset.urls.dates import is_dated
from ..extraction import parse_html
from ..extraction.page import find_photos
from ..extraction.parsing import Element
from ..extraction.time_limit import check_time, time_limit
from . import urls
from .links import Discovery, Link, Window, resolved

MIN_HEADLINE_WORDS = 4
MIN_HEADLINE_IDEOGRAPHS = 8
MIN_PROSE_BYTES = 500
MIN_SECTION_LINKS = 5
MAX_STORY_HEADINGS = 2  # of a story with no prose: its own, and one over its links
MAX_TEASER_LINKS = 3  # the story, its section and its author

_FEED_TYPE = re.compile(r"application/(?:rss|atom|rdf)\+xml", re.I)
_COMMENT_FEED = re.compile(r"[/=]comments?[/.-]", re.I)
_ARTICLE_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"\w*(?:Article|Posting|ImageGallery)"')
_LIST_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"CollectionPage"')
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5")
_CHROME = (
    "ancestor::*[self::nav or self::footer[not(ancestor::article)]"
    " or @role='navigation' or @role='contentinfo' or @role='banner']"
)
_CAPTIONS = f"(//figcaption | //body//*[contains(@class, 'caption')])[position() < 200][not({_CHROME})]"
_TIMES = f"(//time)[position() < 200][not(ancestor::header[not(.//h1)] | {_CHROME})]"


@time_limit()
def read_html(tree: Element, url: str, window: Window) -> Discovery:
    """Decide what the page is, and list where a section leads."""
    base = resolved(tree.xpath("string(//base/@href)"), url) or url
    stories = _stories(tree, url, base)
    feeds = _feeds(tree, url, base)
    home = urls.is_home(url)
    if not (stories or feeds or _longest_prose(tree) >= MIN_PROSE_BYTES or find_photos(tree, url)):
        stories = _plain_list(tree, url, base)
    teasers = set() if home else _teasers(stories.values())
    has_own_photo = not home and any(
        teasers.isdisjoint(each.iterancestors()) for each in tree.xpath(_CAPTIONS)
    )
    has_own_time = any(teasers.isdisjoint(each.iterancestors()) for each in tree.xpath(_TIMES))
    is_photo_story = (
        has_own_photo and has_own_time and len(tree.xpath("//h1|//h2|//h3")) <= MAX_STORY_HEADINGS
    )
    if is_photo_story or _is_article(tree, url, len(stories), len(feeds)):
        return Discovery("article", iter(()), window)
    if not (stories or feeds or home):
        raise Rejected("empty-page", "it has no text, photos, feeds or links to articles")

    def links() -> Iterator[Link]:
        yield from (Link(feed, "listing") for feed in feeds)
        if has_own_photo and (itself := window.admit(url)):  # it may be a short story after all
            yield itself
        time_in = cache(_teaser_time)
        for story, anchor in stories.items():
            check_time()
            teaser = next(anchor.iterancestors("article", "li"), anchor)
            if link := window.admit(story, modified=time_in(teaser)):
                yield link
        next_page = resolved(tree.xpath("string(//*[@rel='next']/@href)"), base)
        if next_page and stories and same_site(next_page, url):
            yield from window.continue_at(next_page)

    return Discovery("section", iter(list(links())), window, home)


@time_limit()
def is_front_page(body: bytes, url: str) -> bool:
    """A path such as /de may be a language's front page or the short link of a story: the page decides."""
    if not (is_home := urls.is_home(url)) or not urls.is_edition(url):
        return is_home
    tree = parse_html(body)
    return not (_declares_article(tree) and _longest_prose(tree) >= MIN_PROSE_BYTES)


def _is_article(tree: Element, url: str, stories: int, feeds: int) -> bool:
    """Sections too claim to be articles, and articles too link to many others, so no one sign decides."""
    has_prose = _longest_prose(tree) >= MIN_PROSE_BYTES
    has_content = has_prose or any(
        next(image.iterancestors("a"), None) is None for image in tree.iter("img", "amp-img")
    )
    has_figure = tree.find(".//figcaption") is not None
    if urls.is_home(url):
        return not stories and not feeds and (has_prose or has_figure)
    declared = _declares_article(tree)
    signs = declared + has_prose + (urls.may_be_story(url) and urls.is_story(url)) + is_dated(url)
    if stories >= MIN_SECTION_LINKS:
        return signs >= 2
    if signs and (has_content or declared):
        return True
    return has_content and not stories and (not feeds or has_figure)


def _declares_article(tree: Element) -> bool:
    data = " ".join(tree.xpath("//script[@type='application/ld+json']/text()"))
    articles = len(_ARTICLE_TYPE.findall(data))
    if _LIST_TYPE.search(data) or articles >= MIN_SECTION_LINKS:
        return articles == 1
    metas = {
        (meta.get("property") or meta.get("name") or "").lower(): meta.get("content", "").lower()
        for meta in tree.iter("meta")
    }
    return bool(articles) or "article:published_time" in metas or metas.get("og:type") == "article"


def _longest_prose(tree: Element) -> int:
    """The most text in sibling paragraphs. A section's summaries each sit in a teaser of their own.

    It is counted in UTF-8 bytes, by which an ideograph weighs about as much as it says.
    """
    lengths: Counter[Element] = Counter()
    for piece in tree.iter("p", "br"):
        check_time()
        if next(piece.iterancestors("a", "footer", "nav"), None) is not None:
            continue
        own = [piece.tail] if piece.tag == "br" else [piece.text, *(child.tail for child in piece)]
        lengths[piece.getparent()] += len(" ".join("".join(filter(None, own)).split()).encode())
    return max(lengths.values(), default=0)


def _feeds(tree: Element, url: str, base: str) -> list[str]:
    """The feeds and sitemaps that the page declares, else those of this site that it links to."""
    declared = [
        resolved(link.get("href"), base)
        for link in tree.iter("link")
        if _FEED_TYPE.match(link.get("type", "")) or link.get("rel", "").lower() == "sitemap"
    ]
    feeds = [feed for feed in declared if feed] or [
        target
        for anchor in tree.iter("a")
        if (target := resolved(anchor.get("href"), base)) and urls.is_feed(target) and same_site(target, url)
    ]
    return [feed for feed in dict.fromkeys(feeds) if not _COMMENT_FEED.search(feed)]


def _page_links(tree: Element, url: str, base: str) -> Iterator[tuple[str, Element]]:
    """The links to those other pages of this site that could be articles."""
    for anchor in tree.iter("a"):
        check_time()
        target = resolved(anchor.get("href"), base)
        if not target or target == url or anchor.get("rel") in ("next", "prev", "author"):
            continue
        if same_site(target, url) and urls.may_be_story(target) and not urls.is_feed(target):
            yield target, anchor


def _plain_list(tree: Element, url: str, base: str) -> dict[str, Element]:
    """On a page that offers nothing else, several links outside the navigation are its articles."""
    links = {target: anchor for target, anchor in _page_links(tree, url, base) if not anchor.xpath(_CHROME)}
    return links if len(links) > 1 else {}


def _teasers(anchors: Iterable[Element]) -> set[Element]:
    """The links to other stories, with each element around them that does not hold the page's headline."""
    found: set[Element] = set()
    for anchor in anchors:
        for element in (anchor, *anchor.iterancestors()):
            check_time()
            if element in found or element.tag in ("body", "main"):
                break
            if element is not anchor and element.xpath(".//h1[not(.//a | ancestor::a)]"):
                break
            found.add(element)
    return found


def _stories(tree: Element, url: str, base: str) -> dict[str, Element]:
    """The first anchor for each link that looks like one of this site's articles, in page order."""
    stories: dict[str, Element] = {}
    for target, anchor in _page_links(tree, url, base):
        if target in stories:
            continue
        if anchor.xpath(_CHROME):
            is_story = urls.is_story(target) and _is_headline(anchor)
        else:
            is_story = urls.is_story(target) or _is_headline(anchor) or _is_numbered(anchor, target)
        if is_story:
            stories[target] = anchor
    return stories


def _is_headline(anchor: Element) -> bool:
    words = " ".join(anchor.itertext())
    return (
        len(words.split()) >= MIN_HEADLINE_WORDS
        or len(_UNSPACED_SCRIPT.findall(words)) >= MIN_HEADLINE_IDEOGRAPHS
        or next(anchor.iter(*_HEADINGS), None) is not None
        or (
            next(anchor.iterancestors(*_HEADINGS), None) is not None
            and next(anchor.iterancestors("article", "li"), None) is not None
        )
    )


def _is_numbered(anchor: Element, target: str) -> bool:
    """A small site numbers its stories, as in /news/12.html. A bare number as the text is a pager."""
    return (
        bool(re.search(r"\d(?:\.\w{3,5}|/)?$", target)) and not "".join(anchor.itertext()).strip().isdigit()
    )


def _teaser_time(teaser: Element) -> str:
    """The one time that a teaser shows. It may be that of an update."""
    times = list(islice(teaser.iter("time"), 2))
    if len(times) != 1 or len({anchor.get("href") for anchor in teaser.iter("a")}) > MAX_TEASER_LINKS:
        return ""
    return times[0].get("datetime", "")
