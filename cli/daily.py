"""`cutline daily`."""

from pathlib import Path

import typer

from ..dataset.errors import CutlineError
from ..dataset.workspace import Workspace
from .bench import raise_failures, users_models, write_report
from .build import print_release
from .crawl import print_report
from .output import say

app = typer.Typer()

WINDOW_DAYS = 28  # as in the paper


@app.command()
def daily(context: typer.Context) -> None:
    """Crawl the configured sources, then build, bench and report. Safe to run from cron."""
    from filelock import FileLock, Timeout

    from ..crawler import crawl
    from ..crawler.sources import load_sources
    from ..dataset.cache import prune
    from ..dataset.releases import TooLittleData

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
            build_bench_report(workspace.root, rolling=True)
        except TooLittleData as error:
            say(f"No release yet: {error}")
        finally:
            prune(workspace.cache)
    if crawled.failed:
        raise CutlineError("every source failed; see 'cutline status'")


def build_bench_report(workspace: Path, *, rolling: bool = False) -> None:
    """The stages after a crawl. With `rolling`, a window applies unless the settings choose the days."""
    from ..benchmark import bench
    from ..dataset.releases import BuildSettings, build

    settings = Workspace(workspace).settings("build", BuildSettings)
    chosen = settings.window or settings.days or settings.dates or settings.since or settings.split == "given"
    release = build(workspace, window=WINDOW_DAYS if rolling and not chosen else None)
    print_release(release)
    with users_models(workspace):
        done = bench(workspace, release=release.name)
    if done.results:
        write_report(workspace, release.name)
    raise_failures(done)
