"""`cutline daily`."""

from pathlib import Path

import typer

from ..dataset.errors import CutlineError
from . import crawl as crawling
from .bench import raise_failures, write_report
from .build import print_release
from .output import say

app = typer.Typer()


@app.command()
def daily(context: typer.Context) -> None:
    """Crawl the configured sources, then build, bench and report. Safe to run from cron."""
    from filelock import FileLock, Timeout

    from ..crawler import crawl
    from ..crawler.sources import load_sources
    from ..dataset.releases import TooLittleData
    from ..dataset.workspace import Workspace

    workspace = Workspace(context.obj)
    if not load_sources(workspace):
        raise CutlineError(f"{workspace.config} names no source; add one with 'cutline sources add URL'")
    try:
        running = FileLock(workspace.root / ".daily.lock").acquire(blocking=False)
    except Timeout:
        raise CutlineError(f"another 'cutline daily' is still running in {workspace.root}") from None
    with running:
        crawled = crawl(workspace)
        crawling.print_report(crawled)
        try:
            build_bench_report(workspace.root)
        except TooLittleData as error:
            say(f"No release yet: {error}")
    if crawled.failed:
        raise CutlineError("every source failed; see 'cutline status'")


def build_bench_report(workspace: Path) -> None:
    """The stages after a crawl, each with the workspace's settings."""
    from ..benchmark import bench
    from ..dataset import build

    release = build(workspace)
    print_release(release)
    done = bench(workspace, release=release.name)
    if done.results:
        write_report(workspace, release.name)
    raise_failures(done)
