"""`report`: the leaderboard as a static page, which asks for nothing from outside."""

from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...dataset.errors import CutlineError
from ...dataset.files import write_atomically
from ...dataset.releases import load
from ...dataset.workspace import WorkspaceLike
from ..leaderboard import COLUMNS, Board, leaderboards


@dataclass(frozen=True)
class Report:
    release: str
    boards: list[Board]
    page: Path


def report(workspace: WorkspaceLike, *, release: str | None = None) -> Report:
    """Write `site/index.html` for a release, by default the newest."""
    chosen = load(workspace, release)
    boards = leaderboards(chosen)
    if not boards:
        raise CutlineError(f"the release {chosen.name} has no results; run 'cutline bench'")
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    html = templates.get_template("index.html.jinja").render(release=chosen, boards=boards, columns=COLUMNS)
    page = chosen.workspace.site / "index.html"
    write_atomically(page, html.encode())
    return Report(chosen.name, boards, page)
