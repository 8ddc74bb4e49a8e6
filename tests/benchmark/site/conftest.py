import re
import shutil
from datetime import date

import pytest
from playwright.sync_api import expect, sync_playwright

from cutline.benchmark import report, submit, train
from cutline.dataset import load

ODD_NAME = "=<b>$x_1$ | 50% & \\co"
LONG_NAME = "SomeLab_VeryLargeVisionLanguageModel_InstructionTuned_v2_checkpoint_000123456"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def root(benched, tmp_path_factory):
    root = shutil.copytree(benched, tmp_path_factory.mktemp("site") / "workspace")
    release = load(root)
    term, ids = release.vocabulary("named-entity")[0], release.photos.query("split == 'test'")["id"]
    (root / "run.csv").write_text("id,term,score\n" + "".join(f"{photo},{term},1\n" for photo in ids))
    submit(root, root / "run.csv", name=ODD_NAME, vocabulary="named-entity")
    submit(
        root, root / "run.csv", name=LONG_NAME, vocabulary="named-entity", training_data_ends=date(2999, 1, 1)
    )
    train(root)
    report(root)
    return root


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page that must end with no error, no injected script run, and no request to the outside."""
    page, problems = browser.new_page(), []
    page.problems = problems
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda r: (problems.append(r.request.url), r.abort())
    )
    yield page
    assert page.title() != "1"
    assert not problems
    page.close()


def pictures_load(page):
    script = "Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode().then(() => 1))))"
    return len(page.evaluate(script))
