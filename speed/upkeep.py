"""Upkeep.

The archive for `status` and `remove` has synthetic rows of 50 sources over a year, and no files. `verify`
reads files of random bytes. `sources check` tries the demo's newsroom with no delay.
"""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from cutline.crawler.sources.configuration import add_sources, source_at
from cutline.dataset import Archive
from cutline.dataset.archive import Sighting, StoredFile
from cutline.dataset.images import PhotoInfo
from cutline.workflows import newsroom
from speed.harness import Given, Row, Target
from speed.timing import timed_command, timed_cutline

SOURCES = 50
DAYS = 365
FILE_BYTES = 200_000

_ROWS = f"""
CREATE TEMP TABLE numbers AS
    WITH RECURSIVE up(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up WHERE n + 1 < {{photos}})
    SELECT n, printf('%064x', n) AS hash, 'https://news' || (n % {SOURCES}) || '.example/' AS source,
        strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now',
            '-' || (n / {SOURCES} % {DAYS}) || ' days') AS time FROM up;
INSERT INTO files SELECT hash, {FILE_BYTES}, 'JPEG', 1200, 800, NULL FROM numbers;
INSERT INTO sightings (identity, sha256, source, image_url, page_url, file_name, caption, credit, alt,
    keywords, split, published_source, first_seen)
    SELECT n, hash, source, source || hash, source || n, '', hash || hash, '', '', '[]', '', '', time
    FROM numbers;
INSERT INTO rejections SELECT source, source || n, 'reason-' || (n % 7), '', time FROM numbers
    WHERE n % 3 = 0;
INSERT INTO runs (source, started_at, finished_at, failure, articles, photos, waiting, drops)
    SELECT source, time, time, '', count(*), count(*), 0, json_object() FROM numbers GROUP BY source, time;
"""


def settings(given: Given, root: Path) -> Iterator[Row]:
    if not given.large:  # it has no input that grows
        yield Row(
            "`cutline --help`", "", timed_cutline(root, "--help", repeats=5), target=Target(seconds=0.3)
        )
    articles = given.pick(5, 100)
    with newsroom.serve(newsroom.synthetic_stories()) as site:
        check = timed_cutline(root, "sources", "check", site, "--articles", articles, "--delay", 0)
    yield Row("`cutline sources check`", f"{articles} articles", check)


def records(given: Given, root: Path) -> Iterator[Row]:
    photos = given.pick(1000, 560_000)
    add_sources(root, [source_at(f"https://news{n}.example/") for n in range(SOURCES)])
    with Archive(root, create=True) as archive:
        archive.db.executescript(f"BEGIN; {_ROWS.format(photos=photos)} COMMIT;")
    size = f"{photos:,} photos"
    yield Row("`cutline status`", size, timed_cutline(root, "status", repeats=3), target=Target(seconds=1))
    yield Row(
        "`cutline remove --source`", size, timed_cutline(root, "remove", "--source", "https://news0.example/")
    )


def hashes(given: Given, root: Path) -> Iterator[Row]:
    files = given.pick(100, 5000)
    with Archive(root, create=True) as archive, archive.transaction():
        for _ in range(files):
            data = os.urandom(FILE_BYTES)
            file = StoredFile(hashlib.sha256(data).hexdigest(), len(data), PhotoInfo("JPEG", 1200, 800))
            archive.path(file.sha256).parent.mkdir(parents=True, exist_ok=True)
            archive.path(file.sha256).write_bytes(data)
            archive.add(file, Sighting(source="synthetic"))
    ours, photos = timed_cutline(root, "verify", repeats=2), root / "archive" / "photos"
    theirs = timed_command("find", photos, "-type", "f", "-exec", "sha256sum", "{}", "+")
    yield Row("`cutline verify`", f"{files:,} photos", ours, "`sha256sum`", theirs)


def rows(given: Given) -> Iterator[Row]:
    for part in (settings, records, hashes):
        yield from part(given, given.scratch / part.__name__)
