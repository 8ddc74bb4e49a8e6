"""The health of a workspace, read from the archive's indexes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from statistics import median

from ...common.workspace import Workspace, WorkspaceLike
from ...dataset.archive import Archive
from ...dataset.archive.crawling import counts
from ...dataset.archive.crawling.runs import Run, last_drops, runs_of
from ..optouts.records import opt_out_notices
from ..settings import CrawlSettings
from .configuration import load_sources
from .shards import Shard

COLLAPSED_SHARE = 0.2  # of the usual yield
BASELINE_LENGTH = 14  # crawls, or days with a crawl
MIN_EXPECTED_PHOTOS = 5  # fewer could be missing by chance
MIN_DAYS = 3  # longer than a weekend
MIN_BACKLOG = 10
MIN_REFUSED = 3  # fewer are dead links, which every feed has
STALE_AFTER = timedelta(days=3)


@dataclass(kw_only=True)
class SourceStatus(counts.SourceCounts):
    source: str
    name: str = ""
    is_watched: bool = (
        False  # this workspace is to crawl it every day, so having no flag means that it is fine
    )
    last_crawl: str | None = None
    last_drops: dict[str, int] = field(default_factory=dict)  # all that the last crawl counted
    flags: dict[str, str] = field(default_factory=dict)  # what is wrong with it, and why


@dataclass
class Status:
    photos: int  # distinct files
    sightings: int
    bytes: int
    days: list[str]
    sources: list[SourceStatus]
    removed_sources: list[str]


def status(workspace: WorkspaceLike, *, days: int = 7, now: datetime | None = None) -> Status:
    """Each source's photos in the last `days` days, its drops, and what is wrong with it."""
    now = (now or datetime.now(UTC)).astimezone(UTC)
    edges = [(now - timedelta(days=back)).date().isoformat() for back in range(days - 1, -2, -1)]
    entries = load_sources(workspace)
    configured = {source.url: source.name for source in entries}
    share = Shard.parse(Workspace(workspace).settings("crawl", CrawlSettings).shard)
    elsewhere = {source.url for source in entries if not share.owns(source.site)}
    with Archive(workspace, create=bool(configured)) as archive:
        counts.freeze_view(archive)
        removed = counts.removed_sources(archive)
        sources = [
            SourceStatus(source=name, name=configured.get(name, ""), **vars(counted))
            for name, counted in counts.source_counts(archive, configured, edges).items()
            if name not in removed
        ]
        notices = opt_out_notices(archive)
        for source in sources:
            source.is_watched = source.source in configured and source.source not in elsewhere
            _add_crawls(archive, source, now)
            if source.source in elsewhere:  # another machine crawls it, and knows how it fares
                source.flags.clear()
            if source.source in notices:
                source.flags["opted-out"] = notices[source.source]
        photos, size = counts.file_totals(archive)
    return Status(photos, sum(source.photos for source in sources), size, edges[:-1], sources, removed)


def _add_crawls(archive: Archive, source: SourceStatus, now: datetime) -> None:
    """Add what the source's crawls show."""
    if not (runs := _in_time(runs_of(archive, source.source))):
        if source.is_watched:
            source.flags["never-crawled"] = "no crawl of it has finished yet; run 'cutline crawl'"
        return
    source.last_crawl, source.last_drops = runs[-1].started_at, last_drops(archive, source.source)
    if why := collapse(runs):
        source.flags["collapsed"] = why
    if why := backlog(runs):
        source.flags["backlog"] = why
    last_day = (datetime.fromisoformat(source.last_crawl) - timedelta(days=1)).isoformat()
    if gaps := [run.gap for run in runs if run.gap and run.started_at > last_day]:
        source.flags["gap"] = f"articles were probably missed: {gaps[-1]}; crawl it more often"
    if why := runs[-1].failure or _failing_articles(runs, source):
        source.flags["failing"] = why
    elif not source.photos:
        drops = f" ({_listed(source.last_drops)})" if source.last_drops else ""
        source.flags["no-photos"] = f"it has given no photo yet{drops}; try 'cutline sources check'"
    if source.is_watched and now - datetime.fromisoformat(source.last_crawl) > STALE_AFTER:
        source.flags["stale"] = f"no crawl has finished since {source.last_crawl[:10]}"


def _failing_articles(runs: Sequence[Run], source: SourceStatus) -> str:
    """How a source that can be read has failed to give any of its new articles, or '' if it has not.

    What was waiting already when it last gave one says nothing about it now.
    """
    if runs[-1].articles or runs[-1].photos:
        return ""
    waited = next((run.waiting for run in reversed(runs) if run.articles or run.photos), 0)
    waiting = {reason: count for reason, count in source.waiting.items() if reason != "not-tried-yet"}
    refused = {reason: count for reason, count in source.last_drops.items() if reason.startswith("http-")}
    if waiting and runs[-1].waiting > waited:
        return f"none of its new articles could be read ({_listed(waiting)})"
    if sum(refused[reason] for reason in refused.keys() - waiting) >= MIN_REFUSED:
        return f"none of its new articles could be read ({_listed(refused)})"
    return ""


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{reason} {count:,}" for reason, count in Counter(counts).most_common())


def _in_time(runs: list[Run]) -> list[Run]:
    """The runs, each dated no later than the one after it, since a clock may have been ahead."""
    starts = list(accumulate((run.started_at for run in reversed(runs)), min))
    return [run._replace(started_at=start) for run, start in zip(runs, reversed(starts), strict=True)]


def backlog(runs: Sequence[Run]) -> str:
    """How what waits has grown over the last three crawls or days, or '' if it has not."""
    for series in (list({run.started_at[:10]: run for run in runs}.values()), runs):
        if len(series) >= MIN_DAYS:
            first, second, last = (run.waiting for run in series[-3:])
            if first < second < last and last >= MIN_BACKLOG:
                return (
                    f"{last:,} URLs wait, against {first:,} on {series[-3].started_at[:10]};"
                    " see why they wait, raise max_hours, or crawl more often"
                )
    return ""


def collapse(runs: Sequence[Run]) -> str:
    """How a source's yield has collapsed, or '' if it has not.

    Photos an article shows a redesign after one crawl. Photos a day shows a feed that has stopped; days
    without a crawl say nothing about the source, and the first day holds its backlog.
    """
    read: list[Run] = []
    for run in runs:
        if run.articles:
            read.append(run)
        elif read:  # its photos come of articles that were read before
            read[-1] = read[-1]._replace(photos=read[-1].photos + run.photos)
    if fall := _fall([(run.photos, run.articles) for run in read], least=1):
        start, usual = fall
        photos, articles = sum(run.photos for run in read[start:]), sum(run.articles for run in read[start:])
        return (
            f"{photos:,} photos from {articles:,} articles since {read[start].started_at[:10]},"
            f" against {usual:.1f} an article before"
        )
    by_day: Counter[str] = Counter()
    for run in runs:
        by_day[run.started_at[:10]] += run.photos
    left = {run.started_at[:10]: run.waiting for run in runs}
    # A day on which a backlog is worked off says nothing about the usual.
    days = [day for before, day in pairwise(left) if left[before] - left[day] <= by_day[day] / 4]
    if days and days[-1] != runs[-1].started_at[:10]:
        return ""
    if fall := _fall([(by_day[day], 1) for day in days], least=MIN_DAYS):
        start, usual = fall
        photos = sum(by_day[day] for day in days[start:])
        return f"{photos:,} photos since {days[start]}, against {usual:,.0f} a day before"
    return ""


def _fall(series: Sequence[tuple[int, int]], *, least: int) -> tuple[int, float] | None:
    """Where (photos, effort) pairs fell far below their earlier median rate for good, and that rate.

    `least` pairs are needed on each side. The baseline stays before the fall, however long ago that was.
    """
    rates = [photos / effort for photos, effort in series]
    ceiling = COLLAPSED_SHARE * max(rates, default=0)
    found, best, effort = None, 0.0, 0
    for start in range(len(series) - 1, least - 1, -1):
        best, effort = max(best, rates[start]), effort + series[start][1]
        if best >= ceiling:
            break
        usual = median(rates[max(start - BASELINE_LENGTH, 0) : start])
        is_low = best < COLLAPSED_SHARE * usual and usual * effort >= MIN_EXPECTED_PHOTOS
        # One or two rich crawls at the beginning are no measure for a steady yield after them.
        is_steady = start < MIN_DAYS <= len(series) - start and all(photos for photos, _ in series[start:])
        if is_low and not is_steady and len(series) - start >= least:
            found = start, usual
    return found
