"""Image URLs: choosing an element's best-sized one, and knowing one photo at several sizes."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from ...dataset.urls.photos import IMAGE_FILE, identity
from .parsing import Element, attributes

MAX_WIDTH = 2560  # a wider version is taken only when there is no other
MAX_URL_LENGTH = 2048
_MAX_VERSIONS = 40

# Most addresses have this plain form, and skip the slow general resolver.
_SITE = re.compile(r"https?://[a-z0-9][a-z0-9.-]*/")
_PLAIN_URL = re.compile(_SITE.pattern + "[!$-~]*")
_LAZY = re.compile(
    r"data-(?:[\w-]*src(?!set)[\w-]*|original|orig-file|large-file|lazy(?:load)?|(?:image|img)(?:-url)?"
    r"|url|full|hi-?res|large|echo|bg|background(?:-image)?)|(?:lazy|original|ng|nitro-lazy)-?src|lazy"
)
_LOW_QUALITY = re.compile(r"low|thumb|placeholder|blur|lqip|fallback|error|small|mobile|mini|preview")
_SRCSET_ENTRY = re.compile(r"[\s,]*(\S+?)(?:,+(?:\s|$)|$|\s+([^,]*))")
_DESCRIPTOR = re.compile(r"(?:(\d{1,5}(?:\.\d+)?)([wx]))?(?:\s*\d+[hw])?\s*")
_IMAGE_URL = re.compile(r"(?i)(?<![^\s,\"'(])(?:https?:)?/[^\s\"']+\.(?:jpe?g|png|webp|avif)(?:\?[^\s\"']*)?")
_BACKGROUND = re.compile(r"background(?:-image)?:[^;(]{0,40}url\(\s*['\"]?([^'\")]+)")
_WIDTH = re.compile(
    r"(?:[?&/,;:_-](?:w|width|wid|resize|fit|max/)[=_:-]?|[/_-](?=\d{2,4}x\d{2,4}))(\d{2,4})(?![\da-f])"
)
_TEMPLATE = re.compile(r"(?i)\{\{?(?:width|w|size)\}\}?|%7Bwidth%7D")
_NOT_A_PHOTO = re.compile(
    r"(?i)\.(?:svg|ico|mp[34]|webm|m3u8|pdf|js|css|html?)(?:$|[?#])|[{}<>]|gravatar\."
    r"|/(?:avatars?|logos?|icons?|emoji|sprites?|ads)/"
    r"|[/_.-](?:placeholder|spacer|lazy-?load|no[_-]?(?:image|photo)|1x1(?=\.(?:gif|png|trans)))[^/]{0,30}$"
    r"|/(?:trans|gr[ae]y|clear)(?:[_-]?[\dx]{1,9})?\.(?:gif|png)"  # as JPEGs these may be names and subjects
    r"|/(?:blank|pixel|transparent|empty|loading|loader|spinner|lazy|dummy|avatar|logo"
    r"|fallback)(?:[_-]?(?:[\dx]{1,9}|image|img))?\.(?:gif|png|jpg)"
)
_LOOSE_SIZE_SUFFIX = re.compile(r"(?:[-_.](?:[sh]\d{3,4}|[cq]\d\d|small|medium|large|thumb(?:nail)?)){1,4}$")


class _Version(NamedTuple):
    url: str
    width: float  # 0 if unknown
    trust: int  # among versions of unknown width


def absolute(url: str, base: str) -> str | None:
    """`url` as a full http or https address, or None if it cannot be one."""
    url = url.strip()
    if not url or len(url) > MAX_URL_LENGTH or url.startswith(("#", "data:")):
        return None
    if url.startswith("/") and not url.startswith("//") and "/." not in url and (site := _SITE.match(base)):
        url = site[0] + url[1:]
    if _PLAIN_URL.fullmatch(url):
        return url
    try:
        url = urljoin(base, url.replace(" ", "%20")).partition("#")[0]
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return url if usable and url.isprintable() else None


def photo_url(url: str, base: str) -> str | None:
    """As `absolute`, but None for a placeholder, a logo or a file that is no photo."""
    found = absolute(_TEMPLATE.sub("1200", url[: MAX_URL_LENGTH + 1]), base)
    if not found or found == base or _SITE.fullmatch(found) or url in ("null", "undefined", "true", "false"):
        return None
    return None if _NOT_A_PHOTO.search(found) else found


def best_url(image: Element, base: str) -> str | None:
    """The widest version of `image` up to `MAX_WIDTH`, from all that it and its `<picture>` offer."""
    versions = list(_versions(image))
    picture = image if image.tag == "picture" else next(image.iterancestors("picture"), None)
    if picture is not None and len(picture) <= _MAX_VERSIONS:
        for source in islice(picture.iter("source"), _MAX_VERSIONS):
            if not re.search("svg|jxl|hei[cf]|video", source.get("type", "")):
                versions += _versions(source, trust=-2 if "max-width" in source.get("media", "") else 0)
    url = _best(versions, base) or _best(_in_any_attribute(image), base)
    parent = image.getparent()
    if parent is None or len(parent[:_MAX_VERSIONS]) == _MAX_VERSIONS:
        return url
    if not url:  # a script fills the image from its wrapper, or from an element beside it
        others = (other for other in (parent, *parent) if other.tag != "img" and isinstance(other.tag, str))
        return _best([version for other in others for version in _versions(other)], base)
    if parent.tag == "a" and 0 < stated_width(url) < 800:
        original = photo_url(parent.get("href", ""), base)
        if original and IMAGE_FILE.search(original) and identity(original) == identity(url):
            return original
    return url


def _in_any_attribute(image: Element) -> list[_Version]:
    """Each lazy loader names its own attribute, so an image with no other address is searched whole."""
    values = (value[:MAX_URL_LENGTH] for name, value in attributes(image) if not name.endswith("srcset"))
    return [_Version(url, stated_width(url), 0) for value in values for url in _IMAGE_URL.findall(value)]


def _best(versions: list[_Version], base: str) -> str | None:
    ranked = sorted(versions, key=_rank, reverse=True)[:_MAX_VERSIONS]
    return next(filter(None, (photo_url(version.url, base) for version in ranked)), None)


def _rank(version: _Version) -> tuple[float, int, bool]:
    width = version.width or (800 if version.trust > 0 else 600 if version.trust == 0 else 200)
    return (
        (width if width <= MAX_WIDTH else 1000 - width / 1000),
        version.trust,
        not re.search("webp|avif", version.url[-60:]),
    )


def _versions(element: Element, trust: int = 1) -> Iterator[_Version]:
    pairs = attributes(element)
    has_set = element.tag == "source" or any(name.endswith("srcset") for name, _ in pairs)
    is_lazy = any(_LAZY.fullmatch(name) and "/" in value for name, value in pairs)
    for name, value in pairs:
        if name.endswith(("srcset", "src-set")):
            for url, descriptor in _SRCSET_ENTRY.findall(value[:20_000].strip(", \t\r\n"))[:_MAX_VERSIONS]:
                # As in a browser, a bad descriptor voids its entry: it is the rest of a URL with a space.
                if size := _DESCRIPTOR.fullmatch(descriptor):
                    width = (
                        float(size[1]) if size[2] == "w" else stated_width(url) or 700 * float(size[1] or 0)
                    )
                    yield _Version(url, width, trust + name.startswith("data"))
        elif name == "src" and element.tag in ("script", "iframe", "video", "audio"):
            continue
        elif name == "src" or (name in ("content", "href") and IMAGE_FILE.search(value)):
            # Beside a lazy address or a set, `src` is often a blurred stand-in.
            yield _Version(value, 0 if is_lazy else stated_width(value), -3 if is_lazy or has_set else trust)
        elif _LAZY.fullmatch(name) and ("/" in value or IMAGE_FILE.search(value)):
            low = _LOW_QUALITY.search(name)
            yield _Version(value, stated_width(value), -1 if low else trust + (name == "data-src"))
        elif name == "style" and element.tag != "img" and (background := _BACKGROUND.search(value)):
            yield _Version(background[1], 0, -1)


def stated_width(url: str) -> int:
    """The width that `url` asks its server for, or 0."""
    widths = _WIDTH.findall(url[:MAX_URL_LENGTH])
    return int(widths[-1]) if widths else 0


def is_thumbnail(url: str) -> bool:
    """Whether the file's name, or a width in `url`, makes it a small preview."""
    width = stated_width(url)
    return width < 250 if width else "thumb" in url.partition("?")[0].rpartition("/")[2].lower()


def file_name(url: str) -> str:
    """The name of the file, if it is particular enough to tell one photo from another."""
    name = identity(url).partition("?")[0].rstrip("/").rpartition("/")[2].lower()
    name = _LOOSE_SIZE_SUFFIX.sub("", name)
    generic = re.fullmatch(
        r"(?:image|photo|picture|original|default|thumbnail|[\W_\dx]){1,12}|.*\.(?:php|as[hp]x)", name
    )
    return name if len(name) >= 6 and not generic else ""


def file_key(url: str) -> str:
    """A key that the versions of one file share, even across hosts."""
    return file_name(url) or identity(url)
