"""`report`: writing the site. It works from disk, and asks for nothing from outside."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from ...common.errors import CutlineError
from ...common.files import write_together
from ...common.workspace import WorkspaceLike
from ...dataset.archive import SYNTHETIC_CREDIT
from ...dataset.releases import Release, load
from ...dataset.releases.retention import keep_whole
from ..results.contamination import MARKS_NOTE
from ..results.history import history, latest_scored
from ..results.leaderboard import Board, leaderboards
from ..tasks.annotation.categories import CATEGORIES
from . import plots
from .downloads import downloads
from .explorer import Explorer, web_link

ASSETS = "assets"  # all that is in this folder of a site is ours to replace
_MARK = "explorer.js"  # the asset that is written first, by which we know a site for ours

_HERE = Path(__file__).parent
STATIC = {path.name: path for path in sorted((_HERE / "static").iterdir(), key=lambda p: p.name != _MARK)}


def asset_address(name: str, data: bytes) -> str:
    """An asset's address, which changes with it, so that no browser shows a cached one on a later page."""
    return f"{ASSETS}/{name}?v={hashlib.sha256(data).hexdigest()[:12]}"


TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"n": "{:,}".format, "f3": "{:.3f}".format, "link": web_link}
TEMPLATES.globals.update(
    versioned=asset_address, static=lambda name: asset_address(name, STATIC[name].read_bytes())
)

Files = Iterator[tuple[str, bytes]]
Links = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Report:
    release: str
    boards: list[Board]
    page: Path


def report(workspace: WorkspaceLike, *, release: str | None = None, photos: bool = False) -> Report:
    """Write a release's leaderboard as a static site.

    Parameters
    ----------
    workspace : str or path
        The workspace's folder.
    release : str, optional
        The release's name. By default, of those that have results, the one whose photos are newest.
    photos : bool, default False
        Write the private form, which shows the archive's photos, to `cache/site/`. The form in `site/` is
        for publishing, and holds no photo or caption.

    Returns
    -------
    Report
        The `release`'s name, its `boards`, and the path of the first `page`.

    Examples
    --------
    >>> from cutline.benchmark import report
    >>> report("workspace").page.name  # doctest: +SKIP
    'index.html'
    """
    chosen = load(workspace, release) if release else latest_scored(workspace)
    if release and chosen.name != load(workspace).name:  # someone came back to it, so it may be published
        keep_whole(chosen.workspace, chosen.name)
    folder = chosen.workspace.cache / "site" if photos else chosen.workspace.site
    return write_site(chosen, folder, photos=photos, live=())


def write_site(release: Release, folder: Path, *, photos: bool, live: Links) -> Report:
    """`live` has the name and label of each page that only the server has."""
    boards = leaderboards(release)
    if not boards:
        raise CutlineError(f"the release {release.name} has no results; run 'cutline bench'")
    if not (folder / ASSETS / _MARK).exists() and (
        any(folder.glob("*.html")) or any(folder.glob(f"{ASSETS}/[!.]*"))
    ):
        raise CutlineError(f"{folder} holds a site that Cutline did not write; move it, or delete it")
    files = {folder / name: data for name, data in _files(release, boards, photos, live)}
    write_together({path: data for path, data in files.items() if not _holds(path, data)})
    for path in set((folder / ASSETS).iterdir()) - files.keys():
        if not path.is_dir():
            path.unlink(missing_ok=True)
    return Report(release.name, boards, folder / "index.html")


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.read_bytes() == data


def _files(release: Release, boards: list[Board], photos: bool, live: Links) -> Files:
    of_words = [board for board in boards if board.task == "annotation"]
    explorer = Explorer(release, of_words, photos=photos)
    figures = plots.figures(of_words)
    past = history(release)
    trends = plots.history_figures(past)
    tables = downloads(release, boards)
    assets = {name: path.read_bytes() for name, path in STATIC.items()} | explorer.files | tables
    for figure in (*figures, *trends):
        assets |= {f"{figure.name}.svg": figure.svg, f"{figure.name}.pdf": figure.pdf}
    card = release.file("README.md").read_text(encoding="utf-8")
    if (plot := "photos-by-day.svg") in release.manifest.files:
        assets[plot] = release.file(plot).read_bytes()
    yield from ((f"{ASSETS}/{name}", data) for name, data in assets.items())

    pages: dict[str, dict[str, Any]] = {
        "plots": {"figures": figures, "categories": CATEGORIES},
        "words": {"explorer": explorer},
        "photos": {"explorer": explorer},
        "regions": {"explorer": explorer},
        "history": {"figures": trends, "history": past, "marks_note": MARKS_NOTE},
        "dataset": {"card": _card(card, plot, asset_address(plot, assets.get(plot, b"")))},
        "index": {
            "synthetic": bool((release.photos["credit"] == SYNTHETIC_CREDIT).any()),
            "downloads": {name: asset_address(name, data) for name, data in tables.items()},
        },
    }
    for page, values in pages.items():
        template = TEMPLATES.get_template(f"{page}.html.jinja")
        html = template.render(values, page=page, release=release, boards=boards, photos=photos, live=live)
        yield f"{page}.html", html.encode()


def _card(markdown: str, plot: str, address: str) -> Markup:
    """A shared release's card is a stranger's text: no HTML, no links, and no image but its own plot."""
    reader = MarkdownIt("js-default").disable(["link", "autolink", "reference"])
    reader.validateLink = lambda url: url == plot
    return Markup(reader.render(markdown).replace(f'<img src="{plot}"', f'<img src="{address}"'))
