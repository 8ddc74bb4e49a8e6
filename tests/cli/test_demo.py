"""The main job through the real command: crawl, build, bench and report."""

import json
from urllib.parse import urlsplit

import pytest
from filelock import FileLock

from cutline.common.errors import CutlineError
from cutline.dataset import Archive, load
from cutline.workflows import newsroom
from tests.support import cutline

VOCABULARIES = {"entire-caption", "first-sentence", "named-entity"}


def test_the_demo_ends_with_a_leaderboard_and_leaves_a_users_workspace_alone(tmp_path):
    (tmp_path / "cutline.toml").write_text("")
    done = cutline(tmp_path, "demo")
    workspace = tmp_path / "cutline-demo"
    assert {path.name for path in tmp_path.iterdir()} == {"cutline.toml", "cutline-demo"}
    assert "synthetic" in done.stdout.splitlines()[-1]
    assert "synthetic" in (workspace / "site/index.html").read_text()
    excluded = load(workspace).manifest.excluded  # some collages do show one cut-out at one angle
    assert len(load(workspace).photos) + excluded.get("near-duplicate", 0) == 560

    results = json.loads(cutline(workspace, "bench", "--json").stdout)
    scores = {(result["model"], result["vocabulary"]): result["metrics"]["map"] for result in results}
    for vocabulary in VOCABULARIES:
        assert f"{vocabulary}, release" in done.stdout
        assert (
            min(scores["crm", vocabulary], scores["crm-original", vocabulary])
            > 2 * scores["frequency", vocabulary]
        )


def test_a_manifests_photos_reach_the_archive_whole_and_in_order(tmp_path):
    made = newsroom.synthetic_stories(4)
    dates = ["2019-05-01", "1987-01-01", "", "2999-01-01"]
    rows = [f'{n}.jpg,"A <b> & boat number {n} leaves the harbour.",{date}' for n, date in enumerate(dates)]
    (tmp_path / "manifest.csv").write_text("\n".join(["image,caption,date", *rows]))
    for number, story in enumerate(made):
        (tmp_path / f"{number}.jpg").write_bytes(story.photo())
    done = cutline(tmp_path / "w", "demo", "--photos", tmp_path / "manifest.csv", check=False)
    assert done.returncode == 1 and done.stderr.splitlines()[-1].startswith(
        "error: "
    )  # too few for a release
    with Archive(tmp_path / "w") as archive:
        photos = archive.photos().sort_values("caption")
        assert [archive.path(sha256).read_bytes() for sha256 in photos["sha256"]] == [s.photo() for s in made]
    assert all("boat number" in caption for caption in photos["caption"])
    first, second = photos["published"][:2]
    assert second < first and photos["published"].isna().tolist() == [False, False, True, True]


def test_daily_runs_every_stage_once_and_tells_of_failure(tmp_path):
    assert "names no source" in cutline(tmp_path, "daily", check=False).stderr

    def configure(url):
        settings = (
            f'[crawl]\ndelay = 0\n[bench]\nmodels = ["frequency"]\n[[sources]]\nurl = "{url}sitemap.xml"\n'
        )
        (tmp_path / "cutline.toml").write_text(settings)

    with newsroom.serve(newsroom.synthetic_stories(1, seed=5)) as url:
        configure(url)
        assert "No release yet" in cutline(tmp_path, "daily").stdout
    with newsroom.serve(newsroom.synthetic_stories(112)) as url:
        configure(url)
        with FileLock(tmp_path / ".daily.lock"):
            assert "still running" in cutline(tmp_path, "daily", check=False).stderr
        cutline(tmp_path, "daily")
    assert load(tmp_path).manifest.settings["window"] == 28
    assert "frequency" in (tmp_path / "site/index.html").read_text()

    after_outage = cutline(tmp_path, "daily", check=False)
    assert after_outage.returncode == 1 and "every source failed" in after_outage.stderr
    assert len(list((tmp_path / "releases").glob("*/manifest.json"))) == 1


def test_practice_photos_never_join_a_users_own_and_a_taken_port_is_named(tmp_path):
    (tmp_path / "mine.jpg").touch()
    assert "is not empty" in cutline(tmp_path, "demo", "--practice", tmp_path, check=False).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.jpg"]
    with newsroom.serve([]) as url, pytest.raises(CutlineError, match="cannot listen on port"):
        newsroom.serve([], urlsplit(url).port).__enter__()
