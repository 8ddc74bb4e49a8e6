"""The only download handler: Scrapy's own for aiohttp, with the address guard where the socket is opened."""

import asyncio
import socket
from contextvars import ContextVar
from typing import Any, NoReturn
from urllib.request import getproxies

import aiohttp
import certifi
from aiohttp.connector import Connection
from scrapy.core.downloader.handlers import _aiohttp as stock
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
    UnsupportedURLSchemeError,
)
from scrapy.http import Request, Response
from scrapy.utils._download_handlers import make_response
from scrapy.utils._ssl import _make_ssl_context

from ...common.errors import Rejected
from ...dataset.urls import host_of
from ..queue.failures import TransientError
from ..queue.hosts import MAX_IN_FLIGHT
from .addresses import AllowedAddresses, hostname, is_allowed
from .base import Middleware

MAX_HEADER_BYTES = 2**16  # a Content-Security-Policy often passes aiohttp's 8 kB
MAX_ERROR_BYTES = 2**16

_NO_ANSWER = (CannotResolveHostError, DownloadConnectionRefusedError, DownloadFailedError, OSError)

# Of the request that is connecting. None while it goes to a proxy, which the user chose.
_allowed: ContextVar[AllowedAddresses | None] = ContextVar("allowed", default=AllowedAddresses())  # noqa: B039


class _NotPublic(OSError):
    """A connection was not used, because of where it led."""


def _check(address: str) -> None:
    if (allowed := _allowed.get()) is not None and not is_allowed(address, allowed):
        raise _NotPublic("its address is not public")


def _guarded_socket(info: tuple) -> socket.socket:
    """A socket for one resolved address. It is judged here, so no second DNS answer can slip past."""
    family, kind, protocol, _, (address, *_) = info
    _check(address)
    return socket.socket(family, kind, protocol)


class _GuardedConnector(stock._TCPConnector):
    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        """A connection that was opened under one exception must not serve a request that lacks it."""
        connection = await super().connect(*arguments, **options)
        try:
            if connection.transport and (peer := connection.transport.get_extra_info("peername")):
                _check(peer[0])
        except _NotPublic:
            connection.close()
            raise
        return connection


class GuardedDownloadHandler(stock.AiohttpDownloadHandler):
    """Reaches only allowed addresses, within the limits of size and time, and fails with `Rejected`.

    Open connections, the idle ones too, take at most half of the process's file descriptors.
    """

    experimental = False

    def __init__(self, crawler: Crawler) -> None:
        super(stock.AiohttpDownloadHandler, self).__init__(crawler)  # all but its unguarded session
        self._addresses = Middleware(crawler).addresses
        self._proxy = crawler.settings.get("CUTLINE_PROXY")
        # A new connection opens a moment before the idle one that it replaces has closed.
        self._sockets = asyncio.Semaphore(min(MAX_IN_FLIGHT, self._pool_size_total // 2 or MAX_IN_FLIGHT))
        self._ssl_context = _make_ssl_context(crawler.settings)
        self._ssl_context.load_verify_locations(certifi.where())  # some Pythons come with no authorities
        self._resolver = None
        self._session = aiohttp.ClientSession(
            connector=_GuardedConnector(
                limit=self._pool_size_total,
                local_addr=self._bind_address,
                resolver=aiohttp.ThreadedResolver(),
                ttl_dns_cache=300,
                socket_factory=_guarded_socket,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            response_class=stock._ClientResponse,
            skip_auto_headers=("Accept-Encoding",),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )

    async def download_request(self, request: Request) -> Response:
        # A proxy connects in our place, so it gets only the hosts that look public from here.
        chosen = request.meta.pop("proxy", None)
        if (proxy := chosen or self._proxy) and await self._addresses.looks_public(hostname(request.url)):
            request.meta["proxy"] = proxy
            _allowed.set(None)
        else:
            _allowed.set(await self._addresses.allowed(request.meta.get("named_url", "")))
        try:
            async with self._sockets:
                return await super().download_request(request)
        except (DownloadTimeoutError, TimeoutError) as error:
            limit = request.meta["download_timeout"]
            raise TransientError("timeout", f"{host_of(request.url)} took more than {limit:g} s") from error
        except ResponseDataLossError as error:
            raise TransientError("cut-short", "the response ended early") from error
        except (UnsupportedURLSchemeError, ValueError) as error:
            raise Rejected("bad-url", str(error)) from error
        except _NO_ANSWER as error:
            raise self._no_answer(error.__cause__ or error, host_of(request.url)) from error

    def _no_answer(self, error: BaseException, host: str) -> Rejected:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return TransientError("bad-certificate", f"{host}: {error.certificate_error}")
        cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error.__cause__
        if isinstance(cause, _NotPublic):
            return Rejected("non-public-address", f"{host} is not public; the setting allow can permit it")
        unused = not self._proxy and getproxies().keys() & {"http", "https"}
        advice = "; to go through a proxy, set proxy under [crawl]" if unused else ""
        return TransientError("no-connection", f"{host}: {getattr(cause, 'strerror', '') or error}{advice}")

    async def _read_response(self, response: stock._ClientResponse, request: Request) -> Response:
        """Of an error page, and where the request has `download_head_bytes`, the beginning is enough."""
        limit = request.meta.get("download_head_bytes") if response.status < 300 else MAX_ERROR_BYTES
        if not limit:
            return await super()._read_response(response, request)
        body, headers = bytearray(), self._extract_headers(response)
        while len(body) <= limit and (chunk := await response.content.readany()):
            body += chunk
        if response.status >= 300 and (len(body) > limit or not body):
            headers.pop("Content-Encoding", None)  # a failure to decompress would hide the status
        return make_response(**self._build_base_response_args(response, request, headers), body=bytes(body))

    @staticmethod
    def _cancel_maxsize(size: int, limit: int, request: Request, *, expected: bool) -> NoReturn:
        raise too_large(limit)


def too_large(limit: int) -> Rejected:
    return Rejected("too-large", f"the limit is {limit / 1e6:g} MB")
