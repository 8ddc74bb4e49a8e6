"""Each export in the real tool, by the command that its README prints. `make test-harnesses` runs this file.

HARNESSES names the tools' environment. They fetch two models from Hugging Face, and nothing else.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from cutline.benchmark import bench, submit
from cutline.dataset import Archive, export
from cutline.dataset.archive.articles import Article, store_article
from speed.harnesses import MODEL, QUIET, open_clip_folder
from tests.dataset.exporting.support import SOURCE, command_of, make_release

DIRECTIONS = {"photo": ("T2I", "image"), "caption": ("I2T", "text")}
MTEB_NAMES = {"recall_at_1": "hit_rate_at_1", "mrr": "mrr_at_1000", "ndcg_at_10": "ndcg_at_10"}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    release = make_release(tmp_path_factory.mktemp("workspace"))
    with Archive(release.workspace) as archive:
        for n in (14, 15):
            url = f"https://news.example/news/{n}"
            store_article(
                archive, Article(url=url, source=SOURCE, headline="Rain", text=f"It rained {n} mm.")
            )
    return release


@pytest.fixture(scope="module")
def ours(release):
    (result,) = bench(release.workspace, task="retrieval", encoder=MODEL).results
    return result.metrics


def run(folder, *more):
    program, *arguments = command_of(folder)
    env = os.environ | QUIET | {"HF_DATASETS_CACHE": str(folder.parent / "cache")}
    tools = Path(os.environ["HARNESSES"], "bin").absolute()
    subprocess.run([tools / program, *arguments, *more], cwd=folder, env=env, check=True)


def read(folder, pattern):
    (path,) = folder.glob(pattern)
    return json.loads(path.read_text(encoding="utf-8"))


def test_mteb(release, ours, tmp_path):
    run(folder := export(release, tmp_path / "out", "mteb").folder)
    for direction, (category, _) in DIRECTIONS.items():
        (scores,) = read(folder, f"results/**/*{category}Retrieval.json")["scores"]["test"]
        for name, theirs in MTEB_NAMES.items():
            assert scores[theirs] == pytest.approx(ours[f"{direction}_{name}"], abs=0.005)


def test_clip_benchmark(release, ours, tmp_path):
    run(folder := export(release, tmp_path / "out", "clip-benchmark").folder, *open_clip_folder())
    scores = read(folder, "result.json")["metrics"]
    for direction, (_, found) in DIRECTIONS.items():
        expected = ours[f"{direction}_recall_at_1"]
        assert scores[f"{found}_retrieval_recall@1"] == pytest.approx(expected, abs=0.005)


def test_lmms_eval_with_a_real_model(release, tmp_path):
    run(folder := export(release, tmp_path / "out", "lmms-eval").folder, "--limit", "1")
    assert read(folder, "results/**/*results.json")["results"]["cutline_test"]["captions,none"] == 1
    assert read(folder, "results/submissions/captions-test.jsonl")["caption"]


def test_lmms_eval_scores_as_cutline_does(release, tmp_path):
    folder = export(release, tmp_path / "out", "lmms-eval").folder
    fixed = "--model", "dummy", "--model_args", "response=Angela Merkel visits a ferry; Café 12 waits"
    run(folder, *fixed, "--tasks", "cutline_test,cutline_test_with_article")
    scores = read(folder, "results/**/*results.json")["results"]
    for task, board, count in (("cutline_test", "", 4), ("cutline_test_with_article", "-with-article", 2)):
        captions = folder / f"results/submissions/captions-test{board}.jsonl"
        result = submit(release.workspace, captions, task="captioning", with_article=bool(board))
        assert scores[task]["captions,none"] == count
        for name in ("cider", "bleu_4", "rouge_l"):
            assert scores[task][f"{name},none"] == pytest.approx(result.metrics[name], abs=1e-6)
        assert result.metrics["cider"] > 0


def test_lmms_eval_captions_a_hidden_test(release, tmp_path):
    folder = export(release, tmp_path / "out", "lmms-eval", hide_test=True).folder
    run(folder, "--model", "dummy", "--model_args", "response=A ferry")
    result = submit(release.workspace, folder / "results/submissions/captions-test.jsonl", task="captioning")
    assert result.metrics["rouge_l"] > 0
