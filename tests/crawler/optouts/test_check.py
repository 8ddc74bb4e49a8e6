import pytest

from cutline.common.errors import CutlineError
from cutline.crawler.sources.check import check_sources
from cutline.crawler.sources.configuration import add_sources, source_at
from tests.crawler.site import Site, caption, feed

NO_AI = '<meta name="robots" content="noai">'


def test_permission_and_yield(tmp_path):
    with Site() as site:
        site["/robots.txt"] = "User-agent: *\nDisallow: /closed"
        site["/mixed"] = feed(site.story(20, published=""), site.story(21, head=NO_AI))
        site["/reserved"] = feed(site.story(30, head=NO_AI))
        urls = [site.stories(range(9)), *map(site.url, ("/mixed", "/reserved", "/closed", "/gone"))]
        add_sources(tmp_path, map(source_at, urls))
        checks = check_sources(tmp_path, articles=3, delay=0)

    assert [(check.source, check.permission, check.photos, check.dated) for check in checks] == [
        (urls[0], "allowed", 3, 3),
        (urls[1], "partly", 1, 0),
        (urls[2], "refused", 0, 0),
        (urls[3], "refused", 0, 0),
        (urls[4], "unknown", 0, 0),
    ]
    assert (checks[1].kind, checks[1].example, checks[1].drops) == ("feed", caption(20), {"noai": 1})
    assert len(site.paths("/news/")) == 6
    assert not (tmp_path / "archive").exists()


def test_nothing_to_check(tmp_path):
    with pytest.raises(CutlineError, match="no sources"):
        check_sources(tmp_path)
