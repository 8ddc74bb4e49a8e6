import gzip
import importlib.util
import json
from dataclasses import asdict
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.common.errors import Rejected
from cutline.crawler.extraction import extract, parse_html, time_limit
from cutline.crawler.extraction.captions.markup import MAX_IMAGES
from cutline.crawler.extraction.parsing import MAX_PAGE_BYTES

URL = "https://news.example/coast/harbour"


def figure(caption="A ferry at dawn.", src="/ferry.jpg"):
    return f'<figure><img src="{src}"><figcaption>{caption}</figcaption></figure>'


def test_directives_are_those_for_all_robots_or_for_cutline():
    html = """<meta name="ROBOTS" content="NoAI, max-snippet: -1"><meta name="cutline" content="noimageai">
              <meta name="otherbot" content="noimageindex">"""
    assert extract(html, URL).directives == {"noai", "max-snippet:-1", "noimageai"}


@pytest.mark.parametrize(
    ("values", "reserved"), [("1", True), ("0", False), ("x", None), ("0x1", True), ("", None)]
)
def test_tdm_reservation(values, reserved):
    html = "".join(f'<meta name="tdm-reservation" content="{value}">' for value in values)
    assert extract(html, URL).tdm_reserved is reserved


def test_a_shell_has_scripts_and_no_story():
    shell = '<div id="app">Loading</div><script src="/app.js"></script>'
    assert extract(shell, URL).is_shell
    assert not extract(shell + figure(), URL).is_shell
    assert not extract(shell + "<div>Boats sail.</div>" * 30, URL).is_shell
    assert not extract("<p>Gone</p>", URL).is_shell
    assert not extract('<script type="application/ld+json">{}</script><p>In brief.</p>', URL).is_shell
    assert not extract(shell + '<time datetime="2024-03-05"></time>', URL).is_shell


@pytest.mark.parametrize(
    ("prefix", "codec", "header"),
    [
        ("", "utf-8", None),
        ("", "utf-8-sig", None),
        ("", "utf-16", "iso-8859-1"),
        ("", "cp1251", "windows-1251"),
        ("", "utf-8", "no-such-charset"),
        ('<meta charset="koi8-r">', "koi8-r", None),
        ('<?xml version="1.0" encoding="utf-8"?>', "utf-8", None),
    ],
)
def test_encodings(prefix, codec, header):
    html = prefix + figure("Паром выходит из гавани.")
    for page in (parse_html(html.encode(codec), header), html):
        assert extract(page, URL).photos[0].caption == "Паром выходит из гавани."


@pytest.mark.parametrize("html", ["", b"", " \n", "<!-- -->", "\x00", "\ud800", b"\xff\xd8\xff\xe0", "<img>"])
def test_an_empty_or_binary_document_has_nothing(html):
    page = extract(html, URL)
    assert (page.photos, page.published) == ([], None)


@pytest.mark.parametrize(
    "src", ["javascript:x()", "ftp://a.example/b.jpg", "http://[", "//a.example:x/b.jpg", ""]
)
def test_an_address_that_cannot_be_fetched_is_no_photo(src):
    assert extract(figure(src=src), URL).photos == []


def test_a_broken_byte_spoils_only_itself():
    html = figure("A ferry # at dawn.").encode().replace(b"#", b"\xff")
    assert extract(parse_html(html, "utf-8"), URL).photos[0].caption == "A ferry \ufffd at dawn."


def test_limits():
    many = "".join(figure(f"Boat {number} sails.", f"/{number}.jpg") for number in range(MAX_IMAGES + 50))
    assert len(extract(many, URL).photos) == MAX_IMAGES
    assert extract("<div>" * 1000 + figure(), URL).photos
    assert extract(figure() + "<div>" * 100_000, URL).photos
    assert extract(figure() + '<script type="application/ld+json">' + "[" * 100_000 + "</script>", URL).photos
    assert extract(f'<div data-text="{"a b " * 500_000}">{figure()}', URL).photos
    assert not extract(figure("word " * 5000), URL).photos
    with pytest.raises(Rejected, match="MiB"):
        extract(bytes(MAX_PAGE_BYTES + 1), URL)
    with pytest.raises(Rejected, match="attributes"):
        extract("<img " + " ".join(f"a{number}=1" for number in range(50_000)) + ">", URL)


@pytest.mark.parametrize("attribute", [' a{}="<>"', "/a{}"])
def test_a_giant_tag_is_refused_however_it_is_written(attribute):
    with pytest.raises(Rejected, match="attributes"):
        parse_html("<script></script><img" + "".join(map(attribute.format, range(30_000))) + ">")


def test_a_page_that_has_had_its_time_is_refused_and_the_next_is_read(monkeypatch):
    tree = parse_html(figure())
    with monkeypatch.context() as patch:
        patch.setattr(time_limit, "MAX_SECONDS", -1)
        for read in (lambda: parse_html(figure()), lambda: extract(tree, URL)):
            with pytest.raises(Rejected, match="page-too-slow"):
                read()
    assert extract(tree, URL).photos


SOUP = [
    *("<figure>", "</figure>", "<figcaption>", "</figcaption>", "<picture>", "<noscript>", "<div>", "</div>"),
    *('<p class="caption">', '<span class="credit">', '<a href="/x">', '<a href="http://[">', "<h1>", "<br>"),
    *('<img src="/a.jpg">', '<img data-src="file:///b.jpg" width="²">', '<source srcset="/c.jpg 9w, ,">'),
    *("<x-image src=d.png>", '<base href="ftp://x/">', "<time>", "A boat sails.", "Photo: X", "\x1b", "&#0;"),
    *('<time datetime="2024-03-05T10:00">', "<article>", "</article>", "<td>", "5 May 2024", "2024"),
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(SOUP), max_size=25), st.integers(0, 25))
def test_any_markup_gives_clean_photos_on_the_web(pieces, place):
    pieces.insert(place, figure())
    photos = extract("".join(pieces), URL).photos
    assert len({photo.image_url for photo in photos}) == len(photos)
    for photo in photos:
        assert urlsplit(photo.image_url).scheme == "https"
        assert photo.caption
        assert (photo.caption + photo.credit).isprintable()


KEYS = st.sampled_from(
    ["@type", "caption", "url", "image", "title", "credit", "width", "datePublished", "alt"]
)
JSON = st.recursive(
    st.sampled_from([None, 1, 1.5, True, "", "/a.jpg", "A boat sails home.", "\ud800", "<b>", "2024-03-05"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
)


@settings(max_examples=100)
@given(JSON, st.sampled_from(["application/ld+json", "application/json"]))
def test_script_data_of_any_shape_spares_the_rest_of_the_page(value, kind):
    sound = json.dumps({"caption": "A ferry at dawn.", "url": "/ferry.jpg"})
    page = extract(f'<script type="{kind}">[{sound}, {json.dumps(value)}]</script>', URL)
    assert page.photos[0].caption == "A ferry at dawn."


def test_scores_on_real_pages(shared):
    spec = importlib.util.spec_from_file_location("score_pages", shared.parent / "tools" / "score_pages.py")
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    gold = scorer.load(shared / "pages" / "gold.jsonl")
    answers = []
    for entry in gold:
        html = gzip.decompress((shared / "pages" / f"{entry['id']}.html.gz").read_bytes())
        answers.append(asdict(extract(html, entry["url"])) | {"url": entry["url"]})
    scores = scorer.score(gold, answers)
    assert scores["F1"] >= 0.90
    assert scores["date"] >= 0.98
    assert scores["credit"] >= 0.80
