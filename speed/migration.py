"""Upgrading an archive from format 1.

The archive is synthetic, and rows stand in for its files, which an upgrade does not touch: each photo has a
file's row, a sighting, and the settled URLs of its article and itself. The command is `remove --list`, which
does nothing else. Beside it is SQLite's `VACUUM INTO`, which writes a copy of the same database.
"""

import sqlite3
import tarfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from cutline.common.workspace import Workspace
from speed.harness import Given, Row, Target
from speed.timing import timed, timed_cutline

FORMAT_1 = Path(__file__).parents[1] / "tests/faults/format-1.tar.xz"

_FILL = """
PRAGMA cache_size = -500000;
BEGIN;
CREATE TEMP TABLE made AS
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {photos})
    SELECT lower(hex(randomblob(32))) AS sha256, 'https://news.example/' || hex(randomblob(20)) AS url
    FROM numbers;
INSERT INTO files SELECT sha256, 50000, 'JPEG', 512, 341 FROM made;
INSERT INTO sightings SELECT NULL, randomblob(16), sha256, 'https://news.example/', url || '.jpg', url, '',
    hex(randomblob(100)), 'Wire', '', '[]', '', '{time}', 'meta', '{time}' FROM made;
INSERT INTO urls SELECT NULL, randomblob(16), kind, 'https://news.example/', url || suffix, 'news.example',
    0, '{{}}', '{time}', 'done', '', 0, 0, iif(kind = 'photo', sha256, '')
    FROM made, (SELECT 'article' AS kind, '' AS suffix UNION ALL SELECT 'photo', '.jpg');
COMMIT;
"""


def write_format_1(workspace: Path, photos: int) -> None:
    """The workspace that Cutline 0.1 stored for the tests, with the rows of this many more photos."""
    with tarfile.open(FORMAT_1) as packed:
        packed.extractall(workspace, filter="data")
    with closing(sqlite3.connect(Workspace(workspace).database)) as db:
        db.executescript(_FILL.format(photos=photos, time="2024-03-05T09:30:00+00:00"))


def rows(given: Given) -> Iterator[Row]:
    photos, workspace = given.pick(5_000, 560_000), given.scratch / "workspace"
    write_format_1(workspace, photos)
    database = Workspace(workspace).database
    with closing(sqlite3.connect(database)) as db:
        copy = timed(lambda: db.execute("VACUUM INTO ?", (str(given.scratch / "copy.sqlite"),)))
    before, ours = database.stat().st_size, timed_cutline(workspace, "remove", "--list")
    yield Row(
        "the first command on an archive of format 1",
        f"{photos:,} photos",
        ours,
        "`VACUUM INTO`",
        copy,
        Target(seconds=60),
        note=f"{before / 1e6:,.0f} MB become {database.stat().st_size / 1e6:,.0f} MB",
    )
