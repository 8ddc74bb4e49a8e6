from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.crawler.extraction import extract, parse_date, with_listing_date

NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-05T10:00:00+02:00", "2024-03-05T10:00:00+02:00"),
        (" 2024-03-05 10:00:00 +0200 ", "2024-03-05T10:00:00+02:00"),
        ("2024-03-05", "2024-03-05T00:00:00+00:00"),
        ("20240305", "2024-03-05T00:00:00+00:00"),
        ("1709632800000", "2024-03-05T10:00:00+00:00"),
        ("Tue, 05 Mar 2024 10:00:00 EST", "2024-03-05T10:00:00-05:00"),
        ("Tue Mar 05 2024 10:00:00 GMT+0100", "2024-03-05T10:00:00+01:00"),
        ("March 5th, 2024 at 3:15 PM", "2024-03-05T15:15:00+00:00"),
        ("05.03.2024", "2024-03-05T00:00:00+00:00"),
        ("25/03/2024", "2024-03-25T00:00:00+00:00"),
        ("2024年3月5日 10:00", "2024-03-05T10:00:00+00:00"),
        ("5. März 2024", "2024-03-05T00:00:00+00:00"),
        ("Tue, 05 Mar 2024 20:21:00 America/Los_Angeles", "2024-03-05T20:21:00-08:00"),
        ("2024-03-05T10:00:00+01:00[Europe/Paris]", "2024-03-05T10:00:00+01:00"),
        ("July 5, 2024 3:15 PM ET", "2024-07-05T15:15:00-04:00"),
        ("Thurs, 07 March 2024 10:00:00 +0000 GMT", "2024-03-07T10:00:00+00:00"),
        ("2025-06-01T20:30:00", "2025-06-01T20:30:00+09:00"),
    ],
)
def test_spellings(text, expected):
    assert parse_date(text, NOW).isoformat() == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "2024", "2024-03", "March 2024", "5 March", "10:00", "yesterday", "03/04/2024", "2024-02-30"),
        *("2025-06-01T13:00:00Z", "2025-06-03", "9999-12-31T23:59:59-12:00", "2024-03-05 10:00 +9900"),
        *("1970-01-01T00:00:00Z", "0001-01-01T00:00:00", "9" * 5000),
    ],
)
def test_partial_ambiguous_future_and_unset_dates_are_none(text):
    assert parse_date(text, NOW) is None


def test_the_language_settles_the_order_of_day_and_month():
    assert parse_date("03/04/2024", language="en-US").month == 3
    assert parse_date("03/04/2024", language="fr").month == 4


@given(st.datetimes(datetime(1995, 1, 1), datetime(2025, 1, 1)), st.integers(-48, 56))
def test_a_written_time_is_read_back_with_its_offset(moment, quarters):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    for text in (moment.isoformat(), format_datetime(moment)):
        assert parse_date(text, NOW).isoformat() == moment.isoformat()


@given(
    st.integers(-40 * 60, 40 * 60),
    st.sampled_from(["%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M", "%B %d, %Y at %I:%M %p", "%Y年%m月%d日 %H:%M"]),
)
def test_a_clock_time_is_read_unless_it_is_in_the_future_in_every_zone(minutes, spelling):
    clock = NOW.replace(tzinfo=None) + timedelta(minutes=minutes)
    moment = parse_date(clock.strftime(spelling), NOW, language="en")
    if minutes > 14 * 60 + 5:
        assert moment is None
    else:
        assert moment.replace(tzinfo=None) == clock
        assert moment <= NOW + timedelta(minutes=5)


def linked(date):
    return (
        f'<script type="application/ld+json">{{"@type": "NewsArticle", "datePublished": "{date}"}}</script>'
    )


def meta(date, name="article:published_time"):
    return f'<meta property="{name}" content="{date}">'


@pytest.mark.parametrize(
    ("html", "expected", "source"),
    [
        (meta("2024-03-09") + linked("2024-03-05T10:00+02:00"), "2024-03-05T10:00:00+02:00", "json-ld"),
        (linked("2024-03-05") + meta("2024-03-05T10:00+02:00"), "2024-03-05T10:00:00+02:00", "meta"),
        (linked("2031-01-01") + meta("2024-03-05", "DC.date.issued"), "2024-03-05", "meta"),
        (
            '<time class="updated" datetime="2024-04-01"></time><time datetime="2024-03-05">',
            "2024-03-05",
            "time",
        ),
        ('<span itemprop="datePublished" content="2024-03-05"></span>', "2024-03-05", "microdata"),
        ('<h1>Harbour</h1><p class="byline">By Ola Berg, March 5, 2024</p>', "2024-03-05", "text"),
        ('<script>page = {"publishDate": "2024-03-05"}</script>', "2024-03-05", "script"),
    ],
)
def test_where_a_page_states_its_date(html, expected, source):
    page = extract(html, "https://news.example/harbour", now=NOW)
    assert page.published.isoformat().startswith(expected)
    assert page.published_source == source


def test_a_url_gives_a_whole_date_only():
    assert extract("", "https://news.example/2024/mar/05/harbour").published == datetime(
        2024, 3, 5, tzinfo=UTC
    )
    assert extract("", "https://news.example/2024/03/harbour").published is None


@pytest.mark.parametrize(
    "html",
    [
        meta("2024-03-05", "article:modified_time"),
        '<h1>Harbour</h1><p class="date">Updated March 5, 2024</p>',
        '<h1>Harbour</h1><div class="related"><time datetime="2024-03-05"></time></div>',
        '<p class="date">March 5, 2024</p><h1>Harbour</h1>',
        '<div><p class="date">March 5, 2024</p>' + "<a>Menu</a>" * 20 + "<h1>Harbour</h1></div>",
        '<script>list = [{"publishDate": "2024-03-05"}, {"publishDate": "2024-03-06"}]</script>',
    ],
)
def test_other_dates_on_a_page_are_not_its_own(html):
    page = extract(html, "https://news.example/harbour", now=NOW)
    assert (page.published, page.published_source) == (None, "")


@pytest.mark.parametrize(
    ("html", "source"),
    [
        ("<h1>Harbour</h1><div>Ola Berg • 05.03.24</div>", "text"),
        ("<div><span>5 March 2024</span><h1>Harbour</h1></div>", "text"),
        ("<h1>Harbour</h1><b>Updated:</b> 9 March 2024 <b>Published:</b> 5 March 2024", "text"),
        (
            "<h1>Harbour</h1><p class=info>It has been shut to all ships since 2 May 2023.</p>5 March 2024",
            "text",
        ),
        ('<h1>Harbour</h1><blockquote><time datetime="2023-05-02"></time></blockquote>5 March 2024', "text"),
        (meta("2023-05-02", "date") + '<time itemprop="datePublished" datetime="2024-03-05">', "time"),
        (
            "<title>Harbour reopens</title><h1>Gazette</h1>9 March 2024"
            + "<a>Menu</a>" * 20
            + "<h2>Harbour reopens</h2>5 March 2024",
            "text",
        ),
        (meta("5 марта 2024"), "meta"),
        ('<html lang="EN-US"><h1>Harbour</h1><p>03/05/2024</p>', "text"),
        ('<h1>Harbour</h1><input name="stamp" value="2024-03-05 10:00:00">', "htmldate"),
    ],
)
def test_the_articles_own_date_among_others(html, source):
    page = extract(html, "https://news.example/harbour", now=NOW)
    assert (str(page.published.date()), page.published_source) == ("2024-03-05", source)


def test_the_case_of_a_language_tag_settles_nothing():
    assert parse_date("03/04/2024", language="EN") is None


def test_a_time_in_utc_is_put_on_the_day_that_the_url_files_it_under():
    published = extract(meta("2024-03-06T02:30Z"), "https://news.example/2024/03/05/harbour").published
    assert (published, published.day) == (datetime(2024, 3, 6, 2, 30, tzinfo=UTC), 5)


def test_a_web_archives_capture_is_not_the_date():
    url = "https://archive.example/web/20240101/https://news.example/2019/05/06/harbour"
    assert extract("", url).published.year == 2019


def test_a_listings_date_outranks_the_urls_and_not_the_pages():
    url = "https://news.example/2024/03/18/next-issue"
    assert with_listing_date(extract("", url), NOW, "feed").published == NOW
    assert with_listing_date(extract("", url), None, "").published_source == "url"
    assert with_listing_date(extract(meta("2024-03-05"), url), NOW, "feed").published_source == "meta"
