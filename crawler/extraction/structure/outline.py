"""Where a page's own article is, and which of its parts belong to something else."""

import re
from collections import Counter
from functools import cache, cached_property
from itertools import islice

from ....dataset.urls.photos import IMAGE_FILE
from ..addresses import absolute
from ..parsing import Element
from ..time_limit import check_time
from . import roles
from .posts import LIVE_NAME, LIVE_TITLE, find_posts

_MAX_PARAGRAPHS = 5000
_PLAYS = re.compile(r"(?i)(?<![a-z])play|duration|data-\S*(?:video|media-?id)")
_RUNNING_TIME = re.compile(r"\d\d?:\d\d")
_PATH = re.compile(r"[^/]*//[^/?#]*([^?#]*)")


class Outline:
    """The article is the least element that holds both the headline and the longest run of paragraphs."""

    def __init__(
        self, root: Element, url: str, base: str, times: list[Element], is_live: bool = False
    ) -> None:
        self.root, self.url, self.base = root, url, base
        self._path = _path(url)
        self.role = cache(roles.role_of)
        self._destinations: dict[Element, str] = {}
        lengths: Counter[Element] = Counter()
        for paragraph in islice(root.iter("p"), _MAX_PARAGRAPHS):
            length = len(paragraph.text or "") or (len(paragraph) and len(paragraph[0].text or ""))
            if length > 60:
                lengths[paragraph.getparent()] += min(length, 400)
        self.prose_length = lengths.total()
        headlines = list(islice(root.iter("h1"), 10))
        bodies = [_lineage(body) for body, _ in lengths.most_common(3)]
        body = next((body for body in bodies if not any(map(self._is_furniture, body[-4:]))), None)
        body = body or (bodies[0] if bodies else [root])
        self._body = body[-1]
        head = max(map(_lineage, headlines), key=lambda head: len(set(head) & set(body)), default=body[:-1])
        shared = [element for element, other in zip(body, head, strict=False) if element is other] or [root]
        shared = shared if bodies or len(head) < 3 else head[:-1]
        # A lead photo often stands outside the element that holds the headline and the text.
        wider = (element for tag in ("article", "main") for element in shared[::-1] if element.tag == tag)
        self.article = next(wider, shared[-1])
        self.headline = head[-1] if headlines else None
        self.title = "".join(islice(head[-1].itertext(), 50))[:300] if headlines else ""
        # No class makes these foreign: "page has-sidebar author-jane" says nothing about what is inside.
        self.spine = {root, *body, *head}
        self._places: dict[Element, tuple[bool, bool]] = {}  # foreign, and inside the article
        self._times, self._is_live = times, is_live

    @cached_property
    def posts(self) -> dict[Element, str]:
        """The posts of a live blog, with their times. A post whose heading leads away is a teaser."""
        says_live = self._is_live or LIVE_TITLE.search(f"{self.title} {self._path}")
        posts = find_posts(self._times, self.headline, self.article if says_live else None)
        rows = Counter(post.getparent() for post in posts)
        return {
            post: time
            for post, time in posts.items()
            if (rows[post.getparent()] > 1 and (self._is_live or LIVE_NAME.search(post.get("class", ""))))
            or (
                (post in self.spine or self._is_within(post) or rows[post.getparent()] > 2)
                and not self._has_linked_heading(post)
            )
        }

    def post_time(self, image: Element) -> str:
        """The time of the post that holds `image`, if one does."""
        return next((self.posts[each] for each in image.iterancestors() if each in self.posts), "")

    def is_foreign(self, element: Element) -> bool:
        """Whether `element` lies in a teaser, an advert, an author's box, a player or a margin."""
        return self._place(element)[0]

    def is_in_article(self, element: Element) -> bool:
        return self._is_within(element) or bool(self.post_time(element))

    def _is_within(self, element: Element) -> bool:
        return self.article in element.iterancestors(self.article.tag)

    def _has_linked_heading(self, element: Element) -> bool:
        check_time()
        headings = islice(element.iter("h1", "h2", "h3", "h4"), 3)
        links = (link for title in headings for link in (*title.iter("a"), *title.iterancestors("a")))
        return any(map(self.destination, islice(links, 1)))

    def destination(self, link: Element) -> str:
        """The other page that `link` opens. Empty if it stays on this page, or shows an image file."""
        if link not in self._destinations:
            href = link.get("href", "")
            is_here = href.startswith(("#", "?")) or IMAGE_FILE.search(href[-300:])
            is_here = is_here or "attachment_id=" in href or "attachment" in link.get("rel", "")
            target = "" if is_here else absolute(href, self.base) or ""
            is_below = self._path and f"{_path(target)}/".startswith(f"{self._path}/")
            self._destinations[link] = "" if is_below else target
        return self._destinations[link]

    def _has_teaser_link(self, element: Element) -> bool:
        links = [link for link in islice(element.iter("a"), 3) if self.destination(link)]
        if links and element.find(".//figcaption") is not None:
            return any(
                link.find(".//img") is not None or self.role(link.getparent()) & roles.HEADING
                for link in links
            )
        return bool(links)

    def _is_furniture(self, element: Element) -> bool:
        return element.tag != "body" and bool(
            self.role(element) & (roles.FURNITURE | roles.TEASER | roles.MARGIN)
        )

    def _place(self, element: Element) -> tuple[bool, bool]:
        unplaced = []
        while element is not None and element not in self._places:
            unplaced.append(element)
            element = element.getparent()
        foreign, inside = self._places.get(element, (False, False))
        for element in reversed(unplaced):
            inside = inside or element is self.article or element in self.posts
            if not foreign and element not in self.spine:
                foreign = self._starts_foreign_part(element, inside)
            self._places[element] = foreign, inside
        return foreign, inside

    def _starts_foreign_part(self, element: Element, inside: bool) -> bool:
        role = self.role(element)
        if role & (roles.NOT_A_PHOTO | roles.DOUBTFUL):
            if inside and sum(len(each.text or "") > 150 for each in islice(element.iter("p"), 20)) > 2:
                return False  # a further block of the story: only one is on the spine
            if role & (roles.FURNITURE | roles.PLAYER) or not inside:
                return True
            if role & roles.DOUBTFUL and not self._is_plain_figure(element):
                return True
            if role & roles.TEASER and self._has_teaser_link(element):
                return True
        if role & roles.MARGIN:
            is_inset = element.tag == "aside" and self.article.tag == "article"
            return not (inside and (is_inset or role & roles.FRAME or self._body in element.iterancestors()))
        if element.tag == "article" and element not in self.posts:
            return self._has_linked_heading(element) if self.article.tag != "article" else not inside
        return False

    def _is_plain_figure(self, element: Element) -> bool:
        """Whether it is an image, or holds a captioned one, with nothing that plays or leads away."""
        parts = list(islice(element.iter("*"), 60))
        if any(part.tag in ("video", "iframe", "audio") or _plays(part) for part in parts):
            return False
        if any(
            self.destination(part) for part in parts if part.tag == "a" and part.find(".//img") is not None
        ):
            return False
        return len(parts) < 4 or any(self.role(part) & (roles.CAPTION | roles.FRAME) for part in parts)


def _plays(element: Element) -> bool:
    """Whether it is a play button or a running time, or hands a script the video to load."""
    names = " ".join([element.tag, element.get("class", ""), *element.keys()[:30]])
    return bool(_PLAYS.search(names) or _RUNNING_TIME.fullmatch((element.text or "").strip()))


def _lineage(element: Element) -> list[Element]:
    return [element, *element.iterancestors()][::-1]


def _path(url: str) -> str:
    """The path that a page shares with its AMP version and its photo pages."""
    path = _PATH.match(url)
    return path[1].rstrip("/").removesuffix("/amp").removesuffix(".html") if path else ""
