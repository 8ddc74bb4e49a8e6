"""`daily`: crawl, build, bench and report, and keep the workspace from growing without need."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from ..benchmark import bench, report
from ..benchmark.site.pages import Report
from ..common.cache import prune
from ..common.cluster import use_cluster
from ..common.code import users_modules
from ..common.errors import CutlineError
from ..common.locks import exclusive
from ..common.workspace import Workspace
from ..crawler import CrawlReport, crawl
from ..crawler.sources.configuration import load_sources
from ..dataset.releases import Release, TooLittleData, build, release_names, rolling_window
from ..dataset.releases.retention import DailySettings
from .thinning import claim_for_daily, thin

SAME_RUN = timedelta(hours=20)  # a release this new is today's, from a run that is being repeated

Step = CrawlReport | Release | Report | str  # what a stage made, or a remark for the user


def daily(workspace: Workspace, scheduler: str | None = None) -> Iterator[Step]:
    """Run every stage, and yield what each made as soon as it ends."""
    if not load_sources(workspace):
        raise CutlineError(f"{workspace.config} names no source; add one with 'cutline sources add URL'")
    busy = f"another 'cutline daily' is still running in {workspace.root}"
    with exclusive(workspace.root / ".daily.lock", busy):
        yield (crawled := crawl(workspace))
        earlier, why_none = release_names(workspace), ""
        try:
            with use_cluster(scheduler, workspace):  # only now, so that a dead cluster costs no photos
                release = build(workspace, window=rolling_window(workspace))
                if release.name not in earlier:  # an earlier one may be the user's
                    claim_for_daily(release)
                elif abs(datetime.now(UTC) - release.manifest.created) > SAME_RUN:
                    why_none = f"no photo was added to the release {release.name}"
                yield from bench_and_report(release, workspace.settings("daily", DailySettings).tasks)
        except TooLittleData as error:
            why_none = str(error)
        finally:
            prune(workspace.cache)
            thinned = thin(workspace)
    for name in thinned:
        yield f"Thinned the release {name}; 'cutline build --from {name}' makes it again."
    if crawled.failed:
        raise CutlineError("every source failed; see 'cutline status'")
    if why_none and earlier:
        raise CutlineError(f"no release was made today: {why_none}")
    if why_none:
        yield f"No release yet: {why_none}"


def bench_and_report(release: Release, tasks: Iterable[str]) -> Iterator[Step]:
    """The stages after a build. A model that fails keeps no other off the leaderboard."""
    yield release
    with users_modules(release.workspace):
        reports = [bench(release.workspace, release=release.name, task=task) for task in tasks]
    if any(done.results for done in reports):
        yield report(release.workspace, release=release.name)
    for done in reports:
        done.raise_failures()
