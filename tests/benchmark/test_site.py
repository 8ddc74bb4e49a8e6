"""The static site and the server, in a real browser."""

import csv
import http.client
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from cutline.benchmark import report, submit, train
from cutline.dataset import load
from tests.benchmark.conftest import HOSTILE
from tests.support import COMMAND

PAGES = ["index", "plots", "words", "photos", "regions", "history", "dataset"]
ODD_NAME = "=<b>$x_1$ | 50% & \\co"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def root(benched, tmp_path_factory):
    root = shutil.copytree(benched, tmp_path_factory.mktemp("site") / "workspace")
    release = load(root)
    term, ids = release.vocabulary("named-entity")[0], release.photos.query("split == 'test'")["id"]
    (root / "run.csv").write_text("id,term,score\n" + "".join(f"{photo},{term},1\n" for photo in ids))
    submit(root, root / "run.csv", name=ODD_NAME, vocabulary="named-entity")
    train(root)
    report(root)
    return root


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page that must end with no error, no injected script run, and no request to the outside."""
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda r: (problems.append(r.request.url), r.abort())
    )
    yield page
    assert page.title() != "1"
    assert not problems
    page.close()


@pytest.fixture(scope="module")
def served(root):
    with subprocess.Popen([*COMMAND, "-C", root, "serve", "--port", "0"], stdout=subprocess.PIPE) as process:
        try:
            yield re.search(r"http://(\S+)/", process.stdout.readline().decode())[1]
        finally:
            process.terminate()


def pictures_load(page):
    script = "Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode().then(() => 1))))"
    return len(page.evaluate(script))


def test_the_form_for_publishing_holds_no_photo_or_caption(root):
    files = [path for path in (root / "site").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".html", ".css", ".js", ".svg", ".md", ".csv", ".tex"}
    text = "".join(path.read_text("utf-8") for path in files)
    assert "data:image" not in text and str(root) not in text
    assert not any(caption[:40] in text for caption in load(root).photos["caption"])


def test_a_models_name_stays_text_in_each_download(root):
    assets = root / "site/assets"
    rows = list(csv.DictReader((assets / "leaderboard.csv").read_text().splitlines()))
    assert len(rows) == 10 and f"'{ODD_NAME}" in [row["model"] for row in rows]
    assert float(rows[0]["map_low"]) < float(rows[0]["map"]) < float(rows[0]["map_high"])
    markdown = (assets / "leaderboard.md").read_text().splitlines()
    assert {line.count("|") for line in markdown if line.startswith("|")} == {11}
    latex = (assets / "leaderboard.tex").read_text()
    assert latex.isascii() and r"\$x\_1\$" in latex and r"50\% \& \textbackslash" in latex


@pytest.mark.parametrize("width", [1280, 375])
def test_every_page_opens_from_disk_and_fits_the_screen(root, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for name in PAGES:
        page.goto((root / f"site/{name}.html").as_uri())
        assert (pictures_load(page) > 0) == (name in ("plots", "history", "dataset"))
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name


def test_the_leaderboard_sorts(root, page):
    page.goto((root / "site/index.html").as_uri())
    board = page.locator("#named-entity")
    expect(board).to_contain_text(ODD_NAME)
    ranked = board.locator("tbody th").all_inner_texts()
    for _ in range(2):
        board.get_by_role("button", name="mAP").click()
    assert board.locator("tbody th").all_inner_texts()[-1] == ranked[0]


def test_the_private_form_marks_right_and_wrong_photos(root, page):
    index = report(root, photos=True).page
    page.goto(index.with_name("words.html").as_uri())
    page.fill("#filter", "grass")
    expect(page.locator("#chosen h2")).to_have_text("grass")
    assert pictures_load(page) == 5
    for model in ("crm", "frequency"):
        page.select_option("#model", label=model)
        expect(page.locator("#chosen .tile.wrong")).not_to_have_count(5 if model == "crm" else 0)
        for tile in page.locator("#chosen .tile").all():
            assert ("right" in tile.get_attribute("class")) == ("grass" in tile.inner_text())
            assert HOSTILE.strip() in tile.inner_text()
    page.goto(index.with_name("photos.html").as_uri())
    page.select_option("#model", label="crm")
    expect(page.locator(".example").first.locator(".nearest img")).to_have_count(3)
    page.goto(index.with_name("regions.html").as_uri())
    assert pictures_load(page) == 28


def test_the_server_searches_tags_and_browses(served, page, newsroom_folder):
    page.goto(f"http://{served}/words.html")
    expect(page.locator("#chosen img")).to_have_count(5)
    assert pictures_load(page) == 5

    page.get_by_role("link", name="Search").click()
    page.fill("input[name=q]", "bricks")
    page.keyboard.press("Enter")
    expect(page.locator(".tile").first).to_contain_text("brick wall")
    expect(page.locator(".tile").first).to_contain_text(HOSTILE.strip())
    page.goto(f"http://{served}/search.html?q=<i>brik")
    expect(page.get_by_role("alert")).to_contain_text("'<i>brik'")

    page.get_by_role("link", name="Tag", exact=True).click()
    transfer = page.evaluate_handle(
        "bytes => { const t = new DataTransfer();"
        " t.items.add(new File([new Uint8Array(bytes)], 'a.jpg')); return t }",
        list((newsroom_folder / "279.jpg").read_bytes()),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": transfer})
    expect(page.locator("#tags tbody tr")).to_have_count(10)
    assert pictures_load(page) == 4
    page.set_input_files("input[type=file]", newsroom_folder / "manifest.csv")
    expect(page.get_by_role("alert")).to_contain_text("not-a-photo")

    page.get_by_role("link", name="Archive").click()
    newest = page.locator(".tile code").first.inner_text()
    page.get_by_role("link", name="Earlier photos").click()
    expect(page.locator(".tile code").first).not_to_have_text(newest)
    page.get_by_role("link", name="Health").click()
    expect(page.locator("main")).to_contain_text("280 photos")


def status(served, method, path, **headers):
    connection = http.client.HTTPConnection(served, timeout=120)
    connection.request(
        method, path, headers={name.replace("_", "-"): value for name, value in headers.items()}
    )
    return connection.getresponse().status


def test_the_server_keeps_to_its_own_files_host_and_limits(served, root):
    assert status(served, "GET", "/") == 200
    (root / "cache/served/link.txt").symlink_to(root / "run.csv")
    for path in (
        "/../../run.csv",
        "/assets/%2e%2e/%2e%2e/%2e%2e/run.csv",
        "/link.txt",
        "/archive/archive.sqlite",
        "/%00",
    ):
        assert status(served, "GET", path) == 404, path
    assert status(served, "GET", "/", Host="rebound.invalid") == 400
    assert status(served, "POST", "/tag.html", Origin="https://other.invalid") == 403
    form = "multipart/form-data; boundary=b"
    assert status(served, "POST", "/tag.html", Content_Length=str(1 << 30), Content_Type=form) == 413
