"""What crawls keep for one another: their log, what each source is, and the hosts that asked for a pause."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from ..store import Archive, now_text


class Run(NamedTuple):
    """One source's part in a crawl that came to its end."""

    started_at: str
    failure: str
    articles: int
    photos: int
    waiting: int = 0


def log_run(archive: Archive, source: str, run: Run, drops: Mapping[str, int]) -> None:
    row = run._asdict() | {"source": source, "finished_at": now_text(), "drops": json.dumps(drops)}
    archive.db.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


def has_runs(archive: Archive) -> bool:
    return archive.db.execute("SELECT 1 FROM runs").fetchone() is not None


def runs_of(archive: Archive, source: str) -> list[Run]:
    """The source's crawls, oldest first."""
    query = f"SELECT {', '.join(Run._fields)} FROM runs WHERE source = ? ORDER BY started_at, id"
    return [Run(*row) for row in archive.db.execute(query, (source,))]


def last_drops(archive: Archive, source: str) -> dict[str, int]:
    """What the source's last crawl counted, by reason."""
    query = "SELECT drops FROM runs WHERE source = ? ORDER BY started_at DESC, id DESC LIMIT 1"
    return next((json.loads(drops) for (drops,) in archive.db.execute(query, (source,))), {})


def register_source(archive: Archive, url: str) -> str:
    """Note that `url` is a source to crawl, and give the kind that it last had, or ''."""
    archive.db.execute("INSERT OR IGNORE INTO sources (url) VALUES (?)", (url,))
    return archive.db.execute("SELECT kind FROM sources WHERE url = ?", (url,)).fetchone()[0]


def update_source(archive: Archive, url: str, *, kind: str, public: bool) -> None:
    archive.db.execute("UPDATE sources SET kind = ?, public = ? WHERE url = ?", (kind, public, url))


def public_sources(archive: Archive) -> list[str]:
    """The sources that were once on a public address."""
    return [url for (url,) in archive.db.execute("SELECT url FROM sources WHERE public")]


def pauses(archive: Archive) -> dict[str, datetime]:
    """Until when each host asked to be left alone. Pauses that have ended are forgotten."""
    archive.db.execute("DELETE FROM pauses WHERE until < ?", (now_text(),))
    return {host: datetime.fromisoformat(until) for host, until in archive.db.execute("SELECT * FROM pauses")}


def keep_pause(archive: Archive, host: str, until: datetime) -> None:
    archive.db.execute("INSERT OR REPLACE INTO pauses VALUES (?, ?)", (host, until.isoformat()))


def copy_restraints(archive: Archive, trial: Archive) -> None:
    """Have a `trial` archive keep away from what was taken down, and from hosts that asked for a pause."""
    with trial.transaction():
        for table in ("removed", "pauses"):
            rows = archive.db.execute(f"SELECT * FROM {table}")
            trial.db.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows.description))})", rows
            )
