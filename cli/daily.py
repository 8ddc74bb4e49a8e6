"""`cutline daily`."""

from pathlib import Path

import typer

from ..common.errors import CutlineError
from ..common.workspace import Workspace
from .bench import raise_failures, users_models, write_report
from .build import print_release
from .cluster import Scheduler
from .crawl import print_report
from .output import say

app = typer.Typer()


@app.command()
def daily(context: typer.Context, scheduler: Scheduler = None) -> None:
    """Crawl the configured sources, then build, bench and report. Safe to run from cron."""
    from filelock import FileLock, Timeout

    from ..common.cache import prune
    from ..common.cluster import use_cluster
    from ..crawler import crawl
    from ..crawler.sources.configuration import load_sources
    from ..dataset.releases import TooLittleData
    from ..workflows.thinning import thin

    workspace = Workspace(context.obj)
    if not load_sources(workspace):
        raise CutlineError(f"{workspace.config} names no source; add one with 'cutline sources add URL'")
    try:
        running = FileLock(workspace.root / ".daily.lock").acquire(blocking=False)
    except Timeout:
        raise CutlineError(f"another 'cutline daily' is still running in {workspace.root}") from None
    with running:
        crawled = crawl(workspace)
        print_report(crawled)
        try:
            with use_cluster(scheduler, workspace):  # only now, so that a dead cluster costs no photos
                build_bench_report(workspace.root, daily=True)
        except TooLittleData as error:
            say(f"No release yet: {error}")
        finally:
            prune(workspace.cache)
            for name in thin(workspace):
                say(f"Thinned the release {name}; 'cutline build --from {name}' makes it again.")
    if crawled.failed:
        raise CutlineError("every source failed; see 'cutline status'")


def build_bench_report(workspace: Path, *, daily: bool = False) -> None:
    """The stages after a crawl. A `daily` release has a rolling window, and may be thinned once it is old."""
    from ..benchmark import bench
    from ..dataset.releases import build, release_names, rolling_window
    from ..workflows.thinning import claim_if_new

    earlier = release_names(workspace)
    release = build(workspace, window=rolling_window(workspace) if daily else None)
    if daily:
        claim_if_new(release, earlier)
    print_release(release)
    with users_models(workspace):
        done = bench(workspace, release=release.name)
    if done.results:
        write_report(workspace, release.name)
    raise_failures(done)
