"""From a response to a photo's file in the archive. It writes no row, so it can run in any process."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...common.errors import Rejected
from ...dataset.archive import StoredFile
from ...dataset.archive.staging import Staging
from ...dataset.images import FORMATS, WEB_FORMATS, inspect_photo
from ..headers import header
from ..queue.failures import TransientError

MIN_SIDE = 32  # below this it is a spacer, a tracking pixel or an icon

_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body|h1)[\s>]", re.IGNORECASE)


class Download(NamedTuple):
    body: bytes
    headers: list[tuple[str, str]]
    sha256: str  # that it must have, or ''
    named: bool  # by the user


def write_photos(
    folder: Path, downloads: Iterable[Download], max_pixels: int
) -> list[StoredFile | Exception]:
    """Check each download and keep its file, or give what is wrong with it."""
    outcomes: list[StoredFile | Exception] = []
    with Staging(folder) as staging:
        for download in downloads:
            try:
                file = _checked_photo(download, max_pixels)
            except Exception as error:
                outcomes.append(error)
            else:
                staging.write(file.sha256, download.body)
                outcomes.append(file)
    return outcomes


def _checked_photo(download: Download, max_pixels: int) -> StoredFile:
    """The file to store for a download. Raises `Rejected`."""
    body, sha256 = download.body, hashlib.sha256(download.body).hexdigest()
    is_chosen = bool(download.sha256 or download.named)  # by a person or a release, and not by extraction
    try:
        info = inspect_photo(
            body,
            formats=FORMATS if is_chosen else WEB_FORMATS,
            max_pixels=max_pixels,
            decode=sha256 != download.sha256,  # the right hash shows that it is whole
        )
    except Rejected as error:
        is_framed = any(header(download.headers, name) for name in ("content-length", "transfer-encoding"))
        if not body or (error.reason == "damaged-photo" and not is_framed):
            raise TransientError("cut-short", "the connection closed before the photo's end") from error
        is_page = (
            header(download.headers, "content-type").lower().startswith(("text/html", "application/json"))
        )
        if error.reason == "not-a-photo" and (is_page or _HTML.search(body[:1024])):
            raise TransientError(
                "not-a-photo", "a web page, such as a notice of an outage, came in its place"
            ) from error
        raise
    if download.sha256 and sha256 != download.sha256:
        raise Rejected("wrong-hash", "the URL now gives other bytes")
    if not is_chosen and min(info.width, info.height) < MIN_SIDE:
        raise Rejected("too-small", f"{info.width} by {info.height} pixels")
    return StoredFile(sha256, len(body), info)
