import pytest

from cutline.crawler.extraction import extract, refresh_target

SITE = "https://news.example"
URL = f"{SITE}/coast/harbour-in-pictures"
PROSE = "<p>The harbour reopened on Monday after a winter of repairs to the quay and the old lock.</p>" * 9
FIGURE = '<figure><img src="/a.jpg"><figcaption>A ferry at dawn.</figcaption></figure>'
MENU = "<nav>" + '<a href="/coast">News from the coast</a>' * 60 + "</nav>"
STATED = '<meta name="date" content="2024-03-05"><meta property="og:title" content="Harbour reopens">'
BANNER = "<p>We and our partners store identifiers on your device to personalise advertising.</p>"


def test_headline_language_and_canonical_url():
    page = extract('<html lang="EN_gb"><link rel="Canonical" href="/a"><h1> Harbour\n reopens</h1>', URL)
    assert (page.headline, page.language, page.canonical_url) == ("Harbour reopens", "en", f"{SITE}/a")
    page = extract('<meta property="og:title" content="Harbour reopens"><h1>The Gazette</h1>', URL)
    assert (page.headline, page.language, page.canonical_url) == ("Harbour reopens", "", "")


@pytest.mark.parametrize(
    ("path", "target", "is_same_story"),
    [
        ("/in-pictures", "/in-pictures/2", True),
        ("/in-pictures/2/", "/in-pictures/3/", True),
        ("/in-pictures?page=2", "/in-pictures?page=3", True),
        ("/in-pictures.html", "/in-pictures-2.html", True),
        ("/story.php?id=7", "/story.php?id=7&page=2", True),
        ("/in-pictures/seite-2", "/in-pictures/seite-3", True),
        ("/in-pictures?start=10", "/in-pictures?start=20", True),
        ("/g.php?id=7&n=2", "/g.php?id=7&n=3", True),
        ("/fotos/sturm-1.html", "/fotos/sturm-2.html", True),
        ("/gallery/77/1", "/gallery/77/2", True),
        ("/storm-12345.html", "/storm-12345-p2.html", True),
        ("/index.php?p=7", "/index.php?p=8", False),
        ("/story.php?id=7", "/story.php?id=8", False),
        ("/news/12", "/news/13", False),
        ("/in-pictures", "/ferry-fares-rise", False),
        ("/?p=7", "/?p=8", False),
        ("/in-pictures", "//other.example/in-pictures/2", False),
    ],
)
def test_next_is_a_further_page_and_never_the_next_story(path, target, is_same_story):
    page = extract(f'<a rel="next" href="{target}">Next</a>', SITE + path)
    assert page.next_url == (SITE + target if is_same_story else "")


@pytest.mark.parametrize(
    ("path", "target", "is_same_story"),
    [
        ("/gallery/storm/ferry", "/gallery/storm/gulls", True),
        ("/2024/03/storm-hits-the-coast/ferry/", "/2024/03/storm-hits-the-coast/gulls/", True),
        ("/storm?slide=ferry", "/storm?slide=gulls", True),
        ("/storm", "/storm?photo=gulls", True),
        ("/photos/2024/03/storm", "/photos/2024/03/regatta", False),
        ("/gallery/storm", "/gallery/regatta", False),
        ("/news/coast/storm", "/news/coast/regatta", False),
        ("/gallery/storm/ferry", "/gallery/regatta/start", False),
    ],
)
def test_slides_may_have_names(path, target, is_same_story):
    page = extract(f'{FIGURE}<a rel="next" href="{target}">Next</a>', SITE + path)
    assert page.next_url == (SITE + target if is_same_story else "")


@pytest.mark.parametrize(
    ("value", "path"),
    [
        ("0;url=/a", "/a"),
        ("1.5, URL = '/a'", "/a"),
        ("0; /a", "/a"),
        ("300", ""),
        ("900; url=/out", ""),
        ("0;url=", ""),
    ],
)
def test_refresh(value, path):
    assert refresh_target(value, URL) == (path and SITE + path)


def test_only_a_page_without_a_story_redirects():
    hop = '<noscript><meta http-equiv="Refresh" content="0;url=/a"></noscript>'
    assert extract(hop, URL).refresh_url == f"{SITE}/a"
    assert extract(hop + PROSE, URL).refresh_url == extract(hop + FIGURE, URL).refresh_url == ""


@pytest.mark.parametrize(
    ("html", "wall"),
    [
        (f"<h1>Your privacy</h1>{FIGURE}<form><button>Agree</button></form>", "consent"),
        (f"<title>Bevor Sie weiterlesen</title>{PROSE * 3}<button>Ja</button>", "consent"),
        ("<h1>Sorry</h1><p>The site is down for maintenance.</p>", "maintenance"),
        ("<title>Just a moment...</title>", "challenge"),
        ("<script>window._cf_chl_opt = {}</script>", "challenge"),
        (f"{MENU}<h1>Down for maintenance</h1>{FIGURE}{MENU}", "maintenance"),
        (f"<h1>Welcome</h1>{FIGURE}{BANNER * 20}<form><button>Einverstanden</button></form>", "consent"),
        (f"<h1>Harbour reopens</h1>{FIGURE}<div>{BANNER}<button>Accept</button></div>", ""),
        ("<h1>Sign in</h1><form></form>", "login"),
        (f"<h1>Lock shut for maintenance</h1>{FIGURE}{PROSE}<button>Accept cookies</button>", ""),
        (f'<meta name="date" content="2024-03-05"><h1>Privacy law passes</h1>{FIGURE}', ""),
        (f"{STATED}<h1>Your privacy</h1>{FIGURE}<button>Agree</button>", "consent"),
        (f"{STATED}<h1>Sign in</h1><h2>Harbour reopens</h2>{FIGURE}<button>Go</button>", ""),
        (f"<h1>Harbour reopens</h1>{PROSE}<button>Accept cookies</button>", ""),
    ],
)
def test_walls(html, wall):
    page = extract(html, f"{SITE}/2024/03/05/harbour")
    assert (page.wall, page.is_wall) == (wall, bool(wall))
    assert bool(page.photos) == (FIGURE in html and not wall)
