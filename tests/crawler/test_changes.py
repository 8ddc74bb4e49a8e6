"""Pages are kept, failures that pass are retried, and changes are seen."""

import gzip
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from cutline.crawler import crawl, fetch_wanted
from cutline.dataset import Archive
from cutline.dataset.archive.articles import stored_page
from cutline.dataset.archive.queue import enqueue_page
from tests.crawler.site import PROSE, Reply, Site, article, caption, feed, redirect, sitemap
from tests.crawler.support import configure, run, stored_files, wait_until
from tests.support import photo_bytes

WALL = (
    "<html><body><h1>Your privacy choices</h1><p>We use cookies.</p>"
    "<form><button>Accept</button></form></body></html>"
)


def current(workspace, name="caption"):
    with Archive(workspace) as archive:
        return sorted(archive.photos()[name])


def listed_on(site, day, number=1):
    site["/feed"] = feed((site.url(f"/news/{number}"), f"<pubDate>2024-03-{day:02}T10:00:00Z</pubDate>"))
    return site.url("/feed")


def with_selectors(workspace, url, line=""):
    (workspace / "cutline.toml").write_text(f'[crawl]\ndelay = 0\n[[sources]]\nurl = "{url}"\n{line}')


@pytest.mark.parametrize("keep", [True, False])
def test_the_page_is_kept_with_its_facts(tmp_path, site, keep):
    configure(tmp_path, keep_pages=keep)
    site["/feed"] = feed(site.story(1, head='<link rel="canonical" href="/one">'))
    run(tmp_path, site.url("/feed"))
    with Archive(tmp_path) as archive:
        stored = stored_page(archive, site.url("/news/1"))
        facts = archive.db.execute("SELECT headline, language, canonical_url FROM articles").fetchall()
    assert facts == [("Harbour news", "en", site.url("/one"))]
    assert (stored and stored.body.decode()) == (site.routes["/news/1"] if keep else None)


@pytest.mark.parametrize("reread", [True, False])
def test_a_new_selector_reaches_the_past_and_fetches_only_new_photos(tmp_path, site, reread):
    url = site.stories([1, 2, 3])
    site["/photos/3.jpg"], site["/more.jpg"] = Reply(status=404), photo_bytes(9)
    odd = '<div class="odd"><img src="/more.jpg" width="900" height="600"><b>Gulls over a trawler.</b></div>'
    site["/news/2"] = article().replace("</article>", f"{odd}</article>")
    with_selectors(tmp_path, url, 'selectors.exclude = ".odd"')
    assert crawl(tmp_path).photos == 1
    with_selectors(tmp_path, url, 'selectors.photo = ".odd, figure"\nselectors.caption = "b, figcaption"')
    site.hits.clear()
    assert crawl(tmp_path, reread=reread).photos == 1
    assert current(tmp_path) == [caption(1), "Gulls over a trawler."]
    assert [path for path in site.paths() if "." not in path or "jpg" in path] == ["/feed"] * (not reread) + [
        "/more.jpg"
    ]
    with_selectors(tmp_path, url, 'selectors.exclude = "figure, .odd"')
    crawl(tmp_path, reread=reread)
    assert current(tmp_path) == []


def test_rereading_keeps_what_the_feed_said(tmp_path, site):
    site.story(1, published=None)
    site["/extra.jpg"] = photo_bytes(9)
    media = f'<media:content url="{site.url("/extra.jpg")}" medium="image"><media:description>A gull flies.'
    more = f"<pubDate>2024-01-01T10:00:00Z</pubDate>{media}</media:description></media:content>"
    site["/feed"] = feed((site.url("/news/1"), more))
    run(tmp_path, site.url("/feed"))
    before = current(tmp_path, "row")
    site.hits.clear()
    assert (crawl(tmp_path, reread=True).sources[0].articles, site.hits) == (1, [])
    assert current(tmp_path, "row") == before and len(before) == 2


@pytest.mark.parametrize(
    "answer",
    [
        WALL,
        redirect("/wall"),
        Reply(status=403),
        Reply(status=401),
        Reply(status=418),
        redirect("/news/1"),
        Reply('<script src="//ct.captcha-delivery.com/c.js"></script>', status=401),
        Reply(status=405, headers={"x-amzn-waf-action": "captcha"}),
        redirect("/"),
        "<html><body><p>Verið velkomin aftur á morgun.</p></body></html>",
    ],
    ids=["wall", "redirect", "403", "plain-401", "418", "loop", "401", "405", "home", "unknown-notice"],
)
def test_what_stands_in_for_an_article_is_neither_final_nor_kept(tmp_path, site, answer):
    url = site.stories([1, 2])
    real, site["/wall"], site["/news/1"] = site.routes["/news/1"], WALL, answer
    site["/"], site["/photos/2.jpg"] = WALL, [Reply(status=401), photo_bytes(2)]
    assert run(tmp_path, url).waiting == 2
    with Archive(tmp_path) as archive:
        assert not stored_page(archive, site.url("/news/1"))
    site["/news/1"] = real
    assert run(tmp_path, url).photos == 2


@pytest.mark.parametrize("picture", ["", "/notice.jpg"])
@pytest.mark.parametrize("is_redirect", [False, True])
def test_one_page_for_several_articles_is_a_wall_in_any_language(tmp_path, site, picture, is_redirect):
    url, articles = site.stories(range(5)), dict(site.routes)
    figure = (
        f'<figure><img src="{picture}"><figcaption>Fólk að störfum á ritstjórninni.</figcaption></figure>'
    )
    site["/notice"], site["/notice.jpg"] = f"<h1>Lokað í dag</h1>{picture and figure}", photo_bytes(99)
    for number in range(5):
        site[f"/news/{number}"] = redirect("/notice") if is_redirect else site.routes["/notice"]
    for _ in range(3):
        report = run(tmp_path, url)
        assert (report.photos, report.waiting, current(tmp_path)) == (0, 5, [])
    site.routes.update(articles)
    assert run(tmp_path, url).waiting == 0
    assert current(tmp_path) == [caption(number) for number in range(5)]


DATED = '<meta property="og:type" content="article"><meta name="date" content="2024-03-05">'
NOTICE = '<figure><img src="/notice.jpg"><figcaption>Fólk að störfum á ritstjórninni.</figcaption></figure>'


@pytest.mark.parametrize("is_redirect", [False, True])
@pytest.mark.parametrize(
    ("wall", "count"),
    [
        (f"<h1>Lokað í dag</h1>{NOTICE}", 1),
        (f"<h1>Lokað í dag</h1>{NOTICE}", 2),
        (f'{DATED}<meta property="og:title" content="Harbour news"><h1>Lokað í dag</h1>{NOTICE}', 1),
        (f"{DATED}<h1>Your privacy</h1>{NOTICE}<button>Agree</button>", 1),
        (f"{DATED}<h1>Lokað í dag</h1>{NOTICE}{PROSE}", 4),
        (f"{DATED}<h1>Lokað í dag</h1>", 2),
    ],
    ids=["one", "two", "other-headline", "known-words", "repeated", "no-picture"],
)
def test_a_wall_that_passes_for_an_article_gives_way_to_it(tmp_path, site, wall, count, is_redirect):
    url, articles = site.stories(range(count)), dict(site.routes)
    site["/notice"], site["/notice.jpg"] = wall, photo_bytes(99)
    site.routes |= {f"/news/{n}": redirect("/notice") if is_redirect else wall for n in range(count)}
    run(tmp_path, url), run(tmp_path, url)
    site.routes.update(articles)
    run(tmp_path, url)
    assert current(tmp_path) == [caption(number) for number in range(count)]


@pytest.mark.parametrize(("count", "readings"), [(1, [1, 1, 1, 0, 1, 0, 1, 0]), (3, [3] + [0] * 7)])
def test_a_plain_article_is_kept_and_read_again_only_where_it_is_unusual(tmp_path, site, count, readings):
    url, start, seen = site.stories(range(count)), datetime(2024, 3, 6, tzinfo=UTC), []
    for n in range(count):
        site[f"/news/{n}"] = (
            f'<figure><img src="/photos/{n}.jpg"><figcaption>{caption(n)}</figcaption></figure>'
        )
    for day in (0, 0.1, 0.2, 0.3, 2, 3, 10, 25):
        with time_machine.travel(start + timedelta(day)):
            seen.append(run(tmp_path, url).articles)
    assert seen == readings and current(tmp_path) == [caption(n) for n in range(count)]


@pytest.mark.parametrize("alias", ["/news/1/index.html", "/coast/1", "/print?id=1", "/short"])
def test_an_article_at_two_addresses_is_not_taken_for_a_wall(tmp_path, site, alias):
    site["/feed"] = feed(site.story(1, head='<link rel="canonical" href="/news/1">'), site.url(alias))
    site[alias] = redirect("/news/1") if alias == "/short" else site.routes["/news/1"]
    assert run(tmp_path, site.url("/feed")).photos
    assert run(tmp_path, site.url("/feed")).articles == 0


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("x-gzip", gzip.compress),
        ("gzip", lambda body: gzip.compress(body) + b"\n<!-- cached -->"),
        ("gzip", lambda body: gzip.compress(body[:99]) + gzip.compress(body[99:])),
        ("gzip, gzip", lambda body: gzip.compress(gzip.compress(body))),
    ],
    ids=["x-gzip", "trailer", "members", "twice"],
)
def test_gzip_as_servers_send_it(tmp_path, site, encoding, pack):
    url = site.stories([1])
    for path, body in site.routes.items():
        site[path] = Reply(
            pack(body.encode() if isinstance(body, str) else body), headers={"Content-Encoding": encoding}
        )
    assert run(tmp_path, url).photos == 1
    assert [path.read_bytes() for path in stored_files(tmp_path)] == [photo_bytes(1)]


def test_a_photo_that_format_1_dropped_is_retried_through_its_article(tmp_path, site):
    url = site.stories(range(6))
    site["/news/1"] = article(("/photos/1.jpg", caption(1)), ("/second.jpg", caption(9)))
    site["/photos/4.jpg"], site["/second.jpg"] = ([Reply(status=404), photo_bytes(n)] for n in (4, 9))
    assert run(tmp_path, url).photos == 5
    with Archive(tmp_path) as archive:  # all that format 1 lacked
        archive.run("UPDATE urls SET payload = '{}' WHERE state = 'dropped'")
        archive.run("DELETE FROM articles")
    report = run(tmp_path, url, retry="http-404")
    assert (report.photos, report.waiting, len(current(tmp_path))) == (2, 0, 7)


def test_a_lasting_refusal_is_asked_for_less_and_less(tmp_path, site):
    url = site.stories([1])
    site["/news/1"] = Reply(status=403)
    assert [run(tmp_path, url).waiting for _ in range(7)] == [1] * 7
    assert len(site.paths("/news")) == 5
    run(tmp_path, url, retry="http-4xx")
    assert len(site.paths("/news")) == 6


def test_an_expired_photo_url_sends_the_crawl_back_to_its_article(tmp_path, site):
    url = site.stories([1, 2])
    site["/news/1"] = [
        article(*((f"/photos/{n}.jpg?expires={when}&sig=x{when}", caption(n)) for n in (1, 2)))
        for when in (1, 2)
    ]
    site["/feed"], site["/photos/2.jpg?expires=1&sig=x1"] = (
        feed(site.url("/news/1")),
        lambda handler: wait_until(lambda: current(tmp_path)) or Reply(status=403),
    )
    report = run(tmp_path, url)
    assert (current(tmp_path), report.waiting) == ([caption(1), caption(2)], 0)
    assert len(site.paths("/photos/1")) == 1


def test_a_change_of_allow_and_retry_queue_drops_again(tmp_path, site):
    with Site("127.0.0.2") as inner:
        url, inner["/a.jpg"] = site.stories([1, 2]), photo_bytes(1)
        site["/news/1"] = article((inner.url("/a.jpg"), caption(1)))
        site["/photos/2.jpg"] = [Reply(status=404), photo_bytes(2)]
        assert run(tmp_path, url).drops == {"non-public-address": 1, "http-404": 1}
        configure(tmp_path, allow=["127.0.0.2"])
        assert run(tmp_path, url).photos == 1
    assert crawl(tmp_path, retry="http-404", delay=0).photos == 1


@pytest.mark.parametrize("path", ["/feed", "/robots.txt"])
def test_a_source_is_asked_again_in_the_same_run(tmp_path, site, path):
    url = site.stories([1])
    site[path] = [Reply(status=502), site.routes.get(path, "")]
    report = run(tmp_path, url)
    assert (report.photos, report.failure, report.drops) == (1, "", {})


def test_a_later_date_brings_a_corrected_caption_and_a_swapped_photo(tmp_path, site):
    site.story(1)
    run(tmp_path, listed_on(site, 5))
    site["/news/1"] = article(("/photos/1.jpg", caption(2)))
    site.routes["/feed"] += " "
    run(tmp_path, site.url("/feed"))
    assert current(tmp_path) == [caption(1)]
    run(tmp_path, listed_on(site, 6))
    assert current(tmp_path) == [caption(2)]
    for day, path in ((7, "/photos/1.jpg"), (8, "/other.jpg")):
        before, site[path], site["/news/1"] = (
            current(tmp_path, "sha256"),
            photo_bytes(day),
            article((path, caption(2))),
        )
        run(tmp_path, listed_on(site, day))
        assert current(tmp_path) == [caption(2)] and current(tmp_path, "sha256") != before


def test_a_wall_in_unknown_words_corrects_no_caption(tmp_path, site):
    site.story(1)
    run(tmp_path, listed_on(site, 5))
    notice = (
        '<h1>Lokað í dag</h1><figure><img src="/a.jpg"><figcaption>Fólk að störfum.</figcaption></figure>'
    )
    site["/news/1"] = [notice, article(("/photos/1.jpg", caption(2)))]
    assert run(tmp_path, listed_on(site, 6)).drops == {"stand-in-page": 1}
    assert current(tmp_path) == [caption(1)]
    run(tmp_path, site.url("/feed"))
    assert current(tmp_path) == [caption(2)]


def test_a_caption_that_still_waits_for_its_photo_is_corrected_too(tmp_path, site):
    site.story(1)
    site["/photos/1.jpg"] = [Reply(status=500), photo_bytes(1)]
    run(tmp_path, listed_on(site, 5))
    site["/news/1"] = article(("/photos/1.jpg", caption(2)))
    assert run(tmp_path, listed_on(site, 6)).waiting == 0
    assert current(tmp_path) == [caption(2)]


def test_naming_an_article_reads_it_again_for_its_own_source(tmp_path, site):
    run(tmp_path, url := site.stories([1]))
    site["/news/1"] = article(("/photos/1.jpg", caption(2)))
    assert run(tmp_path, site.url("/news/1")).photos == 1
    assert (current(tmp_path), current(tmp_path, "source")) == ([caption(2)], [url])


def test_a_sitemap_that_stamps_every_entry_with_the_present_causes_no_rereading(tmp_path, site):
    urls = [site.story(number) for number in range(20)]
    for day in ("2024-03-05T10:00:00Z", "2024-03-06T10:00:00Z"):
        site["/map"] = sitemap(*((url, day) for url in urls))
        run(tmp_path, site.url("/map"))
    assert len(site.paths("/news")) == 20


def test_a_live_blog_keeps_its_older_posts_each_with_its_own_day(tmp_path, site):
    site.stories(range(5, 9))
    for day in (6, 8):
        posts = "".join(
            f'<article class="post"><time datetime="2024-03-0{n}T09:00:00Z">09:00</time><h2>Update</h2>'
            f'<p>Ships wait outside the port.</p><figure><img src="/photos/{n}.jpg" width="640" height="480">'
            f"<figcaption>{caption(n)}</figcaption></figure></article>"
            for n in (day, day - 1)
        )
        site["/news/1"] = article().replace("</h1>", f"</h1>{posts}")
        run(tmp_path, listed_on(site, day))
    assert [time.day for time in current(tmp_path, "published")] == [5, 6, 7, 8]


def test_a_gallery_is_followed_through_a_refresh_to_its_last_page(tmp_path, site):
    site.stories([1, 2])
    site["/go"] = '<html><head><meta http-equiv="refresh" content="0;url=/hop"></head></html>'
    site["/hop"] = Reply("<html><body>Moved</body></html>", headers={"Refresh": "0; url=/pictures"})
    site["/pictures"] = article(("/photos/1.jpg", caption(1)), head='<link rel="next" href="/pictures/2">')
    site["/pictures/2"] = article(("/photos/2.jpg", caption(2)), published=None)
    site["/feed"] = feed(site.url("/go"))
    assert run(tmp_path, site.url("/feed")).photos == 2
    assert [time.day for time in current(tmp_path, "published")] == [5, 5]


def test_a_child_sitemap_is_told_by_its_content_and_read_in_later_runs(tmp_path, site):
    site["/top"] = sitemap(site.url("/child"), site.url("/story-12345.xml"))
    site["/story-12345.xml"] = site.routes[site.story(9).removeprefix(site.origin)]
    for number in (1, 2):
        site["/child"] = sitemap(site.story(number))
        assert not run(tmp_path, site.url("/top")).drops
    assert current(tmp_path) == [caption(1), caption(2), caption(9)]
    assert len(site.paths("/story")) == 1


def test_a_page_that_is_wanted_for_its_text_gives_no_photos(tmp_path, site):
    with Archive(tmp_path, create=True) as archive:
        enqueue_page(archive, "release", site.story(1))
        enqueue_page(archive, "release", site.story(2, head='<meta name="robots" content="noai">'))
    assert fetch_wanted(tmp_path, delay=0, allow=[site.origin]).drops == {"noai": 1}
    crawl(tmp_path, reread=True)
    with Archive(tmp_path) as archive:
        assert [bool(stored_page(archive, site.url(f"/news/{n}"))) for n in (1, 2)] == [True, False]
    assert not site.paths("/photos")
