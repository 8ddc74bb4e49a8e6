"""The web app, in a real browser."""

import http.client
import re
import subprocess

import pytest
from playwright.sync_api import expect

from cutline.dataset import build
from tests.benchmark.conftest import HOSTILE
from tests.benchmark.site.conftest import pictures_load
from tests.support import COMMAND


@pytest.fixture(scope="module")
def served(root):
    with subprocess.Popen([*COMMAND, "-C", root, "serve", "--port", "0"], stdout=subprocess.PIPE) as process:
        try:
            yield re.search(r"http://(\S+)/\?token=(\w+)", process.stdout.readline().decode()).groups()
        finally:
            process.terminate()


def test_the_server_searches_tags_and_browses(served, page, newsroom_folder):
    host, token = served
    page.goto(f"http://{host}/words.html?token={token}")
    assert token not in page.url
    expect(page.locator("#chosen img")).to_have_count(5)
    assert pictures_load(page) == 5

    page.get_by_role("link", name="Search").click()
    page.fill("input[name=q]", "bricks")
    page.keyboard.press("Enter")
    expect(page.locator(".tile").first).to_contain_text("brick wall")
    expect(page.locator(".tile").first).to_contain_text(HOSTILE.strip())
    page.goto(f"http://{host}/search.html?q=<i>brik")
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
    host, token = served
    headers = {"Authorization": f"token {token}"} | headers
    connection = http.client.HTTPConnection(host, timeout=120)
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


@pytest.mark.parametrize(
    "path", ["/", "/archive.html", "/health.html?token=wrong", "/assets/leaderboard.csv"]
)
def test_without_the_token_nothing_is_shown(served, path):
    assert status(served, "GET", path) == 200
    assert status(served, "GET", path, Authorization="token é") == 403
    assert status(served, "GET", path, Authorization="") == 403
    assert status(served, "POST", "/tag.html", Authorization="") == 403


def test_a_release_without_results_leaves_the_leaderboard_as_it_is(served, root, page):
    build(root, "unscored", min_word_count=4)
    page.goto("http://{}/?token={}".format(*served))
    expect(page.locator(".kicker")).to_contain_text("first", ignore_case=True)
