"""A real Dask scheduler and two workers, which cannot open SQLite."""

import json
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from cutline.benchmark import bench
from cutline.benchmark.fitting import inputs
from cutline.common import cluster
from cutline.common.workers import run_batches
from cutline.dataset import Archive, CutlineError, load, use_cluster
from cutline.models.features.encoder import Encoder, EncoderError
from cutline.workflows.newsroom import serve, synthetic_stories
from speed.local_cluster import local_cluster
from tests.support import COMMAND, cutline, photo_bytes

NO_SQLITE = ("--preload", "import sqlite3; sqlite3.connect = None")
GUEST = """
import os, pathlib, time
import numpy as np

class Slow:
    def fit(self, inputs, labels):
        self.terms = labels.shape[1]

    def predict_scores(self, inputs):
        folder = pathlib.Path({folder!r})
        if not (folder / "first").exists():
            (folder / "pid").write_text(str(os.getpid()))
            (folder / "pid").rename(folder / "first")
            time.sleep({seconds})
        return {sign} * np.random.random((len(inputs), self.terms))
"""


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("dask") / "cluster", 2, NO_SQLITE) as started:
        yield started


@pytest.fixture
def address(dask):
    return dask[0].scheduler.address


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def figures(results):
    return {(r["model"], r["vocabulary"]): (r["fingerprint"], r["parameters"], r["metrics"]) for r in results}


def test_a_cold_build_and_bench_equal_a_local_run(benched, workspace, dask, address):
    for folder in ("cache", "releases", "results"):
        shutil.rmtree(workspace / folder)
    cutline(workspace, "build", "first", "--scheduler", address)
    assert load(workspace).fingerprint == load(benched).fingerprint
    assert (built := tasks_run(dask[0])) >= 3

    found = cutline(workspace, "bench", "--model", "crm", "--json", "--scheduler", address)
    expected = [result.model_dump(mode="json") for result in bench(benched, ["crm"]).results]
    assert figures(json.loads(found.stdout)) == figures(expected)
    assert tasks_run(dask[0]) >= built + 8  # features of two splits, five bandwidths and the test split
    assert not list(workspace.glob("cache/cluster-*"))


def test_tagging_and_search_equal_a_local_run(workspace, tmp_path, dask, address):
    folder = tmp_path / "untagged"
    folder.mkdir()
    for seed in range(3):
        (folder / f"{seed}.jpg").write_bytes(photo_bytes(seed))
    lines = (
        ("train", "--model", "crm"),
        ("annotate", folder, "--top", "5"),
        ("search", "cat", "--folder", folder, "--encoder", "none"),
    )
    spread = []
    for line in lines:
        before = tasks_run(dask[0])
        spread.append(cutline(workspace, *line, "--scheduler", address).stdout)
        assert tasks_run(dask[0]) > before or line[0] == "search"  # which finds the features cached
    shutil.rmtree(workspace / "cache")
    assert spread[1:] == [cutline(workspace, *line).stdout for line in lines[1:]]


def test_daily_crawls_before_it_needs_the_scheduler(tmp_path):
    with serve(synthetic_stories(3)) as site:
        (tmp_path / "cutline.toml").write_text(f"[crawl]\ndelay = 0\n[[sources]]\nurl = '{site}sitemap.xml'")
        done = cutline(tmp_path, "daily", "--scheduler", "127.0.0.1:port", check=False)
    assert done.returncode == 1 and "cannot reach a Dask scheduler" in done.stderr
    with Archive(tmp_path) as archive:
        assert archive.cutoff()


def test_embeddings_equal_local_ones(tmp_path, newsroom_folder, address, monkeypatch):
    try:
        Encoder(name := "facebook/dinov2-small")
    except EncoderError as error:
        pytest.skip(str(error))
    paths = sorted(newsroom_folder.glob("*.jpg"))[:3]

    def embed(folder):
        return inputs.load_inputs(f"embeddings:{name}", cluster.Workspace(tmp_path / folder), "abc", paths)

    expected = embed("here")
    monkeypatch.setattr(Encoder, "embed", None)
    with use_cluster(address, tmp_path / "there"):
        np.testing.assert_allclose(embed("there"), expected, atol=1e-5)


def test_an_edited_model_of_the_users_reaches_the_workers(workspace, address):
    def run(sign, *options):
        (workspace / "guest.py").write_text(GUEST.format(folder=str(workspace), seconds=0, sign=sign))
        asked = ("--model", "guest:Slow", "--vocabulary", "first-sentence", "--json", "--force")
        return figures(json.loads(cutline(workspace, "bench", *asked, *options).stdout))

    assert run("+1", "--scheduler", address) != run("-1.0", "--scheduler", address) == run("-1.0")


def test_a_workers_error_is_raised_as_it_is(tmp_path, address):
    with use_cluster(address, tmp_path), pytest.raises(ValueError, match="invalid literal"):
        list(run_batches(int, ["1", "two"], "caller"))


def test_a_worker_with_other_software_is_refused(tmp_path, address, monkeypatch):
    monkeypatch.setattr(cluster, "_software", partial(dict, cluster._software(), pillow="0.1"))
    with use_cluster(address, tmp_path), pytest.raises(CutlineError, match=r"has pillow .*, not 0\.1"):
        list(run_batches(int, ["1"], "caller"))


def test_a_worker_that_does_not_see_the_workspace_says_so(tmp_path, address):
    def batches():
        shutil.rmtree(tmp_path / "cache")
        yield "1"

    with use_cluster(address, tmp_path), pytest.raises(CutlineError, match="does not see the workspace"):
        list(run_batches(int, batches(), "caller"))


def test_a_worker_killed_in_the_middle_of_a_batch_loses_nothing(workspace, dask, address):
    """The last test on this cluster."""
    (workspace / "guest.py").write_text(GUEST.format(folder=str(workspace), seconds=600, sign=1))
    asked = ["bench", "--model", "guest:Slow", "--json", "--force"]
    command = [*COMMAND, "-C", workspace, *asked, "--scheduler", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
        while not (workspace / "first").exists():
            assert running.poll() is None
            time.sleep(0.05)
        (busy,) = (worker for worker in dask[1][1:] if worker.pid == int((workspace / "first").read_text()))
        busy.kill()
        found = json.loads(running.communicate(timeout=300)[0])
    assert running.returncode == 0
    assert len(found) == len(load(workspace).vocabularies)
    assert figures(found) == figures(json.loads(cutline(workspace, *asked).stdout))


def test_no_worker_and_then_no_scheduler_each_end_in_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "POLL_SECONDS", 0.1)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    with (
        local_cluster(tmp_path / "cluster", 0) as (client, (scheduler,)),
        use_cluster(client.scheduler.address, tmp_path),
        ThreadPoolExecutor() as pool,
    ):
        client.close()
        with monkeypatch.context() as patch, pytest.raises(CutlineError, match="has had no worker"):
            patch.setattr(cluster, "WORKERLESS_SECONDS", 0.3)
            list(run_batches(int, ["1"], "caller"))
        waiting = pool.submit(list, run_batches(int, ["1"], "caller"))
        time.sleep(0.3)
        scheduler.kill()
        with pytest.raises(CutlineError, match="lost the Dask scheduler"):
            waiting.result(120)


def test_an_address_without_a_scheduler_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{held.getsockname()[1]}", "ftp://127.0.0.1:1", "127.0.0.1:port", " "):
            with pytest.raises(CutlineError, match="scheduler"), use_cluster(address, tmp_path):
                pass
