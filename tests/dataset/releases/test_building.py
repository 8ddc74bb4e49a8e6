import io
import json
import random
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image, ImageDraw

from cutline.dataset import Archive, CutlineError
from cutline.dataset.releases import build, load, regenerate, release_names, writing
from tests.dataset.releases.archives import add, daily_rows, day, row
from tests.support import COMMAND, cutline, photo_bytes

CAPTIONS = [
    "FILE - Senator Maria Okafor inspects the flooded bridge in Dayton on Monday. Engineers closed the bridge"
    " after the storm. (AP Photo/Tom Reyes)",
    "Coach David Lindgren lifts the trophy after the final match in Oslo. Supporters filled the stadium.",
]


@pytest.fixture(scope="module")
def captioned(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("captioned")
    captions = [CAPTIONS[n % 2] for n in range(16)] + ["A zebra grazes beside another zebra in the park."] * 4
    captions[1:1] = [
        "Le président de la République visite une usine près de Lyon avec les ministres.",
        "(AP Photo/Tom Reyes)",
    ]
    add(
        workspace,
        [row(n, published=day(n // 2), caption=text, keywords=()) for n, text in enumerate(captions)],
    )
    return build(workspace, days=(6, 1, 1, 3))


def test_captions_give_vocabularies_from_train_alone(captioned):
    assert captioned.vocabularies == ["entire-caption", "first-sentence", "named-entity", "places"]
    assert captioned.vocabulary("places") == ["Dayton", "Oslo"]
    assert sorted(captioned.vocabulary("named-entity")) == ["David Lindgren", "Maria Okafor"]
    whole, first = (set(captioned.vocabulary(name)) for name in captioned.vocabularies[:2])
    assert {"bridge", "trophy"} <= first < whole
    assert "stadium" in whole - first
    assert not {"zebra", "monday", "reyes"} & whole
    assert captioned.manifest.excluded == {"other-language": 1, "no-caption": 1, "file-photo": 2}


@pytest.mark.parametrize("split", ["train", "dev", "gap", "test"])
def test_labels_follow_the_order_of_the_photos(captioned, split):
    photos = captioned.photos[captioned.photos["split"] == split]
    column = captioned.vocabulary("entire-caption").index("bridge")
    counts = photos["clean_caption"].str.count("bridge").tolist()
    assert captioned.labels("entire-caption", split, counts=True).toarray()[:, column].tolist() == counts
    assert captioned.labels("entire-caption", split).toarray()[:, column].tolist() == [
        min(n, 1) for n in counts
    ]


def test_the_original_caption_stays_beside_the_clean_one(captioned):
    photo = captioned.photos.iloc[0]
    assert photo["caption"] == CAPTIONS[0]
    assert photo["clean_caption"].startswith("Senator Maria Okafor")


def test_an_empty_vocabulary_is_left_out_and_said_so(captioned):
    release = build(captioned.workspace, min_name_count=99)
    assert "named-entity occurs 99 times" in release.manifest.notes[0]
    with pytest.raises(
        CutlineError, match="no vocabulary 'named-entity'; it has entire-caption, first-sentence"
    ):
        release.labels("named-entity", "train")


def test_the_fingerprint_depends_on_content_alone(tmp_path):
    ties = [row(0, published=day(0, 0), keywords=("b",)), row(photo_bytes(1, (120, 80)), published=day(0, 1))]
    rows = daily_rows(8) + ties
    releases = []
    for seed in range(3):
        shuffled = random.Random(seed).sample(rows, len(rows))
        seen = datetime(2025, 1 + seed, 1, tzinfo=UTC)
        add(tmp_path / str(seed), [one | {"first_seen": seen, "source": f"desk {seed}"} for one in shuffled])
        releases.append(build(tmp_path / str(seed)))
    assert len({release.fingerprint for release in releases}) == 1
    add(tmp_path / "other", [rows[-3] | {"keywords": ("sky",)}, *rows[:-3], *ties])
    assert build(tmp_path / "other").fingerprint != releases[0].fingerprint


def test_the_fingerprint_does_not_depend_on_workers(tmp_path, monkeypatch):
    add(tmp_path, daily_rows(10, each=26))  # more than one batch
    fingerprints = set()
    for workers in "12":
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", workers)
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        cutline(tmp_path, "build", workers)
        fingerprints.add(load(tmp_path, workers).fingerprint)
    assert len(fingerprints) == 1


def test_names(tmp_path):
    add(tmp_path, daily_rows(5))
    first = build(tmp_path)
    assert first.name == first.manifest.created.date().isoformat()
    assert build(tmp_path).name == first.name
    assert build(tmp_path, "a").fingerprint == build(tmp_path, "a").fingerprint == first.fingerprint

    add(tmp_path, daily_rows(2, first_seed=50, first_day=5))
    with pytest.raises(CutlineError, match="'a' exists with other content"):
        build(tmp_path, "a")
    second = build(tmp_path)
    assert release_names(tmp_path) == [first.name, "a", second.name]
    assert load(tmp_path).fingerprint == second.fingerprint != first.fingerprint
    assert set(first.photos["id"]) < set(second.photos["id"])
    assert first.verify() == load(tmp_path, "a").verify() == []


@pytest.mark.parametrize("name", ["", ".", "..", "../out", "a/b", "a\\b", ".hidden", "a\n", "a.", "x" * 101])
def test_a_name_cannot_leave_the_releases_folder(tmp_path, name):
    for action in (build, load):
        with pytest.raises(CutlineError, match="cannot name a release"):
            action(tmp_path, name)


def test_an_interrupted_write_leaves_no_release(tmp_path, monkeypatch):
    add(tmp_path, daily_rows(5))
    write = writing.write_atomically

    def write_until_the_card(path, data):
        if path.name == "README.md":
            assert release_names(tmp_path) == []
            raise KeyboardInterrupt
        write(path, data)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "write_atomically", write_until_the_card)
        build(tmp_path, "a")
    assert list((tmp_path / "releases").iterdir()) == []
    (tmp_path / "releases/.release.partial/stale").mkdir(parents=True)  # as after kill -9
    assert not (build(tmp_path, "a").path / "stale").exists()


def test_two_builds_beside_a_writer_make_one_release(tmp_path):
    add(tmp_path, daily_rows(5))
    with Archive(tmp_path) as archive, archive.transaction():
        builds = [
            subprocess.Popen([*COMMAND, "-C", tmp_path, "build"], stdout=subprocess.DEVNULL) for _ in "12"
        ]
        assert [process.wait(timeout=300) for process in builds] == [0, 0]
    assert len(release_names(tmp_path)) == 1


def test_an_old_release_is_regenerated_after_the_archive_has_grown(tmp_path):
    workspace, source = tmp_path / "w", "https://news.example/feed?key=secret"
    add(workspace, [one | {"source": source} for one in daily_rows(8)])
    add(workspace, [row(60, published=day(7), source="https://news.example/feed?key=other")])
    old = build(workspace, "old", window=6, sources=[source])
    add(workspace, [one | {"source": source} for one in daily_rows(9, first_seed=100)])
    (workspace / "cutline.toml").write_text("[build]\nmin_keyword_count = 2\n")
    new = build(workspace)
    shutil.move(old.path, tmp_path / "kept")
    shutil.rmtree(workspace / "cache")
    moved = Path(shutil.move(workspace, tmp_path / "moved"))

    again = regenerate(moved, tmp_path / "kept/manifest.json")
    assert (again.name, again.fingerprint) == ("old", old.fingerprint)
    assert again.manifest.files == old.manifest.files
    assert load(moved).name == new.name


def test_regeneration_that_differs_is_refused(tmp_path):
    hashes = add(tmp_path, daily_rows(8))
    build(tmp_path, "old")
    with Archive(tmp_path) as archive:
        archive.path(hashes[3]).unlink()
    with pytest.raises(CutlineError, match="not come out the same: 1 rows are out as missing-file"):
        regenerate(tmp_path, "old", "again")
    assert release_names(tmp_path) == ["old"]


def test_the_card_and_what_the_folder_does_not_give_away(tmp_path):
    hostile = {
        "credit": "<script>x</script> | ![a](https://e.example/a.png)\n# Title",
        "source": "https://me:hunter2@news.example/feed?key=hunter2",
        "file_name": str(tmp_path / "a.jpg"),
    }
    add(tmp_path, [one | hostile for one in [*daily_rows(8), row(99), row(0, published=day(7))]])
    release = build(tmp_path, days=(3, 1, 1, 3))
    card = (release.path / "README.md").read_text()
    for expected in (
        "| train | 6 | 2024-03-01 | 2024-03-03 |",
        "| no-date | 1 |",
        "| keywords | 4 |",
        "## Rights",
    ):
        assert expected in card
    assert "| with the same bytes | 1 |" in card
    assert not any(markup in card for markup in ("<script", "![a]", "\n# Title"))

    bars = ElementTree.parse(release.path / "photos-by-day.svg").findall("{*}rect[{*}title]")
    assert [bar[0].text for bar in bars] == [f"2024-03-0{n}: 2" for n in range(1, 9)]
    assert len({bar.get("fill") for bar in bars}) == 4

    tables = [pd.read_parquet(path).to_csv() for path in release.path.rglob("*.parquet")]
    everything = "".join([card, json.dumps(release.manifest.model_dump(mode="json")), *tables])
    assert "hunter2" not in everything
    assert str(tmp_path) not in everything


def test_a_list_can_ask_for_a_name_that_train_never_had(captioned, tmp_path):
    workspace = shutil.copytree(captioned.workspace, tmp_path / "copy")
    add(workspace, [row(90, published=day(10), caption="President Ingrid Solberg waves.", keywords=())])
    (workspace / "named-entity.txt").write_text("Ingrid Solberg\nMaria Okafor\n")
    release = build(workspace, days=(6, 1, 1, 3), vocabulary_from="named-entity.txt")
    assert release.vocabulary("entire-caption") == captioned.vocabulary("entire-caption")
    assert [release.labels("named-entity", split)[:, 0].sum() for split in ("train", "test")] == [0, 1]


def test_the_preset_refuses_a_handful_of_words(tmp_path):
    add(tmp_path, [one | {"caption": CAPTIONS[1]} for one in daily_rows(28, each=1)])
    with pytest.raises(CutlineError, match="13 training photos, 0 of its words"):
        build(tmp_path, preset="paper")


def test_a_chart_is_left_out_unless_it_is_wanted_or_the_split_is_given(tmp_path):
    chart, data = Image.new("RGB", (800, 500), "white"), io.BytesIO()
    for bar in range(8):
        ImageDraw.Draw(chart).rectangle((60 + 90 * bar, 410 - 40 * bar, 120 + 90 * bar, 450), "navy")
    chart.save(data, "PNG")
    rows = [row(data.getvalue(), published=day(0)), *daily_rows(4)]
    add(tmp_path, [one | {"split": "test" if n % 2 else "train"} for n, one in enumerate(rows)])
    assert build(tmp_path, "a", split="time").manifest.excluded == {"not-a-photograph": 1}
    assert len(build(tmp_path, split="time", keep_graphics=True).photos) == len(build(tmp_path).photos) == 9
