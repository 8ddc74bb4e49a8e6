import gzip
from datetime import UTC, datetime

import pytest

from cutline.crawler.discovery import Link, discover
from cutline.crawler.extraction import Photo
from tests.crawler.site import sitemap

SITE = "https://quay.example"
SINCE = datetime(2024, 3, 5, 12, tzinfo=UTC)


def read(text, **options):
    found = discover(text if isinstance(text, bytes) else text.encode(), f"{SITE}/map", **options)
    return found.kind, list(found.links)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_news_and_image_extensions(pack):
    images = "".join(
        f"<i:image><i:loc>/{n}.jpg</i:loc>{more}</i:image>"
        for n, more in enumerate(
            [
                "<i:caption>Gulls follow the ferry. (Photo: Ada Wren)</i:caption>",
                "<i:title>A title is no caption</i:title>",
                "<i:caption>Ferry fares rise</i:caption>",
            ]
        )
    )
    body = (
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
        ' xmlns:n="http://www.google.com/schemas/sitemap-news/0.9"'
        ' xmlns:i="http://www.google.com/schemas/sitemap-image/1.1">'
        f"<url>{images}<loc>\n {SITE}/a\n</loc><lastmod>2024-03-09T00:00:00Z</lastmod><n:news>"
        "<n:publication_date>2024-03-05T12:00:00Z</n:publication_date><n:title>Ferry fares rise</n:title>"
        "</n:news></url></urlset>"
    )
    photo = Photo(f"{SITE}/0.jpg", "Gulls follow the ferry.", "Ada Wren")
    link = Link(f"{SITE}/a", "article", SINCE, datetime(2024, 3, 9, tzinfo=UTC), (photo,))
    assert read(pack(body.encode())) == ("sitemap", [link])


def test_lastmod_filters_but_is_no_publication_date():
    days = ["2024-03-04", "2024-03-05T11:00:00Z", "2024-03-05", "2024-03-06", ""]
    _, links = read(sitemap(*((f"{SITE}/{n}", day) for n, day in enumerate(days))), since=SINCE)
    assert [(link.url[-1], link.published) for link in links] == [("2", None), ("3", None), ("4", None)]


@pytest.mark.parametrize(
    ("path", "index", "is_kept"),
    [
        ("/2024/03/04/late-in-the-west", False, False),
        ("/2024/03/05/a", False, True),
        ("/2024/feb/28/a", False, False),
        ("/2024/03/a", False, True),
        ("/looking-back-at-2019-05-01", False, True),
        ("/sitemap-2024-02.xml", True, False),
        ("/sitemap-2024-03.xml", True, True),
        ("/sitemap.xml?yyyy=2023&mm=12&dd=31", True, False),
        ("/sitemap-2019.xml", True, True),
        ("/sitemap-2001-1000.xml", True, True),
    ],
)
def test_a_date_in_the_url_filters_whatever_lastmod_says(path, index, is_kept):
    kind, links = read(sitemap((SITE + path, "2024-06-01"), index=index), since=SINCE)
    assert kind == ("index" if index else "sitemap")
    assert [link.kind for link in links] == ["listing" if index else "article"] * is_kept


def test_a_text_sitemap():
    body = f"\ufeff\r\n{SITE}/a\r\n\r\n# a note\r\n {SITE}/more.xml\r\nnot a link\r\n{SITE}/b"
    expected = [Link(f"{SITE}/a"), Link(f"{SITE}/more.xml", "listing"), Link(f"{SITE}/b")]
    assert read(gzip.compress(body.encode())) == ("sitemap", expected)


def test_robots_txt_lists_its_sitemaps_once():
    body = f"User-agent: *\nDisallow: /x\n# Sitemap: /old\nSITEMAP: {SITE}/a\nsitemap:/b\nSitemap: {SITE}/a"
    assert read(body) == ("index", [Link(f"{SITE}/a", "listing"), Link(f"{SITE}/b", "listing")])


def test_real_sitemaps(shared):
    _, links = read((shared / "feeds" / "hebdenbridgetimes-image-sitemap.xml").read_bytes())
    assert len(links) == 74
    assert sum(len(link.photos) for link in links) >= 60
    _, links = read((shared / "feeds" / "shinpaideshou-news-sitemap.xml").read_bytes())
    assert [bool(link.published) for link in links] == [True] * 3


def test_a_sitemap_of_many_pieces_is_read_whole_without_its_comments():
    urls = [f"{SITE}/story?id={n}&part=1" for n in range(3000)]
    entries = "".join(f"<url><loc>{url.replace('&', '&amp;')}</loc></url>" for url in urls)
    _, links = read(f"<urlset><!-- <url><loc>/old</loc></url> -->{entries}</urlset>")
    assert [link.url for link in links] == urls
