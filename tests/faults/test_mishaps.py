"""Damaged caches, a lost photo, a moved workspace, and two commands at once."""

import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pandas as pd
import pytest

from cutline.common.cache import cached
from cutline.dataset import Archive, load
from tests.crawler.site import Reply
from tests.faults.desk import PHOTOS, configure, photo, publish
from tests.faults.processes import PATIENCE, ROUNDS, run
from tests.faults.state import contents, differences

# Between them, these fill and read each kind of file under cache/.
USES = (
    "build --from first",
    "bench --model crm --force",
    "annotate desk --format csv --top 5",
    "search ferry --folder desk --encoder none",
    "search harbour --encoder none",
)


def use(stages, folder):
    """What the commands print, and all that they leave."""
    printed = [stages.run(folder, line).out for line in USES]
    return printed[2:], contents(folder)


def assert_as_before(stages, folder, used):
    printed, left = use(stages, folder)
    assert printed == used[1]
    assert not differences(left, used[2])


@pytest.fixture(scope="module")
def used(stages, tmp_path_factory):
    folder = stages.copy("finished", tmp_path_factory.mktemp("used") / "folder")
    return folder, *use(stages, folder)


def flipped(data, chance):
    """One byte in a hundred, but not the first, by which a reader would know the damage at once."""
    data = bytearray(data)
    for place in chance.sample(range(128, len(data)), len(data) // 100) if len(data) > 256 else [-1]:
        data[place] ^= 1 << chance.randrange(8)
    return data


def few_flipped(data, chance):
    """Three bits among what is stored, which mostly leaves the file's structure sound."""
    data = bytearray(data)
    for place in chance.choices([place for place, byte in enumerate(data) if byte], k=3):
        data[place] ^= 1 << chance.randrange(8)
    return data


DAMAGE = {
    "truncated": lambda data, chance: data[: chance.randrange(len(data))],
    "garbage": lambda data, chance: chance.randbytes(len(data)),
    "flipped": flipped,
    "few-flipped": few_flipped,
}


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_cache_files_change_no_result(stages, used, tmp_path, damage, seed):
    folder = used[0]  # in place, since a folder's index and the files' hashes are kept by their place
    cache, chance = folder / "workspace/cache", random.Random(seed)
    sound = shutil.copytree(cache, tmp_path / "cache")
    files = sorted(path for path in cache.rglob("*") if path.is_file() and path.stat().st_size)
    kinds = {path.relative_to(cache).parts[0].split("-")[0] for path in files}
    assert kinds >= {"captions", "photo", "grid", "hashes", "faults", "search"}
    try:
        for path in files:
            path.write_bytes(DAMAGE[damage](path.read_bytes(), chance))
        assert_as_before(stages, folder, used)
    finally:
        shutil.rmtree(cache)
        sound.rename(cache)


def test_no_flipped_bit_in_a_cache_gives_an_error_or_another_keys_value(tmp_path):
    path, chance = tmp_path / "values.sqlite", random.Random(0)

    def values(count):
        items = {f"key-{number}": number for number in range(count)}
        options = {"description": "Working", "batch_size": 100}
        return sorted(cached(path, lambda batch: [b"%d" % number for number in batch], items, **options))

    values(20)
    sound, expected = path.read_bytes(), values(25)
    for _ in range(100 * ROUNDS):
        path.write_bytes(few_flipped(sound, chance))
        assert values(25) == expected


def test_damaged_pages_in_the_cache_are_written_again(stages, tmp_path):
    folder = stages.copy("finished", tmp_path / "folder")
    stages.run(folder, "report --photos")
    pages = {path: path.read_bytes() for path in (folder / "workspace/cache/site").rglob("*.*")}
    for path, data in pages.items():
        path.write_bytes(flipped(data, random.Random(0)))
    stages.run(folder, "report --photos")
    assert pages and all(path.read_bytes() == data for path, data in pages.items())


@pytest.mark.parametrize("with_cache", [True, False])
def test_a_moved_workspace_gives_the_same_results(stages, used, tmp_path, with_cache):
    folder = used[0].rename(tmp_path / "moved to ä new place")
    try:
        if not with_cache:
            shutil.rmtree(folder / "workspace/cache")
        assert "all is well" in stages.run(folder, "verify").out
        assert "New photos: 0" in stages.run(folder, "crawl").out
        assert_as_before(stages, folder, used)
    finally:
        folder.rename(used[0])


def test_a_deleted_photo_is_named_by_each_command_and_can_be_restored(stages, tmp_path):
    folder = stages.copy("finished", tmp_path / "folder")
    before, release = contents(folder), load(folder / "workspace")
    lost = release.photos.query("split == 'test'")["sha256"].iloc[0]
    with Archive(folder / "workspace") as archive:
        archive.path(lost).unlink()

    checked = stages.run(folder, "verify", check=False)
    assert f"missing-photo {lost}" in checked.out and "missing-photo 1" in checked.error
    (result,) = json.loads(stages.run(folder, "bench --model crm --json").out)
    assert result["coverage"]["missing"] == 1
    assert "(partial)" in stages.run(folder, "report --photos").out
    assert "missing-file" in stages.run(folder, "export out").out
    found = stages.run(folder, "search ferry --top 99 --encoder none")
    assert found.out.count("/photos/") == PHOTOS - 1 and lost not in found.out
    assert "1 missing-file" in stages.run(folder, "build without").out

    stages.run(folder, "import desk")
    assert "all is well" in stages.run(folder, "verify").out
    assert not differences(contents(folder), before) & before.keys()


def test_a_damaged_result_is_named_and_made_again(stages, tmp_path):
    folder = stages.copy("finished", tmp_path / "folder")
    table = folder / "workspace/results/first/crm.named-entity.words.parquet"
    table.write_bytes(table.read_bytes()[:100])
    assert f"{table} is damaged" in stages.run(folder, "report", check=False).error
    stages.run(folder, "bench --model crm --force")
    stages.run(folder, "report")


def test_a_release_built_during_a_crawl_is_that_of_its_cutoff(site, tmp_path):
    """The crawl is held until the build starts. The two go on side by side, and its last photo waits."""
    configure(tmp_path, publish(site, range(60)))
    held, building, built = (threading.Event() for _ in range(3))

    def serve(handler):
        if (turn := len(site.paths("/photos"))) > 30:
            held.set()
            (built if turn == 60 else building).wait(PATIENCE)
        return Reply(photo(int(Path(handler.path).stem)), wait=0.05 * (turn > 30))

    site.routes |= {f"/photos/{number}.jpg": serve for number in range(60)}
    with ThreadPoolExecutor(1) as thread:
        crawling = thread.submit(run, tmp_path, "crawl")
        try:
            assert held.wait(PATIENCE)
            while stored_photos(tmp_path) < 12:
                assert not wait([crawling], 0.05).done
            building.set()
            run(tmp_path, "build", "during")
            assert "all is well" in run(tmp_path, "verify").out
        finally:
            building.set()
            built.set()
        crawling.result()
    release = load(tmp_path / "workspace")
    with Archive(tmp_path / "workspace") as archive:
        assert len(release.photos) < len(archive.photos()) == 60
        capped = pd.read_parquet(release.file("excluded.parquet"))["sha256"]  # depends on the cut-off
        assert {*release.photos["sha256"], *capped} == set(archive.photos(release.manifest.cutoff)["sha256"])
    assert "fingerprint matches" in run(tmp_path, "build", "again", "--from", "during").out


def stored_photos(folder):
    with Archive(folder / "workspace") as archive:
        return len(archive.photos())
