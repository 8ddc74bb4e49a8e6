"""Synthetic sites of any size on loopback, each in a process of its own, that answer with no delay."""

import asyncio
import io
import json
import multiprocessing
import re
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from http.client import HTTPConnection

import numpy as np
from aiohttp import web
from PIL import Image

from cutline.common.workspace import Workspace
from cutline.dataset.archive import photo_path
from speed.timing import leave_out

Answer = Callable[[web.BaseRequest], Awaitable[web.Response]]

PAGE_BYTES = 300_000
PER_SITEMAP = 5_000

_SITEMAPS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def caption(number: int) -> str:
    return f"A ferry leaves the harbour on crossing {number} of the season."


def page_template() -> str:
    """A page of `PAGE_BYTES`: menus, teasers and prose in 2,000 elements, the rest script and style."""
    menu = "".join(
        f'<li class="menu__item"><a class="menu__link" href="/topics/{i}"><span>Topic {i}</span></a></li>'
        for i in range(300)
    )
    teasers = "".join(
        f'<div class="card card--small"><a href="/more/{i}"><picture><source srcset="/t/{i}.webp 320w">'
        f'<img src="/t/{i}.jpg" width="160" height="90" alt="Story {i}"></picture>'
        f'<h3 class="card__title">Another story that readers liked, number {i}</h3></a>'
        f'<div class="card__meta"><span>Harbour desk</span><span>{i} min</span></div></div>'
        for i in range(40)
    )
    prose = (
        '<p class="text">The council met on the <a href="/q">quay</a> to hear the <em>pilots</em> out.</p>'
        * 80
    )
    boxes = '<div class="box"><div class="box__inner"><span class="label">Notice</span></div></div>' * 170
    page = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>A crossing</title>'
        '<meta property="article:published_time" content="2024-03-05T09:30:00+01:00">FILLER</head>'
        f"<body><nav><ul>{menu}</ul></nav><main><article><h1>A crossing</h1>"
        '<figure><img src="/photos/NUMBER.jpg" width="1024" height="683">'
        f"<figcaption>CAPTION</figcaption></figure>{prose}</article><aside>{teasers}</aside></main>"
        f"<footer>{boxes}</footer></body></html>"
    )
    style, script = (
        ".card>.title{margin:0 auto;color:#123}",
        'window.q.push({"slot":"top","size":[300,250]});',
    )
    half = (PAGE_BYTES - len(page)) // 2
    filler = f"<style>{style * (half // len(style))}</style><script>{script * (half // len(script))}</script>"
    return page.replace("FILLER", filler)


def _jpeg(size: tuple[int, int]) -> bytes:
    random = np.random.default_rng(0)
    smooth = Image.fromarray(random.integers(0, 256, (24, 36, 3), dtype=np.uint8)).resize(size)
    grainy = np.clip(np.asarray(smooth) + random.normal(0, 4, (size[1], size[0], 1)), 0, 255)
    buffer = io.BytesIO()
    Image.fromarray(grainy.astype(np.uint8)).save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


def _numbered(jpeg: bytes, number: int) -> bytes:
    """One picture, made a distinct file by a comment segment."""
    return jpeg[:2] + b"\xff\xfe\x00\x0c" + b"%010d" % number + jpeg[2:]


def _newswire(origin: str, articles: int, photo_size: tuple[int, int]) -> Answer:
    head, _, rest = page_template().partition("NUMBER")
    before_caption, _, tail = rest.partition("CAPTION")
    start, end, jpeg = head.encode(), tail.encode(), _jpeg(photo_size)
    served = {"news": 0, "photos": 0}

    async def answer(request: web.BaseRequest) -> web.Response:
        folder, _, name = request.path[1:].partition("/")
        number = int(name.partition(".")[0] or 0) if folder in (*served, "sitemaps") else 0
        if folder in served:
            served[folder] += 1
        if folder == "news":
            body = start + f"{number}{before_caption}{caption(number)}".encode() + end
            return web.Response(body=body, content_type="text/html", charset="utf-8")
        if folder == "photos":
            return web.Response(body=_numbered(jpeg, number), content_type="image/jpeg")
        if folder == "served":
            return web.json_response(served)
        if folder == "sitemap.xml":
            firsts = range(0, articles, PER_SITEMAP)
            items = "".join(
                f"<sitemap><loc>{origin}/sitemaps/{first}.xml</loc></sitemap>" for first in firsts
            )
            return web.Response(
                text=f"<sitemapindex {_SITEMAPS}>{items}</sitemapindex>", content_type="text/xml"
            )
        if folder == "sitemaps":
            numbers = range(number, min(number + PER_SITEMAP, articles))
            items = "".join(f"<url><loc>{origin}/news/{each}</loc></url>" for each in numbers)
            return web.Response(text=f"<urlset {_SITEMAPS}>{items}</urlset>", content_type="text/xml")
        return web.Response(status=404)

    return answer


def _photo_host(origin: str, workspace: Workspace) -> Answer:
    async def answer(request: web.BaseRequest) -> web.Response:
        if found := re.fullmatch(r"/([0-9a-f]{64})\.jpg", request.path):
            return web.Response(body=photo_path(workspace, found[1]).read_bytes(), content_type="image/jpeg")
        return web.Response(status=404)

    return answer


def newswire(articles: int, photo_size: tuple[int, int] = (1024, 683)) -> AbstractContextManager[str]:
    """Serve a news site, and give its origin. /sitemap.xml lists it."""
    return _serving(partial(_newswire, articles=articles, photo_size=photo_size))


def photo_host(workspace: Workspace) -> AbstractContextManager[str]:
    """Serve each photo of an archive as /SHA256.jpg, and give the origin."""
    return _serving(partial(_photo_host, workspace=workspace))


def served(origin: str) -> int:
    """How many articles and photos the news site was asked for."""
    return sum(json.loads(_get(origin, "/served")).values())


def _get(origin: str, path: str) -> bytes:
    with closing(HTTPConnection(origin.removeprefix("http://"), timeout=120)) as connection:
        connection.request("GET", path)
        return connection.getresponse().read()


@contextmanager
def _serving(site: Callable[[str], Answer]) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(listener, site, origin), daemon=True
        )
        server.start()
        try:
            leave_out(server.pid or 0)
            _get(origin, "/")  # waits until it answers
            yield origin
        finally:
            server.kill()
            server.join()


def _serve(listener: socket.socket, site: Callable[[str], Answer], origin: str) -> None:
    async def serve() -> None:
        handler = web.Server(site(origin), access_log=None)
        server = await asyncio.get_running_loop().create_server(handler, sock=listener, backlog=1024)
        await server.serve_forever()

    asyncio.run(serve())
