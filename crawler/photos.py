"""From a fetched file to a photo in the archive."""

import hashlib
import re
from collections.abc import Iterable

from ..common.errors import Rejected
from ..common.workspace import Workspace
from ..dataset.archive import Archive, StoredFile
from ..dataset.archive.placeholders import withhold_if_placeholder
from ..dataset.archive.staging import Staging
from ..dataset.archive.wanted import Wanted
from ..dataset.images import FORMATS, WEB_FORMATS, inspect_photo
from .net.replies import Reply, header
from .optouts import header_directives, opt_out
from .queue.failures import Passing
from .settings import CrawlSettings

MIN_SIDE = 32  # below this it is a spacer, a tracking pixel or an icon

_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body|h1)[\s>]", re.IGNORECASE)


def known_file(archive: Archive, url: str, wanted: Wanted, run: int) -> StoredFile | None:
    """The stored file that a fetch would give. Raises `Rejected` if it would give one that was taken down.

    A URL is trusted to give the same bytes only within one run: sites reuse names such as lead.jpg.
    """
    archive.check_not_removed(wanted.sighting, wanted.sha256)
    if wanted.sha256:
        return archive.stored(wanted.sha256)
    last = archive.db.execute(
        "SELECT sha256, run, source FROM urls WHERE url = ? AND sha256 != '' ORDER BY id DESC LIMIT 1", (url,)
    ).fetchone()
    if last:
        archive.check_not_removed(wanted.sighting, last[0])
        return archive.stored(last[0]) if last[1:] == (run, wanted.sighting.source) else None
    return None


def write_photos(
    workspace: Workspace, settings: CrawlSettings, replies: Iterable[tuple[Wanted, Reply]]
) -> list[StoredFile | Exception]:
    """Check each response and keep its file, or give what is wrong with it. It writes no row."""
    outcomes: list[StoredFile | Exception] = []
    with Staging(workspace.photos) as staging:
        for wanted, reply in replies:
            try:
                file = _checked_photo(wanted, reply, settings)
            except Exception as error:
                outcomes.append(error)
            else:
                staging.write(file.sha256, reply.body)
                outcomes.append(file)
    return outcomes


def _checked_photo(wanted: Wanted, reply: Reply, settings: CrawlSettings) -> StoredFile:
    """The file to store for a response. Raises `Rejected`."""
    if refusal := opt_out(header_directives(reply.headers)):
        raise refusal
    body, sha256 = reply.body, hashlib.sha256(reply.body).hexdigest()
    is_chosen = bool(wanted.sha256 or wanted.named)  # by a person or a release, and not by extraction
    try:
        info = inspect_photo(
            body,
            formats=FORMATS if is_chosen else WEB_FORMATS,
            max_pixels=int(settings.max_megapixels * 1e6),
            decode=sha256 != wanted.sha256,  # the right hash shows that it is whole
        )
    except Rejected as error:
        is_framed = header(reply.headers, "content-length") or header(reply.headers, "transfer-encoding")
        if not body or (error.reason == "damaged-photo" and not is_framed):
            raise Passing("cut-short", "the connection closed before the photo's end") from error
        if error.reason == "not-a-photo" and _HTML.search(body[:1024]):
            raise Passing(
                "not-a-photo", "a web page, such as a notice of an outage, came in its place"
            ) from error
        raise
    if wanted.sha256 and sha256 != wanted.sha256:
        raise Rejected("wrong-hash", "the URL now gives other bytes")
    if not is_chosen and min(info.width, info.height) < MIN_SIDE:
        raise Rejected("too-small", f"{info.width} by {info.height} pixels")
    return StoredFile(sha256, len(body), info)


def record_photo(archive: Archive, wanted: Wanted, file: StoredFile) -> None:
    """Add the sighting. Raises `Rejected`."""
    if archive.add(file, wanted.sighting) and not wanted.sha256:
        withhold_if_placeholder(archive, file.sha256)
