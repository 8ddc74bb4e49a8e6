"""Finding and fetching the model, from a loopback server and a fake micromamba."""

import io
import json
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from cutline.dataset import CutlineError
from cutline.dataset.captions import CaptionSettings, analyze, model

# A name that nobody has installed.
NAME = "en_ent_wiki_sm"
SETTINGS = CaptionSettings(spacy_model=NAME)


def package(origin):
    meta = json.dumps({"lang": "en", "name": origin, "version": "3.8.0"})
    inner = f"{NAME}/{NAME}-3.8.0"
    return {f"{NAME}/__init__.py": "", f"{inner}/config.cfg": "", f"{inner}/meta.json": meta}


def write(folder, origin):
    for name, text in package(origin).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def wheel():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in package("released").items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def release(tmp_path, monkeypatch):
    """An empty user cache, no micromamba, and a release server that sends `.body`, or else 404."""
    state = SimpleNamespace(body=None, paths=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.paths.append(self.path)
            self.send_response(200 if state.body else 404)
            self.end_headers()
            self.wfile.write(state.body or b"")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(model, "RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(model.platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.delenv(model.VARIABLE, raising=False)
        yield state
        server.shutdown()


def fake_micromamba(folder, fails=False):
    source = write(folder / "channel", "forged")
    (folder / "micromamba").write_text(f"""#!{sys.executable}
import shutil, sys
assert sys.argv[-3:] == ["-c", "conda-forge", "spacy-model-{NAME}=3.8"] and "--no-deps" in sys.argv
shutil.copytree({str(source)!r}, sys.argv[sys.argv.index("--prefix") + 1] + "/lib/site-packages")
sys.exit("no space left" if {fails} else 0)
""")
    (folder / "micromamba").chmod(0o755)


def test_the_release_is_fetched_once_for_all(release):
    release.body = wheel()
    with ThreadPoolExecutor(4) as pool:
        [found] = set(pool.map(model.find_model, [SETTINGS] * 4))
    assert found.label.startswith("en_released 3.8.0")
    assert release.paths == [f"/{NAME}-3.8.0/{NAME}-3.8.0-py3-none-any.whl"]


@pytest.mark.parametrize("body", [None, b"<h1>Sign in</h1>", wheel()[:200]], ids=["absent", "page", "cut"])
def test_conda_forge_stands_in_for_a_bad_release(release, tmp_path, body):
    release.body = body
    fake_micromamba(tmp_path)
    assert model.find_model(SETTINGS).label.startswith("en_forged")


def test_a_download_has_a_limit(release, monkeypatch):
    release.body = wheel()
    monkeypatch.setattr(model, "MAX_DOWNLOAD_BYTES", 100)
    with pytest.raises(CutlineError, match="over 100 bytes"):
        model.find_model(SETTINGS)


def test_failure_says_what_to_run_and_leaves_no_half_model(tmp_path):
    with pytest.raises(CutlineError, match=f"404.*micromamba is not installed.*spacy download {NAME}"):
        model.find_model(SETTINGS)
    fake_micromamba(tmp_path, fails=True)
    with pytest.raises(CutlineError, match="micromamba failed: no space left"):
        model.find_model(SETTINGS)
    assert not [path for path in (tmp_path / "cache" / "models").iterdir() if path.is_dir()]


def test_a_named_folder_or_an_installed_package_needs_no_fetch(release, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "site", "installed"))
    monkeypatch.setenv(model.VARIABLE, str(write(tmp_path / "named", "named")))
    assert model.find_model(SETTINGS).label.startswith("en_installed")
    assert model.find_model(CaptionSettings()).label.startswith("en_named")
    assert release.paths == []


def test_the_label_follows_the_contents(tmp_path):
    settings = CaptionSettings(spacy_model=str(write(tmp_path / "named", "named")))
    before = model.find_model(settings)
    (before.folder / "config.cfg").write_text("retrained")
    assert model.find_model(settings).label != before.label


def test_a_wrong_model_is_an_error_and_never_replaced(release, tmp_path):
    folder = str(write(tmp_path / "named", "named"))
    with pytest.raises(CutlineError, match="neither a folder"):
        analyze(["Goats."], CaptionSettings(spacy_model=str(tmp_path / "typo")))
    with pytest.raises(CutlineError, match="is for 'en', but language is 'de'"):
        analyze(["Ziegen."], CaptionSettings(language="de", spacy_model=folder))
    with pytest.raises(CutlineError, match=r"cannot read the spaCy model in .*named"):
        analyze(["Goats."], CaptionSettings(spacy_model=folder))
    assert release.paths == []
