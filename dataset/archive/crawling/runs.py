"""What crawls keep for one another: their log, what each source is, and the hosts that asked for a pause."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from ..store import Archive, now_text

LONGEST_PAUSE = timedelta(days=7)


class Run(NamedTuple):
    """One source's part in a crawl that came to its end."""

    started_at: str
    failure: str
    articles: int
    photos: int
    waiting: int = 0
    gap: str = ""


def log_run(archive: Archive, source: str, run: Run, drops: Mapping[str, int]) -> None:
    row = run._asdict() | {"source": source, "finished_at": now_text(), "drops": json.dumps(drops)}
    archive.db.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


def credit_last_run(archive: Archive, source: str, photos: int) -> None:
    """Count photos that came of articles which were already read."""
    last = "SELECT max(id) FROM runs WHERE source = ?"
    archive.db.execute(f"UPDATE runs SET photos = photos + ? WHERE id = ({last})", (photos, source))


def last_start(archive: Archive) -> datetime | None:
    """When the last crawl began, by its own clock."""
    row = archive.db.execute("SELECT started_at FROM runs ORDER BY id DESC LIMIT 1").fetchone()
    return row and datetime.fromisoformat(row[0])


def runs_of(archive: Archive, source: str) -> list[Run]:
    """The source's crawls in their order, whatever the clock said."""
    query = f"SELECT {', '.join(Run._fields)} FROM runs WHERE source = ? ORDER BY id"
    return [Run(*row) for row in archive.db.execute(query, (source,))]


def last_drops(archive: Archive, source: str) -> dict[str, int]:
    """What the source's last crawl counted, by reason."""
    query = "SELECT drops FROM runs WHERE source = ? ORDER BY id DESC LIMIT 1"
    return next((json.loads(drops) for (drops,) in archive.db.execute(query, (source,))), {})


def register_source(archive: Archive, url: str) -> str:
    """Note that `url` is a source to crawl, and give the kind that it last had, or ''."""
    archive.db.execute("INSERT OR IGNORE INTO sources (url) VALUES (?)", (url,))
    return archive.db.execute("SELECT kind FROM sources WHERE url = ?", (url,)).fetchone()[0]


def update_source(archive: Archive, url: str, *, kind: str, public: bool) -> None:
    archive.db.execute("UPDATE sources SET kind = ?, public = ? WHERE url = ?", (kind, public, url))


def source_settings(archive: Archive) -> dict[str, dict[str, Any]]:
    """Every source that was ever crawled, with the settings under which its articles were read."""
    return {
        url: json.loads(said or "{}") for url, said in archive.db.execute("SELECT url, settings FROM sources")
    }


def keep_settings(archive: Archive, url: str, settings: Mapping[str, Any]) -> None:
    archive.db.execute("UPDATE sources SET settings = ? WHERE url = ?", (json.dumps(settings), url))


def public_sources(archive: Archive) -> list[str]:
    """The sources that were once on a public address."""
    return [url for (url,) in archive.db.execute("SELECT url FROM sources WHERE public")]


def pauses(archive: Archive) -> dict[str, datetime]:
    """Until when each host asked to be left alone. One set by a clock that was ahead is forgotten."""
    latest = (datetime.now(UTC) + 2 * LONGEST_PAUSE).isoformat()
    archive.db.execute("DELETE FROM pauses WHERE until NOT BETWEEN ? AND ?", (now_text(), latest))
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
