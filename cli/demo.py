"""`cutline demo`."""

import itertools
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from ..common.errors import CutlineError
from ..common.workspace import Workspace
from .crawl import print_report
from .daily import build_bench_report
from .output import say

app = typer.Typer()

SYNTHETIC = "The data is synthetic: collages of scikit-image's sample pictures, with invented captions."


@app.command()
def demo(
    context: typer.Context,
    photos: Annotated[
        Path | None,
        typer.Option(metavar="MANIFEST", help="Publish these photos and captions, not synthetic ones."),
    ] = None,
) -> None:
    """Serve a newsroom on loopback, then crawl, build, bench and report on it."""
    from ..crawler import crawl
    from ..workflows import newsroom

    workspace = _unused_folder(context.obj)
    with tempfile.TemporaryDirectory() as scratch:
        stories = newsroom.manifest_stories(photos, Path(scratch)) if photos else newsroom.synthetic_stories()
        about = f"The photos are from {photos}, redated to four weeks." if photos else SYNTHETIC
        with newsroom.serve(stories) as front_page:
            say(f"{about}\nCrawling {len(stories):,} stories from {front_page} into {workspace}")
            since = datetime.now(UTC) - timedelta(days=newsroom.DAYS + 2)
            crawled = crawl(workspace, [front_page], since=since, delay=0)
    print_report(crawled)
    if crawled.failed:
        raise CutlineError("the demo's newsroom could not be crawled")
    build_bench_report(workspace)
    say(about)


def _unused_folder(folder: Path) -> Path:
    """The demo's photos never join an archive, and its files never clutter the current folder."""
    workspace = Workspace(folder)
    if folder == Path():
        free = not any(folder.iterdir())
    else:
        free = not any(path.exists() for path in (workspace.config, workspace.archive, workspace.site))
    if free:
        return workspace.root
    names = ("cutline-demo" + (f"-{number}" if number > 1 else "") for number in itertools.count(1))
    return next(workspace.root / name for name in names if not (workspace.root / name).exists())
