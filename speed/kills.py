"""Kill crawls at random moments, and check that the archive ends with nothing lost, doubled or half-written.

python -m speed.kills 50
"""

import argparse
import hashlib
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from cutline.dataset import Archive
from speed.newswire import caption, newswire

ARTICLES_A_KILL = 24


def _progress(workspace: Path) -> tuple[object, ...]:
    """Something that changes whenever the crawl writes."""
    uri = f"file:{workspace}/archive/archive.sqlite?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
        return db.execute("SELECT count(*), max(run) FROM urls").fetchone()
    return ()


def faults(workspace: Path, origin: str, articles: int) -> list[str]:
    """How the archive differs from one that holds each of the site's photos once, whole."""
    with Archive(workspace) as archive:
        rows = sorted(archive.db.execute("SELECT page_url, caption FROM sightings"))
        recorded = {sha256 for (sha256,) in archive.db.execute("SELECT sha256 FROM files")}
        (integrity,) = archive.db.execute("PRAGMA integrity_check").fetchone()
    files = [path for path in (workspace / "archive" / "photos").rglob("*") if path.is_file()]
    checks = {
        "lost or doubled": rows == sorted((f"{origin}/news/{n}", caption(n)) for n in range(articles)),
        "files and rows differ": {path.name for path in files} == recorded and len(recorded) == articles,
        "half-written": all(hashlib.sha256(path.read_bytes()).hexdigest() == path.name for path in files),
        "database damaged": integrity == "ok",
    }
    return [fault for fault, holds in checks.items() if not holds]


def kill_and_finish(workspace: Path, kills: int, seed: int = 0) -> tuple[int, list[str]]:
    """How many kills met a running crawl, and the faults after one more crawl has run to its end."""
    chance, articles, landed = random.Random(seed), kills * ARTICLES_A_KILL, 0
    with newswire(articles, photo_size=(480, 320), wait=0.05) as origin:
        crawl = ["crawl", f"{origin}/sitemap.xml", "--delay", "0"]
        command = [sys.executable, "-m", "cutline.cli", "-C", str(workspace), *crawl]
        for _ in range(kills):
            before = _progress(workspace)
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                # Imports take longer than the work, so the random wait begins at the crawl's first write.
                while process.poll() is None and _progress(workspace) == before:
                    time.sleep(0.02)
                time.sleep(chance.uniform(0, 0.5))
                process.kill()
            landed += process.returncode < 0
        subprocess.run(command, check=True, capture_output=True)
        return landed, faults(workspace, origin, articles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kills", type=int, nargs="?", default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        landed, found = kill_and_finish(Path(folder), options.kills, options.seed)
    print(f"{landed} of {options.kills} kills met a crawl of {options.kills * ARTICLES_A_KILL:,} articles")
    print(f"faults: {', '.join(found) or 'none'}")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
