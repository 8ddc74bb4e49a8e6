"""A client of an OpenAI-compatible chat endpoint, which several threads may use at once."""

import base64
import io
import json
import os
import re
import threading
import time
import urllib.request
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import certifi
import numpy as np
import urllib3
from PIL import Image
from urllib3.exceptions import HTTPError, InvalidHeader, LocationParseError, ReadTimeoutError
from urllib3.util import Url, parse_url

from ....common.errors import CutlineError, Rejected
from ....common.text import as_text

KEY_VARIABLE = "CUTLINE_API_KEY"
LONGEST_SIDE = 1024
JPEG_QUALITY = 90
MOST_ANSWER_BYTES = 4 << 20
TIMEOUT = urllib3.Timeout(connect=20, read=600)  # a server without a GPU answers one request at a time
FIRST_PAUSE_SECONDS = 1.0  # doubled at each further attempt
LONGEST_PAUSE_SECONDS = 900
ATTEMPTS = 3
ATTEMPTS_WHEN_BUSY = 9  # in which no other request was answered either

REFUSED = "refused"  # the reason for a photo that the server will not caption, however often it is asked

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_BUSY = (429, 502, 503, 504, 529)
_ABOUT_THE_PHOTO = (400, 413, 415, 422)
_THOUGHTS = re.compile(r"<think>.*?(?:</think>|$)", re.DOTALL)


class Endpoint:
    """One model at one address. When the server says that it is busy, every thread waits."""

    def __init__(self, url: str, model: str, *, most_tokens: int, connections: int) -> None:
        address = _parsed(url)
        path = (address.path or "").rstrip("/").removesuffix("/chat/completions") or "/v1"
        self.url = address._replace(path=f"{path}/chat/completions", fragment=None).url
        self.host = str(address.netloc)
        self.stopped = threading.Event()
        self._options: dict[str, Any] = {"model": model, "temperature": 0, "max_tokens": most_tokens}
        self._key = _key_for(address)
        self._pool = _pool_for(address, connections)
        self._quiet_until, self._answers, self._lock = 0.0, 0, threading.Lock()

    def ask(self, photo: np.ndarray, prompt: str) -> str:
        """The model's answer. Raises `Rejected` if this photo gets none, and `CutlineError` if none will."""
        image = {"type": "image_url", "image_url": {"url": _data_url(photo)}}
        messages = [{"role": "user", "content": [image, {"type": "text", "text": prompt}]}]
        failures = waits = 0
        while True:
            self._await_turn()
            options, answers = dict(self._options), self._answers
            try:
                status, retry_after, body = self._post(options | {"messages": messages})
            except ReadTimeoutError:
                raise Rejected("timeout", f"no answer in {TIMEOUT.read_timeout} s") from None
            except HTTPError as error:
                if (failures := failures + 1) >= ATTEMPTS:
                    raise CutlineError(f"cannot reach {self.host}: {self._safe(error)}") from None
                self._pause(FIRST_PAUSE_SECONDS * 2 ** (failures - 1))
                continue
            if status == HTTPStatus.OK:
                self._answers += 1
                return self._answer(body)
            error = body.get("error") if isinstance(body, dict) else None
            error = error if isinstance(error, dict) else {}
            problem = f"{self.host} answered {status}: {self._safe(error.get('message') or body)}"
            if status in _BUSY and error.get("code") != "insufficient_quota":
                waits = waits + 1 if answers == self._answers else 1
                seconds = _seconds(retry_after) or FIRST_PAUSE_SECONDS * 2 ** (waits - 1)
                if waits >= ATTEMPTS_WHEN_BUSY or seconds > LONGEST_PAUSE_SECONDS:
                    raise CutlineError(f"{problem} (it is still busy; try again in {seconds:.0f} s)")
                self._pause(seconds)
            elif error.get("param") in ("temperature", "max_tokens") and error["param"] in options:
                self._options.pop(error["param"], None)  # a reasoning model takes neither
            elif status in _ABOUT_THE_PHOTO:
                raise Rejected(REFUSED, problem)
            elif status < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise CutlineError(problem + self._advice(status))
            elif (failures := failures + 1) >= ATTEMPTS:
                raise Rejected("server-error", problem)
            else:
                self.stopped.wait(FIRST_PAUSE_SECONDS * 2 ** (failures - 1))

    def _post(self, request: dict[str, Any]) -> tuple[int, str, Any]:
        """The status, Retry-After and the body. A redirect would take the photo to another host."""
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        with self._pool.request(
            "POST", self.url, json=request, headers=headers, redirect=False, preload_content=False
        ) as response:
            body: Any = response.read(MOST_ANSWER_BYTES).decode(errors="replace")
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
        return response.status, response.headers.get("Retry-After", ""), body

    def _answer(self, body: Any) -> str:
        try:
            message = body["choices"][0]["message"]
            content = message.get("content") or ""
            text = content if isinstance(content, str) else " ".join(p.get("text", "") for p in content)
        except (TypeError, LookupError, AttributeError):
            raise Rejected("bad-answer", f"{self.host} sent no chat completion: {self._safe(body)}") from None
        if not (caption := as_text(_THOUGHTS.sub("", text))):
            raise Rejected(REFUSED, self._safe(message.get("refusal") or "the answer is empty"))
        return self._without_key(caption)

    def _pause(self, seconds: float) -> None:
        with self._lock:
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def _await_turn(self) -> None:
        while (left := self._quiet_until - time.monotonic()) > 0 and not self.stopped.wait(left):
            pass
        if self.stopped.is_set():
            raise CutlineError("the run was stopped")

    def _advice(self, status: int) -> str:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return f"; put {'another' if self._key else 'its'} key in the variable {KEY_VARIABLE}"
        return "; check --endpoint and the model's name" if status not in _BUSY else ""

    def _safe(self, said: object) -> str:
        """What a server said, as one short line. Some repeat the key that they refuse."""
        return "".join(filter(str.isprintable, self._without_key(as_text(said))))[:200]

    def _without_key(self, text: str) -> str:
        # A placeholder such as "x" or "none" is no secret, and may be a word of a caption.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _parsed(url: str) -> Url:
    with suppress(LocationParseError):
        address = parse_url(url.strip())
        if address.auth:
            raise CutlineError(f"an endpoint's address may hold no password; put the key in {KEY_VARIABLE}")
        if address.scheme in ("http", "https") and address.host:
            return address
    raise CutlineError("the endpoint must be an http or https address, such as http://localhost:8000/v1")


def _key_for(address: Url) -> str:
    """The key of OpenAI's own client goes only where that client would send it, or to loopback."""
    usual = os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com"
    is_trusted = address.host in _LOOPBACK or f"{usual}/".startswith(f"{address.scheme}://{address.netloc}/")
    variable = "OPENAI_API_KEY" if is_trusted and not os.environ.get(KEY_VARIABLE) else KEY_VARIABLE
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise CutlineError(f"{variable} holds a character that no key has")
    return key


def _pool_for(address: Url, connections: int) -> urllib3.PoolManager:
    authorities = os.environ.get("SSL_CERT_FILE") or certifi.where()
    options = {"maxsize": connections, "timeout": TIMEOUT, "retries": False, "ca_certs": authorities}
    proxy = urllib.request.getproxies().get(str(address.scheme))
    if not proxy or address.host in _LOOPBACK or urllib.request.proxy_bypass(str(address.netloc)):
        return urllib3.PoolManager(**options)
    login = urllib3.make_headers(proxy_basic_auth=parse_url(proxy).auth)
    return urllib3.ProxyManager(proxy, proxy_headers=login, **options)


def _seconds(retry_after: str) -> float:
    """0 if the header is absent or makes no sense."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(retry_after)
    return 0


def _data_url(photo: np.ndarray) -> str:
    """The pixels alone. A photo's own file may hold its caption, and the place where it was taken."""
    image, file = Image.fromarray(photo), io.BytesIO()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(file, "JPEG", quality=JPEG_QUALITY)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
