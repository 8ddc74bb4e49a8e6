import os
import signal
import sqlite3
import time

import joblib
import pytest

from cutline.common import cache
from cutline.common.cache import cached, prune
from cutline.common.workers import map_batches


class Doubler:
    def __init__(self, fail_at=None):
        self.seen, self.fail_at = [], fail_at

    def __call__(self, batch):
        if self.fail_at in batch:
            raise KeyboardInterrupt
        self.seen += batch
        return [item.encode() * 2000 for item in batch]


def run(path, work, items):
    found = cached(path, work, {item: item for item in items}, description="", batch_size=2, prefer="threads")
    assert dict(found) == {item: item.encode() * 2000 for item in items}
    return sorted(work.seen)


def test_each_item_is_worked_out_once(tmp_path):
    assert run(tmp_path / "c.sqlite", Doubler(), "abc") == list("abc")
    assert run(tmp_path / "c.sqlite", Doubler(), "bcde") == list("de")


def test_many_odd_keys_are_found_in_one_reading(tmp_path):
    items = {key: key for key in ["", "007", "7", '"é\\', "null", *map(str, range(1000, 41_000))]}

    def read(work):
        return dict(cached(tmp_path / "c.sqlite", work, items, description="", batch_size=len(items)))

    assert read(lambda batch: [item.encode() for item in batch]) == read(None)


def test_interrupted_work_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "c.sqlite", Doubler(fail_at="e"), "abcdef")
    assert run(tmp_path / "c.sqlite", Doubler(), "abcdef") == list("ef")


def test_a_damaged_entry_or_file_is_made_again(tmp_path):
    path = tmp_path / "c.sqlite"
    run(path, Doubler(), "abc")
    with sqlite3.connect(path) as db:
        db.execute("UPDATE entries SET value = x'00' WHERE key = 'b'")
    db.close()
    assert run(path, Doubler(), "abc") == ["b"]
    path.write_bytes(b"rubbish" * 1000)
    assert run(path, Doubler(), "abc") == list("abc")


def test_worker_processes_keep_the_order():
    batches = map_batches(sorted, range(7), description="", batch_size=2)
    assert list(batches) == [[0, 1], [2, 3], [4, 5], [6]]


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core runs no workers")
def test_workers_leave_ctrl_c_to_the_parent():
    def handlers(batch):
        return [signal.getsignal(signal.SIGINT)]

    before = signal.getsignal(signal.SIGINT)
    assert list(map_batches(handlers, "ab", description="", batch_size=1)) == [[signal.SIG_IGN]] * 2
    assert list(map_batches(handlers, "ab", description="", batch_size=1, prefer="threads")) == [[before]] * 2


def test_a_year_of_a_rolling_window_stays_bounded(tmp_path, monkeypatch):
    path, sizes = tmp_path / "c.sqlite", []
    for day in range(0, 365, 5):
        monkeypatch.setattr(cache, "_today", lambda day=day: 1000 + day)
        window = [f"{n:03}" for n in range(day, day + 28)]
        assert len(run(path, Doubler(), ["old", *window])) == (29 if day == 0 else 5)
        prune(tmp_path)
        sizes.append(path.stat().st_size)
    assert sizes[-1] < 1.2 * sizes[20]


def test_folders_that_were_not_touched_are_pruned(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
    os.utime(tmp_path / "old", (0, time.time() - 60 * 86_400))
    prune(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["new"]
