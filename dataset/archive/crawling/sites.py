"""The sites that photos came from: when each is to be asked again, and what the archive holds of it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ...publishers import publisher_of
from ...urls import host_of, site_of
from ..sighting import now_text, time_text
from ..store import IN_LIST, Archive
from .retries import failure_reasons, requeue

ASK_AFTER = timedelta(days=7)
HOSTS_A_RUN = 8  # of a site's photo hosts, so that those of years past do not slow each run
FEW_SITES = 25  # a source with more is an aggregator or an import, and its sites are not asked on every run


def note_site(archive: Archive, site: str, source: str) -> None:
    archive.run("INSERT OR IGNORE INTO sites (site, source) VALUES (?, ?)", site, source)


def note_photo_host(archive: Archive, site: str, host: str) -> None:
    archive.run("INSERT OR IGNORE INTO photo_hosts (site, host) VALUES (?, ?)", site, host)


def note_earlier_photo_hosts(archive: Archive, site: str, held: Iterable["Held"]) -> None:
    """Find the hosts of photos that were stored before those were noted, or that came by a merge."""
    with archive.transaction():
        for host in {site_of(each.image_url) for each in held if publisher_of(each.image_url)}:
            note_photo_host(archive, site, host)


def photo_hosts(archive: Archive, site: str) -> dict[str, str]:
    """What the photos on each of a site's hosts were checked against. The longest unasked comes first."""
    return dict(archive.run("SELECT host, rules FROM photo_hosts WHERE site = ? ORDER BY asked_at", site))


def update_photo_host(archive: Archive, site: str, host: str, rules: str) -> None:
    query = "UPDATE photo_hosts SET rules = ?, asked_at = ? WHERE site = ? AND host = ?"
    archive.run(query, rules, now_text(), site, host)


def note_earlier_sites(archive: Archive) -> None:
    """Find the sites of an archive that was filled before they were noted."""
    if not archive.values("SELECT 1 FROM sites LIMIT 1"):
        archive.run(
            "INSERT INTO sites (site, source) SELECT DISTINCT substr(url, 1, instr(url, '//') + 1) || host,"
            " source FROM urls WHERE kind = 'article' AND state = 'done'"
        )


def adopt_sites(archive: Archive, rows: Iterable[Sequence[str]]) -> None:
    """Take another archive's rows of site, source and `heard_at`, in case it stops asking those sites."""
    note_earlier_sites(archive)
    archive.db.executemany(
        "INSERT INTO sites (site, source, heard_at) VALUES (?1, ?2, ?3)"
        " ON CONFLICT (site, source) DO UPDATE SET heard_at = max(heard_at, ?3)",
        rows,
    )


def sites_of(archive: Archive, source: str | None = None) -> set[str]:
    """The sites that a source, or any, led to."""
    return archive.values("SELECT site FROM sites WHERE source = coalesce(?, source)", source)


def regular_sites(archive: Archive, sources: Collection[str]) -> set[str]:
    """The sites of those `sources` that have few."""
    few = f"SELECT source FROM sites WHERE source {IN_LIST} GROUP BY source HAVING count(*) <= ?"
    return archive.values(f"SELECT site FROM sites WHERE source IN ({few})", list(sources), FEW_SITES)


def due_sites(archive: Archive) -> set[str]:
    """The sites that were not heard from lately. A time to come was written by a wrong clock."""
    query = "SELECT site FROM sites GROUP BY site HAVING max(heard_at) NOT BETWEEN ? AND ?"
    return archive.values(query, time_text(datetime.now(UTC) - ASK_AFTER), now_text())


def make_all_due(archive: Archive) -> None:
    with archive.transaction():
        archive.run("UPDATE sites SET heard_at = '', rules = ''")
        archive.run("UPDATE photo_hosts SET rules = ''")


def site_record(archive: Archive, site: str) -> tuple[str, str]:
    """A crawled source that led to the site, or ''; and what its photos were checked against."""
    named = "max(iif(source IN (SELECT url FROM sources), source, ''))"
    query = f"SELECT coalesce({named}, ''), coalesce(max(rules), '') FROM sites WHERE site = ?"
    return archive.run(query, site).fetchone()


def update_site(archive: Archive, site: str, rules: str, *, heard: bool) -> None:
    query = "UPDATE sites SET rules = ?, heard_at = coalesce(?, heard_at) WHERE site = ?"
    archive.run(query, rules, now_text() if heard else None, site)


class Held(NamedTuple):
    """A sighting, as far as an opt-out concerns it."""

    page_url: str
    image_url: str
    source: str
    sha256: str


def held_photos(archive: Archive, publisher: str, cutoff: int | None = None) -> Iterator[Held]:
    """A publisher's sightings, up to the row `cutoff`: on its pages, and of its photos that have no page."""
    query = f"SELECT {', '.join(Held._fields)} FROM current_sightings WHERE +row <= coalesce(?2, row) AND "
    for column, also in (("page_url", "1"), ("image_url", "page_url = ''")):
        where = f"{also} AND {column} >= ?1 || '/' AND {column} < ?1 || '0'"
        for start in ("https://www.", "https://", "http://www.", "http://"):
            yield from map(Held._make, archive.run(query + where, start + publisher, cutoff))


def requeue_refused(archive: Archive, sites: Collection[str], reasons: Collection[str]) -> None:
    """Have the sites' articles and photos that were dropped for `reasons` wait again."""
    failures = failure_reasons(archive)
    for site, source in archive.run(
        f"SELECT site, source FROM sites WHERE site {IN_LIST}", set(sites)
    ).fetchall():
        for reason in failures.get(source, set()).intersection(reasons):
            requeue(archive, source, reason, host=host_of(site))
