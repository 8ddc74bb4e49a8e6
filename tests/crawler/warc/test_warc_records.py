import gzip
import io
import zlib
from datetime import UTC, datetime

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.crawler.warc.framing import is_warc
from cutline.crawler.warc.records import Response, read_responses
from tests.crawler.warcs import record

PAGE = b"<html><body><div>A ferry leaves.</div><p>It is late.</p></body></html>"


def page(n, **options):
    return record(f"https://quay.example/{n}", PAGE, **options)


def read(folder, data):
    """The last character of each page's URL, or the reason for its loss; and the pages."""
    (folder / "a.warc").write_bytes(data)
    with (folder / "a.warc").open("rb") as file:
        found = [each for _, each in read_responses(file, 10_000)]
    summary = [each.url[-1] if isinstance(each, Response) else each.error.reason for each in found]
    return summary, [each for each in found if isinstance(each, Response)]


PACKINGS = {
    "plain": b"".join,
    "by-record": lambda records: b"".join(map(gzip.compress, records)),
    "whole": lambda records: gzip.compress(b"".join(records)),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_only_pages_are_given(tmp_path, packing):
    records = [
        page(0, kind="request"),
        page(1),
        record("https://quay.example/a.jpg", b"\xff\xd8", {"Content-Type": "image/jpeg"}),
        record("https://quay.example/robots.txt", b"User-agent: *", {"Content-Type": "text/plain"}),
        page(2, status="301 Moved"),
        page(3, status="404 Not Found"),
        page(4, headers={"Content-Type": "application/octet-stream"}),
    ]
    summary, pages = read(tmp_path, PACKINGS[packing](records))
    assert is_warc(tmp_path / "a.warc")
    assert summary == ["1", "http-404", "4"]
    assert (pages[0].body, pages[0].fetched_at) == (PAGE, datetime(2024, 3, 6, tzinfo=UTC))


def test_a_resource_record_is_a_page_without_http_headers(tmp_path):
    def resource(url, kind, body):
        fields = f"WARC-Target-URI: {url}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
        return f"WARC/1.1\r\nWARC-Type: resource\r\n{fields}\r\n\r\n".encode() + body + b"\r\n\r\n"

    records = [
        resource("<https://quay.example/1>", "text/html; charset=koi8-r", PAGE),
        resource("https://quay.example/2", "image/jpeg", b"\xff\xd8"),
        resource("urn:pageinfo:3", "text/html", PAGE),
    ]
    summary, (found,) = read(tmp_path, b"".join(records))
    assert (summary, found.body) == (["1"], PAGE)
    assert found.headers == [("Content-Type", "text/html; charset=koi8-r")]


def test_a_file_that_warcio_wrote(tmp_path):
    from warcio import StatusAndHeaders, WARCWriter

    writer = WARCWriter(out := io.BytesIO())
    headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
    writer.write_record(writer.create_warcinfo_record("a.warc", {"software": "test"}))
    writer.write_record(
        writer.create_warc_record("http://q/1", "response", io.BytesIO(PAGE), http_headers=headers)
    )
    assert [each.body for each in read(tmp_path, out.getvalue())[1]] == [PAGE]


def chunked(data):
    return b"5\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (data[:5], len(data) - 5, data[5:])


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (gzip.compress(PAGE), {"Content-Encoding": "GZIP"}),
        (zlib.compress(PAGE), {"Content-Encoding": "deflate"}),
        (brotli.compress(PAGE), {"Content-Encoding": "br"}),
        (chunked(gzip.compress(PAGE)), {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}),
        (PAGE, {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}),
    ],
    ids=["gzip", "deflate", "brotli", "chunked", "already-decoded"],
)
def test_http_encodings(tmp_path, body, headers):
    assert read(tmp_path, record("https://quay.example/1", body, headers))[1][0].body == PAGE


def test_a_page_that_its_crawler_cut_ends_at_a_whole_element(tmp_path):
    cut = record("https://quay.example/1", PAGE[:-20], warc={"WARC-Truncated": "length"})
    assert read(tmp_path, cut)[1][0].body.endswith(b"A ferry leaves.")


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (page(2, warc={"Content-Length": "60"}), "damaged-record"),
        (page(2, warc={"Content-Length": "many"}), "damaged-record"),
        (b"WARC/1.0\r\n" + b"A: b\r\n" * 5000, "damaged-record"),
        (record("https://quay.example/2", b"no gzip", {"Content-Encoding": "gzip"}), "damaged-record"),
        (record("https://quay.example/2", PAGE * 1000), "page-too-large"),
        (record("https://q/2", gzip.compress(PAGE * 20_000), {"Content-Encoding": "gzip"}), "page-too-large"),
    ],
    ids=["short-length", "no-length", "endless-headers", "bad-body", "large", "bomb"],
)
def test_a_bad_record_costs_only_itself(tmp_path, packing, bad, reason):
    assert read(tmp_path, PACKINGS[packing]([page(1), bad, page(3)]))[0] == ["1", reason, "3"]


@pytest.mark.parametrize("packing", ["plain", "by-record"])
def test_a_file_cut_short(tmp_path, packing):
    assert read(tmp_path, PACKINGS[packing]([page(1), page(2)])[:-30])[0] == ["1", "damaged-record"]


@given(position=st.integers(10, len(gzip.compress(page(2))) - 2), bits=st.integers(1, 255))
def test_a_changed_byte_in_a_member_never_gives_a_wrong_page(tmp_path_factory, position, bits):
    members = [bytearray(gzip.compress(page(n))) for n in (1, 2, 3)]
    members[1][position] ^= bits
    summary, pages = read(tmp_path_factory.mktemp("warc"), b"".join(members))
    assert summary in (["1", "damaged-record", "3"], ["1", "2", "3"])  # padding bits do not matter
    assert {each.body for each in pages} == {PAGE}


@pytest.mark.parametrize(
    "data", [b"", b"image,caption\n", gzip.compress(b"a,b", mtime=0), b"\x1f\x8b\x08" + b"\xff" * 40]
)
def test_other_files_are_not_warc(tmp_path, data):
    (tmp_path / "a.warc.gz").write_bytes(data)
    assert not is_warc(tmp_path / "a.warc.gz")
    assert not is_warc(tmp_path)
