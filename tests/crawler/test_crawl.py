import asyncio
from datetime import UTC, date, datetime

import pytest

from cutline.crawler import crawl, fetch_page
from cutline.dataset import Archive, CutlineError
from tests.crawler.site import Reply, article, caption, feed, redirect, sitemap
from tests.crawler.support import column, run, stored_files
from tests.support import cutline, photo_bytes


def media(url, text):
    description = f"<media:description>{text}</media:description>"
    return f'<media:content url="{url}" medium="image">{description}</media:content>'


def test_a_feed_leads_to_original_bytes_with_caption_and_times(tmp_path, site):
    report = run(tmp_path / "new", site.stories([1]))
    with Archive(tmp_path / "new") as archive:
        (photo,) = archive.photos().itertuples()
        assert archive.path(photo.sha256).read_bytes() == photo_bytes(1)
    assert (photo.caption, photo.page_url) == (caption(1), site.url("/news/1"))
    assert photo.published == datetime(2024, 3, 5, 8, 30, tzinfo=UTC) < photo.first_seen
    assert (report.kind, report.articles, report.photos, report.failure) == ("feed", 1, 1, "")


def test_later_crawls_fetch_only_what_is_new(tmp_path, site):
    run(tmp_path, site.stories([1, 2]))
    site.hits.clear()
    assert run(tmp_path, site.url("/feed")).photos == 0
    assert [(hit.path, hit.status) for hit in site.hits] == [
        ("/robots.txt", 404),
        ("/feed", 304),
        ("/.well-known/tdmrep.json", 404),
    ]
    assert run(tmp_path, site.stories([1, 2, 3])).photos == 1
    assert site.paths("/news") + site.paths("/photos") == ["/news/3", "/photos/3.jpg"]


def test_tracking_parameters_and_redirects_do_not_make_an_article_new(tmp_path, site):
    url = site.story(1)
    site["/short"] = redirect("/news/1?utm_medium=rss")
    for link in (f"{url}?utm_source=monday", f"{url}?fbclid=x#top", site.url("/short")):
        site["/feed"] = feed(link)
        run(tmp_path, site.url("/feed"))
    assert column(tmp_path, "page_url") == [url]
    assert (len(site.paths("/news")), len(site.paths("/photos"))) == (2, 1)


def test_an_article_as_source_is_fetched_once(tmp_path, site):
    (tmp_path / "cutline.toml").write_text(f'[[sources]]\nurl = "{site.story(1)}"')
    assert [crawl(tmp_path, delay=0).photos for _ in range(2)] == [1, 0]
    assert site.paths("/news") == ["/news/1"]


def test_a_redirected_source_keeps_its_name_and_resolves_links_where_it_landed(tmp_path, site, other):
    other.story(1)
    other["/feed"] = feed("/news/1")
    site["/old"] = redirect(other.url("/feed"), 301)
    assert run(tmp_path, site.url("/old")).photos == 1
    assert column(tmp_path, "source") == [site.url("/old")]


def test_a_home_page_leads_to_its_feed_and_the_sitemaps_of_robots_txt(tmp_path, site):
    site.stories([1, 2])
    site["/"] = '<html><head><link rel="alternate" type="application/rss+xml" href="/feed"></head></html>'
    site["/robots.txt"] = f"Sitemap: {site.url('/map')}"
    site["/map"] = sitemap(site.story(2), site.story(3))
    assert run(tmp_path, site.url()).photos == 3
    assert len(site.paths("/news")) == 3


def test_a_home_page_that_leads_nowhere_fails(tmp_path, site):
    site["/"] = "<html><body><div id='app'></div><script>start()</script></body></html>"
    report = run(tmp_path, site.url())
    assert report.failure.startswith("no-links") and not report.drops
    site["/sitemap.xml"] = sitemap(site.story(1))
    assert run(tmp_path, site.url()).photos == 1


def test_an_unchanged_index_still_leads_to_a_changed_sitemap(tmp_path, site):
    site["/index"] = sitemap(site.url("/map"), site.url("/index"), index=True)
    for number in (1, 2):
        site["/map"] = sitemap(site.story(number))
        assert run(tmp_path, site.url("/index")).photos == 1
    assert len(site.paths("/index")) == 2


def test_twenty_years_of_sitemaps_need_since(tmp_path, site):
    years = range(2005, 2025)
    for year in years:
        site[f"/map{year}"] = sitemap((site.story(year, published=f"{year}-06-01"), f"{year}-06-01"))
    site["/index"] = sitemap(*((site.url(f"/map{year}"), f"{year}-06-01") for year in years), index=True)
    report = run(tmp_path, site.url("/index"))
    assert (report.photos, report.left_out, min(site.paths("/map"))) == (12, 8, "/map2013")
    assert run(tmp_path, site.url("/index"), since=date(2007, 1, 1)).photos == 6


def test_since_filters_before_fetching_and_an_earlier_one_backfills(tmp_path, site):
    old, new = site.story(1, published="2024-01-10"), site.story(2, published="2024-03-10")
    site["/map"] = sitemap((old, "2024-01-10"), (new, "2024-03-10"), site.story(3, published="2024-01-20"))
    report = run(tmp_path, site.url("/map"), since="2024-02-01")
    assert (report.photos, report.waiting, report.drops) == (1, 0, {"before-since": 2})
    run(tmp_path, site.url("/map"), since="2024-02-01")
    assert sorted(site.paths("/news")) == ["/news/2", "/news/3"]
    assert run(tmp_path, site.url("/map"), since="2024-01-01").photos == 2


def test_a_feed_adds_its_date_and_its_other_photos_but_doubles_none(tmp_path, site):
    site["/photos/extra.jpg"] = photo_bytes(9)
    carried = media(site.url("/thumbs/77.jpg"), caption(1)[:40] + "...")
    carried += media(site.url("/photos/extra.jpg"), "Gulls follow a trawler into port.")
    when = "<pubDate>Mon, 01 Jan 2024 10:00:00 GMT</pubDate>"
    site["/feed"] = feed((site.story(1, published=None), carried + when), (site.story(2), when))
    run(tmp_path, site.url("/feed"))
    assert column(tmp_path, "caption") == [caption(1), caption(2), "Gulls follow a trawler into port."]
    assert column(tmp_path, "substr(published, 1, 10)") == ["2024-01-01", "2024-01-01", "2024-03-05"]


@pytest.mark.parametrize(("status", "photos"), [(401, 1), (402, 0), (403, 1), (404, 0)])
def test_a_feeds_photo_outlives_a_paywall_but_not_a_retraction(tmp_path, site, status, photos):
    site["/feed"] = feed((site.story(1), media(site.url("/photos/1.jpg"), caption(1))))
    site["/news/1"] = Reply(status=status)
    assert run(tmp_path, site.url("/feed")).photos == photos


def test_a_sitemap_cut_short_keeps_its_good_links_and_is_read_again(tmp_path, site):
    whole = sitemap(site.story(1), site.story(2))
    site["/map"] = [whole[: whole.index("/news/2")], whole]
    assert [run(tmp_path, site.url("/map")).photos for _ in range(2)] == [1, 1]


def test_the_same_bytes_are_stored_once_and_every_sighting_is_kept(tmp_path, site):
    url = site.stories(range(12))
    for number in range(10):
        site[f"/photos/{number}.jpg"] = photo_bytes(0)
    for number in (10, 11):
        site[f"/news/{number}"] = article(("/photos/0.jpg", caption(number)))
    assert run(tmp_path, url).photos == 12
    assert len(stored_files(tmp_path)) == len(site.paths("/photos/0.jpg")) == 1


def test_a_reused_url_is_not_trusted_to_give_yesterdays_photo(tmp_path, site):
    for number in (1, 2):
        url = site.stories([number])
        site[f"/news/{number}"] = article(("/lead.jpg", caption(number)))
        site["/lead.jpg"] = photo_bytes(number)
        run(tmp_path, url)
    assert len(set(column(tmp_path, "sha256"))) == 2


def test_max_articles_limits_a_source(tmp_path, site):
    report = run(tmp_path, site.stories(range(12)), max_articles=3)
    assert (report.photos, report.waiting, len(site.paths("/news"))) == (3, 9, 3)


def test_configured_sources_bring_their_selectors(tmp_path, site):
    url = site.stories([1, 2])
    site["/news/2"] = site.routes["/news/2"].replace("<figure>", '<figure class="second">')
    (tmp_path / "cutline.toml").write_text(f'[[sources]]\nurl = "{url}"\nselectors.exclude = ".second"')
    crawl(tmp_path, delay=0)
    assert column(tmp_path, "caption") == [caption(1)]


def test_it_runs_inside_an_event_loop(tmp_path, site):
    async def notebook():
        return run(tmp_path, site.stories([1]))

    assert asyncio.run(notebook()).photos == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no sources"),
        ({"urls": ["file:///etc/hostname"]}, "not an http or https URL"),
        ({"urls": ["http://127.0.0.1/"], "since": "March"}, "YYYY-MM-DD"),
        ({"urls": ["http://127.0.0.1/"], "delay": -1}, "delay"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(tmp_path, options, message):
    with pytest.raises(CutlineError, match=message):
        crawl(tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_fails_only_when_every_source_does(tmp_path, site):
    done = cutline(tmp_path, "crawl", site.stories([1]), site.url("/gone"), "--delay", 0)
    assert "New photos: 1" in done.stdout and "/gone: http-404" in done.stdout and "contact" in done.stderr
    done = cutline(tmp_path, "crawl", site.url("/gone"), "--delay", 0, check=False)
    assert done.returncode == 1
    assert done.stderr == f"error: every source failed; {site.url('/gone')}: http-404: Not Found\n"


def test_fetch_page_follows_the_rules_and_stores_nothing(tmp_path, site):
    site["/robots.txt"] = "User-agent: *\nDisallow: /private\nDisallow: /.well-known"
    site["/a"] = Reply(b"caf\xe9", headers={"Content-Type": "text/html; charset=windows-1252"})
    page = fetch_page(site.url("/a"), tmp_path)
    assert page.body.decode(page.encoding) == "café"
    with pytest.raises(CutlineError, match="robots-disallowed"):
        fetch_page(site.url("/private"), tmp_path)
    assert not list(tmp_path.iterdir())
