"""Photos and dates that a page keeps in JSON-LD, or in the data that its scripts draw it from."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..addresses import MAX_WIDTH, photo_url
from ..captions.wording import clean, read_text
from ..parsing import Element
from ..photo import Photo, folded
from ..time_limit import check_time

MAX_SCRIPT_LENGTH = 5_000_000
_MAX_VALUES = 100_000
_MAX_ATTEMPTS = 200

_DECODER = json.JSONDecoder(strict=False)
_JSON_START = re.compile(r"""(?:^|[=(:])\s{0,20}(?=\{\s{0,99}"|\[\s{0,99}[{"\d]|"[\[{])""")
_CAPTION_KEYS = ("caption", "imageCaption", "image_caption", "captionText", "cutline")
_CREDIT_KEYS = (
    *("creditText", "credit", "credits", "imageCredit", "photoCredit", "photographer", "copyrightNotice"),
    *("copyright", "copyrightHolder", "byline", "author", "creator", "source"),
)
_URL_KEYS = (
    *("contentUrl", "url", "src", "imageUrl", "image_url", "source_url", "sourceUrl", "originalUrl"),
    *("original", "image", "file", "asset", "renditions", "crops", "sizes", "uri"),
)
_TEXT_KEYS = ("name", "text", "plain", "rendered", "html", "value", "byline", "by", "affiliation")
_OTHER_CONTENT = re.compile(
    r"(?i)related|recommend|teaser|trending|popular|most_?(?:read|viewed)|latest|recirc|sidebar|footer|menu"
    r"|nav(?:igation)?$|author|byline|logo|publisher|avatar|video|advert|newsletter|^(?:next|prev)|more"
    r"|itemListElement|thumbnail"
)
_OTHER_TYPE = re.compile(r"(?i)video|audio|person|organi[sz]ation|website|comment|teaser")


def linked_data(scripts: list[Element]) -> list[Any]:
    """The JSON-LD documents among `scripts`."""
    texts = (script.text or "" for script in scripts if "ld+json" in script.get("type", ""))
    return [value for text in texts for value in _json_values(text.strip().removeprefix("<![CDATA["))]


def page_state(scripts: list[Element], max_length: int) -> Iterator[Any]:
    """The JSON in the other scripts, where it speaks of captions."""
    budget = MAX_SCRIPT_LENGTH
    for script in scripts:
        text = script.text or ""
        if (
            len(text) <= min(max_length, budget)
            and _mentions_captions(text)
            and "ld+json" not in script.get("type", "")
        ):
            budget -= len(text)
            yield from _json_values(text)


def _mentions_captions(text: str) -> bool:
    return "caption" in text or "Caption" in text


def _json_values(text: str) -> Iterator[Any]:
    """Each JSON value in `text`, which may be code such as `window.state = {...};`."""
    position = failures = 0
    while len(text) <= MAX_SCRIPT_LENGTH and (start := _JSON_START.search(text, position)):
        check_time()
        try:
            value, position = _DECODER.raw_decode(text, start.end())
        except (ValueError, RecursionError):
            position, failures = start.end() + 1, failures + 1
            if failures > min(_MAX_ATTEMPTS, MAX_SCRIPT_LENGTH // len(text)):
                return
        else:
            yield value


def own_objects(documents: list[Any], titles: list[str]) -> Iterator[dict[str, Any]]:
    """The objects in `documents`, less those under another story, a person, a video or a menu."""
    waiting = documents[::-1]
    for _ in range(_MAX_VALUES):
        if not waiting:
            return
        value = waiting.pop()
        if type(value) is list:
            waiting += reversed(value)
        elif type(value) is str:
            # Streamed pages have JSON inside JSON strings, and a story's markup may be one string.
            if 'caption":' in value or 'Caption":' in value:
                waiting += list(_json_values(value))[::-1]
            if is_story_markup(value):
                yield {"html": value}
        elif type(value) is dict and not _is_other_content(value, titles):
            yield value
            waiting += [
                item
                for key, item in reversed(value.items())
                if type(item) in (dict, list) and item and not _OTHER_CONTENT.search(key[:60])
            ]


def is_story_markup(value: Any) -> bool:
    """Whether a value in script data is HTML that may have captioned photos."""
    return type(value) is str and "<img " in value and _mentions_captions(value) and '\\"' not in value


def _is_other_content(item: dict[str, Any], titles: list[str]) -> bool:
    kind = item.get("@type") or item.get("type") or item.get("__typename")
    if isinstance(kind, str) and _OTHER_TYPE.search(kind[:60]):
        return True
    if "@type" in item or "caption" in item:
        return False
    title = item.get("headline") or item.get("headlines") or item.get("title")
    if not title or not any(
        key in item for key in ("url", "slug", "href", "link", "canonical_url", "uri", "path")
    ):
        return False
    title = folded(_text(title.get("basic", title) if isinstance(title, dict) else title)[:300])
    return bool(title and titles) and not any(title in own or own in title for own in titles)


def photos_in(objects: list[dict[str, Any]], base: str) -> Iterator[Photo]:
    """A photo for each object that has a caption and an image's address."""
    for item in objects:
        caption = next((text for key in _CAPTION_KEYS if key in item and (text := _text(item[key]))), "")
        if caption and (url := photo_url(_address(item), base)):
            check_time()
            credit = next((text for key in _CREDIT_KEYS if (text := _text(item.get(key)))), "")
            alt = _text(item.get("alt") or item.get("altText") or item.get("alt_text"))
            wording = read_text(caption, credit)
            if wording.caption:
                yield Photo(url, *wording, clean(alt[:2000]))


def post_times(objects: list[dict[str, Any]], base: str) -> Iterator[tuple[str, str]]:
    """The address of each image in a live blog's updates, with the time of its update."""
    for updates in (item.get("liveBlogUpdate") for item in objects):
        for post in updates[:2000] if isinstance(updates, list) else [updates]:
            if isinstance(post, dict) and isinstance(time := post.get("datePublished"), str):
                images = post.get("image")
                urls = map(_address, images[:20] if isinstance(images, list) else [images])
                yield from ((url, time) for each in urls if (url := photo_url(each, base)))


def _text(value: Any, depth: int = 0) -> str:
    """A string, or the text of an object such as `{"name": ...}`."""
    if isinstance(value, str):
        return "" if value.startswith(("http", "$")) else value
    if depth > 3:
        return ""
    if isinstance(value, list):
        return " / ".join(filter(None, (_text(item, depth + 1) for item in value[:4])))
    if isinstance(value, dict):
        return next(filter(None, (_text(value.get(key), depth + 1) for key in _TEXT_KEYS)), "")
    return ""


def _address(value: Any, depth: int = 0) -> str:
    if isinstance(value, str):
        return value if value.startswith(("http", "/")) else ""
    if depth > 3:
        return ""
    if isinstance(value, list):
        return _address(max(value, key=_usable_width, default=None), depth + 1)
    if isinstance(value, dict):
        return next(filter(None, (_address(value.get(key), depth + 1) for key in _URL_KEYS)), "")
    return ""


def _usable_width(version: Any) -> int:
    width = version.get("width") if isinstance(version, dict) else 0
    return width if isinstance(width, int) and width <= MAX_WIDTH else 0
