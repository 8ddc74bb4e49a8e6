"""The first page, the leaderboard's site, and the crawl's health."""

import threading

from flask import Blueprint, Response, abort, redirect, send_file
from flask.typing import ResponseReturnValue

from ...benchmark.results.history import latest_scored
from ...benchmark.site.pages import write_site
from ...common.cache.hashes import file_stamp
from ...crawler.sources.configuration import load_sources
from ...crawler.sources.status import status
from ..library import library
from ..rendering import navigation, render

blueprint = Blueprint("reports", __name__)

_writing = threading.Lock()


@blueprint.get("/")
def home() -> ResponseReturnValue:
    """The folder that was named, or else the leaderboard, or else what the workspace has."""
    if library.has_results and not library.folder:
        return site("index.html")
    return redirect("/search.html" if library.folder or library.trained_models() else "/archive.html")


@blueprint.get("/health.html")
def health() -> Response:
    if not (library.has_archive or load_sources(library.workspace)):
        return render("welcome", page="health")
    return render("health", status=status(library.workspace))


@blueprint.get("/<path:name>")
def site(name: str) -> Response:
    folder = library.workspace.cache / "served"
    if name.endswith(".html") and "/" not in name:
        _refresh_site()
    try:
        path = (folder / name).resolve()  # once every link and '..' has been followed
        if path.is_relative_to(folder.resolve()) and path.is_file():
            return send_file(path)
    except (OSError, ValueError):
        pass
    abort(404)


def _refresh_site() -> None:
    """Write the site again if a release or a result has come since."""
    workspace, folder = library.workspace, library.workspace.cache / "served"
    with _writing:
        stored = (*workspace.results.rglob("*.json"), *workspace.releases.glob("*/manifest.json"))
        state = sorted(str(file_stamp(path)) for path in stored)
        if state != library.site_state or not (folder / "index.html").exists():
            write_site(latest_scored(workspace), folder, photos=True, live=navigation())
            library.site_state = state
