"""Where a page says that it lives, goes on or has moved to."""

import re
from urllib.parse import urlsplit

from .addresses import absolute
from .structure.landmarks import Landmarks

_REFRESH = re.compile(r"""(?i)\s*([\d.]{1,9})\s*[;,\s]\s*(?:url\s*=\s*)?+(?:"([^"]*)|'([^']*)|(.+))""")
_MAX_REFRESH_SECONDS = 30  # a longer wait ends a session, and is no redirect
_PAGE_WORDS = "page|paged|pg|pagina|seite|sayfa|strona|slide|photo|foto|image|img|bild|pic"
_PAGE_NUMBER = re.compile(
    rf"(?i)(?<=[?&])(?:{_PAGE_WORDS})(?:_?(?:no|num|number|index))?=\d{{1,3}}(?:&|$)"
    rf"|[/_,-](?:(?:{_PAGE_WORDS})[/_-]?|p)\d{{1,3}}(?=/?(?:\?|$))"
)
_SLIDE_NAME = re.compile(r"(?i)(?<=[?&])(?:slide|photo|foto|image|img|bild|pic)(?:_?id)?=[^&]*&?")
_DATED_FOLDER = re.compile(r"/(?:19|20)\d\d(?:[/-]?(?:\d\d?|[a-z]{3})){0,2}$")
_BARE_NUMBER = re.compile(r"[/_,-]\d{1,3}$")
_NAMES_ONE_STORY = re.compile(r"(?i)[-_]|\d{5}")
_GALLERY = re.compile(r"(?i)gall?er|slideshow|diaporama|(?:ph|f)oto(?:s\b|strecke)|\bbilder|pictures")
_POSITION = re.compile(r"(?i)(?:[inps]|idx|index|nr|offset|pos|start)=\d{1,3}")  # in a story, or of one


def refresh_target(value: str, url: str) -> str:
    """Read a ``Refresh`` header or meta tag.

    Parameters
    ----------
    value : str
        The header's value, or the tag's content.
    url : str
        The address of the page that sent it.

    Returns
    -------
    str
        The address that it redirects to. Empty if it only reloads the page, or waits long.

    Examples
    --------
    >>> refresh_target("0; URL='/harbour'", "https://news.example/go")
    'https://news.example/harbour'
    """
    found = _REFRESH.match(value[:3000])
    if not found or int(found[1].partition(".")[0] or 0) > _MAX_REFRESH_SECONDS:
        return ""
    target = absolute(found[2] or found[3] or found[4] or "", url)
    return target if target and target != url else ""


def canonical_url(landmarks: Landmarks, base: str) -> str:
    """The address that the page gives as its own."""
    stated = (*landmarks.links.get("canonical", ()), landmarks.meta("og:url"))
    return next(filter(None, (absolute(each, base) for each in stated)), "")


def next_url(landmarks: Landmarks, base: str, url: str, canonical: str, *, is_slide: bool) -> str:
    """The further page of the same story. Blogs also mark the link to their next story as "next"."""
    for href in landmarks.links.get("next", [])[:5]:
        target = absolute(href, base)
        if not target or target == url:
            continue
        if any(_continues(own, target) for own in (url, canonical) if own):
            return target
        if is_slide and _is_named_slide(url, target):
            return target
    return ""


def _continues(url: str, target: str) -> bool:
    (path, query), (next_path, next_query) = _unpaged(url), _unpaged(target)
    if path == next_path:
        rest, next_rest = (
            {each for each in one if not _POSITION.fullmatch(each)} for one in (query, next_query)
        )
        is_one_story = (
            rest or not query or _GALLERY.search(path) or _NAMES_ONE_STORY.search(path.partition("/")[2])
        )
        return (
            query == next_query
            or (query <= next_query and bool(_PAGE_NUMBER.search(target)))
            or (rest == next_rest and "/" in path and bool(is_one_story))
        )
    story = _BARE_NUMBER.sub("", path)
    is_numbered = _NAMES_ONE_STORY.search(story.rpartition("/")[2]) and f"{story}/" in f"{path}/"
    is_numbered = is_numbered or _GALLERY.search(story.partition("/")[2])
    if "/" not in path:
        return False
    return (
        next_path.startswith(f"{path}/")
        or _BARE_NUMBER.sub("", next_path) == path
        or (bool(is_numbered) and _BARE_NUMBER.sub("", next_path) == story)
    )


def _is_named_slide(url: str, target: str) -> bool:
    """Whether both name a picture of one story, as /gallery/storm/ferry and /storm?slide=gulls do."""
    if _SLIDE_NAME.search(target):
        story, next_story = (_unpaged(_SLIDE_NAME.sub("", each)) for each in (url, target))
        return story == next_story and "/" in story[0]
    folder, next_folder = (_unpaged(each)[0].rpartition("/")[0] for each in (url, target))
    above, _, name = folder.partition("/")[2].rpartition("/")
    is_story = len(re.split("[-_]", name)) > 3 or bool(_GALLERY.search(above))
    return folder == next_folder and is_story and not _DATED_FOLDER.search(folder)


def _unpaged(url: str) -> tuple[str, set[str]]:
    """The host and path without a file's extension, and the parameters, all without a page's number."""
    parts = urlsplit(_PAGE_NUMBER.sub("", re.sub(r"\.(?:s?html?|php|aspx?)(?=\?|$)", "", url)))
    return parts.netloc.removeprefix("www.") + parts.path.rstrip("/"), set(parts.query.split("&")) - {""}
