"""The newsroom's web server: a front page, a feed of the last week, a full sitemap, and the articles."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from email.utils import format_datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...common.errors import CutlineError
from .stories import Story, publication_time

Routes = dict[str, tuple[str, Callable[[], bytes]]]

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
)
_TEMPLATES.filters["rfc822"] = format_datetime


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    routes: Routes


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        assert isinstance(self.server, _Server)
        if self.path not in self.server.routes:
            return self.send_error(404)
        content_type, make = self.server.routes[self.path]
        body = make()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve(stories: Sequence[Story], port: int = 0) -> Iterator[str]:
    """Publish `stories` on a loopback port, by default any free one, and give the front page's URL."""
    try:
        server = _Server(("127.0.0.1", port), _Handler)
    except OSError as error:
        raise CutlineError(f"cannot listen on port {port}: {error.strerror}; choose another") from error
    with server:
        site = f"http://127.0.0.1:{server.server_port}"
        server.routes = _routes(stories, site)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield site + "/"
        finally:
            server.shutdown()


def _routes(stories: Sequence[Story], site: str) -> Routes:
    def page(content_type: str, template: str, **values: Any) -> tuple[str, Callable[[], bytes]]:
        return f"{content_type}; charset=utf-8", partial(_render, template, site=site, **values)

    articles = {f"/news/story-{number}.html": story for number, story in enumerate(stories, 1)}
    week_ago = publication_time(1) - timedelta(days=7)
    recent = {
        path: story for path, story in articles.items() if story.published and story.published >= week_ago
    }
    routes = {
        "/": page("text/html", "front.html.jinja", articles=recent),
        "/robots.txt": page("text/plain", "robots.txt.jinja"),
        "/feed.xml": page("application/rss+xml", "feed.xml.jinja", articles=recent),
        "/sitemap.xml": page("application/xml", "sitemap.xml.jinja", articles=articles),
    }
    for number, (path, story) in enumerate(articles.items(), 1):
        photo = f"/photos/{number}.{story.format.lower()}"
        routes[photo] = f"image/{story.format.lower()}", story.photo
        routes[path] = page("text/html", "article.html.jinja", story=story, number=number, photo=photo)
    return routes


def _render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode()
