import gzip
from contextlib import suppress

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.common.errors import Rejected
from cutline.crawler.discovery import discover, is_listing, streams
from tests.crawler.site import feed, sitemap

SITE = "https://quay.example"


def with_caption(caption):
    media = f'<media:content url="/a.jpg"/><media:description>{caption}</media:description>'
    return feed((f"{SITE}/a", media))


def caption_of(body, **options):
    (link,) = discover(body, SITE, **options).links
    return link.photos[0].caption


CAFE = with_caption("The café’s terrace floods.")


@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        (CAFE.encode("utf-8-sig"), "latin-1"),
        (CAFE.encode("utf-16"), None),
        (CAFE.replace("?>", ' encoding="ISO-8859-1"?>').encode("cp1252"), "utf-8"),
        (CAFE.encode("cp1252"), "windows-1252"),
        (CAFE.encode(), "no-such-charset"),
        (CAFE.encode().decode("cp1252").encode(), None),
        (b"\n<br /><b>Warning</b>: slow query<!-- <html> -->\n" + CAFE.encode(), None),
        (CAFE.replace("é", "&eacute;").replace("’", "&rsquo;").replace("s t", "s\x0bt").encode(), None),
        (CAFE.replace('xmlns:media="http://search.yahoo.com/mrss/"', "").encode(), None),
    ],
)
def test_as_servers_really_send_it(body, encoding):
    assert caption_of(body, encoding=encoding) == "The café’s terrace floods."


@pytest.mark.parametrize("piece", [61, 64, 97, 1 << 16])
def test_ampersands_survive_wherever_the_pieces_are_cut(monkeypatch, piece):
    monkeypatch.setattr(streams, "PIECE_BYTES", piece)
    spellings = ["/?a=1&b=2", "/?a=1&amp;b=2", "<![CDATA[/?a=1&b=2]]>", "/?a=1&#38;b=2"] * 20
    body = "<urlset>" + "".join(f"<url><loc>{each}</loc></url>" for each in spellings) + "</urlset>"
    assert [link.url for link in discover(body.encode(), SITE).links] == [f"{SITE}/?a=1&b=2"] * 80


def test_unescaped_html_in_a_summary_loses_no_entry():
    summary = "<description><p>One<br>two <img src='/x.gif'></description>"
    body = feed(*((f"{SITE}/{n}", "<pubDate>2024-03-05</pubDate>") for n in range(400)))
    links = list(discover(body.replace("<item>", f"<item>{summary}").encode(), SITE).links)
    assert [link.url for link in links if link.published] == [f"{SITE}/{n}" for n in range(400)]


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "note.txt").write_text("private")
    laughs = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    doctype = f'<!DOCTYPE rss [<!ENTITY e0 "ha">{laughs}<!ENTITY f SYSTEM "{tmp_path.as_uri()}/note.txt">]>'
    body = with_caption("Gulls say &e11; and &f; all day.").replace("<rss", f"{doctype}<rss")
    assert caption_of(body.encode()) == "Gulls say &e11; and &f; all day."


WHOLE = sitemap(*(f"{SITE}/{n}" for n in range(5000))).encode()


@pytest.mark.parametrize("body", [WHOLE[:-30], gzip.compress(WHOLE)[:-200]], ids=["plain", "gzip"])
def test_a_listing_cut_short_gives_its_whole_entries_and_then_says_so(body):
    urls = []
    with pytest.raises(Rejected, match="damaged-listing"):
        urls.extend(link.url for link in discover(body, SITE).links)
    assert 4000 < len(urls) < 5000
    assert urls == [f"{SITE}/{n}" for n in range(len(urls))]


@pytest.mark.parametrize("inside", ["<z>" * 300 + "</z>" * 300, "<z>"], ids=["deep", "unclosed"])
def test_markup_that_loses_entries_is_reported(inside):
    with pytest.raises(Rejected, match="damaged-listing"):
        list(discover(feed((f"{SITE}/a", inside), f"{SITE}/b").encode(), SITE).links)


@pytest.mark.parametrize("filler", [b" ", b"<z/>", b"<![CDATA[>", b"<z>"])
def test_a_bomb_is_refused(filler):
    body = gzip.compress(b"<urlset><url>") + gzip.compress(filler * 1_000_000) * 2000
    with pytest.raises(Rejected, match="listing-too-large"):
        list(discover(body, SITE).links)


def test_the_limit_on_unpacked_size(monkeypatch):
    monkeypatch.setattr(streams, "MAX_LISTING_BYTES", len(WHOLE) - 1)
    with pytest.raises(Rejected, match="listing-too-large"):
        list(discover(gzip.compress(WHOLE), SITE).links)


def test_memory_stays_flat():
    entry = f"<url><loc>{SITE}/a</loc><note>{'x' * 5000}</note></url>".encode()
    body = gzip.compress(b"<urlset>") + gzip.compress(entry * 1000) * 12 + gzip.compress(b"</urlset>")
    process = psutil.Process()
    sizes = [process.memory_info().rss for n, _ in enumerate(discover(body, SITE).links) if n % 1000 == 999]
    assert len(sizes) == 12
    assert max(sizes) - sizes[0] < 20e6  # of 60 MB read


@pytest.mark.parametrize("body", [b"\xff\xd8\xff\xe0 JFIF", b'{"items": []}', b"%PDF-1.7", b"Not found"])
def test_other_documents_are_refused(body):
    with pytest.raises(Rejected, match="not-a-source"):
        discover(body, SITE)


PARTS = ["<rss>", "</rss>", "<item>", "</item>", "<link>", "</link>", "<url>", "<loc>", "</loc>", "</url>"]
PARTS += [
    "<a href='//[x'>",
    "<![CDATA[",
    "]]>",
    "&",
    "&#0;",
    "&#xD800;",
    "<?pi?>",
    "<!--",
    "-->",
    "<x:y>",
    "/a",
]


@given(
    st.sampled_from(["<rss>", "<urlset>", "<html>", ""]),
    st.lists(st.sampled_from(PARTS), max_size=40),
)
def test_any_soup_gives_web_links_or_a_reason(root, parts):
    with suppress(Rejected):
        for link in discover((root + "".join(parts)).encode(), SITE).links:
            assert link.url.startswith(("http://", "https://"))


@pytest.mark.parametrize("declared", ["utf-8", "iso-8859-1"])
def test_the_http_charset_outranks_the_declaration(declared):
    body = CAFE.replace("?>", f' encoding="{declared}"?>').replace("café’s", "кафе").encode("koi8-r")
    assert caption_of(body, encoding="koi8-r") == "The кафе terrace floods."


def test_bytes_after_a_gzip_stream_are_ignored():
    body = gzip.compress(WHOLE[:100]) + gzip.compress(WHOLE[100:]) + b"\n<!-- cached -->"
    assert len(list(discover(body, SITE).links)) == 5000


def test_a_listing_is_told_by_its_content():
    assert all(map(is_listing, (WHOLE, gzip.compress(WHOLE), CAFE.encode(), f"{SITE}/a\n".encode())))
    assert not any(map(is_listing, (b"", b"<!doctype html><p>A <feed>", b"\x1f\x8b broken")))
