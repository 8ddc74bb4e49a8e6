"""Knowing one photo under the URLs of its several sizes."""

import re
from functools import lru_cache
from urllib.parse import unquote

IMAGE_FILE = re.compile(r"(?i)\.(?:jpe?g|png|webp|avif|gif)(?:$|[?&#/])")

_SIZE_FOLDER = re.compile(
    r"\d{1,4}x\d{0,4}|[wsh]_?[1-9]\d{1,3}|\d{2,4}w|.{0,80}\b(?:w|h|q|width|height)[_=]\d.*"
)
_SIZE_SUFFIX = re.compile(
    r"(?:[-_]\d{2,4}x\d{2,4}|-scaled|@\dx|[=_-]w[1-9]\d{2,3}(?:_[\w.]{1,40})?|=s\d{2,4}|\.(?:jpe?g|png|webp|avif|gif)){1,4}$"
)
_SIZE_PARAMETER = re.compile(
    r"(?:w|h|width|height|quality|size|resize|fit|crop|dpr|format|fm|auto|strip|ssl|smart|auth)(?:=|$)"
    r"|q=(?:\d\d?|100)$"
)
_SIGNATURE_OR_VERSION = re.compile(r"s=(?!\d{1,7}$)|v=")


@lru_cache(maxsize=256)
def identity(url: str) -> str:
    """What is left of `url` without its size and format, and without a resizing proxy's part."""
    address, _, query = re.split(r"https?://", unquote(url))[-1].partition("?")
    if not query:
        address, _, query = address.partition("&")
    kept = [pair for pair in query.split("&") if pair and not _SIZE_PARAMETER.match(pair)]
    if IMAGE_FILE.search(address):  # the path names the photo
        kept = [pair for pair in kept if not _SIGNATURE_OR_VERSION.match(pair)]
    *folders, name = address.split("/")
    folders = [folder for folder in folders if not (folder and _SIZE_FOLDER.fullmatch(folder))]
    name = name[:-100] + _SIZE_SUFFIX.sub("", name[-100:])
    return "?".join(["/".join([*folders, name]), *sorted(kept)])
