from datetime import UTC, datetime
from html import escape

import pytest

from cutline.crawler.discovery import discover
from cutline.crawler.extraction import Photo
from tests.crawler.site import feed

URL = "https://quay.example/feeds/news"
STORY = "https://quay.example/story"
CAPTION = "A pilot climbs aboard the ferry at dawn."
IMAGE = "https://cdn.example/pilot.jpg"


def links(text, **options):
    return list(discover(text.encode(), URL, **options).links)


def photos(item):
    (link,) = links(feed((STORY, item)))
    return link.photos


def atom(*entries, attributes=""):
    body = "".join(f"<entry>{entry}</entry>" for entry in entries)
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {attributes}>{body}</feed>'


def test_rss_keeps_the_offset_of_its_dates():
    found = discover(feed((STORY, "<pubDate>Tue, 05 Mar 2024 09:30:00 +0100</pubDate>")).encode(), URL)
    (link,) = found.links
    assert (found.kind, link.url, link.kind) == ("feed", STORY, "article")
    assert link.published.isoformat() == "2024-03-05T09:30:00+01:00"


def test_rdf():
    (link,) = links(
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"'
        f' xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><link>{URL}</link></channel>'
        f"<item><link>{STORY}</link><dc:date>2024-03-05T08:00:00Z</dc:date></item></rdf:RDF>"
    )
    assert (link.url, link.published) == (STORY, datetime(2024, 3, 5, 8, tzinfo=UTC))


def test_atom_takes_the_alternate_link_and_updated_is_not_published():
    entry = (
        '<link rel="replies" href="talk"/><link href="story"/><updated>2024-03-05T08:00:00Z</updated>'
        '<source><link href="https://other.example/"/><published>2001-01-01T00:00:00Z</published></source>'
    )
    (link,) = links(atom(entry, attributes='xml:base="/world/"'))
    assert (link.url, link.published) == ("https://quay.example/world/story", None)
    assert link.modified == datetime(2024, 3, 5, 8, tzinfo=UTC)


def test_only_web_links_are_given():
    found = discover(
        feed(
            ("", f"<guid>{STORY}</guid>"),
            ("", f'<guid isPermaLink="false">{STORY}/2</guid>'),
            "file:///notes.txt",
            "javascript:void(0)",
            "http://[broken",
        ).encode(),
        URL,
    )
    assert [link.url for link in found.links] == [STORY]
    assert found.dropped == {"no-link": 4}


def test_since_leaves_out_only_what_is_certainly_older():
    dates = ["Mon, 04 Mar 2024 23:59:00 GMT", "Tue, 05 Mar 2024 00:00:00 GMT", "", "March", "2031-01-01"]
    body = feed(*((f"{STORY}{n}", f"<pubDate>{date}</pubDate>") for n, date in enumerate(dates)))
    found = discover(body.encode(), URL, since=datetime(2024, 3, 5), now=datetime(2024, 4, 1))
    assert [(link.url[-1], bool(link.published)) for link in found.links] == [
        ("1", True),
        ("2", False),
        ("3", False),
        ("4", False),
    ]
    assert found.dropped == {"before-since": 1}


@pytest.mark.parametrize(("since", "follows"), [(None, False), ("2024-03-01", True), ("2024-03-09", False)])
def test_the_next_page_is_followed_until_since_is_passed(since, follows):
    body = atom(f'<link href="{STORY}"/><published>2024-03-05T08:00:00Z</published>')
    body = body.replace("<entry>", '<link rel="next" href="?page=2"/><entry>')
    found = links(body, since=since and datetime.fromisoformat(since))
    assert [link.url for link in found if link.kind == "listing"] == [f"{URL}?page=2"] * follows


DESCRIPTION = f"<media:description>{CAPTION}</media:description>"
CREDIT = "<media:credit>Photograph: Ada Wren</media:credit>"
SMALL = '<media:content url="https://cdn.example/small.jpg" width="140"'


@pytest.mark.parametrize(
    "item",
    [
        f'<media:content url="{IMAGE}">{DESCRIPTION}{CREDIT}</media:content>',
        f'<media:content url="{IMAGE}" medium="image"/>{DESCRIPTION}{CREDIT}',
        f"{CREDIT}<media:group>{SMALL}/>"
        f'<media:content url="{IMAGE}" width="900"/>{DESCRIPTION}</media:group>',
        f'{SMALL}>{DESCRIPTION}</media:content><media:content url="{IMAGE}" width="900">{DESCRIPTION}'
        f"</media:content>{CREDIT}",
        f'<media:thumbnail url="{IMAGE}"/>{DESCRIPTION}{CREDIT}',
        f'<enclosure url="{IMAGE}"><![CDATA[{CAPTION} (Photo: Ada Wren)]]></enclosure>',
        f'<media:content url="{IMAGE}">{CREDIT}<media:description type="html">'
        f"{escape('<p>A pilot climbs aboard</p><p>the <b>ferry</b>&nbsp;at dawn.</p>')}"
        "</media:description></media:content>",
        f'<m:content xmlns:m="http://search.yahoo.com/mrss" url="{IMAGE}">{DESCRIPTION}{CREDIT}</m:content>',
        f'<description><![CDATA[<figure><img src="{IMAGE}"><figcaption>{CAPTION} (Photo: Ada Wren)'
        "</figcaption></figure><p>The story.</p>]]></description>",
    ],
)
def test_captions(item):
    assert photos(item) == (Photo(IMAGE, CAPTION, "Ada Wren"),)


def test_each_photo_of_a_gallery_keeps_its_own_caption():
    item = "".join(
        f'<media:content url="/{n}.jpg">'
        f"<media:description>Boat {n} ties up.</media:description></media:content>"
        for n in range(3)
    )
    assert photos(item) == tuple(
        Photo(f"https://quay.example/{n}.jpg", f"Boat {n} ties up.") for n in range(3)
    )


def test_a_figure_in_xhtml_content():
    (link,) = links(
        atom(
            f'<link href="{STORY}"/><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">'
            f'<figure><img src="pilot.jpg"/><figcaption>{CAPTION}</figcaption></figure></div></content>'
        )
    )
    assert link.photos == (Photo("https://quay.example/pilot.jpg", CAPTION),)


CONTENT = f'<media:content url="{IMAGE}"/>'


@pytest.mark.parametrize(
    "item",
    [
        f"<title>{CAPTION.upper()}</title>{CONTENT}{DESCRIPTION}",
        f"<description>&lt;p&gt;{CAPTION} More follows.&lt;/p&gt;</description>{CONTENT}{DESCRIPTION}",
        f"<description>{CAPTION}</description>{CONTENT}",
        f"{CONTENT}<media:title>{CAPTION}</media:title>{CREDIT}",
        f"{CONTENT}<media:description>Photo: Ada Wren</media:description>",
        f"{CONTENT}<media:description>IMG_2041.jpg</media:description>",
        f'<media:content url="/film.mp4"/><media:thumbnail url="{IMAGE}"/>{DESCRIPTION}',
        f'<enclosure url="/talk" type="audio/mpeg"/>{CONTENT}{DESCRIPTION}',
        f'<media:content url="file:///pilot.jpg"/>{DESCRIPTION}',
        f'<description><![CDATA[<img src="{IMAGE}" alt="{CAPTION}"><p>The story.</p>]]></description>',
    ],
)
def test_what_is_not_a_caption(item):
    assert photos(item) == ()


def test_every_real_feed_gives_its_dated_articles(shared):
    paths = [path for path in (shared / "feeds").iterdir() if path.suffix in (".rss", ".atom")]
    captions = 0
    for path in paths:
        body = path.read_bytes()
        found = list(discover(body, URL).links)
        assert len(found) == body.count(b"</item>") + body.count(b"</entry>"), path.name
        assert all(link.published for link in found), path.name
        captions += sum(len(link.photos) for link in found)
    assert len(paths) == 20
    assert captions >= 75


def test_each_xml_base_is_relative_to_the_one_around_it():
    figure = '<figure><img src="a.jpg"><figcaption>A ferry at dawn.</figcaption></figure>'
    body = (
        '<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/news/"><entry xml:base="coast/">'
        f'<link xml:base="2024/" href="ferry"/><content xml:base="../img/"><![CDATA[{figure}]]></content>'
        "</entry></feed>"
    )
    (link,) = discover(body.encode(), "https://quay.example/feed").links
    assert link.url == "https://quay.example/news/coast/2024/ferry"
    assert link.photos[0].image_url == "https://quay.example/news/img/a.jpg"


@pytest.mark.parametrize(
    ("head", "path"),
    [
        ('<link rel="next" href="/older"/>', "/older"),
        ("<generator>https://wordpress.org/?v=6.4</generator>", "/feed?paged=3"),
        ("", ""),
    ],
)
def test_the_next_page_is_known_without_being_followed(head, path):
    body = f"<rss><channel>{head}<item><link>/a</link></item></channel></rss>"
    found = discover(body.encode(), "https://quay.example/feed?paged=2")
    assert [link.kind for link in found.links] == ["article"]
    assert found.next_page.removeprefix("https://quay.example") == path
