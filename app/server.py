"""`serve`: the web app, on loopback."""

import logging
import os
import secrets
import socket

from flask import Flask, Response, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, ThreadedWSGIServer

from ..benchmark.site.pages import ASSETS
from ..common.errors import CutlineError
from ..common.workspace import Workspace, WorkspaceLike
from .access import restrict
from .library import Library, Options
from .pages import keywords, lists, photo, reports, tag
from .rendering import STATIC_FILES, render

MAX_UPLOAD_BYTES = 64 << 20


class _Server(ThreadedWSGIServer):
    library: Library

    def serve_forever(self, poll_interval: float = 0.5) -> None:
        """Index a folder meanwhile. The archive waits for a search: many come for the leaderboard alone."""
        if self.library.folder:
            self.library.indexer().refresh()
        try:
            super().serve_forever(poll_interval)
        finally:
            self.library.close()


def server(
    workspace: WorkspaceLike, port: int = 0, options: Options | None = None
) -> tuple[BaseWSGIServer, str]:
    """A server bound to loopback, and the address that opens it, whose token keeps other users out."""
    library = _checked(Library(Workspace(workspace), options or Options()))
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_BYTES
    app.extensions["library"] = library
    app.add_url_rule(f"/{ASSETS}/<any({', '.join(map(repr, STATIC_FILES))}):name>", view_func=static_file)
    for pages in (lists, photo, keywords, tag, reports):
        app.register_blueprint(pages.blueprint)
    app.register_error_handler(HTTPException, _refused)
    app.register_error_handler(CutlineError, _failed)
    try:  # bound here, because Werkzeug would print its own advice and end the process
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise CutlineError(f"cannot listen on port {port}: {cause}; choose another with --port") from error
    with listener:
        port, token = listener.getsockname()[1], secrets.token_hex(24)
        restrict(app, token, port)
        listening = _Server("127.0.0.1", port, app, fd=listener.fileno())
    listening.library = library
    return listening, f"http://127.0.0.1:{port}/?token={token}"


def static_file(name: str) -> Response:
    return send_file(STATIC_FILES[name])


def _checked(library: Library) -> Library:
    """A mistake in the command is told in the terminal, and not later in the browser."""
    options = library.options
    library.workspace.read_config()
    library.writer()
    if options.folder:
        library.indexer()
    if options.model or options.subjects:
        library.tagger()
    return library


def _refused(error: HTTPException) -> ResponseReturnValue:
    too_large = f"A photo may be {MAX_UPLOAD_BYTES >> 20} MiB at most."
    return _message(too_large if error.code == 413 else error.description or "", error.code or 500)


def _failed(error: CutlineError) -> ResponseReturnValue:
    return _message(str(error), 400 if request.path.endswith(".json") else 200)


def _message(text: str, status: int) -> ResponseReturnValue:
    if request.path.endswith(".json"):
        return {"problems": [text]}, status
    return render("message", status, message=text, page=request.path.strip("/").removesuffix(".html"))
