"""Everything that Cutline takes from one page."""

import hashlib
import re
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice
from typing import Any

from ...common.dates import parse_date
from . import navigation
from .addresses import absolute, file_key
from .captions.markup import Markup
from .captions.wording import clean
from .dates.published import WEAK_SOURCES, find_published
from .parsing import Element, parse_html
from .photo import Photo, folded, without_repeats
from .scripts import data as script_data
from .scripts.photos import script_photos
from .selectors import Selectors
from .structure.landmarks import Landmarks, find_landmarks, painted_elements
from .structure.outline import Outline
from .time_limit import time_limit
from .walls import Wall, find_wall, visible_text

_NO_SELECTORS = Selectors()
_SHELL_TEXT_LENGTH = 200
_STORY_LENGTH = 300  # of prose, below which a page may be only a notice
_GALLERY_PHOTOS = 4
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z\d]+)*")


@dataclass(frozen=True)
class Page:
    """What `extract` found.

    Attributes
    ----------
    photos : list of Photo
        The captioned photos, each once.
    published : datetime or None
        The time of publication, with an offset.
    published_source : str
        Where it was found: "selector", "json-ld", "meta", "time", "microdata", "text", "url", "script"
        or "htmldate". Empty if it was not.
    directives : frozenset of str
        The robots meta directives to all robots or to Cutline, in lower case.
    tdm_reserved : bool or None
        The ``tdm-reservation`` meta tag. None if the page does not say.
    is_shell : bool
        Whether the page is scripts and next to no text, and so worth fetching again.
    headline : str
        The article's headline. This and the following are empty where the page has none.
    language : str
        The language that it declares, as a lower-case code without a region.
    canonical_url : str
        The address that it gives as its own.
    next_url : str
        The next page of the same article or gallery.
    refresh_url : str
        Where a page with no content of its own redirects by a meta tag.
    wall : {"", "consent", "maintenance", "challenge", "login"}
        What stands in for the article, if anything does. Such a page has no photos.
    may_stand_in : bool
        Whether nothing shows it to be an article. Served for several articles, it is a wall in other words.
    is_doubtful : bool
        Whether it may be a wall all the same, so that a crawl reads it again on later runs.
    appearance : str
        A hash of its heading, its photos and the length of its text. A wall has one, whatever its metadata.

    Examples
    --------
    >>> extract('<meta name="robots" content="NoAI">', "https://news.example/harbour").directives
    frozenset({'noai'})
    """

    photos: list[Photo]
    published: datetime | None
    published_source: str
    directives: frozenset[str]
    tdm_reserved: bool | None
    is_shell: bool
    headline: str = ""
    language: str = ""
    canonical_url: str = ""
    next_url: str = ""
    refresh_url: str = ""
    wall: Wall = ""
    may_stand_in: bool = False
    is_doubtful: bool = False
    appearance: str = ""

    @property
    def is_wall(self) -> bool:
        """Whether something stands in for the article, which a later request may get."""
        return bool(self.wall)


@time_limit()
def extract(
    html: str | bytes | Element, url: str, *, selectors: Selectors | None = None, now: datetime | None = None
) -> Page:
    """Find the captioned photos and the publication time of one page. Nothing is fetched.

    Parameters
    ----------
    html : str, bytes or lxml element
        The page. Bytes are decoded as a browser would, and a tree is left unchanged.
    url : str
        Its address, against which its links are resolved.
    selectors : Selectors, optional
        CSS selectors that replace some of the general rules.
    now : datetime, default=the present
        When the page was fetched. A later date is ignored.

    Returns
    -------
    Page
        Its photos, its date and what it says to robots.

    Raises
    ------
    Rejected
        If the page passes a limit.

    Examples
    --------
    >>> html = '<figure><img src="/a.jpg"><figcaption>A ferry. (AP Photo/Ines Varga)</figcaption></figure>'
    >>> [photo] = extract(html, "https://news.example/harbour").photos
    >>> photo.image_url, photo.caption, photo.credit
    ('https://news.example/a.jpg', 'A ferry.', 'AP Photo/Ines Varga')
    """
    root = parse_html(html) if isinstance(html, str | bytes) else html
    selectors = selectors or _NO_SELECTORS
    landmarks, outline, linked, photos = _read(root, url, selectors, now)
    base = outline.base
    language = _language(root, landmarks)
    published, source = find_published(outline, landmarks, linked, selectors.published, language, now)
    title = clean((root.findtext("head/title") or "")[:300])
    stated = _stated_headlines(landmarks, linked)
    heading = clean(outline.title) if folded(outline.title) != _site_name(landmarks) else ""
    is_brief = outline.prose_length < _STORY_LENGTH
    is_notice, is_undated = is_brief and not photos, not published or source in WEAK_SOURCES
    # A wall may keep the article's metadata, but then it does not show the headline that is stated there.
    is_other = bool(heading and stated) and not _shows_headline(root, heading, stated)
    worded: Wall = ""
    if is_brief or is_undated or is_other:
        above = outline.headline if is_undated or is_other else None
        headings = heading if is_other and not (is_notice or is_undated) else f"{outline.title} {title}"
        worded = find_wall(root, above, headings, landmarks.scripts, has_photos=bool(photos))
    wall = worded if is_notice or is_undated or is_other else ""
    is_typed = landmarks.meta("og:type") == "article" or any("headline" in item for item in linked)
    is_small = len(photos) < _GALLERY_PHOTOS
    may_stand_in = is_undated and not is_typed and is_small and bool(is_brief or photos)
    headline = _headline(heading, stated, title) or clean(outline.title) or title
    shown = [(file_key(photo.image_url), photo.caption) for photo in photos]
    seen = ascii([heading or headline, shown, None if may_stand_in else outline.prose_length])
    canonical = navigation.canonical_url(landmarks, base)
    return Page(
        photos=[] if wall else photos,
        published=published,
        published_source=source,
        directives=_directives(landmarks),
        tdm_reserved=_tdm_reserved(landmarks),
        is_shell=not photos and not outline.prose_length and _awaits_script(landmarks) and _is_blank(root),
        headline=headline,
        language=language.partition("-")[0],
        canonical_url=canonical,
        next_url=navigation.next_url(landmarks, base, url, canonical, is_slide=len(photos) == 1),
        refresh_url=navigation.refresh_target(landmarks.meta("refresh"), url) if is_notice else "",
        wall=wall,
        may_stand_in=may_stand_in,
        is_doubtful=may_stand_in or (is_brief and is_small and bool(is_undated or is_other or worded)),
        appearance=hashlib.sha256(seen.encode()).hexdigest()[:16],
    )


def with_listing_date(page: Page, published: datetime | None, source: str) -> Page:
    """Give a page the time that its feed or sitemap states, unless the page states one itself.

    Parameters
    ----------
    page : Page
        What `extract` found. A date that it inferred, as from the URL, gives way.
    published : datetime or None
        The listing's time of publication.
    source : str
        The kind of listing, which becomes `published_source`.

    Returns
    -------
    Page

    Examples
    --------
    >>> page = extract("", "https://news.example/2024/03/18/next-issue")
    >>> with_listing_date(page, parse_date("2024-03-05"), "feed").published.day
    5
    """
    if published is None or (page.published and page.published_source not in WEAK_SOURCES):
        return page
    return replace(page, published=published, published_source=source)


@time_limit()
def find_photos(root: Element, url: str) -> list[Photo]:
    """The captioned photos alone, as of a fragment, which has no date and is no wall."""
    return _read(root, url, _NO_SELECTORS, None)[-1]


def _read(
    root: Element, url: str, selectors: Selectors, now: datetime | None
) -> tuple[Landmarks, Outline, list[dict[str, Any]], list[Photo]]:
    """The page's landmarks, its outline, its own JSON-LD objects and its photos."""
    landmarks = find_landmarks(root)
    outline = Outline(root, url, absolute(landmarks.base, url) or url, landmarks.times, _is_live(landmarks))
    titles = [
        title for text in (outline.title, landmarks.meta("og:title")) if (title := folded(clean(text[:300])))
    ]
    linked = list(script_data.own_objects(script_data.linked_data(landmarks.scripts), titles))

    shown = list(Markup(outline, landmarks.images, selectors, now).photos())
    if not any(photo.caption for photo in shown) and (painted := painted_elements(outline.article)):
        shown = list(Markup(outline, landmarks.images + painted, selectors, now).photos())
    publisher = _site_name(landmarks)
    photos = [photo for photo in shown if not _is_filler(photo, publisher, titles)]
    if not (selectors.photo or selectors.caption or selectors.exclude):
        photos += script_photos(shown, linked, landmarks, outline, titles)
    return landmarks, outline, linked, _dated_by_updates(without_repeats(photos), linked, outline.base, now)


def _is_filler(photo: Photo, publisher: str, titles: list[str]) -> bool:
    """Where a photo has no text, a template puts in the publisher's name, or the headline for every text."""
    caption = folded(photo.caption)
    return caption in ("", publisher) or (caption in titles and caption == folded(photo.alt))


def _is_live(landmarks: Landmarks) -> bool:
    linked = (script for script in landmarks.scripts if "ld+json" in script.get("type", ""))
    return any("LiveBlogPosting" in (script.text or "") for script in linked)


def _dated_by_updates(
    photos: list[Photo], linked: list[dict[str, Any]], base: str, now: datetime | None
) -> list[Photo]:
    times = {file_key(url): time for url, time in script_data.post_times(linked, base)}
    if not times:
        return photos
    return [
        replace(photo, published=photo.published or parse_date(times.get(file_key(photo.image_url), ""), now))
        for photo in photos
    ]


def _language(root: Element, landmarks: Landmarks) -> str:
    """The declared language tag, in lower case."""
    stated = root.get("lang"), root.get("xml:lang"), *map(landmarks.meta, ("content-language", "og:locale"))
    tags = (_LANGUAGE.fullmatch(tag.strip().lower().replace("_", "-")[:35]) for tag in stated if tag)
    return next((tag[0] for tag in tags if tag), "")


def _site_name(landmarks: Landmarks) -> str:
    return folded(landmarks.meta("og:site_name")[:300])


def _stated_headlines(landmarks: Landmarks, linked: list[dict[str, Any]]) -> list[str]:
    stated = [item["headline"] for item in linked if isinstance(item.get("headline"), str)][:1]
    return [clean(text[:300]) for text in (*stated, landmarks.meta("og:title")) if text.strip()]


def _headline(heading: str, stated: list[str], title: str) -> str:
    """The heading, unless the metadata shows it to be something else, such as the section's name."""
    is_confirmed = any(folded(text).startswith(folded(heading)) for text in (*stated, title))
    return heading if heading and (is_confirmed or len(heading) > 30) else next(iter(stated), "")


def _shows_headline(root: Element, heading: str, stated: list[str]) -> bool:
    others = ("".join(islice(each.itertext(), 50))[:300] for each in islice(root.iter("h1", "h2"), 30))
    texts = filter(None, map(folded, chain([heading], others)))
    return any(text in headline or headline in text for text in texts for headline in map(folded, stated))


def _directives(landmarks: Landmarks) -> frozenset[str]:
    content = ",".join(landmarks.metas.get("robots", []) + landmarks.metas.get("cutline", []))
    return frozenset(re.findall(r"[^\s,;]+", re.sub(r":\s+", ":", content.lower())))


def _tdm_reserved(landmarks: Landmarks) -> bool | None:
    values = {value.strip() for value in landmarks.metas.get("tdm-reservation", [])} & {"0", "1"}
    return "1" in values if values else None


def _awaits_script(landmarks: Landmarks) -> bool:
    """JSON-LD draws nothing, and a page that shows its date has been drawn."""
    return not landmarks.times and any("ld+json" not in each.get("type", "") for each in landmarks.scripts)


def _is_blank(root: Element) -> bool:
    return len(visible_text(root, _SHELL_TEXT_LENGTH)) < _SHELL_TEXT_LENGTH
