"""Asking sites where they stand: a small trial crawl of sources, and a review of every publisher."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from ...common.errors import CutlineError
from ...common.workspace import Workspace, WorkspaceLike
from ...dataset.archive import Archive
from ...dataset.archive.crawling.counts import dated_and_example
from ...dataset.archive.crawling.runs import copy_restraints
from ...dataset.archive.crawling.sites import make_all_due, sites_of
from ...dataset.archive.signals import PERMISSION, Signal, opt_outs, signals_at
from ...dataset.publishers import publisher_of
from ..optouts.names import OPT_OUTS
from ..report import SourceReport
from ..runs import crawl, run_session
from ..session import Plan
from ..settings import CrawlSettings
from .configuration import load_sources

REFUSALS = (*OPT_OUTS, "http-401", "http-402", "http-403")


@dataclass(frozen=True)
class Check:
    source: str
    kind: str
    permission: str  # 'allowed', 'granted', 'partly', 'refused', or 'unknown' if the source could not be read
    articles: int
    photos: int
    dated: int  # of the photos, those that can enter a split by time
    failure: str
    drops: dict[str, int]
    example: str  # one caption, to judge by eye
    signals: dict[str, list[Signal]]  # by publisher, what it says of its site, and the user's permission


def check_sources(
    workspace: WorkspaceLike, urls: Sequence[str] = (), *, articles: int = 5, delay: float | None = None
) -> list[Check]:
    """Crawl a few articles of these sources, else of the configured ones, into a temporary archive."""
    workspace = Workspace(workspace)
    urls = urls or [source.url for source in load_sources(workspace)]
    if not urls:
        raise CutlineError("there are no sources to check; give a URL, or run 'cutline sources add URL'")
    with (
        tempfile.TemporaryDirectory(prefix="cutline-check-") as folder,
        Archive(folder, create=True) as trial,
    ):
        if workspace.archive.exists():
            with Archive(workspace) as archive:
                copy_restraints(archive, trial)
        report = crawl(folder, urls, delay=delay, shard="1/1", max_articles=articles, config=workspace)
        return [_check(trial, source) for source in report.sources]


def _check(trial: Archive, report: SourceReport) -> Check:
    dated, example = dated_and_example(trial, report.source)
    reasons = report.drops + Counter([report.failure.partition(":")[0]])
    if any(reason in reasons for reason in REFUSALS):
        permission = "partly" if report.photos else "refused"
    else:
        permission = "unknown" if report.failure else "allowed"
    said, publishers = signals_at(trial), set(map(publisher_of, sites_of(trial, report.source)))
    signals = {name: said[name] for name in sorted(publishers & said.keys())}
    if report.photos and any(each.name == PERMISSION for each in chain(*signals.values())):
        permission = "granted"
    return Check(
        report.source,
        report.kind,
        permission,
        report.articles,
        report.photos,
        dated,
        report.failure,
        dict(report.drops.most_common()),
        example,
        signals,
    )


def review_publishers(workspace: WorkspaceLike, *, allow: Sequence[str] = ()) -> dict[str, list[Signal]]:
    """Ask every site that gave photos what it says now, and record it. Gives the opt-outs, by publisher."""
    workspace = Workspace(workspace)
    settings = workspace.settings("crawl", CrawlSettings)
    settings = settings.model_copy(update={"allow": (*settings.allow, *allow)})
    with Archive(workspace) as archive:
        make_all_due(archive)
        run_session(workspace, workspace, Plan(settings), [])
        return opt_outs(archive)
