import gzip
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import cutline

PAGE = """<meta charset="utf-8"><link rel="canonical" href="https://news.example/harbour">
<meta property="article:published_time" content="2024-03-05T10:00:00+02:00">
<figure><img src="/ferry.jpg"><figcaption>A ferry at dawn. Photo: Inés Varga</figcaption></figure>
<div class="odd"><figure><img src="/gulls.jpg"><figcaption>Gulls at dusk.</figcaption></figure></div>"""


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "page.html"
    path.write_text(PAGE, encoding="utf-8")
    return path


def test_a_saved_page_is_shown_at_the_address_it_states(tmp_path, saved):
    shown = cutline(tmp_path, "extract", saved).stdout
    assert "2024-03-05T10:00:00+02:00 (from meta)" in shown
    assert "1. https://news.example/ferry.jpg\n   caption: A ferry at dawn.\n   credit:  Inés Varga" in shown


def test_json_with_the_selectors_of_the_source_on_that_site(tmp_path):
    (tmp_path / "page.html.gz").write_bytes(gzip.compress(PAGE.encode()))
    config = '[[sources]]\nurl = "https://feeds.coast.example/rss"\nselectors = { exclude = ".odd" }\n'
    (tmp_path / "cutline.toml").write_text(config)
    done = cutline(
        tmp_path, "extract", tmp_path / "page.html.gz", "--url", "https://coast.example/a", "--json"
    )
    assert [photo["image_url"] for photo in json.loads(done.stdout)["photos"]] == [
        "https://coast.example/ferry.jpg"
    ]


def test_a_url_is_fetched(tmp_path, saved):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        try:
            done = cutline(tmp_path, "extract", f"{site}/{saved.name}", "--json")
        finally:
            server.shutdown()
    assert json.loads(done.stdout)["photos"][0]["image_url"] == f"{site}/ferry.jpg"


def test_a_missing_file_is_named(tmp_path):
    done = cutline(tmp_path, "extract", "nowhere.html", check=False)
    assert done.returncode == 1
    assert "nowhere.html is neither a file nor" in done.stderr
