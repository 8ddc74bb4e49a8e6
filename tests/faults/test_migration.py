"""An archive in format 1 comes to format 2 whole, whatever strikes on the way."""

import random
import re
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cutline.dataset import Archive, import_path
from cutline.dataset.archive.sighting import sighting_of
from speed.migration import write_format_1
from tests.faults.processes import ROUNDS, Kill, LimitFileSize, run
from tests.faults.state import tree
from tests.faults.test_formats import STORED, unpack


@pytest.fixture
def old(tmp_path):
    """The stored workspace with a row in each table, whose newest sighting was taken down."""
    unpack(STORED, tmp_path / "old/workspace")
    with closing(sqlite3.connect(tmp_path / "old/workspace/archive/archive.sqlite")) as db:
        db.executescript("""
            UPDATE sqlite_sequence SET seq = 13;
            INSERT INTO removed VALUES ('url', 'https://news.example/13.jpg', '2024-04-01T00:00:00+00:00');
            INSERT INTO sources VALUES ('https://news.example/feed', 'feed', 1);
            INSERT INTO runs VALUES (1, 'https://news.example/feed', 'start', 'end', '', 2, 3, 4, '{}');
            INSERT INTO urls VALUES (1, x'01', 'article', 's', 'u', 'h', 5, '{}', 't', 'done', '', 2, 3, '');
        """)
    return tmp_path / "old"


def read(folder, columns=None):
    """The format, the schema, and the rows of each table in its `columns`."""
    with closing(sqlite3.connect(folder / "workspace/archive/archive.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        defined = db.execute("SELECT type, name, coalesce(sql, '') FROM sqlite_master")
        schema = {(kind, name, re.sub(" *--.*", "", sql)) for kind, name, sql in defined}
        query = "SELECT group_concat(name) FROM pragma_table_info(?)"
        columns = columns or {
            name: db.execute(query, (name,)).fetchone()[0] for kind, name, _ in schema if kind == "table"
        }
        rows = {table: set(db.execute(f"SELECT {names} FROM {table}")) for table, names in columns.items()}
        return db.execute("PRAGMA user_version").fetchone()[0], schema, rows, columns


def test_it_keeps_every_row_and_ends_as_a_new_archive_begins(old, tmp_path):
    version, _, rows, columns = read(old)
    Archive(tmp_path / "workspace", create=True).close()
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: Archive(old / "workspace").close(), range(3)))
    assert version == 1 and read(old, columns)[:3] == (2, read(tmp_path)[1], rows)
    with Archive(old / "workspace") as archive:
        assert archive.cutoff() == 13
        for row in archive.records("SELECT * FROM sightings"):  # importing it again adds nothing
            assert not archive.add(archive.stored(row["sha256"]), sighting_of(row))


@pytest.mark.parametrize("fault", [Kill(), LimitFileSize()])
def test_a_fault_leaves_one_format_or_the_other(old, tmp_path, fault):
    _, old_schema, rows, columns = read(old)
    calm = shutil.copytree(old, tmp_path / "calm")
    writes, new_schema = run(calm, "remove", "--list").writes, read(calm)[1]
    found = set()
    for at in range(writes, 0, -max(writes // (4 * ROUNDS), 1)):
        folder = shutil.copytree(old, tmp_path / str(at))
        assert run(folder, "remove", "--list", fault=fault, at=at, check=False).status in (
            0,
            1,
            -signal.SIGKILL,
        )
        found.add((left := read(folder, columns))[0])
        assert left[:3] in ((1, old_schema, rows), (2, new_schema, rows))
        Archive(folder / "workspace").close()
        assert read(folder, columns)[:3] == (2, new_schema, rows)
    assert 1 in found


def test_so_does_a_kill_at_a_random_moment_in_an_archive_that_outgrows_sqlites_cache(tmp_path):
    write_format_1((old := tmp_path / "old") / "workspace", photos=12_000)
    _, old_schema, rows, columns = read(old)
    calm = run(shutil.copytree(old, tmp_path / "calm"), "remove", "--list")
    new_schema, chance = read(tmp_path / "calm")[1], random.Random(0)
    for _ in range(2 * ROUNDS):
        folder, kill = shutil.copytree(old, tmp_path / "killed"), Kill(chance.uniform(0, calm.cpu_seconds))
        assert run(folder, "remove", "--list", fault=kill, check=False).status in (0, -signal.SIGKILL)
        left = read(folder, columns)
        print(f"{kill} left format {left[0]}")
        assert left[:3] in ((1, old_schema, rows), (2, new_schema, rows))
        Archive(folder / "workspace").close()
        assert read(folder, columns)[:3] == (2, new_schema, rows)
        shutil.rmtree(folder)


def test_merging_it_only_reads_it(old, tmp_path):
    before = tree(old)
    assert [import_path(tmp_path / "new", old / "workspace").added for _ in range(2)] == [12, 0]
    assert tree(old) == before
    with Archive(tmp_path / "new") as merged, Archive(old / "workspace") as migrated:
        assert merged.photos().equals(migrated.photos()) and merged.is_removed(
            "url", "https://news.example/13.jpg"
        )
