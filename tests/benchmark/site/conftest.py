import http.client
import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from datetime import date

import pytest
from playwright.sync_api import expect

from cutline.benchmark import report, submit, train
from cutline.dataset import load
from tests.support import COMMAND

ODD_NAME = "=<b>$x_1$ | 50% & \\co"
LONG_NAME = "SomeLab_VeryLargeVisionLanguageModel_InstructionTuned_v2_checkpoint_000123456"

expect.set_options(timeout=120_000)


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
    train(root, model="crm")
    report(root)
    return root


@pytest.fixture
def page(browser):
    """A page that must end with no error, no injected script run, and no request to the outside."""
    page, problems = browser.new_page(), []
    page.problems = problems
    page.set_default_timeout(120_000)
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


class Served:
    """A running `cutline serve`."""

    def __init__(self, line):
        self.host, self.token = re.search(r"http://(\S+)/\?token=(\w+)", line).groups()

    def url(self, path="/"):
        return f"http://{self.host}{path}{'&' if '?' in path else '?'}token={self.token}"

    def ask(self, method, path, body=None, **headers):
        """The status and the body."""
        headers = {"Authorization": f"token {self.token}"} | headers
        connection = http.client.HTTPConnection(self.host, timeout=120)
        connection.request(
            method, path, body, {name.replace("_", "-"): text for name, text in headers.items()}
        )
        with connection.getresponse() as reply:
            return reply.status, reply.read()

    def status(self, *request, **headers):
        return self.ask(*request, **headers)[0]

    def wait_for_index(self, photos):
        """Until exactly this many photos can be searched, after an update that began after this call."""
        deadline, first = time.monotonic() + 200, None
        while True:
            state = json.loads(self.ask("GET", "/indexing.json")[1])
            first = state["updates"] if first is None else first
            if state["photos"] == photos and state["updates"] >= first + 2:
                return
            assert time.monotonic() < deadline and not state["problem"], state
            time.sleep(0.05)


@contextmanager
def serving(workspace, *options):
    command = [*COMMAND, "-C", workspace, "serve", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Served(process.stdout.readline())
        finally:
            process.terminate()


def drop(page, *files):
    transfer = page.evaluate_handle(
        "files => { const t = new DataTransfer();"
        " for (const [name, bytes] of files) t.items.add(new File([new Uint8Array(bytes)], name));"
        " return t }",
        [(file.name, list(file.read_bytes())) for file in files],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": transfer})
