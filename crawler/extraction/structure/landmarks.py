"""One pass over a page's tree, which collects the few elements that extraction starts from."""

import re
from dataclasses import dataclass, field
from itertools import islice

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ....dataset.urls.photos import IMAGE_FILE
from ..parsing import Element, attributes

MAX_ELEMENTS = 200_000
_MAX_FRAMES = 4000
_PLAIN_TAGS = frozenset(("div", "span", "a", "li", "p", "path", "svg"))
_IMAGE_NAME = re.compile("im(?:a?g)|picture|photo")
_LAZY_ATTRIBUTES = etree.XPath("descendant::*/@data-src | descendant::div/@style[contains(., 'url(')]")
_IMAGE_TAGS = ("img", "amp-img", "amp-anim")


@dataclass
class Landmarks:
    images: list[Element] = field(default_factory=list)
    scripts: list[Element] = field(default_factory=list)
    times: list[Element] = field(default_factory=list)
    metas: dict[str, list[str]] = field(default_factory=dict)  # by lower-case name
    links: dict[str, list[str]] = field(default_factory=dict)  # addresses, by lower-case relation
    base: str = ""

    def meta(self, name: str) -> str:
        return self.metas.get(name, [""])[0]


def find_landmarks(root: Element) -> Landmarks:
    found, frames = Landmarks(), 0
    for element in islice(root.iter("*"), MAX_ELEMENTS):
        tag = element.tag
        if tag in ("a", "link"):
            if relations := element.get("rel"):
                for relation in relations.lower().split()[:5]:
                    found.links.setdefault(relation, []).append(element.get("href", ""))
        elif tag in _PLAIN_TAGS:
            continue
        elif tag == "meta":
            get = element.get
            for name in filter(None, (get("name"), get("property"), get("itemprop"), get("http-equiv"))):
                found.metas.setdefault(name.strip().lower(), []).append(get("content") or get("value", ""))
        elif tag in _IMAGE_TAGS:
            found.images.append(element)
        elif tag == "script":
            found.scripts.append(element)
        elif tag == "time":
            found.times.append(element)
        elif tag == "base":
            found.base = found.base or element.get("href", "")
        elif tag in ("figure", "picture", "figcaption") or ("-" in tag and _is_custom_image(element)):
            frames += 1
            found.images += _stand_in(element) if frames <= _MAX_FRAMES else []
    found.images = list(dict.fromkeys(found.images))
    return found


def painted_elements(root: Element) -> list[Element]:
    """Plain elements that a script or a style fills with an image."""
    named = (attribute.getparent() for attribute in _LAZY_ATTRIBUTES(root)[:_MAX_FRAMES])
    return [part for part in named if part.tag in _PLAIN_TAGS and _stand_in(part) == [part]]


def _is_custom_image(element: Element) -> bool:
    return bool(_IMAGE_NAME.search(element.tag) or (element.get("caption") and "video" not in element.tag))


def _stand_in(element: Element) -> list[Element]:
    """What names the image of a figure that has no `<img>`: a source, a custom element or a background."""
    frame = element.getparent() if element.tag == "figcaption" else element
    if frame is None or (frame is not element and frame.tag == "figure"):
        return []
    inside = list(islice(frame.iter("*"), 40))
    if any(part.tag in (*_IMAGE_TAGS, "video", "iframe") for part in inside):
        return []
    for part in inside:
        for name, value in attributes(part):
            is_source = "src" in name and ("-" in part.tag or part.tag == "source")
            if is_source or (name != "poster" and IMAGE_FILE.search(re.sub(r"[)', ]", "?", value[-500:]))):
                return [part]
    return []
