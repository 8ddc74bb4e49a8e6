"""What cameras, phones and converters leave in the caption field."""

import re

_KNOWN = re.compile(
    r"[\w ]{0,30}(digital (still )?camera|camera pictures|sony dsc)|default|untitled|dcim[\\/]\S+"
    r"|(created|processed|edited) (with|using) .{0,40}|\S+\.(jpe?g|png|tiff?|heic|dng)|\W*"
    r"|samsung( csc| camcorder pictures)?|hellomoto|my beautiful picture|exif[_ ]?jpeg\S*|<[^<>]{0,60}>"
    r"|(img|dsc[fn]?|oplus|p)[_-]?\d+|(\w+ ?= ?[-\d.]++[;, ]*){2,}"
    # The shooting modes of Huawei's and other phones.
    r"|(?-i:_?cuva|r?hdr(pl)?|smart|bsh|bmd|b[rs]t|bt[fhy]|cof|dav|edf|fbt|mde|ptr|rpt|sdr|oz(nor|edf)\w*)",
    re.IGNORECASE,
)
_ONE_TOKEN = re.compile(r"(?![A-Z][a-z])[!-~]+|\S*_\S*", re.ASCII)
_OF_ANY_CAMERA = {"camera", "digital", "dsc", "image", "photo", "picture", "pictures", "corp", "inc"}
_LONGEST = 300


def is_known_camera_text(text: str) -> bool:
    """Whether it is a camera's text wherever it stands: photo managers copy such text to XMP and IPTC."""
    return len(text) <= _LONGEST and bool(_KNOWN.fullmatch(text))


def is_camera_text(description: str, camera: str) -> bool:
    """Whether EXIF's description, which cameras write more often than people, is no caption.

    Besides the known texts, that is one token unlike a capitalised word, or the `camera`'s make and model.
    """
    words, names = (set(re.findall(r"\w+", text.casefold())) for text in (description, camera))
    is_token = len(description) <= _LONGEST and _ONE_TOKEN.fullmatch(description)
    return is_known_camera_text(description) or bool(is_token) or words <= names | _OF_ANY_CAMERA
