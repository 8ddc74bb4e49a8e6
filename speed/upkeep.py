"""`cutline status` on a synthetic archive of rows alone, and `cutline verify` beside sha256sum.

python -m speed.upkeep [--photos 560000] [--files 5000]
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cutline.crawler.sources import add_sources, source_at
from cutline.dataset.archive import Archive, Sighting, StoredFile
from cutline.dataset.images import PhotoInfo
from speed.timing import timed

SOURCES = 50
DAYS = 365
FILE_BYTES = 200_000

_ROWS = f"""
CREATE TEMP TABLE numbers AS
    WITH RECURSIVE up(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up WHERE n + 1 < {{photos}})
    SELECT n, printf('%064x', n) AS hash, 'https://news' || (n % {SOURCES}) || '.example/' AS source,
        strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now',
            '-' || (n / {SOURCES} % {DAYS}) || ' days') AS time FROM up;
INSERT INTO files SELECT hash, {FILE_BYTES}, 'JPEG', 1200, 800 FROM numbers;
INSERT INTO sightings (identity, sha256, source, image_url, page_url, file_name, caption, credit, alt,
    keywords, split, published_source, first_seen)
    SELECT n, hash, source, source || hash, source || n, '', hash || hash, '', '', '[]', '', '', time
    FROM numbers;
INSERT INTO rejections SELECT source, source || n, 'reason-' || (n % 7), '', time FROM numbers
    WHERE n % 3 = 0;
INSERT INTO runs (source, started_at, finished_at, failure, articles, photos, waiting, drops)
    SELECT source, time, time, '', count(*), count(*), 0, json_object() FROM numbers GROUP BY source, time;
"""


def report(what: str, *command: object) -> None:
    timing = timed(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True), 3)
    print(f"{what}: {timing.wall:.2f} s, {timing.cpu:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=560_000)
    parser.add_argument("--files", type=int, default=5_000)
    arguments = parser.parse_args()
    cutline = (sys.executable, "-m", "cutline.cli", "-C")

    with tempfile.TemporaryDirectory() as folder:
        add_sources(folder, [source_at(f"https://news{n}.example/") for n in range(SOURCES)])
        with Archive(folder, create=True) as archive:
            archive.db.executescript(f"BEGIN; {_ROWS.format(photos=arguments.photos)} COMMIT;")
        report(f"status at {arguments.photos:,} photos", *cutline, folder, "status")

    with tempfile.TemporaryDirectory() as folder:
        with Archive(folder, create=True) as archive, archive.transaction():
            for _ in range(arguments.files):
                data = os.urandom(FILE_BYTES)
                file = StoredFile(hashlib.sha256(data).hexdigest(), len(data), PhotoInfo("JPEG", 1200, 800))
                archive.path(file.sha256).parent.mkdir(parents=True, exist_ok=True)
                archive.path(file.sha256).write_bytes(data)
                archive.add(file, Sighting(source="synthetic"))
        photos = Path(folder, "archive", "photos")
        report("sha256sum", "find", photos, "-type", "f", "-exec", "sha256sum", "{}", "+")
        report(f"verify of {arguments.files:,} files", *cutline, folder, "verify")


if __name__ == "__main__":
    main()
