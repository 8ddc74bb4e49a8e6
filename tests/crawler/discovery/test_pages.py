import gzip
import json
from datetime import datetime

import pytest

from cutline.common.errors import Rejected
from cutline.crawler.discovery import discover
from tests.crawler.site import PROSE, article

SITE = "https://www.quay.example"
NAVIGATION = (
    '<nav><a href="/">Home</a><a href="/sport">Sport</a><a href="/arts-books-and-film">Arts</a></nav>'
    '<footer><a href="/terms">Our terms of use</a></footer>'
)


def page(body, head=""):
    return f"<!doctype html><html><head>{head}</head><body>{NAVIGATION}{body}</body></html>".encode()


def teasers(count=8, day="2024-03-05"):
    return "".join(
        f'<article><a href="/harbour/{word}"><img src="/{n}.jpg"></a>'
        f'<h2><a href="/harbour/{word}">Tides</a></h2>'
        f'<time datetime="{day}"></time><p>{"The pilots had their say about the tides. " * 4}</p></article>'
        for n, word in enumerate("abcdefgh"[:count])
    )


def paths(found, kind="article"):
    return [link.url.removeprefix(SITE) for link in found.links if link.kind == kind]


@pytest.mark.parametrize(
    ("href", "text", "is_taken"),
    [
        ("/2024/03/05/tides", "More", True),
        ("/hafen/lotsen-streiten-ueber-gezeiten", "Mehr", True),
        ("/n/8812345.html", "", True),
        ("/index.php?id=77", "", True),
        ("/news/12.html", "Tides", True),
        ("/p/tides", "Лоцманы спорят о приливах", True),
        ("/p/tides", "水先案内人が潮の流れを議論", True),
        ("https://live.quay.example/tides", "Pilots argue about the tides", True),
        ("https://notquay.example/2024/03/05/tides", "Pilots argue about the tides", False),
        ("/tag/pilots-and-their-tides", "Pilots and their tides", False),
        ("/author/ada-wren-123456", "Ada Wren", False),
        ("/files/tide-tables-for-march.pdf", "Tide tables for March", False),
        ("/harbour/page/2", "Older", False),
        ("/harbour/2", "2", False),
        ("/2024/03/", "March", False),
        ("/weather", "Weather", False),
        ("mailto:desk@quay.example", "Write to the news desk", False),
    ],
)
def test_which_links_look_like_articles(href, text, is_taken):
    found = discover(page(f'<div><a href="{href}">{text}</a></div>'), SITE)
    assert paths(found) == [href] * is_taken


def test_a_home_page_gives_its_feeds_and_sitemaps_but_not_its_comments():
    head = (
        '<link rel="alternate" type="application/rss+xml" href="/feed"><link rel="sitemap" href="/map.xml">'
        '<link rel="alternate" type="application/rss+xml" href="/comments/feed/">'
        '<link rel="alternate" hreflang="de" href="/de/">'
    )
    found = discover(page("", head), f"{SITE}/en/")
    assert (found.kind, found.home, paths(found, "listing")) == ("section", True, ["/feed", "/map.xml"])


def test_a_feed_that_is_only_linked_is_found():
    assert paths(discover(page('<a href="/news.rss">RSS</a>'), SITE), "listing") == ["/news.rss"]


def test_a_section_that_calls_itself_an_article_is_still_a_section():
    found = discover(page(teasers(), '<meta property="og:type" content="article">'), f"{SITE}/harbour")
    assert (found.kind, found.home) == ("section", False)
    assert paths(found) == [f"/harbour/{word}" for word in "abcdefgh"]


def test_a_short_section_with_a_long_name_is_a_section():
    assert discover(page(teasers(2)), f"{SITE}/ships-and-the-sea").kind == "section"


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (article(("/a.jpg", "A ferry.")).replace("</body>", f"{teasers()}</body>").encode(), "/a"),
        (page(PROSE + teasers()), "/pilots-argue-about-tides"),
        (page('<figure><img src="/a.jpg"><figcaption>A ferry.</figcaption></figure>'), "/a"),
        (article(("/a.jpg", "A ferry.")).encode(), "/"),
        (article(("/a.jpg", "A ferry.")).replace("</body>", f"{teasers()}</body>").encode(), "/?p=12"),
    ],
)
def test_an_article_leads_nowhere(body, path):
    found = discover(body, SITE + path)
    assert (found.kind, list(found.links)) == ("article", [])


def test_since_filters_teasers_and_ends_the_paging():
    def read(day):
        body = page(teasers(day=day), '<link rel="next" href="/harbour?page=2">')
        return discover(body, f"{SITE}/harbour", since=datetime(2024, 3, 5))

    recent, old = list(read("2024-03-05").links), read("2024-03-04")
    assert [link.kind for link in recent] == ["article"] * 8 + ["listing"]
    assert not any(link.published for link in recent)
    assert (list(old.links), old.dropped) == ([], {"before-since": 8})


@pytest.mark.parametrize("body", [b"", b'<html><body><div id="app"></div><script src="/a.js"></script>'])
def test_an_empty_page_is_refused(body):
    with pytest.raises(Rejected, match="empty-page"):
        discover(body, f"{SITE}/harbour")


def test_real_articles_are_not_taken_for_sections(shared):
    for line in (shared / "pages" / "gold.jsonl").read_text().splitlines()[::4]:
        gold = json.loads(line)
        body = gzip.decompress((shared / "pages" / f"{gold['id']}.html.gz").read_bytes())
        assert discover(body, gold["url"]).kind == "article", gold["id"]


FIGURE = '<figure><img src="/a.jpg"><figcaption>A ferry.</figcaption></figure>'
RELATED = '<a href="/harbour/7">Pilots argue about the tides</a>'


@pytest.mark.parametrize("links", [RELATED, "".join(RELATED.replace("7", n) for n in "234567")])
def test_a_dated_photo_with_little_text_is_an_article_despite_its_links(links):
    body = page(f'<article><h1>Ferry</h1><time datetime="2024-03-05"></time>{FIGURE}{links}</article>')
    assert discover(body, f"{SITE}/ferry").kind == "article"


def test_a_section_with_a_photo_of_its_own_is_also_read_as_an_article():
    assert paths(discover(page(FIGURE + RELATED), f"{SITE}/ferry")) == ["/ferry", "/harbour/7"]
    teaser = f'<h1>Harbour</h1><div>{FIGURE}<time datetime="2024-03-05"></time>{RELATED}</div>'
    assert paths(discover(page(teaser), f"{SITE}/harbour")) == ["/harbour/7"]


@pytest.mark.parametrize("banner", ["", '<img src="/banner.png">'])
def test_a_page_of_nothing_but_plain_links_is_a_section(banner):
    links = '<a href="tides.html">Tides</a><a href="gulls.html">Gulls</a>'
    assert paths(discover(page(banner + links), f"{SITE}/sea/")) == ["/sea/tides.html", "/sea/gulls.html"]
    photo = '<p><img src="/a.jpg"></p><p><em>A ferry leaves at dawn.</em></p>'
    assert discover(page(photo + links), f"{SITE}/sea/").kind == "article"


@pytest.mark.parametrize("hosts", [("bücher.example", "xn--bcher-kva.example")[::step] for step in (1, -1)])
def test_a_host_is_one_site_in_unicode_and_in_punycode(hosts):
    body = f'<html><a href="https://{hosts[0]}/ferry-fares-rise-again">Fares</a>'.encode()
    assert len(list(discover(body, f"https://{hosts[1]}/", encoding="utf-8").links)) == 1
