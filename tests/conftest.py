import shutil

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.support import SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The folders with the longest tests come first, so that no process is left with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("cli", "docs", "faults"))


@pytest.fixture(scope="module")  # no wider: Playwright keeps an event loop running in this thread
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def shared():
    """The folder of real photos, pages and captions, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED
