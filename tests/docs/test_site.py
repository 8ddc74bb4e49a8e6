"""`make docs`: the site builds, its reference is whole, and it can be searched with nothing from outside."""

import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from cutline.common.workspace import SECTIONS
from tests.support import ROOT


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    build = [sys.executable, "-m", "mkdocs", "build", "--site-dir", folder]
    done = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def reference(site, name):
    return BeautifulSoup((site / "reference" / name / "index.html").read_bytes(), "lxml").find(role="main")


def test_every_option_and_setting_is_explained(site):
    commands, settings = reference(site, "commands"), reference(site, "settings")
    assert commands.find(id="cutline-sources-add") and "--vocabulary-from" in commands.text
    assert all(settings.find(id=section) for section in SECTIONS)
    rows = [row("td") for page in (commands, settings) for row in page.select("tbody tr")]
    assert [row[0].text for row in rows if not re.sub(r"\[.*?\]", "", row[-1].text).strip()] == []


def test_the_python_reference_comes_from_the_docstrings(site):
    text = reference(site, "python").text
    assert "the variance of the Gaussian kernel" in text and "predict_scores" in text


def test_search_works_and_nothing_comes_from_outside(site, browser):
    handler, outside = partial(SimpleHTTPRequestHandler, directory=site), []
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page = browser.new_context().new_page()
            elsewhere = re.compile(r"^https?://(?!127\.0\.0\.1)")
            page.context.route(elsewhere, lambda route: (outside.append(route.request.url), route.abort()))
            page.goto(f"http://127.0.0.1:{server.server_port}/search.html?q=sidecar")
            expect(page.locator("#mkdocs-search-results")).to_contain_text("Glossary", timeout=120_000)
        finally:
            server.shutdown()
    assert outside == []
