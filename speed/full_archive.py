"""Adding to a full archive.

Each row is beside the same work in an empty archive. The full one is synthetic, and rows stand in for its
files. Its publisher has been asked for its wishes this week. The large input adds 3,000 imported photos or
1,000 articles, and the small one 200 or 50.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from cutline.dataset import Archive, import_path
from cutline.dataset.archive.sighting import now_text
from speed.crawl import timed_crawl
from speed.harness import Given, Row, Target
from speed.importing import make_input, timed_import
from speed.newswire import newswire
from speed.timing import Timing

_FILL = """
PRAGMA cache_size = -500000;
BEGIN;
CREATE TEMP TABLE made AS
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {photos})
    SELECT lower(hex(randomblob(32))) AS sha256, 'https://news.example/' || hex(randomblob(20)) AS url
    FROM numbers;
INSERT INTO files SELECT sha256, 50000, 'JPEG', 512, 341, NULL FROM made;
INSERT INTO sightings SELECT NULL, randomblob(16), sha256, 'https://news.example/', url || '.jpg', url, '',
    hex(randomblob(100)), 'Wire', '', '[]', '', '{time}', 'meta', '{time}', '', '', NULL, NULL
    FROM made;
INSERT INTO urls SELECT NULL, randomblob(16), kind, 'https://news.example/', url || suffix, 'news.example',
    0, '{{}}', '{time}', 'done', '', 0, 0, iif(kind = 'photo', sha256, '')
    FROM made, (SELECT 'article' AS kind, '' AS suffix UNION ALL SELECT 'photo', '.jpg');
INSERT INTO sites VALUES ('https://news.example', 'https://news.example/', '{now}', 'metadata');
COMMIT;
"""


def rows(given: Given) -> Iterator[Row]:
    held, articles, photos = given.pick((5_000, 50, 200), (560_000, 1_000, 3_000))

    def row(work: str, ours: Timing, theirs: Timing, *, most: float | None = None) -> Row:
        target = Target(also={f"within {most}x": ours.wall <= most * theirs.wall}) if most else None
        return Row(work, f"{held:,} photos held", ours, "an empty archive", theirs, given.pick(None, target))

    root = given.scratch
    full, empty = root / "full", root / "empty"
    _fill(full, held)
    shutil.copytree(full, root / "full-merged")
    _note_merge(root / "full-merged", full)

    manifest = make_input(given, root / "input", range(photos))
    yield row(
        "`cutline import` of a manifest", *(timed_import(each, manifest, photos) for each in (full, empty))
    )
    merges = (timed_import(root / f"{each.name}-merged", each, photos) for each in (full, empty))
    yield row("`cutline import` of a workspace, the next day", *merges, most=2)
    with newswire(articles) as origin:
        yield row("`cutline crawl`", *(timed_crawl(each, origin, articles) for each in (full, empty)))


def _note_merge(copy: Path, original: Path) -> None:
    """Merge for real, as if every file were there, so that `copy` knows how far it has come."""
    with patch.object(Archive, "path", return_value=copy):
        assert not import_path(copy, original).rejected


def _fill(workspace: Path, photos: int) -> None:
    with Archive(workspace, create=True) as archive:
        archive.db.executescript(
            _FILL.format(photos=photos, now=now_text(), time="2024-03-05T09:30:00+00:00")
        )
