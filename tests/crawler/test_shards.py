import io
from contextlib import ExitStack

import pytest
from PIL import Image

from cutline.crawler import crawl
from cutline.crawler.sources.shards import Shard, registered_name
from cutline.dataset import Archive, CutlineError, build, import_path
from tests.crawler.site import Reply, Site, article, caption, feed
from tests.crawler.support import configure
from tests.support import cutline, photo_bytes


def owners(url, count):
    return [number for number in range(1, count + 1) if Shard(number, count).owns(url)]


def sites_for(stack, shards, count):
    """A loopback site that falls to each of these shards."""
    found = []
    for shard in shards:
        while owners((site := Site()).url(), count) != [shard]:
            site.server.server_close()
        found.append(stack.enter_context(site))
    return found


def test_a_publishers_hosts_share_a_shard():
    hosts = ["quay.com", "www.quay.com", "feeds.quay.com:8443", "M.Quay.co.uk", "a.b.quay.example"]
    assert {registered_name(f"https://{host}/feed") for host in hosts} == {"quay"}
    assert registered_name("http://127.0.0.2:81/a") == "127.0.0.2:81"


def test_shares_are_disjoint_complete_even_and_stable():
    urls = [f"https://paper{number}.com/" for number in range(400)]
    eight, nine = ([owners(url, count) for url in urls] for count in (8, 9))
    assert all(30 <= eight.count([number]) <= 70 for number in range(1, 9))
    assert all(len(each) == 1 for each in eight)
    assert all(after in (before, [9]) for before, after in zip(eight, nine, strict=True))


def test_merged_shards_give_the_release_of_one_crawl(tmp_path):
    grey = io.BytesIO()
    Image.new("L", (240, 160), 200).save(grey, "JPEG")
    with ExitStack() as stack:
        cdn, sites = stack.enter_context(Site()), sites_for(stack, [1, 1, 2, 2], 3)
        for place, site in enumerate(sites):
            for n in range(
                place, 40, 4
            ):  # each site also shows one notice, too seldom for a shard to know it
                cdn[f"/{n}.jpg"] = photo_bytes(n) if n >= 4 else grey.getvalue()
                day = f"2024-03-{n % 28 + 1:02}T09:00:00Z"
                site[f"/news/{n}"] = article((cdn.url(f"/{n}.jpg"), caption(n)), published=day)
            site["/feed"] = feed(*(site.url(f"/news/{n}") for n in range(place, 40, 4)))
        urls = [site.url("/feed") for site in sites]
        crawl(tmp_path / "whole", urls, delay=0)

        sites[0]["/news/4"] = [Reply(status=503), sites[0].routes["/news/4"]]
        visited = []
        for number in (3, 2, 1, 1):  # the second run of the first shard retries what failed
            for site in sites:
                site.hits.clear()
            report = crawl(tmp_path / str(number), urls, delay=0, shard=f"{number}/3")
            assert not report.failed and len(report.sources) + len(report.elsewhere) == 4
            visited.append([place for place, site in enumerate(sites) if site.hits])
            import_path(tmp_path / "merged", tmp_path / str(number))
    assert visited == [[], [2, 3], [0, 1], [0, 1]]
    with Archive(tmp_path / "merged") as archive:
        assert len(archive.photos()) == 36
    assert build(tmp_path / "merged").fingerprint == build(tmp_path / "whole").fingerprint


def test_a_feed_on_another_site_can_join_its_publishers_shard(tmp_path):
    with ExitStack() as stack:
        burner, paper = sites_for(stack, [1, 2], 2)
        burner["/feed"] = feed(paper.story(1))
        config = '[crawl]\nshard = "1/2"\ndelay = 0\n[[sources]]\nurl = "{}"\n[[sources]]\nurl = "{}"\n'
        config = config.format(paper.stories([2]), burner.url("/feed"))
        (tmp_path / "cutline.toml").write_text(config)
        (report,) = crawl(tmp_path).sources
        assert (report.photos, report.strays) == (1, [f"127.0.0.1:{paper.port}"])
        (tmp_path / "cutline.toml").write_text(f'{config}publisher = "{paper.origin}"\n')
        assert "other shards: 2 of 2" in cutline(tmp_path, "crawl").stdout


@pytest.mark.parametrize("shard", ["0/8", "9/8", "two", "2", "1/0", "1/1001", "", 0.25])
def test_a_bad_shard_is_refused_in_one_line(tmp_path, shard):
    with pytest.raises(CutlineError, match=r"^bad crawl setting 'shard': .* such as 2/8"):
        crawl(tmp_path, ["http://127.0.0.1:9/"], shard=shard)
    configure(tmp_path, shard=shard)
    with pytest.raises(CutlineError, match="such as 2/8"):
        crawl(tmp_path)
    assert not (tmp_path / "archive").exists()
