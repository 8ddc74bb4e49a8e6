"""The web app on a workspace's archive, in a real browser."""

import pytest
from playwright.sync_api import expect

from cutline.benchmark import train
from cutline.crawler.sources.configuration import add_sources, source_at
from cutline.dataset import Archive, build, import_path
from cutline.dataset.archive import Sighting
from cutline.workflows.removal import remove
from tests.benchmark.conftest import HOSTILE
from tests.benchmark.site.conftest import drop, pictures_load, serving
from tests.crawler.site import Reply, Site
from tests.crawler.support import run
from tests.support import photo_bytes


@pytest.fixture(scope="module")
def served(root):
    with serving(root, "--encoder", "none") as served:
        yield served


def test_the_leaderboard_leads_to_search_whose_hits_open(served, page):
    served.wait_for_index(280)
    page.goto(served.url("/words.html"))
    assert served.token not in page.url
    expect(page.locator("#chosen img")).to_have_count(5)
    assert pictures_load(page) == 5

    page.get_by_role("link", name="Search").click()
    page.fill("input[name=q]", "bricks not cat")
    page.keyboard.press("Enter")
    expect(page.locator(".summary")).to_contain_text("best first")
    expect(page.locator(".tile").first).to_contain_text("brick wall")
    expect(page.locator(".tile small").first).to_contain_text(".jpg")
    expect(page.locator(".tile", has_text="tabby cat")).to_have_count(0)
    caption = page.locator(".tile .caption").first.text_content()
    page.locator(".tile a").first.click()
    expect(page.locator(".whole-caption")).to_have_text(caption)
    expect(page.locator(".about")).to_contain_text(HOSTILE.strip())
    expect(page.locator(".about")).to_contain_text("manifest.csv")
    expect(page.locator(".about a[href^='https://news.invalid/']")).to_have_count(1)
    assert pictures_load(page) == 1

    page.goto(served.url("/search.html?q=wall&since=<i>soon"))
    expect(page.get_by_role("alert")).to_contain_text("<i>soon")
    expect(page.locator("input[name=q]")).to_have_value("wall")


def test_hits_are_paged_and_stepped_through_by_keys(served, page):
    served.wait_for_index(280)
    page.goto(served.url("/search.html?q=grass"))
    first_page = page.locator(".tile small").all_text_contents()
    page.locator(".tile a").nth(58).focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator(".summary")).to_contain_text("60 of 280")
    page.wait_for_load_state()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".summary")).to_contain_text("61 of 280")
    page.wait_for_load_state()
    name = page.locator("h1").inner_text()
    page.keyboard.press("Escape")
    expect(page.locator(".pager")).to_contain_text("Page 2 of 5")
    page.wait_for_load_state()
    expect(page.locator(".tile small").first).to_contain_text(name)
    assert len({*first_page, *page.locator(".tile small").all_text_contents()}) == 120


def test_each_dropped_photo_is_tagged(served, page, newsroom_folder):
    page.goto(served.url("/tag.html"))
    drop(page, *(newsroom_folder / name for name in ("279.jpg", "manifest.csv", "278.jpg")))
    results = page.locator("#tags article")
    for at in (0, 2):
        expect(results.nth(at).locator(".chip").first).to_contain_text("%")
    expect(results.nth(1).get_by_role("alert")).to_contain_text("not-a-photo")
    assert pictures_load(page) == 8
    page.set_input_files("input[type=file]", [newsroom_folder / "1.jpg", newsroom_folder / "2.jpg"])
    expect(results.filter(has=page.locator(".chip"))).to_have_count(4)


def test_the_archive_is_counted_and_filtered_and_search_follows_it(workspace, page, tmp_path):
    train(workspace, model="crm")
    rows = [
        "image,caption,published",
        "0.jpg,Ángel Ruiz moors a ferry.,2019-05-02",
        "1.jpg,A ferry.,2021-01-01",
    ]
    (tmp_path / "quay.csv").write_text("\n".join(rows), encoding="utf-8")
    for number in range(2):
        (tmp_path / f"{number}.jpg").write_bytes(photo_bytes(number))
    source = import_path(workspace, tmp_path / "quay.csv").source
    with Archive(workspace) as archive:
        archive.add(file := archive.store(photo_bytes(2)), Sighting(source=source, caption="A ferry notice."))
        archive.db.execute("INSERT INTO withheld VALUES (?, 'placeholder', 0)", (file.sha256,))

    def expect_count(text, **fields):
        for name, value in fields.items():
            page.fill(f"input[name={name}]", value)
        with page.expect_navigation():
            page.locator(".finder button").click()
        expect(page.locator(".summary strong")).to_have_text(text)

    with serving(workspace, "--encoder", "none") as served:
        page.goto(served.url("/archive.html"))
        expect_count("282 photos")
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".pager")).to_contain_text("Page 2 of 5")
        expect_count("1 photo", q="ferry ángel")
        page.get_by_label("Source").select_option(source)
        expect_count("2 photos", q="")
        expect_count("1 photo", since="2020-01-01")
        page.get_by_role("link", name="Health").click()
        expect(page.locator("main")).to_contain_text("282 photos")

        served.wait_for_index(282)
        page.goto(served.url("/search.html"))
        expect_count("2 photos", until="2021-12-31")
        thumbnail = page.locator(".tile img").first.get_attribute("src")
        pictures_load(page)
        remove(workspace, sources=[source])
        served.wait_for_index(280)
        page.goto(served.url("/search.html?q=bricks"))
        expect(page.locator(".tile")).to_have_count(60)
        assert served.status("GET", thumbnail) == 404
        assert not list(workspace.glob(f"cache/thumbnails/{thumbnail[-64:]}*"))
        page.goto("about:blank")


def test_an_empty_workspace_says_what_to_do_and_health_what_is_wrong(tmp_path, page):
    with serving(tmp_path) as served, Site() as site:
        for path in ("/", "/search.html", "/duplicates.html", "/health.html"):
            page.goto(served.url(path))
            expect(page.locator("main")).to_contain_text("cutline serve --folder")
        page.get_by_role("link", name="Tag", exact=True).click()
        expect(page.locator("main")).to_contain_text("cutline train")
        assert not list(tmp_path.iterdir())

        add_sources(tmp_path, [source_at(site.stories([1]), "Down"), source_at(site.url("/new"), "New")])
        site["/news/1"] = Reply(status=503)
        run(tmp_path, site.url("/feed"))
        page.get_by_role("link", name="Health").click()
        expect(page.locator("tbody .badge")).to_have_text(["failing", "never-crawled"])
        expect(page.locator("tbody tr").first).to_contain_text("http-503")


def test_the_server_keeps_to_its_own_files_host_and_limits(served, root):
    assert served.status("GET", "/") == 200
    (root / "cache/served/link.txt").symlink_to(root / "run.csv")
    for path in (
        "/../../run.csv",
        "/assets/%2e%2e/%2e%2e/%2e%2e/run.csv",
        "/link.txt",
        "/archive/archive.sqlite",
        "/%00",
        f"/archive/photos/../{'.' * 64}",
        f"/archive/photos/00/{'0' * 64}",
        "/folder/picture?photo=run.csv",
    ):
        assert served.status("GET", path) == 404, path
    assert served.status("GET", "/", Host="rebound.invalid") == 400
    assert served.status("POST", "/tag.html", Origin="https://other.invalid") == 403
    form = "multipart/form-data; boundary=b"
    assert served.status("POST", "/tag.html", Content_Length=str(1 << 30), Content_Type=form) == 413


@pytest.mark.parametrize(
    "path", ["/", "/archive.html", "/health.html?token=wrong", "/assets/leaderboard.csv", "/indexing.json"]
)
def test_without_the_token_nothing_is_shown(served, path):
    assert served.status("GET", path) == 200
    assert served.status("GET", path, Authorization="token é") == 403
    assert served.status("GET", path, Authorization="") == 403
    assert served.status("POST", "/tag.html", Authorization="") == 403


def test_a_release_without_results_leaves_the_leaderboard_as_it_is(served, root, page):
    build(root, "unscored", min_word_count=4)
    page.goto(served.url())
    expect(page.locator(".kicker")).to_contain_text("first", ignore_case=True)
