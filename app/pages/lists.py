"""The pages that list photos: Search, Archive and Duplicates."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from flask import Blueprint, Response

from ...common.errors import CutlineError
from ...crawler.sources.configuration import load_sources
from ...dataset.archive import Archive
from ...dataset.archive.browsing import source_names
from ..indexing import Job
from ..library import Listing, library
from ..rendering import current_view, page_number, render

PAGE_PHOTOS = 60
PAGE_GROUPS = 20

blueprint = Blueprint("lists", __name__)


@blueprint.get("/search.html")
def search() -> Response:
    if not (library.folder or library.has_archived_photos()):
        return render("welcome", page="search")
    view, indexer, like = current_view(), library.indexer(), None
    if not indexer.is_large:
        indexer.refresh(wait=True)
    version, is_busy = indexer.version, indexer.is_busy  # before the hits, so that no later change is missed
    with suppress(CutlineError):
        like = library.photo(view["like"]) if "like" in view else None
    values = _listed(library.search, sources={} if library.folder else _sources())
    page = render("search", indexer=indexer, version=version, is_busy=is_busy, like=like, **values)
    if indexer.is_large:
        page.call_on_close(indexer.refresh)  # beside the query, it would slow that down
    return page


@blueprint.get("/indexing.json")
def indexing() -> dict[str, Any]:
    indexer = library.indexer()
    indexer.refresh()
    done, total = indexer.progress or (0, 0)
    text = f"Indexing: {done:,} of {total:,} photos" if total else "Getting ready to search"
    state = {"version": indexer.version, "photos": len(indexer.index), "done": done, "total": total}
    return state | {
        "updates": indexer.updates,
        "problem": indexer.problem,
        "text": text if indexer.is_busy else "",
    }


@blueprint.get("/archive.html")
def archive() -> Response:
    if not library.has_archived_photos():
        return render("welcome", page="archive")
    page = render("archive", **_listed(library.browse, sources=_sources()))
    workspace, browser = library.workspace, library.browser

    def index_words() -> None:
        with Archive(workspace) as opened:
            browser.update(opened)

    page.call_on_close(lambda: Job(index_words))  # while the user thinks of a filter
    return page


@blueprint.get("/duplicates.html")
def duplicates() -> Response:
    if not (library.folder or library.has_archived_photos()):
        return render("welcome", page="duplicates")
    found, number = library.duplicates(), page_number()
    groups = (found or [])[(number - 1) * PAGE_GROUPS : number * PAGE_GROUPS]
    values = {"groups": groups, "total": len(found or ()), "number": number, "size": PAGE_GROUPS}
    return render("duplicates", is_ready=found is not None, **values)


def _listed(find: Callable[[Mapping[str, str], int, int], Listing], **values: Any) -> dict[str, Any]:
    """One page of a list. A query that is refused keeps its form, so that it can be corrected."""
    number, listing, problem = page_number(), Listing(), ""
    try:
        listing = find(current_view(), (number - 1) * PAGE_PHOTOS, PAGE_PHOTOS)
    except CutlineError as error:
        problem = str(error)
    return values | {"listing": listing, "problem": problem, "number": number, "size": PAGE_PHOTOS}


def _sources() -> dict[str, str]:
    """Each source of the archive, with the name that the user gave it."""
    names = {source.url: source.name for source in load_sources(library.workspace)}
    with Archive(library.workspace) as opened:
        return {source: names.get(source) or source for source in source_names(opened)}
