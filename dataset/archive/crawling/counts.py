"""How much each source has given, read from the archive's indexes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from ..store import Archive


@dataclass
class SourceCounts:
    photos: int = 0  # sightings, ever
    by_day: dict[str, int] = field(default_factory=dict)  # by the UTC day on which they were first seen
    drops: dict[str, int] = field(default_factory=dict)  # items given up on, ever, by reason
    waiting: dict[str, int] = field(default_factory=dict)  # URLs still to fetch, by their last failure


def freeze_view(archive: Archive) -> None:
    """Have all further reading see one state of the archive, even during a crawl."""
    archive.db.execute("BEGIN")


def source_counts(archive: Archive, configured: Iterable[str], edges: list[str]) -> dict[str, SourceCounts]:
    """The counts of the `configured` sources, then of others that left a trace. `edges` bound the days."""
    db, found = archive.db, defaultdict[str, SourceCounts](SourceCounts)
    for name, count in db.execute(
        "SELECT source, count(*) FROM sightings WHERE superseded_at IS NULL GROUP BY source"
    ):
        found[name].photos = count
    for name, reason, count in db.execute(
        "SELECT source, reason, count(*) FROM rejections GROUP BY 1, 2 ORDER BY 3 DESC"
    ):
        found[name].drops[reason] = count
    for name, reason, count in db.execute(
        "SELECT source, reason, count(*) FROM urls"
        " WHERE state = 'waiting' AND kind != 'listing' GROUP BY 1, 2"
    ):
        found[name].waiting[reason or "not-tried-yet"] = count
    crawled = {name for (name,) in db.execute("SELECT DISTINCT source FROM runs")}
    sources = {name: found[name] for name in [*configured, *sorted(crawled | found.keys())]}

    between = "SELECT count(*) FROM sightings WHERE source = ? AND first_seen >= ? AND first_seen < ?"
    between += " AND superseded_at IS NULL"
    for name, source in sources.items():
        source.by_day = {
            day: db.execute(between, (name, day, end)).fetchone()[0] for day, end in pairwise(edges)
        }
    withheld = "SELECT source, substr(first_seen, 1, 10) FROM withheld CROSS JOIN sightings USING (sha256)"
    for name, day in db.execute(f"{withheld} WHERE superseded_at IS NULL"):
        sources[name].photos -= 1
        if day in sources[name].by_day:
            sources[name].by_day[day] -= 1
    return sources


def file_totals(archive: Archive) -> tuple[int, int]:
    """The number of distinct photos that are not withheld, and the bytes of all files."""
    files, size = archive.db.execute("SELECT count(*), coalesce(sum(size), 0) FROM files").fetchone()
    (withheld,) = archive.db.execute("SELECT count(*) FROM withheld JOIN files USING (sha256)").fetchone()
    return files - withheld, size


def removed_sources(archive: Archive) -> list[str]:
    return [name for (name,) in archive.db.execute("SELECT value FROM removed WHERE kind = 'source'")]


def sightings_after(archive: Archive, cutoff: int) -> list[tuple[str, str | None, int]]:
    """The source, the reason for withholding or None, and the number of the sightings after `cutoff`."""
    return archive.db.execute(
        "SELECT source, reason, count(*) FROM sightings NOT INDEXED LEFT JOIN withheld USING (sha256)"
        " WHERE row > ? AND superseded_at IS NULL GROUP BY source, reason",
        (cutoff,),
    ).fetchall()


def dated_and_example(archive: Archive, source: str) -> tuple[int, str]:
    """How many sightings of `source` have a date, and one of its captions."""
    query = "SELECT count(published), coalesce(min(caption), '') FROM sightings WHERE source = ?"
    return archive.db.execute(query, (source,)).fetchone()
