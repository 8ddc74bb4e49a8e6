"""`demo`: the whole flow, on a newsroom that is served on loopback."""

import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ..common.errors import CutlineError
from ..common.tasks import TASK_NAMES
from ..common.workspace import Workspace
from ..crawler import crawl
from ..dataset import build
from . import newsroom
from .daily import Step, bench_and_report

SYNTHETIC = "The data is synthetic: collages of scikit-image's sample pictures, with invented captions."


def demo(folder: Path, manifest: Path | None = None) -> Iterator[Step]:
    """Crawl the manifest's photos, or synthetic ones, then build, bench and report."""
    workspace = _unused_folder(folder)
    about = f"The photos are from {manifest}, redated to four weeks." if manifest else SYNTHETIC
    with published(manifest) as (front_page, stories):
        yield f"{about}\nCrawling {stories:,} stories from {front_page} into {workspace}"
        since = datetime.now(UTC) - timedelta(days=newsroom.DAYS + 2)
        yield (crawled := crawl(workspace, [front_page], since=since, delay=0))
    if crawled.failed:
        raise CutlineError("the demo's newsroom could not be crawled")
    yield from bench_and_report(build(workspace), TASK_NAMES)
    yield about


@contextmanager
def published(manifest: Path | None = None, port: int = 0) -> Iterator[tuple[str, int]]:
    """Serve the manifest's photos, or synthetic ones. Gives the front page and the number of stories."""
    with tempfile.TemporaryDirectory() as scratch:
        stories = (
            newsroom.manifest_stories(manifest, Path(scratch)) if manifest else newsroom.synthetic_stories()
        )
        with newsroom.serve(stories, port) as front_page:
            yield front_page, len(stories)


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
