"""Each signal as its specification writes it, and as sites do."""

import io

import pytest
from PIL import Image, PngImagePlugin

from cutline.crawler.optouts.directives import header_directives
from cutline.crawler.optouts.embedded import mining_refusal
from cutline.crawler.optouts.sites import RobotsTxt, SiteFile

MANAGED = """# As a condition of accessing this website ... ai-train: training or fine-tuning AI models.
User-Agent: *
Content-signal: search=yes,ai-train=no
Allow: /

User-agent: CCBot
User-agent: GPTBot/1.2
Disallow: /

License: https://quay.example/license.xml
User-agent: *
Disallow: /search
User-agent: ClaudeBot
Disallow: /search
"""
ALL = "User-agent: *\n"


def refusal(robots, path="/news/1"):
    return RobotsTxt(SiteFile(robots)).refusal(f"https://quay.example{path}")


@pytest.mark.parametrize(
    ("robots", "expected"),
    [
        (MANAGED, "content-signal"),
        (MANAGED + "User-agent: Cutline\nCrawl-delay: 2", "content-signal"),
        (MANAGED + "User-agent: Cutline\nContent-Signal: ai-train=yes", ""),
        ("Content-Signal: AI-Train = No # before any group", "content-signal"),
        (ALL + "Content-Signal: search=no, ai-input=no", ""),
        ("User-agent: GPTBot\nContent-Signal: ai-train=no\n" + ALL + "Allow: /", ""),
        (ALL + "Content-Usage: train-ai=n", "content-usage"),
        (ALL + "Content-Usage: bots=n", "content-usage"),
        (ALL + "Content-Usage: bots=n, train-ai=y;until=2030", ""),
        (ALL + "Content-Usage: train-ai=n\nContent-Usage: /news/\ttrain-ai=y", ""),
        (ALL + "Content-Usage: /*/1$ train-ai=n\nContent-Usage: train-ai=y", "content-usage"),
        (ALL + "Content-Usage: /news train-ai=n\nContent-Usage: /news train-ai=y", "content-usage"),
        (ALL + "Content-Usage: /sport/ train-ai=n\nContent-Usage: /\nContent-Usage:", ""),
        ("User-agent: Cutline/0.1.0\nDisallow: /\n" + ALL + "Allow: /", "robots-disallowed"),
        ("User-agent: Cutline/0.1.0 (news photo research crawler)\rDisallow: /", "robots-disallowed"),
        ("User-agent: cutline\nUser-agent: other\nSitemap: /map\nDisallow: /news", "robots-disallowed"),
        ("User-agent: Cutline\nAllow: /a\nUser-agent: CUTLINE/2\nDisallow: /news", "robots-disallowed"),
        ("User-agent: Cut\nAllow: /\n" + ALL + "Disallow: /", "robots-disallowed"),
        ("User-agent: Cutline-News\nDisallow: /", ""),
        ("User-agent: Cutline\nDisallow:\n" + ALL + "Disallow: /", ""),
        ("useragent *\nDissallow /news", "robots-disallowed"),
    ],
)
def test_robots_txt(robots, expected):
    assert refusal(robots) == expected


def test_what_robots_txt_says_to_others_is_noted_and_does_not_bind():
    notes = RobotsTxt(SiteFile(MANAGED)).notes()
    assert [(each.name, each.detail, each.binding) for each in notes] == [
        ("rsl", "https://quay.example/license.xml", False),
        ("robots:CCBot", "", False),
        ("robots:GPTBot", "", False),
    ]


def test_real_files_are_read_as_protego_reads_them(shared):
    from protego import Protego

    for path in (shared / "feeds").glob("robots-*.txt"):
        text = path.read_text()
        ours, theirs = RobotsTxt(SiteFile(text)), Protego.parse(text)
        urls = [f"https://a.example{word}" for word in text.split() if word.startswith("/")]
        assert [ours.allows(url) for url in urls] == [theirs.can_fetch(url, "Cutline") for url in urls]
        assert ours.sitemaps == list(theirs.sitemaps) and not all(map(ours.allows, urls))


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("TDM-Reservation", "1, 1", {"tdm-reserved"}),
        ("tdm-reservation", "0,1", {"tdm-reserved"}),
        ("tdm-reservation", "0, 10", set()),
        ("Content-Usage", "search=y, train-ai=n", {"content-usage"}),
        ("Content-Usage", "train-ai=y, search=n", set()),
        ("Content-Signal", "ai-train=no", {"content-signal"}),
        ("X-Robots-Tag", "Cutline/0.1.0: none", {"none"}),
        ("X-Robots-Tag", "Googlebot/2.1: none", set()),
        ("X-Robots-Tag", "max-image-preview: none", {"max-image-preview:none"}),
        ("Link", '</l.xml>; rel="license"; type="application/rsl+xml"', {"rsl"}),
    ],
)
def test_headers(name, value, expected):
    assert header_directives([(name, value)]) == expected


def packet(value, form='<rdf:Description plus:DataMining="{}"/>'):
    body = form.format(f"http://ns.useplus.org/ldf/vocab/DMI-{value}")
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF>{body}</rdf:RDF></x:xmpmeta>'.encode()


def saved(format, **options):
    Image.new("RGB", (64, 64)).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "kind",
    [
        "",
        "-AIMLTRAINING",
        "-GENAIMLTRAINING",
        "-EXCEPTSEARCHENGINEINDEXING",
        "-SEECONSTRAINT",
        "-SEEEMBEDDEDRIGHTSEXPR",
        "-SEELINKEDRIGHTSEXPR",
    ],
)
def test_each_prohibiting_value_of_data_mining(kind):
    assert mining_refusal(saved("JPEG", xmp=packet(f"PROHIBITED{kind}"))).detail.endswith(f"PROHIBITED{kind}")


@pytest.mark.parametrize(
    ("value", "is_refused"), [("PROHIBITED", True), ("ALLOWED", False), ("UNSPECIFIED", False)]
)
def test_data_mining_in_each_format_and_form(value, is_refused):
    element = packet(value, "<p:DataMining>\n {}</p:DataMining>")
    resource = packet(value, "<plus:DataMining rdf:resource='{}'/>")
    compressed, hexadecimal = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    compressed.add_itxt("XML:com.adobe.xmp", element.decode() + " " * 500, zip=True)
    hexadecimal.add_text("Raw profile type xmp", f"\nxmp\n {len(element)}\n{element.hex()}\n", zip=True)
    photos = [saved("WEBP", xmp=element), saved("AVIF", xmp=resource)]
    photos += [saved("PNG", pnginfo=info) for info in (compressed, hexadecimal)]
    assert [bool(mining_refusal(photo)) for photo in photos] == [is_refused] * 4
    assert not mining_refusal(photos[-1][:60])
