"""An endpoint on loopback that misbehaves as real ones do."""

import base64
import json
import logging
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pandas as pd
import pytest
import urllib3

from cutline.benchmark import bench
from cutline.benchmark.tasks.captioning import endpoint
from cutline.benchmark.tasks.captioning.erasing import forget_captions
from cutline.common.errors import CutlineError
from cutline.dataset import load
from cutline.dataset.releases import Release

KEY = "sk-a-secret-for-tests"


def completion(text):
    return 200, {}, {"choices": [{"message": {"content": text}}]}


def failure(status, headers=(), **error):
    return status, dict(headers), {"error": {"message": "it failed"} | error}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"path": self.path, "key": self.headers["Authorization"], "at": time.monotonic()}
        self.server.requests.append(request)
        status, headers, body = self.server.reply(next(self.server.numbers), request)
        body = json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("CUTLINE_API_KEY", KEY)
    monkeypatch.setattr(endpoint, "FIRST_PAUSE_SECONDS", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.numbers, server.reply = [], count(), lambda *_: completion("A cat.")
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(workspace, server):
    def run(limit=6, **options):
        done = bench(
            workspace, ["vlm"], task="captioning", **{"endpoint": server.url, "limit": limit} | options
        )
        done.raise_failures()
        return done.results[0]

    return run


def parts(request):
    image, text = request["messages"][0]["content"]
    return base64.b64decode(image["image_url"]["url"].partition(",")[2]), text["text"]


def test_requests_run_side_by_side_are_announced_and_cached(workspace, server, run, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("cutline"), "propagate", True)
    together, notice = threading.Barrier(3, timeout=30), f"Sending 6 photos to 127.0.0.1:{server.server_port}"

    def reply(*_):
        together.wait()
        return completion(f"<think>Hm.</think> Announced:\n{notice in caplog.text}")

    server.reply = reply
    result = run(concurrency=3)
    assert result.table(workspace, "photos")["caption"].tolist() == ["Announced: True"] * 6
    assert {(r["path"], r["key"], r["model"]) for r in server.requests} == {
        ("/v1/chat/completions", f"Bearer {KEY}", "vlm")
    }
    assert {parts(request)[1] for request in server.requests} == {result.parameters["prompt"]}
    assert not any(b", left, " in parts(request)[0] for request in server.requests)  # the embedded caption
    assert result.contamination == "unknown"
    assert run(force=True).metrics == result.metrics
    run(limit=9, concurrency=3)
    assert len(server.requests) == 9 and "Sending 3 photos" in caplog.text
    stored = b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
    assert KEY.encode() not in stored and server.url.encode() not in stored


def test_each_answer_goes_to_its_own_photo_and_each_prompt_has_a_row(workspace, server, run):
    def reply(number, request):
        time.sleep(0.02 * (number % 3))
        return completion(parts(request)[1])

    server.reply = reply
    result = run(prompt="Who/what? {} {article}")
    assert result.vocabulary == "captioning-with-article-6" and result.model.startswith("vlm+prompt-")
    assert result.parameters["prompt"] == "Who/what? {} {article}"
    table = result.table(workspace, "photos").merge(load(workspace).photos[["id", "headline"]])
    assert all(f"Who/what? {{}} {row.headline} By our staff" in row.caption for row in table.itertuples())
    assert run(with_article=True).model == "vlm"


def test_withheld_photos_stay_at_home(workspace, server, run, monkeypatch):
    photos = load(workspace).photos
    allowed = photos.query("split == 'test'")["id"][:2]
    withheld = pd.Series("opted-out", photos.index).mask(photos["id"].isin(allowed), "")
    monkeypatch.setattr(Release, "withheld", lambda _: withheld)
    assert run(limit=None).table(workspace, "photos")["id"].tolist() == allowed.tolist()
    assert len(server.requests) == 2


def test_all_requests_wait_as_long_as_a_429_asks(server, run):
    def reply(number, _):
        time.sleep(0.3 * (number == 1))
        return failure(429, {"Retry-After": "1"}) if number == 0 else completion("A cat.")

    server.reply = reply
    run(concurrency=2)
    first, _, *later = server.requests
    assert len(later) == 5 and min(request["at"] for request in later) >= first["at"] + 1


@pytest.mark.parametrize(
    ("stop", "message"),
    [
        (failure(401, message=f"Wrong key {KEY}"), r"401: Wrong key \[key\].*CUTLINE_API_KEY"),
        (failure(429, code="insufficient_quota"), "429: it failed"),
        (failure(429, {"Retry-After": "86400"}), "try again in 86400 s"),
        (failure(503), "still busy"),
        (failure(307, {"Location": "/elsewhere"}), "307"),
        (failure(500), "4 of 15 photos got no caption"),
        (failure(400, message="No credit"), "4 of 15 photos got no caption.*No credit"),
    ],
)
def test_a_stopped_run_records_nothing_and_resumes(workspace, server, run, monkeypatch, stop, message):
    server.reply = lambda number, _: completion("A cat.") if number < 4 else stop
    with pytest.raises(CutlineError, match=f"{message}.*4 captions are kept"):
        run(limit=15, concurrency=2)
    assert not list(workspace.glob("results/**/*.json"))
    assert {request["path"] for request in server.requests} == {"/v1/chat/completions"}
    monkeypatch.setenv("CUTLINE_API_KEY", "second")  # a last request of the first run may still be arriving
    server.reply = lambda *_: completion("A dog.")
    captions = run(limit=15).table(workspace, "photos")["caption"]
    assert sum(request["key"] == "Bearer second" for request in server.requests) == 11
    assert captions.value_counts().to_dict() == {"A dog.": 11, "A cat.": 4}


def test_one_bad_photo_stops_nothing_and_is_asked_for_again(workspace, server, run):
    bad = {0: failure(400), 1: completion(None), 2: (200, {}, "<html>"), 3: failure(500)}
    server.reply = lambda number, _: bad.get(number, completion("A cat."))
    result = run(limit=15, concurrency=1)
    assert (
        result.table(workspace, "photos")["failure"].tolist() == ["refused"] * 2 + ["bad-answer"] + [""] * 12
    )
    assert result.parameters["uncaptioned"] == {"refused": 2, "bad-answer": 1}
    assert set(run(limit=15, force=True).table(workspace, "photos")["failure"]) == {""}
    assert len(server.requests) == 16 + 3


def test_a_model_that_captions_nothing_gets_no_result(server, run):
    server.reply = lambda *_: failure(400, message="It takes no images")
    with pytest.raises(CutlineError, match=r"2 of 6 photos got no caption.*It takes no images"):
        run()


def test_a_reasoning_model_is_asked_without_what_it_refuses(workspace, server, run):
    def reply(_, request):
        refused = request.keys() & {"temperature", "max_tokens"}
        return (
            failure(400, param=min(refused)) if refused else completion([{"type": "text", "text": "A cat."}])
        )

    server.reply = reply
    assert set(run().table(workspace, "photos")["caption"]) == {"A cat."}


def test_bad_addresses(server, run):
    for url, message in (("localhost:1", "http or https"), (server.url.replace("//", "//a:b@"), "password")):
        with pytest.raises(CutlineError, match=message):
            run(endpoint=url)
    with pytest.raises(CutlineError, match=r"cannot reach 127\.0\.0\.1"):
        server.RequestHandlerClass = lambda connection, *_: connection.close()
        run()


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://api.openai.com/v1", True),
        ("http://localhost:8000", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.co/v1", False),
        ("https://other.invalid/v1", False),
    ],
)
def test_openais_key_goes_to_no_stranger(monkeypatch, url, is_sent):
    for variable in ("CUTLINE_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert endpoint._key_for(urllib3.util.parse_url(url)) == KEY * is_sent  # nothing is requested


def test_a_take_down_erases_what_was_written_of_the_photo_and_keeps_the_other_answers(workspace, server, run):
    server.reply = lambda number, _: completion(f"Answer number {number} here.")
    result, baselines = run(), bench(workspace, task="captioning").results
    before, release = result.table(workspace, "photos"), load(workspace)
    gone, kept = before["caption"][:2]
    forget_captions(release.workspace, set(release.photos.set_index("id")["sha256"][before["id"][:1]]))
    cached = b"".join(path.read_bytes() for path in (workspace / "cache").glob("written-captions*"))
    assert gone.encode() not in cached and kept.encode() in cached
    pd.testing.assert_frame_equal(result.table(workspace, "photos"), before.replace({"caption": {gone: ""}}))
    assert all((one.table(workspace, "photos")["caption"] == "").all() for one in baselines)
    assert bench(workspace, task="captioning").results == baselines
