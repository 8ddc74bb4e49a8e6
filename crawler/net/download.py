"""One exchange of HTTP, at the host's pace, to public addresses, within limits."""

import ssl
from functools import cached_property, partial
from http import HTTPStatus
from urllib.request import getproxies

import aiohttp
import certifi
from yarl import URL

from ...common.errors import Rejected
from ...dataset.urls import host_of
from ..queue.failures import Passing
from ..settings import CrawlSettings
from .addresses import Addresses, NotPublic, Reach, guarded_socket, hostname, is_public
from .errand import Errand
from .hosts import Hosts, retry_after
from .replies import Reply, header

MAX_HEADER_BYTES = 2**16  # a Content-Security-Policy often passes aiohttp's 8 kB
MAX_ERROR_BYTES = 2**16
BUSY_PAUSE_SECONDS = 5  # after a 429 that names no time

_PAGES = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_PHOTOS = "image/jpeg,image/png,image/*;q=0.8,*/*;q=0.5"  # naming WebP or AVIF makes CDNs convert to them


class GuardedDownloads:
    """It sends no cookies and no credentials, and fails only with `Rejected` or `Passing`."""

    def __init__(self, settings: CrawlSettings, hosts: Hosts, addresses: Addresses) -> None:
        self._settings = settings
        self._hosts = hosts
        self._addresses = addresses
        # A connection that was opened under one exception must not serve a request that lacks it.
        self._sessions: dict[tuple[Reach, bool], aiohttp.ClientSession] = {}

    async def get(self, url: str, errand: Errand) -> Reply:
        host = self._hosts[host_of(url)]
        session = await self._session(url, errand)
        async with host.turn():
            try:
                reply = await self._get(session, url, errand)
            except (aiohttp.ClientError, OSError, ValueError) as error:
                failure = self._failure(error, host.name)
                if failure.reason in ("timeout", "no-connection"):
                    host.failed()
                raise failure from error
            busy = reply.status == HTTPStatus.TOO_MANY_REQUESTS
            host.failed() if busy else host.answered()
            if busy or reply.status >= 500:
                seconds = retry_after(header(reply.headers, "retry-after"))
                if seconds is not None or busy:
                    self._hosts.pause(host.name, BUSY_PAUSE_SECONDS if seconds is None else seconds)
        return reply

    async def _session(self, url: str, errand: Errand) -> aiohttp.ClientSession:
        reach = await self._addresses.reach(errand.named)
        # A proxy connects in our place, so it gets only the hosts that look public from here.
        proxied = bool(self._settings.proxy) and await self._looks_public(hostname(url))
        if (reach, proxied) not in self._sessions:
            self._sessions[reach, proxied] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0,
                    resolver=aiohttp.ThreadedResolver(),
                    ttl_dns_cache=300,
                    socket_factory=None if proxied else partial(guarded_socket, reach),
                ),
                proxy=self._settings.proxy if proxied else None,
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": self._settings.user_agent},
                timeout=aiohttp.ClientTimeout(total=self._settings.timeout),
                max_line_size=MAX_HEADER_BYTES,
                max_field_size=MAX_HEADER_BYTES,
            )
        return self._sessions[reach, proxied]

    async def _looks_public(self, host: str) -> bool:
        addresses = await self._addresses.resolve(host)
        return all(map(is_public, addresses)) if addresses else "." in host.strip(".")

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())  # some Pythons come with no authorities of their own
        return context

    async def _get(self, session: aiohttp.ClientSession, url: str, errand: Errand) -> Reply:
        async with session.get(
            URL(url, encoded=True),  # as it is: a signed URL breaks if it is tidied
            headers={"Accept": _PHOTOS if errand.purpose == "photo" else _PAGES, **errand.conditions},
            ssl=self._tls if url.startswith("https:") else True,
            allow_redirects=False,
        ) as reply:
            headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in reply.raw_headers]
            return Reply(url, reply.status, headers, await _read(reply, errand))

    def _failure(self, error: Exception, host: str) -> Rejected:
        if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, NotPublic):
            return Rejected("non-public-address", f"{host} is not public; the setting allow can permit it")
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return Passing("bad-certificate", f"{host}: {error.certificate_error}")
        if isinstance(error, TimeoutError):
            return Passing("timeout", f"{host} took more than {self._settings.timeout:g} s")
        if isinstance(error, aiohttp.ClientPayloadError):
            return Passing("cut-short", "the response ended early or cannot be decompressed")
        if isinstance(error, ValueError):
            return Rejected("bad-url", str(error))
        cause = error.os_error.strerror if isinstance(error, aiohttp.ClientConnectorError) else None
        unused = not self._settings.proxy and getproxies().keys() & {"http", "https"}
        advice = "; to go through a proxy, set proxy under [crawl]" if unused else ""
        return Passing("no-connection", f"{host}: {cause or error}{advice}")

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


async def _read(reply: aiohttp.ClientResponse, errand: Errand) -> bytes:
    """The body, counted as it is decompressed. Of rules and of error pages, the beginning is enough."""
    is_content = reply.status < 300 and errand.purpose != "rules"
    limit = errand.max_bytes if reply.status < 300 else MAX_ERROR_BYTES
    size = (reply.content_length or 0) if is_content else 0
    chunks: list[bytes] = []
    read = 0
    while size <= limit and (chunk := await reply.content.readany()):
        chunks.append(chunk)
        size = read = read + len(chunk)
    if is_content and size > limit:
        raise Rejected("too-large", f"the limit is {limit / 1e6:g} MB")
    return b"".join(chunks)
