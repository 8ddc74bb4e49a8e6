import json
from pathlib import Path

import lxml.html
import pytest
from lxml import etree

from cutline.common.errors import CutlineError
from cutline.common.workspace import validated
from cutline.crawler.extraction import Photo, Selectors, extract
from tests.crawler.site import article, caption

URL = "https://news.example/coast/harbour"
PAGES = sorted((Path(__file__).parent / "pages").glob("*.html"))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_each_pattern_gives_its_expected_photos(path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    assert extract(path.read_bytes(), URL).photos == [Photo(**photo) for photo in expected]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_a_callers_tree_gives_the_same_and_is_left_unchanged(path):
    html = path.read_text(encoding="utf-8")
    root = lxml.html.fromstring(
        html.replace("<img ", "<!-- note --><img ").replace("</figc", "<!-- x --></figc")
    )
    before = etree.tostring(root)
    assert extract(root, URL) == extract(html, URL)
    assert etree.tostring(root) == before


ODD_PAGE = """
<h1>Harbour reopens</h1><b class="when">3 March 2024</b><time datetime="2024-01-01"></time>
<div class="related one"><a href="/other"><img src="/ferry.jpg"></a><h4>A ferry at dawn</h4><u>ines</u></div>
<div class="two"><figure><img src="/gulls.jpg"><figcaption>Gulls at dusk</figcaption></figure></div>
"""


def read(**selectors):
    page = extract(ODD_PAGE, URL, selectors=Selectors(**selectors))
    return [(photo.caption, photo.credit) for photo in page.photos], str(page.published.date())


def test_each_selector_replaces_one_rule():
    assert read() == ([("Gulls at dusk", "")], "2024-01-01")
    assert read(published="b.when") == ([("Gulls at dusk", "")], "2024-03-03")
    assert read(exclude=".two") == ([], "2024-01-01")
    assert read(photo=".one", caption="h4", credit="u") == ([("A ferry at dawn", "ines")], "2024-01-01")


@pytest.mark.parametrize("values", [{"caption": "p["}, {"photo": ""}, {"credit": "a|b"}, {"captions": "p"}])
def test_a_bad_selector_is_named(values):
    with pytest.raises(CutlineError, match=next(iter(values))):
        validated(Selectors, values, "selector")


@pytest.mark.parametrize(
    ("html", "credits"),
    [
        ('<figure><img src="/a.jpg" width="100"><figcaption>A ferry at dawn</figcaption></figure>', [""]),
        ('<figure><img src="/a.jpg" width="100"><figcaption>Ines Varga</figcaption></figure>', []),
        ('<figure><img src="/gray.jpg"><figcaption>Ada Gray on deck.</figcaption></figure>', [""]),
        ('<figure><img src="/gray.gif"><figcaption>Ada Gray on deck.</figcaption></figure>', []),
        ('<div><img src="/a.jpg"><div>A ferry leaves at dawn.</div></div>', [""]),
        ('<div><img src="/a.jpg"><div>Read <a href="/terms">this</a> before you sail.</div></div>', []),
        ('<figure><img src="/a.jpg"><figcaption>عبارة في الميناء (رويترز)</figcaption></figure>', ["رويترز"]),
    ],
)
def test_borderline_photos(html, credits):
    assert [photo.credit for photo in extract(f"<h1>Harbour</h1>{html}", URL).photos] == credits


@pytest.mark.parametrize(
    "paths", [("/lead.jpg?v=1", "/lead.jpg?v=2"), ("/1200x800/lead.jpg", "/900x600/lead.jpg")]
)
def test_urls_that_differ_only_by_version_or_size_are_told_apart_by_their_captions(paths):
    def count(*captions):
        return len(extract(article(*zip(paths, captions, strict=True)), "https://quay.example/news/1").photos)

    assert count(caption(1), "Pilots wait on the quay for the tide to turn.") == 2
    assert count(caption(1), caption(1)) == count(caption(1), caption(1)[:40] + "…") == 1
