"""What a folder holds, in forms that can be compared."""

import json
import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from cutline.common.files import PARTIAL, file_sha256

_ROWS = {
    "sightings": "sha256, source, image_url, page_url, file_name, caption, credit, keywords, published,"
    " superseded_at IS NULL",
    "articles": "url, source, headline, page",
    "pages": "sha256",
    "tombstones": "ban, sha256, image_url, page_url",
    "files": "*",
    "removed": "kind, value",
    "rejections": "source, item, reason",
}
_TIMES = ("created", "seconds", "peak_memory_mb")


def tree(folder):
    """Every path, with the hash of each file's bytes."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and file_sha256(path)
        for path in folder.rglob("*")
    }


def litter(folder):
    return [name for name in tree(folder) if PARTIAL in name]


def contents(folder):
    """Each file and archive row that a user can see, without the cache, and without times."""
    found = {}
    for name, digest in tree(folder).items():
        path = folder / name
        if (
            not digest
            or "/." in f"/{name}"
            or "/cache/" in name
            or name.endswith((".lock", "-wal", "-shm", "-journal"))
        ):
            continue
        if path.name == "archive.sqlite":
            found |= _rows(path)
        elif path.suffix == ".json":
            found[name] = {k: v for k, v in json.loads(path.read_bytes()).items() if k not in _TIMES}
        elif "/site/" in name and _shows_times(path):
            found[name] = path.read_text().count("\n")
        else:
            found[name] = digest
    return found


def differences(found, expected):
    return {name for name in found | expected if found.get(name) != expected.get(name)}


def assert_between(before, found, after, *, may_lack=()):
    """After an interruption, each thing is as it was or as it will be, and none that should stay is gone."""
    assert not {name for name, value in found.items() if value not in (before.get(name), after.get(name))}
    assert not (before.keys() & after.keys()) - found.keys() - set(may_lack)


def _shows_times(path):
    return path.name == "index.html" or path.stem == "leaderboard" or path.name.endswith(".history.svg")


def _rows(path):
    """Read from a copy, so that recovery from a crash is left to the next run."""
    with tempfile.TemporaryDirectory() as scratch:
        for part in path.parent.glob("archive.sqlite*"):
            shutil.copy(part, scratch)
        with closing(sqlite3.connect(Path(scratch, path.name))) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            tables = _ROWS.keys() & {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            place = path.parents[1].name
            return Counter(
                (place, table, *row)
                for table in tables
                for row in db.execute(f"SELECT {_ROWS[table]} FROM {table}")
            )
