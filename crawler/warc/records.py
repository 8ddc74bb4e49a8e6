"""The HTML pages in a WARC file, read past whatever damage it has.

warcio parses each record. Its own iterator ends at the first bad byte, so the walk from one record to the
next is done here.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

import urllib3
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders

from ...common.errors import Rejected
from ..extraction import parse_date
from .framing import GZIP, VERSION_LINE, InflateError, Member, find_member

PIECE_BYTES = 1 << 16
MAX_LINE_BYTES = 1 << 16
MAX_HEADER_LINES = 1_000

_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype\s+html|html|head|!--)", re.I)


@dataclass(frozen=True)
class Response:
    url: str
    fetched_at: datetime | None
    headers: list[tuple[str, str]]
    body: bytes


@dataclass(frozen=True)
class Unusable:
    item: str  # a URL, or a place in the file
    error: Rejected


def read_responses(file: io.BufferedReader, max_bytes: int) -> Iterator[tuple[int, Response | Unusable]]:
    """Each HTML page, and each reason why one cannot be used. Other records are passed over.

    With each comes a byte at which reading can begin again without missing it. The file must stand at one.
    """
    if not file.tell() and not file.peek().startswith(GZIP[:1]):
        yield from ((0, found) for found in _records(file, "", max_bytes))
        return
    is_lost = False
    while file.peek():
        start = file.tell()
        try:
            for found in _records(io.BufferedReader(Member(file)), f" after byte {start}", max_bytes):
                yield start, found
            is_lost = False
        except InflateError as error:
            if not is_lost:
                yield start, Unusable(f"byte {start}", Rejected("damaged-record", str(error)))
            is_lost = True
            find_member(file, start + 1)


def _records(stream: IO[bytes], place: str, max_bytes: int) -> Iterator[Response | Unusable]:
    """A record is given only once what follows it shows that its length, and its checksum, were right."""
    held, number, is_lost = None, 0, False
    while line := stream.readline(MAX_LINE_BYTES):
        if VERSION_LINE.fullmatch(line):
            if held:
                yield held
            number, is_lost = number + 1, False
            try:
                held = _read_record(_Bounded(stream), line, max_bytes)
                continue
            except (ArchiveLoadFailed, EOFError, ValueError) as error:
                problem = str(error)
        elif line.strip() and not is_lost:
            problem = "its length is wrong"
        else:
            continue
        held, is_lost = Unusable(f"record {number}{place}", Rejected("damaged-record", problem[:200])), True
    if held:
        yield held


def _read_record(stream: "_Bounded", first_line: bytes, max_bytes: int) -> Response | Unusable | None:
    loader = ArcWarcRecordLoader(verify_http=False, arc2warc=False)
    record = loader.parse_record_stream(stream, first_line, "warc", no_record_parse=True)
    if record.length is None:
        raise ValueError("it has no length")
    url = record.rec_headers.get_header("WARC-Target-URI") or ""
    try:
        found = _response(loader, record, url, max_bytes)
    except Rejected as error:
        found = Unusable(url, error)
    while record.raw_stream.read(PIECE_BYTES):
        pass
    if record.raw_stream.limit:
        raise EOFError("it is cut short")
    return found


def _response(loader: ArcWarcRecordLoader, record: Any, url: str, max_bytes: int) -> Response | None:
    if record.rec_type == "response":
        http = loader.load_http_headers("response", url, record.raw_stream, record.length)
    elif record.rec_type == "resource" and url.lower().startswith(("http://", "https://")):
        http = StatusAndHeaders("200 OK", [("Content-Type", record.content_type or "")])  # the page, bare
    else:
        return None
    content_type = http.get_header("Content-Type", "").lower() if http else ""
    if not http or content_type.startswith(("image/", "video/", "audio/", "font/")):
        return None
    if (status := http.get_statuscode()) != "200":
        if "html" in content_type and re.fullmatch(r"[45]\d\d", status):
            raise Rejected(f"http-{status}")
        return None
    body = _decoded(record.raw_stream.read(max_bytes + 1), http, max_bytes)
    if "html" not in content_type and not _HTML.match(body):
        return None
    if len(body) > max_bytes or record.raw_stream.read(1):
        raise Rejected("page-too-large", f"the limit is {max_bytes:,} bytes")
    if record.rec_headers.get_header("WARC-Truncated"):
        body = body.rpartition(b"</div>")[0] or body.rpartition(b"</figure>")[0]  # never half a caption
    return Response(url, parse_date(record.rec_headers.get_header("WARC-Date") or ""), http.headers, body)


def _decoded(body: bytes, http: Any, max_bytes: int) -> bytes:
    """The body without its transfer and content encodings. Some crawlers undo those but keep the headers."""
    if "chunked" in http.get_header("Transfer-Encoding", "").lower():
        body = ChunkedDataReader(io.BytesIO(body)).read()
    encoding = http.get_header("Content-Encoding")
    if not encoding or body.lstrip().startswith(b"<") or _HTML.match(body):
        return body
    response = urllib3.HTTPResponse(io.BytesIO(body), {"Content-Encoding": encoding}, preload_content=False)
    try:
        return response.read(max_bytes + 1)
    except urllib3.exceptions.HTTPError as error:
        raise Rejected("damaged-record", f"its body is not valid {encoding}") from error


class _Bounded:
    """A stream for one record, whose headers cannot fill the memory."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.read, self._stream, self._lines = stream.read, stream, 0

    def readline(self, size: int | None = None) -> bytes:
        line = self._stream.readline(min(size or MAX_LINE_BYTES, MAX_LINE_BYTES))
        self._lines += 1
        if self._lines > MAX_HEADER_LINES:
            raise ValueError(f"it has more than {MAX_HEADER_LINES:,} lines of headers")
        return line
