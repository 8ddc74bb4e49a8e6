"""A scriptable web site on loopback, and builders for what a newsroom serves.

with Site() as site:
    site["/a"] = article(("/a.jpg", "A caption."))   # text or bytes: 200, with an ETag
    site["/b"] = Reply(status=503, headers={"Retry-After": "1"})
    site["/c"] = [Reply(status=500), "second time"]  # in turn; the last one stays
    site["/d"] = lambda handler: ...                 # returns any of these, or None if it wrote the answer
    crawl(workspace, [site.url("/feed")], delay=0)
    site.paths()                                     # what was asked for, in order
"""

import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import photo_bytes

PROSE = "<p>The council met on the quay to hear what the harbour's pilots had to say about the tides.</p>" * 8


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    wait: float = 0  # seconds before the answer


@dataclass
class Hit:
    path: str
    headers: Message
    time: float
    status: int = 0


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # the client hung up
            super().handle()

    def do_GET(self):
        site = self.server.site
        hit = Hit(self.path, self.headers, time.monotonic())
        site.hits.append(hit)
        reply = site.routes.get(self.path, site.routes.get(self.path.partition("?")[0], Reply(status=404)))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if callable(reply) and (reply := reply(self)) is None:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        site.closing.wait(reply.wait)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        etag = f'"{zlib.crc32(body)}"'
        hit.status = reply.status
        if reply.status == 200 and self.headers["If-None-Match"] == etag:
            hit.status, body = 304, b""
        self.send_response(hit.status)
        for name, value in ({"ETag": etag, "Content-Length": len(body)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection |= int(reply.headers.get("Content-Length", 0)) > len(body)

    def do_HEAD(self):
        """Only the headers that a route was given. It is not among the hits."""
        reply = self.server.site.routes.get(self.path)
        self.send_response(200 if reply else 404)
        for name, value in (getattr(reply, "headers", {}) | {"Content-Length": 0}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class Site:
    """Serves `routes` from a thread. `tls` is a server's `ssl.SSLContext`."""

    def __init__(self, host="127.0.0.1", tls=None):
        self.routes = {}
        self.hits = []
        self.closing = threading.Event()
        self.server = _Server((host, 0), _Handler)
        self.server.site = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_port
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def __setitem__(self, path, reply):
        self.routes[path] = reply

    def url(self, path="/"):
        return self.origin + path

    def paths(self, prefix="/"):
        return [hit.path for hit in self.hits if hit.path.startswith(prefix)]

    def story(self, number, **options):
        """Serve /news/NUMBER with one captioned photo, /photos/NUMBER.jpg, and give the article's URL."""
        self[f"/photos/{number}.jpg"] = photo_bytes(number)
        self[f"/news/{number}"] = article((f"/photos/{number}.jpg", caption(number)), **options)
        return self.url(f"/news/{number}")

    def stories(self, numbers):
        """Serve these stories and a feed of them, and give the feed's URL."""
        self["/feed"] = feed(*map(self.story, numbers))
        return self.url("/feed")


def caption(number):
    return f"A ferry leaves the harbour on crossing {number} of the season."


def article(*photos, published="2024-03-05T09:30:00+01:00", head=""):
    """A page with a figure for each (image URL, caption)."""
    date = f'<meta property="article:published_time" content="{published}">' if published else ""
    figures = "".join(
        f'<figure><img src="{escape(url)}" width="1200" height="800">'
        f"<figcaption>{escape(text)}</figcaption></figure>"
        for url, text in photos
    )
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Harbour news</title>'
        f'<meta property="og:type" content="article">{date}{head}</head>'
        f"<body><article><h1>Harbour news</h1>{figures}{PROSE}</article></body></html>"
    )


def _entries(entries):
    return [(entry, "") if isinstance(entry, str) else entry for entry in entries]


def feed(*entries):
    """An RSS feed. An entry is a URL, or a URL and more XML for its item."""
    items = "".join(f"<item><link>{escape(url)}</link>{more}</item>" for url, more in _entries(entries))
    return (
        '<?xml version="1.0"?><rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/">'
        f"<channel><title>Harbour news</title>{items}</channel></rss>"
    )


def sitemap(*entries, index=False):
    """A sitemap, or an index of them. An entry is a URL, or a URL and its lastmod."""
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    items = "".join(
        f"<{inner}><loc>{escape(url)}</loc>{day and f'<lastmod>{day}</lastmod>'}</{inner}>"
        for url, day in _entries(entries)
    )
    return (
        f'<?xml version="1.0"?><{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{outer}>'
    )
