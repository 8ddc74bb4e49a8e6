import sqlite3
from contextlib import closing

import pytest

from cutline.common import cache, wal
from cutline.dataset import Archive


def in_database(path, text):
    """Whether a checkpoint has copied `text` from the log."""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
        return text in "".join(db.iterdump())


def test_no_checkpoint_runs_while_another_connection_could_write(tmp_path, monkeypatch):
    monkeypatch.setattr(wal, "LOG_BYTES", 1)
    could_write = []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(archive.workspace.database, timeout=0)) as other:
                with pytest.raises(sqlite3.OperationalError, match="locked"):
                    other.execute("BEGIN IMMEDIATE")
                could_write.append(False)

    with Archive(tmp_path, create=True) as archive:
        assert archive.values("PRAGMA wal_autocheckpoint") == {0}
        archive.db.set_trace_callback(try_to_write)
        with archive.transaction():
            archive.run("INSERT INTO pauses VALUES ('quay.example', '')")
        assert could_write == [False] and in_database(archive.workspace.database, "quay.example")


def test_a_caches_log_stays_small(tmp_path, monkeypatch):
    monkeypatch.setattr(wal, "LOG_BYTES", 200_000)
    path, items = tmp_path / "work.sqlite", {str(n): n for n in range(50)}
    done = cache.cached(
        path, lambda batch: [bytes(50_000)], items, description="", batch_size=1, prefer="caller"
    )
    assert 100_000 < max((tmp_path / "work.sqlite-wal").stat().st_size for _ in done) < 500_000
