"""`serve`: the site on loopback, with search, tagging, the archive and the crawl's health."""

import base64
import logging
import os
import secrets
import socket
import tempfile
import threading
from pathlib import Path
from typing import Any, cast

from flask import Flask, Response, abort, redirect, request, send_file
from flask.typing import ResponseReturnValue
from jinja2 import BaseLoader, ChoiceLoader, FileSystemLoader
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from ..benchmark.results.history import latest_scored
from ..benchmark.site.explorer import THUMBNAIL_SIDE, thumbnail
from ..benchmark.site.pages import ASSETS, STATIC, TEMPLATES, write_site
from ..benchmark.tagging.annotating import annotate
from ..benchmark.tagging.saved import SUFFIX
from ..benchmark.tagging.searching import SearchIndex
from ..common.cache.hashes import file_stamp
from ..common.errors import CutlineError, Rejected
from ..common.workspace import Workspace, WorkspaceLike
from ..crawler.sources.status import status
from ..dataset.archive import Archive, photo_path
from ..dataset.archive.browsing import first_sighting, latest_sightings
from ..dataset.images import open_photo
from .access import restrict

MAX_UPLOAD_BYTES = 64 << 20
PAGE_PHOTOS = 48
WORDS_SHOWN = 10

_TEMPLATES = TEMPLATES.overlay(
    loader=ChoiceLoader(
        [FileSystemLoader(Path(__file__).with_name("templates")), cast(BaseLoader, TEMPLATES.loader)]
    )
)


def server(workspace: WorkspaceLike, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server bound to loopback, and the address that opens it, whose token keeps other users out."""
    status(workspace)  # fails here, not in the browser, if this is no workspace
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    views = _Views(Workspace(workspace))
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_BYTES
    app.add_url_rule(f"/{ASSETS}/<any({', '.join(map(repr, STATIC))}):name>", view_func=static_file)
    app.add_url_rule("/", view_func=views.home)
    app.add_url_rule("/<path:name>", view_func=views.site)
    app.add_url_rule(
        "/archive/photos/<string(length=2):_folder>/<string(length=64):sha256>", view_func=views.photo
    )
    app.add_url_rule("/search.html", view_func=views.search)
    app.add_url_rule("/tag.html", view_func=views.tag, methods=["GET", "POST"])
    app.add_url_rule("/archive.html", view_func=views.archive)
    app.add_url_rule("/health.html", view_func=views.health)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(CutlineError, lambda error: _page("message", message=str(error)))
    try:  # bound here, because Werkzeug would print its own advice and end the process
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise CutlineError(f"cannot listen on port {port}: {cause}; choose another with --port") from error
    with listener:
        port, token = listener.getsockname()[1], secrets.token_hex(24)
        restrict(app, token, port)
        listening = make_server("127.0.0.1", port, app, threaded=True, fd=listener.fileno())
    return listening, f"http://127.0.0.1:{port}/?token={token}"


def static_file(name: str) -> Response:
    return send_file(STATIC[name])


def _http_error(error: HTTPException) -> tuple[str, int]:
    message = (
        f"A photo may be {MAX_UPLOAD_BYTES >> 20} MiB at most." if error.code == 413 else error.description
    )
    return _page("message", message=message), error.code or 500


def _page(page: str, **values: Any) -> str:
    template = _TEMPLATES.get_template(f"{page}.html.jinja")
    return template.render(values, page=page, live=True, release=None, photos=True)


class _Views:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folder = workspace.cache / "served"
        self._site_lock, self._model_lock = threading.Lock(), threading.Lock()
        self._written: object = None
        self._index: tuple[object, SearchIndex] | None = None
        self._indexed: object = None

    def home(self) -> ResponseReturnValue:
        """The leaderboard. An archivist's workspace may have none, and opens on what it has."""
        if any(self._workspace.results.rglob("*.json")):
            return self.site("index.html")
        return redirect(
            "/search.html" if any(self._workspace.trained.glob(f"*{SUFFIX}")) else "/archive.html"
        )

    def site(self, name: str) -> Response:
        if name.endswith(".html") and "/" not in name:
            self._refresh()
        return send_file(self._inside(self._folder / name, self._folder))

    def photo(self, _folder: str, sha256: str) -> Response:
        path = self._inside(photo_path(self._workspace, sha256), self._workspace.archive)
        try:
            return Response(thumbnail(open_photo(path, min_side=THUMBNAIL_SIDE // 2)), mimetype="image/jpeg")
        except Rejected:
            abort(404)

    def search(self) -> str:
        words, found, problem = request.args.get("q", "").strip(), [], ""
        with self._model_lock, Archive(self._workspace) as archive:
            index = self._newest_model()
            try:
                if words and self._indexed != (index, archive.cutoff()):
                    self._indexed = index.update(), archive.cutoff()
                for hit in index.query(words, PAGE_PHOTOS) if words else ():
                    found += first_sighting(archive, hit.path.name)
            except CutlineError as error:
                problem = str(error)
        return _page("search", words=words, found=found, problem=problem, model=index.model)

    def tag(self) -> str:
        upload, annotation, preview = request.files.get("photo"), None, ""
        with self._model_lock, tempfile.TemporaryDirectory() as scratch:
            model = self._newest_model().model
            if upload:
                upload.save(path := Path(scratch, "photo"))
                explain = model.spec.has_nearest
                (annotation,) = annotate(self._workspace, path, model=model, top=WORDS_SHOWN, explain=explain)
                if not annotation.error:
                    preview = base64.b64encode(thumbnail(open_photo(path, min_side=THUMBNAIL_SIDE))).decode()
        return _page("tag", model=model, annotation=annotation, preview=preview)

    def archive(self) -> str:
        words = request.args.get("q", "").strip()
        with Archive(self._workspace) as archive:
            before = min(max(request.args.get("before", 2**62, type=int), 0), 2**62)
            found = latest_sightings(archive, words, before, PAGE_PHOTOS + 1)
        older = found[PAGE_PHOTOS - 1]["row"] if len(found) > PAGE_PHOTOS else None
        return _page("archive", words=words, found=found[:PAGE_PHOTOS], older=older)

    def health(self) -> str:
        return _page("health", status=status(self._workspace))

    def _inside(self, path: Path, folder: Path) -> Path:
        """`path`, if it is a file in `folder` once every link and '..' in it has been followed."""
        try:
            if path.resolve().is_relative_to(folder.resolve()) and path.is_file():
                return path
        except (OSError, ValueError):
            pass
        abort(404)

    def _refresh(self) -> None:
        """Write the site again if a release or a result has come since."""
        with self._site_lock:
            stored = (
                *self._workspace.results.rglob("*.json"),
                *self._workspace.releases.glob("*/manifest.json"),
            )
            state = sorted(str(file_stamp(path)) for path in stored)
            if state != self._written or not (self._folder / "index.html").exists():
                write_site(latest_scored(self._workspace), self._folder, photos=True, live=True)
                self._written = state

    def _newest_model(self) -> SearchIndex:
        state = sorted(str(file_stamp(path)) for path in self._workspace.trained.glob(f"*{SUFFIX}"))
        if not self._index or self._index[0] != state:
            self._index = state, SearchIndex(self._workspace, encoder="none")
        return self._index[1]
