"""What was stored in each format still opens, and what is newer is refused untouched."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import typer

from cutline.benchmark.results.records import read_results
from cutline.cli.main import app
from cutline.dataset import Archive, load
from cutline.dataset.exporting import hidden_ids
from cutline.workflows.removal import list_bans
from tests.faults.commands import COMMANDS
from tests.faults.desk import caption
from tests.faults.processes import run
from tests.faults.state import tree

# Cutline 0.1.0 made it from 12 synthetic photos. Never make a stored workspace again: add another beside it.
STORED = Path(__file__).with_name("format-1.tar.xz")
FINGERPRINT = "8cc738fda2819c2a6aa336d0edd58042c53378d01d5ef23ac1aa91a3a6cf08b1"


def unpack(stored, workspace):
    with tarfile.open(stored) as packed:
        packed.extractall(workspace, filter="data")
    return workspace


def test_a_workspace_of_format_1_opens_whole(tmp_path):
    workspace = unpack(STORED, tmp_path / "workspace")
    with Archive(workspace) as archive:
        photos = archive.photos()
        paths = [archive.path(sha256) for sha256 in photos["sha256"][:2]]
    assert len(photos) == 12 and photos["caption"][0] == "Maria Keller steers a ferry into the harbour."
    assert photos["published"].max().isoformat() == "2024-03-06T12:00:00+00:00"

    release = load(workspace)
    assert (release.name, release.fingerprint, release.verify()) == ("first", FINGERPRINT, [])
    assert release.photos["split"].value_counts().to_dict() == {"train": 4, "dev": 2, "gap": 2, "test": 4}
    assert sorted(release.vocabulary("named-entity")) == ["David Okafor", "Maria Keller"]
    assert release.labels("named-entity", "test").sum(axis=0).tolist() == [[2, 2]]

    (result,) = read_results(release.workspace, "first")
    assert (result.model, result.fingerprint, result.metrics["map"]) == ("crm", FINGERPRINT, 1)
    assert [len(result.table(release.workspace, table)) for table in ("words", "photos")] == [2, 4]

    assert "12 photos and 1 release: all is well" in run(tmp_path, "verify").out
    assert "crm" in run(tmp_path, "report").out
    tagged = run(
        tmp_path, "annotate", *paths, "--model", "tagger", "--format", "jsonl", "--top", 5
    ).out.splitlines()
    assert [json.loads(line)["words"][0]["term"] for line in tagged] == ["Maria Keller", "David Okafor"]


def test_a_workspace_of_format_2_opens_whole(tmp_path):
    """Cutline 0.2.0 crawled 13 synthetic photos for it. One caption was corrected, and one photo removed."""
    workspace = unpack(STORED.with_name("format-2.tar.xz"), tmp_path / "workspace")
    with Archive(workspace) as archive:
        photos, every = archive.photos(), archive.photos(superseded=True)
        path = archive.path(photos["sha256"].iloc[-1])
    assert (
        len(photos) == 12 and photos["caption"].iloc[-1] == "Maria Keller steers a ferry out of the harbour."
    )
    assert set(every["caption"]) - set(photos["caption"]) == {caption(0)}
    assert [ban.kind for ban in list_bans(workspace)] == ["sha256"]

    release = load(workspace)
    assert release.fingerprint == "49a7472280dc49e62c126b8962eb08da743ae0cbf8b6a23c6dfc84cc9b91b23c"
    assert release.verify() == [] and release.vocabulary("named-entity") == ["Maria Keller"]
    assert release.photos["split"].value_counts().to_dict() == {"train": 4, "dev": 2, "gap": 2, "test": 4}
    assert set(release.photos["headline"]) == {"Harbour news"}
    assert release.articles()["text"].str.contains("The council met").sum() == 12
    assert set(hidden_ids(release).values()) == set(release.photos.query("split == 'test'")["id"])

    results = read_results(release.workspace, "first")
    assert {result.vocabulary: (result.task, round(result.score, 3)) for result in results} == {
        "named-entity": ("annotation", 1),
        "retrieval": ("retrieval", 0.708),
        "captioning": ("captioning", 5.406),
        "captioning-with-article": ("captioning", 5.406),
    }
    for result in results:
        assert result.fingerprint == release.fingerprint and len(result.table(workspace, "photos")) == 4
        assert result.replicates(workspace, result.metric).estimate().value == pytest.approx(result.score)

    assert "12 photos and 1 release: all is well" in run(tmp_path, "verify").out
    assert "nearest-caption" in run(tmp_path, "report").out
    tagged = run(tmp_path, "annotate", path, "--model", "tagger", "--format", "jsonl", "--top", 1).out
    assert json.loads(tagged)["words"][0]["term"] == "Maria Keller"


def raise_archive(workspace):
    with closing(sqlite3.connect(workspace / "archive/archive.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")


def raise_record(path, key):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {key: 99}))


def raise_model(workspace):
    path = workspace / "trained/tagger.cutline"
    with np.load(path) as packed:
        arrays = dict(packed)
    header = json.loads(arrays["header"].tobytes()) | {"format_version": 99}
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


NEWER = {
    "archive": raise_archive,
    "release": lambda workspace: raise_record(workspace / "releases/first/manifest.json", "format"),
    "result": lambda workspace: raise_record(
        workspace / "results/first/crm.named-entity.json", "format_version"
    ),
    "saved-model": raise_model,
}
# A line for every command. One that needs no argument is given by its name.
LINES = {name: name for name in typer.main.get_command(app).commands} | {
    **{line.split()[0]: line for _, line in COMMANDS.values()},
    "schedule": "schedule --systemd --into units",
    "compare": "compare crm frequency",
    "score": "score desk desk/photos.csv",
    "extract": "extract desk/photos.csv",
    "reproduce": "reproduce desk/photos.csv",
}


@pytest.mark.parametrize("part", NEWER)
def test_every_command_refuses_a_newer_workspace_untouched(stages, tmp_path, part):
    folder = stages.copy("finished", tmp_path / "folder")
    NEWER[part](folder / "workspace")
    before = tree(folder)
    for line in sorted(LINES.values()):
        refusal = stages.run(folder, line, check=False).error
        assert "has format 99" in refusal and refusal.endswith("upgrade Cutline"), line
    assert tree(folder) == before
