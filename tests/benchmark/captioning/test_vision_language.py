"""SmolVLM, in this process and behind `transformers serve`. `make test-endpoint` runs the second too."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

import pytest
from skimage import data

from cutline.benchmark import bench
from cutline.models.features.encoder import Encoder, EncoderError
from cutline.models.vision_language import VisionLanguageModel

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPT = "Name the main thing in this photo in three words."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The real weights, which are shown each photo once and not in up to 17 tiles, for speed."""
    try:
        files = Encoder(SMOLVLM).folder
    except EncoderError as error:
        pytest.skip(str(error))
    folder = tmp_path_factory.mktemp("models") / "smolvlm"
    folder.mkdir()
    for file in files.iterdir():
        if file.name == "preprocessor_config.json":
            config = json.loads(file.read_text()) | {"do_image_splitting": False}
            (folder / file.name).write_text(json.dumps(config))
        else:
            (folder / file.name).symlink_to(file)
    return folder


@pytest.fixture
def served(folder, tmp_path):
    if not (tools := os.environ.get("HARNESSES")):
        pytest.skip("'make test-endpoint' installs the server and runs this")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    command = [Path(tools, "bin/python").absolute(), "-m", "transformers.cli.transformers", "serve", folder]
    options = ["--host", host, "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    with subprocess.Popen([*command, *options], env=offline) as server:
        try:
            deadline = time.monotonic() + 300
            while not is_listening(host, port):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.5)
            yield f"http://{host}:{port}/v1"
        finally:
            server.terminate()


def is_listening(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def test_the_model_sees_the_photo_and_its_special_tokens_stay_text(folder):
    answer = VisionLanguageModel(str(folder)).answer(data.chelsea(), "<image> What animal?", most_tokens=12)
    assert "cat" in answer.lower() and "What animal" not in answer


def test_a_folder_is_scored_under_its_name_and_captions_each_photo_once(workspace, folder, monkeypatch):
    options = {"task": "captioning", "limit": 2, "prompt": PROMPT}
    (result,) = bench(workspace, [str(folder)], **options).results
    assert result.model.startswith("smolvlm+prompt-") and str(folder) not in result.model_dump_json()
    assert (result.parameters["prompt"], result.contamination) == (PROMPT, "unknown")
    captions = result.table(workspace, "photos")["caption"].tolist()
    assert len(captions) == 2 and all(captions)
    monkeypatch.delattr(VisionLanguageModel, "answer")
    (again,) = bench(workspace, [str(folder)], force=True, **options).results
    assert again.table(workspace, "photos")["caption"].tolist() == captions


def test_a_real_server_gives_the_captions_that_the_model_does(workspace, folder, served):
    def captions(**options):
        done = bench(workspace, [str(folder)], task="captioning", limit=3, prompt=PROMPT, **options)
        done.raise_failures()
        return done.results[0].table(workspace, "photos")["caption"].tolist()

    remote, local = captions(endpoint=served, concurrency=2), captions()
    assert all(remote)
    assert any(one == other for one, other in zip(remote, local, strict=True))  # JPEG may change a few
