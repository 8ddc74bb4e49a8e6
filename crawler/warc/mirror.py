"""Files on a server that the user named, read as they arrive and from any byte on."""

import io
import os
import time
from typing import Any

import certifi
import urllib3
from urllib3.util import create_urllib3_context

from ...common.errors import CutlineError
from ..middlewares.pacing import retry_after
from ..settings import CrawlSettings

# Seconds before each further try. Common Crawl answers 503 whenever many read at once.
PAUSES = (1, 2, 5, 15, 30, 60)
BUFFER_BYTES = 1 << 16


class Missing(CutlineError):
    """The server has no such file."""


def open_remote(url: str, settings: CrawlSettings, offset: int = 0) -> io.BufferedReader:
    """The file at `url`, standing at `offset`. Reading it raises `CutlineError` if the server stays away."""
    return io.BufferedReader(_Download(url, settings, offset), BUFFER_BYTES)


class _Download(io.RawIOBase):
    """One response at a time. After a break or a seek, the next asks for the rest of the file."""

    def __init__(self, url: str, settings: CrawlSettings, offset: int) -> None:
        self._url, self._position, self._max_wait = url, offset, settings.max_wait
        self._response: urllib3.BaseHTTPResponse | None = None
        self._headers = {"User-Agent": settings.user_agent, "Accept-Encoding": "identity"}
        authorities = create_urllib3_context()
        if url.startswith("https:"):
            authorities.load_default_certs()
            authorities.load_verify_locations(certifi.where())
        options: dict[str, Any] = {"timeout": settings.timeout, "retries": False, "ssl_context": authorities}
        proxy = settings.proxy
        self._pool = urllib3.ProxyManager(proxy, **options) if proxy else urllib3.PoolManager(**options)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (self._position if whence == os.SEEK_CUR else 0)
        if position != self._position:
            self._hang_up()
            self._position = position
        return position

    def close(self) -> None:
        self._hang_up()
        self._pool.clear()
        super().close()

    def _hang_up(self) -> None:
        if self._response:
            self._response.close()
        self._response = None

    def readinto(self, buffer: Any) -> int:
        pauses = iter(PAUSES)
        while True:
            asked = 0.0
            try:
                response = self._response or self._request()
                if response.status == 416:  # it stands at the end
                    return 0
                if response.status < 300:
                    data = response.read1(len(buffer), decode_content=False)  # pyright: ignore
                    buffer[: len(data)] = data
                    self._position += len(data)
                    return len(data)
                trouble = f"it answers {response.status} {response.reason}"
                asked = retry_after(response.headers.get("Retry-After", "")) or 0
            except urllib3.exceptions.HTTPError as error:
                trouble = str(error.__cause__ or error)
            self._hang_up()
            if (pause := next(pauses, None)) is None or max(pause, asked) > self._max_wait:
                raise CutlineError(f"cannot read {self._url}: {trouble}; the same command goes on from here")
            time.sleep(max(pause, asked))

    def _request(self) -> urllib3.BaseHTTPResponse:
        headers = self._headers | ({"Range": f"bytes={self._position}-"} if self._position else {})
        response = self._response = self._pool.request(
            "GET", self._url, headers=headers, preload_content=False, decode_content=False, redirect=False
        )
        if target := response.get_redirect_location():
            raise CutlineError(f"{self._url} redirects to {target[:200]}; name that server with --mirror")
        if 300 <= response.status < 500 and response.status not in (408, 416, 429):
            failure = Missing if response.status == 404 else CutlineError
            raise failure(f"cannot read {self._url}: it answers {response.status} {response.reason}")
        unwanted = self._position if response.status == 200 else 0  # the server knows no ranges
        while unwanted and (data := response.read(min(unwanted, BUFFER_BYTES), decode_content=False)):
            unwanted -= len(data)
        return response
