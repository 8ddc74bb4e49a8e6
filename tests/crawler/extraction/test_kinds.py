"""The kinds of markup that mislead an extractor, each with the right answer."""

import json

import pytest

from cutline.crawler.extraction import extract

URL = "https://news.example/coast/harbour-reopens"
PROSE = "<p>The harbour reopened on Monday after a winter of repairs to the quay and the old lock.</p>" * 4
A, B = "A ferry leaves the harbour at dawn.", "Gulls follow a trawler past the lighthouse."
IMG, OTHER = '<img src="/a.jpg" width="800">', '<img src="/b.jpg" width="800">'
SOURCE = "https://photos.example/varga/77"


def figure(caption=A, image=IMG):
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"


def photos(body, head=""):
    page = f"<head>{head}</head><article><h1>Harbour reopens</h1>{body}<div>{PROSE}</div></article>"
    return extract(page, URL).photos


def pairs(body, head=""):
    return [
        (photo.image_url.removeprefix("https://news.example"), photo.caption) for photo in photos(body, head)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Published: 5 March 2024",
        "Tue, 05 Mar 2024 10:00 AM",
        "By Ola Berg and Ines Varga",
        "By Ola Berg | March 5, 2024",
        '<a href="javascript:zoom()">Forstørr bildet</a>',
        "£18.99 at Chandlers",
        "(Archivfoto)",
        "Representational image",
    ],
)
def test_what_is_no_caption(text):
    assert pairs(figure(text)) == []


@pytest.mark.parametrize(
    "text",
    ["Tarnmouth, 5 March 2024", "By the quay in winter", "A ticket now costs $5.", "9/11 Memorial at dusk"],
)
def test_captions_that_look_like_those(text):
    assert pairs(figure(text)) == [("/a.jpg", text)]


@pytest.mark.parametrize(
    "body",
    [
        f'<div class="story-ads-off">{figure()}</div>',
        f'<div class="lead-video-or-still">{figure()}</div>',
        f'<div class="aspect-video">{figure()}</div>',
        f'<div class="layout-sidebar-left">{figure()}</div>',
        figure(image=f"<h3>Image</h3><ul><li>{IMG}</li></ul>"),
        figure(image=IMG + "<input>" * 20),
        figure(image=IMG + '<a href="#"><img src="/theme/lens.png" alt="Zoom"></a>'),
        figure(image='<img src="data:," data-tablet="/a.jpg">'),
        figure(image='<img src="/a.jpg" srcset="/north pier.jpg 1200w">'),
        f'<x-still sizes="big /a.jpg" caption="{A}"></x-still>',
        figure(f"<span>3/12</span> {A}"),
        figure(f"<span>Photo: Ines Varga</span> {A}"),
        figure("A ferry leaves the <span>… [+]</span> <span>harbour at dawn.</span>"),
        figure("A ferry leaves…", f'<img src="/a.jpg" title="{A}">'),
        figure(A[:20]) + figure(),
        figure(image='<img src="/7/thumb.jpg">') + figure(),
        figure(f'{A} Photo: <a href="{SOURCE}">Ines Varga</a>', f'<a href="{SOURCE}">{IMG}</a>'),
        f'<a href="{SOURCE}">{figure()}</a>',
        f'<a href="/?attachment_id=7">{figure()}</a>',
    ],
)
def test_one_photo_with_its_whole_caption(body):
    assert pairs(body) == [("/a.jpg", A)]


@pytest.mark.parametrize(
    "body",
    [
        f'<div class="video-wrapper">{figure()}</div>',
        f'<div class="story-video">{figure(image=IMG + "<i class=play-icon></i>")}</div>',
        f'<div class="story-ad">{figure(image=f"<a href={SOURCE}>{IMG}</a>")}</div>',
        f'<a href="/another-story">{figure()}</a>',
        f"<div>{IMG}<div>Coast desk, 5 March 2024</div></div>",
        figure(image='<img src="/">'),
    ],
)
def test_no_photo(body):
    assert pairs(body) == []


@pytest.mark.parametrize(
    "body",
    [
        f"<table><tr><td>{IMG}<td>{OTHER}<tr><td>{A}<td>{B}</table>",
        f"<div><div>{IMG}</div><div>{OTHER}</div></div><div><div>{A}</div><div>{B}</div></div>",
        f'<div>{IMG}{OTHER}</div><div><p class="caption">{A}</p><p class="caption">{B}</p></div>',
    ],
)
def test_a_row_of_captions_under_a_row_of_photos(body):
    assert pairs(body) == [("/a.jpg", A), ("/b.jpg", B)]


@pytest.mark.parametrize("urls", [("/day-w10.jpg", "/day-w11.jpg"), ("/get?q=1", "/get?q=2")])
def test_two_captions_are_two_photos_however_alike_their_urls(urls):
    expected = list(zip(urls, (A, B), strict=True))
    assert pairs("".join(figure(text, f'<img src="{url}">') for url, text in expected)) == expected


def test_text_that_was_encoded_twice():
    assert (
        photos(figure("Le café ouvre à l’aube.".encode().decode("cp1252")))[0].caption
        == "Le café ouvre à l’aube."
    )


def post(day, tag="article", heading="<h2>Update</h2>"):
    image = f'<img src="/{day}.jpg">'
    time = f'<time datetime="2024-03-{day}T09:00:00Z">09:00</time>'
    return f'<{tag} class="post">{time}{heading}{PROSE}{figure(f"The quay on day {day}.", image)}</{tag}>'


DAYS = range(10, 30)


@pytest.mark.parametrize(
    "page",
    [
        "<article><h1>Live</h1>" + "".join(map(post, DAYS)) + "</article>",
        f"<article><h1>Live</h1>{PROSE * 2}</article><div>" + "".join(map(post, DAYS)),
        "<h1>Live</h1><ol>" + "".join(post(day, "li") for day in DAYS),
        "<main>" + "".join(post(day, heading="<h1>Update</h1>") for day in DAYS),
        '<script type="application/ld+json">{"@type": "LiveBlogPosting"}</script><h1>Live</h1>'
        + "".join(post(day, heading=f'<h2><a href="/post/{day}">Update</a></h2>') for day in DAYS),
    ],
    ids=["nested", "after", "list", "each-h1", "permalinks"],
)
def test_a_live_blog_gives_every_photo_the_time_of_its_post(page):
    assert [photo.published.day for photo in extract(page, URL).photos] == list(DAYS)


@pytest.mark.parametrize(
    "markup",
    [
        '<div class="css-1x"><div><time datetime="{time}">09:00</time></div><div>{body}</div></div>',
        '<article data-timestamp="{time}"><span class="time">09:00</span>{body}</article>',
        '<div itemprop="liveBlogUpdate"><meta itemprop="datePublished" content="{time}">{body}</div>',
        '<section><span class="date">{day} March 2024, 09:00</span>{body}</section>',
        '<h3><time datetime="{time}">09:00</time></h3>{body}',
    ],
    ids=["unnamed", "attribute", "microdata", "text", "flat"],
)
def test_a_page_that_calls_itself_live_may_mark_its_posts_in_any_way(markup):
    bodies = {day: PROSE + figure(f"The quay on day {day}.", f'<img src="/{day}.jpg">') for day in DAYS}
    posts = [
        markup.format(day=day, time=f"2024-03-{day}T09:00:00Z", body=body) for day, body in bodies.items()
    ]
    page = extract(f"<main><h1>Storm, as it happened</h1><div>{''.join(posts)}</div></main>", URL)
    assert [photo.published.day for photo in page.photos] == list(DAYS)


def test_the_date_above_a_sites_logo_is_todays():
    masthead = '<div class="date">Monday, September 24, 2018</div><h1><a href="../index.html">Quay</a></h1>'
    assert extract(f"<div><div>{masthead}</div><div>{PROSE * 3}</div></div>", URL).published is None


def test_a_live_blogs_updates_in_json_ld():
    update = {"datePublished": "2024-03-09T09:00Z", "image": {"url": "/a.jpg"}}
    data = json.dumps({"@type": "LiveBlogPosting", "liveBlogUpdate": [update]})
    dated, other = photos(figure() + figure(B, OTHER), f'<script type="application/ld+json">{data}</script>')
    assert (dated.published.day, other.published) == (9, None)


def test_dated_teasers_are_no_posts():
    teasers = "".join(post(day, heading=f'<h2><a href="/story-{day}">More</a></h2>') for day in DAYS)
    page = extract(f"<article><h1>Harbour</h1>{figure()}{PROSE * 2}</article><div>{teasers}</div>", URL)
    assert [(photo.caption, photo.published) for photo in page.photos] == [(A, None)]


def test_the_collected_failing_pages(shared):
    paths = sorted((shared.parent / "cases" / "pages").glob("*.json"))
    assert paths
    for path in paths:
        expected = json.loads(path.read_text(encoding="utf-8"))
        page = extract(path.with_suffix(".html").read_bytes(), expected["url"])
        found = [
            {key: getattr(photo, key) for key in ("image_url", "caption", "credit")} for photo in page.photos
        ]
        assert (found, str(page.published.date())) == (expected["photos"], expected["published"]), path.name


def test_what_a_template_fills_in_is_no_caption():
    assert pairs(figure("Harbour reopens", '<img src="/a.jpg" alt="Harbour reopens">')) == []
    assert pairs(figure("Harbour Gazette"), '<meta property="og:site_name" content="Harbour Gazette">') == []
