"""Extraction from one saved file or one URL, with the selectors that a crawl would use."""

import gzip
import logging
import re
import zlib
from pathlib import Path

from ..common.errors import CutlineError
from ..common.text import as_text
from ..common.workspace import WorkspaceLike
from ..dataset.urls import host_of, web_url
from .extraction import Page, Selectors, extract
from .extraction.navigation import canonical_url
from .extraction.parsing import MAX_PAGE_BYTES, Element, parse_html
from .extraction.structure.landmarks import find_landmarks
from .sources.configuration import load_sources, source_at

_UNKNOWN_ADDRESS = "https://unknown.invalid/"

logger = logging.getLogger(__name__)


def preview(
    target: str, workspace: WorkspaceLike, *, url: str | None = None, source: str | None = None
) -> tuple[str, Page]:
    """The address and the contents of the page that `target`, a path or a URL, names.

    `url` is a file's address. `source` names the configured source whose selectors apply.
    """
    if re.match(r"(?i)https?://", target):
        from . import fetch_page

        if url:
            raise CutlineError("--url gives the address of a saved file; leave it out for a URL")
        response = fetch_page(source_at(target).url, workspace)
        address, root = response.url, parse_html(response.body, response.encoding)
    else:
        root = parse_html(_read(Path(target).expanduser()))
        address = source_at(url).url if url else _own_address(root)
    return address, extract(root, address, selectors=_selectors_for(address, workspace, source))


def _read(path: Path) -> bytes:
    if not path.exists() or path.is_dir():
        raise CutlineError(f"{path} is neither a file nor an http or https URL")
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read(MAX_PAGE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CutlineError(f"{path} is not a whole gzip file: {error}") from error


def _own_address(root: Element) -> str:
    if url := canonical_url(find_landmarks(root), ""):
        return url
    logger.warning("The page does not state its address: give it with --url to resolve relative links.")
    return _UNKNOWN_ADDRESS


def _selectors_for(url: str, workspace: WorkspaceLike, name: str | None) -> Selectors | None:
    sources = load_sources(workspace)
    if name is None:
        return next((source.selectors for source in sources if _site(source.url) == _site(url)), None)
    for source in sources:
        if as_text(name) in (as_text(source.name), source.url):
            return source.selectors
    raise CutlineError(f"no configured source has the name or URL {name!r}")


def _site(url: str) -> str:
    return re.sub(r"^(?:www|feeds?|rss|m|amp)\.", "", host_of(web_url(url)))
