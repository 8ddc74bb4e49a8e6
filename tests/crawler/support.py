"""Crawling a test site, and reading what came of it."""

import json
import time

from cutline.crawler import crawl
from cutline.dataset import Archive


def run(workspace, url, **options):
    """Crawl one source with no delay, and give its report."""
    return crawl(workspace, [url], **{"delay": 0} | options).sources[0]


def configure(workspace, **settings):
    lines = (f"{name} = {json.dumps(value)}" for name, value in settings.items())
    (workspace / "cutline.toml").write_text("\n".join(["[crawl]", *lines]), encoding="utf-8")


def column(workspace, name):
    """One column of the sightings, sorted."""
    with Archive(workspace) as archive:
        return sorted(value for (value,) in archive.db.execute(f"SELECT {name} FROM sightings"))


def stored_files(workspace):
    return [path for path in (workspace / "archive" / "photos").rglob("*") if path.is_file()]


def wait_until(condition):
    """Hold a server's answer until the crawl has come so far. It gives up before the crawler's time-out."""
    deadline = time.monotonic() + 50
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
