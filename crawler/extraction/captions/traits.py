"""What an image element says of its own size and kind."""

import re
from itertools import islice

from ..parsing import Element

_MIN_WIDTH = 120


def width(image: Element) -> int:
    """The stated width in pixels, or 0."""
    stated = re.fullmatch(r"([0-9]{1,5})(?:px)?", image.get("width", ""))
    return int(stated[1]) if stated else 0


def is_icon(image: Element) -> bool:
    # Lazy loaders state a width of 1, and responsive layouts a ratio such as 16 by 9.
    if 4 < width(image) < _MIN_WIDTH:
        is_ratio = image.get("layout") in ("responsive", "fill") or image.get("height") == "9"
        return not (is_ratio or _is_described(image))
    if re.fullmatch(r"[2-8]|[1-7]\d", image.get("height", "")) and width(image) >= _MIN_WIDTH:
        return True  # a rule, a badge or a logo
    picture = next(image.iterancestors("picture"), image)
    slot = re.fullmatch(r"([0-9]{2,3})px", next(picture.iter("source"), image).get("sizes", ""))
    if slot and int(slot[1]) < _MIN_WIDTH:
        return True
    return image.get("src", "").endswith(".svg") and len(image.attrib) < 4


def _is_described(image: Element) -> bool:
    """Whether it is a figure's only image, with more than a name under it, as an inset or a thumbnail is."""
    if re.search(r"(?i)\.(?:png|gif|svg)\b", image.get("src", "")):
        return False  # at this size, a drawing
    figure = next((each for each in islice(image.iterancestors(), 3) if each.tag == "figure"), None)
    if figure is None or len(list(islice(figure.iter("img"), 2))) > 1:
        return False
    words = "".join(figure.xpath("figcaption[1]//text()")).split()
    return sum(word.islower() for word in words) >= 2 or (len(words) > 2 and words[-1].endswith("."))


def is_minor(image: Element) -> bool:
    """Too small, or too like a logo, for plain text beside it to be a caption."""
    return 0 < width(image) < 250 or "logo" in image.get("src", "").lower()


def is_large(image: Element) -> bool:
    return width(image) >= 500 or next(image.iterancestors("picture"), None) is not None


def is_slide(image: Element) -> bool:
    wrappers = islice(image.iterancestors(), 3)
    return any(wrapper.tag == "li" or "slide" in wrapper.get("class", "").lower() for wrapper in wrappers)
