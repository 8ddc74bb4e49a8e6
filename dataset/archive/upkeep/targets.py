"""What a user means by the words given to `cutline remove`."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ....common.errors import CutlineError, Rejected
from ....common.files import file_sha256
from ....common.text import as_text
from ...images import likeness, look_alike
from ...publishers import covering_names, publisher_of
from ...urls import page_url, web_url
from ..bans import banned_hashes
from ..store import IN_LIST, Archive

Configured = Collection[tuple[str, str]]  # the name and URL of sources that the archive may not know yet

_ID = re.compile(r"([0-9a-f]{8,64})(?:-[0-9a-f]+)?")
_HOST = re.compile(r"(?:[a-z0-9_-]+(?:\.[a-z0-9_-]+)+|localhost|\[[0-9a-f:.]+\])(?::\d+)?")


def find_sources(archive: Archive, target: str, configured: Configured) -> set[str]:
    """The sources with this name or URL, if any."""
    names = _spellings(target)
    found = {url for name, url in configured if url in names or (name and as_text(name) == as_text(target))}
    for table, column in (("sightings", "source"), ("rejections", "source"), ("sources", "url")):
        found |= archive.values(f"SELECT DISTINCT {column} FROM {table} WHERE {column} {IN_LIST}", names)
    return found | archive.values(
        f"SELECT value FROM removed WHERE kind = 'source' AND value {IN_LIST}", names
    )


def find_publisher(archive: Archive, target: str) -> str:
    """The name to ban for a host, a URL on it, or a publisher as a manifest calls it."""
    from tldextract import TLDExtract

    if _HOST.fullmatch(host := _host(target)):
        # With its own copy of the list, which it would otherwise fetch.
        parts = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)(host)
        if not parts.domain:
            raise CutlineError(f"'{target}' is shared by unrelated sites; name one site's host")
        return host
    stated = archive.values(
        "SELECT publisher FROM sightings UNION SELECT value FROM removed WHERE kind = 'publisher'"
    )
    if target and target.casefold() in map(str.casefold, stated):
        return min(covering_names(target), key=lambda name: -len(name))
    raise CutlineError(f"'{target}' is neither a host, such as news.example, nor a publisher in the archive")


def find_photos(archive: Archive, target: str) -> set[str]:
    """The hashes of the photos with this hash, id, URL, page, file or file name, in all their versions."""
    if "://" in target:
        urls = _spellings(target)
        seen_there = f"image_url {IN_LIST} OR page_url {IN_LIST}"
        found = archive.values(f"SELECT sha256 FROM sightings WHERE {seen_there}", urls, urls)
        gone = archive.values(f"SELECT sha256 FROM tombstones WHERE {seen_there}", urls, urls)
        found |= gone & banned_hashes(archive)
        if not (found or any(archive.is_removed("url", url) for url in urls)):
            raise CutlineError(f"no source, photo or page in the archive has the URL {target}")
    elif os.path.isfile(target):  # noqa: PTH113 - unlike Path, it takes a name that is too long for a file
        if not (found := _starting_with(archive, file_sha256(Path(target)))):
            raise CutlineError(f"no photo in the archive has the same bytes as {target}")
    else:
        identifier = _ID.fullmatch(target.lower())
        named = "SELECT sha256 FROM sightings WHERE file_name = nullif(?, '') AND superseded_at IS NULL"
        found = (identifier and _starting_with(archive, identifier[1])) or archive.values(named, target)
        if len(found) > 1:
            raise CutlineError(
                f"'{target}' fits {len(found)} photos; give a whole hash, such as {min(found)}"
            )
        if not found:
            raise CutlineError(
                f"'{target}' is not a source, a file, or at least 8 characters of a stored photo's hash;"
                " for a site, use --publisher"
            )
    return found | _other_versions(archive, found)


def find_bans(archive: Archive, target: str, configured: Configured) -> set[str]:
    """The values in `removed` that a source, a publisher or a photo stands for."""
    names = {*_spellings(target), target.casefold(), *find_sources(archive, target, configured)}
    if "/" not in target.partition("://")[2].rstrip("/"):  # the URL of a photo does not stand for its site
        names.add(_host(target))
    found = archive.values(f"SELECT value FROM removed WHERE value {IN_LIST}", names)
    with suppress(CutlineError):
        found = found or find_photos(archive, target) & banned_hashes(archive)
    if not found:
        raise CutlineError(f"there is no ban on '{target}'; 'cutline remove --list' shows them")
    return found


def _host(target: str) -> str:
    with suppress(Rejected):
        return publisher_of(web_url(target if "://" in target else f"https://{target}")).rstrip(".")
    return ""


def _spellings(target: str) -> list[str]:
    """`target`, and if it is a URL the forms in which the crawler stores it."""
    with suppress(Rejected):
        return [target, web_url(target), page_url(target), target.removesuffix("/")]
    return [target]


def _starting_with(archive: Archive, prefix: str) -> set[str]:
    query = (
        "SELECT sha256 FROM files WHERE sha256 GLOB ?1"
        " UNION SELECT value FROM removed WHERE kind = 'sha256' AND value GLOB ?1"
    )
    return archive.values(query, f"{prefix}*")


def _other_versions(archive: Archive, hashes: set[str]) -> set[str]:
    """The same pictures under the same names with other bytes, as when an embedded caption was edited."""
    place = "iif(file_name != '', file_name, image_url)"
    places = archive.values(f"SELECT {place} FROM sightings WHERE sha256 {IN_LIST}", hashes) - {""}
    others = archive.values(f"SELECT sha256 FROM sightings WHERE {place} {IN_LIST}", places) - hashes
    looks = {sha256: likeness(archive.path(sha256)) for sha256 in (hashes | others if others else ())}
    return {other for other in others if any(look_alike(looks[other], looks[sha256]) for sha256 in hashes)}
