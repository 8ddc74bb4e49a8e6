"""`report`: writing the site. It works from disk, and asks for nothing from outside."""

from collections.abc import Iterator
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
from ..results.history import history
from ..results.leaderboard import Board, leaderboards
from ..tasks.annotation.categories import CATEGORIES
from . import plots
from .downloads import downloads
from .explorer import Explorer, web_link

ASSETS = "assets"  # all that is in this folder of a site is ours to replace
_MARK = "explorer.js"  # the asset that is written first, by which we know a site for ours

_HERE = Path(__file__).parent
_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"n": "{:,}".format, "f3": "{:.3f}".format, "link": web_link}

Files = Iterator[tuple[str, bytes]]


@dataclass(frozen=True)
class Report:
    release: str
    boards: list[Board]
    page: Path


def report(workspace: WorkspaceLike, *, release: str | None = None, photos: bool = False) -> Report:
    """Write the site of a release, by default the newest.

    The form in `site/` is for publishing, and holds no photo or caption. With `photos`, a form that shows the
    archive's photos goes to `cache/site/`.
    """
    chosen = load(workspace, release)
    if release and chosen.name != load(workspace).name:  # someone came back to it, so it may be published
        keep_whole(chosen.workspace, chosen.name)
    folder = chosen.workspace.cache / "site" if photos else chosen.workspace.site
    return write_site(chosen, folder, photos=photos, live=False)


def write_site(release: Release, folder: Path, *, photos: bool, live: bool) -> Report:
    """`live` adds links to the pages that only the server has."""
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


def render(page: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{page}.html.jinja").render(values, page=page)


def static_files() -> Files:
    paths = sorted((_HERE / "static").iterdir(), key=lambda path: path.name != _MARK)
    return ((f"{ASSETS}/{path.name}", path.read_bytes()) for path in paths)


def _files(release: Release, boards: list[Board], photos: bool, live: bool) -> Files:
    explorer = Explorer(release, boards, photos=photos)
    figures = plots.figures(boards)
    past = history(release)
    trends = plots.history_figures(past)
    assets = explorer.files() | downloads(release, boards) | {f.file: f.svg for f in (*figures, *trends)}
    card = release.file("README.md").read_text(encoding="utf-8")
    if (plot := "photos-by-day.svg") in release.manifest.files:
        assets[plot] = release.file(plot).read_bytes()
    yield from static_files()
    yield from ((f"{ASSETS}/{name}", data) for name, data in assets.items())

    pages: dict[str, dict[str, Any]] = {
        "plots": {"figures": figures, "categories": CATEGORIES},
        "words": {"choices": explorer.choices},
        "photos": {"choices": explorer.choices},
        "regions": {"galleries": explorer.regions},
        "history": {"figures": trends, "history": past},
        "dataset": {"card": _card(card, plot)},
        "index": {"synthetic": bool((release.photos["credit"] == SYNTHETIC_CREDIT).any())},
    }
    for page, values in pages.items():
        html = render(page, release=release, boards=boards, photos=photos, live=live, **values)
        yield f"{page}.html", html.encode()


def _card(markdown: str, plot: str) -> Markup:
    """A shared release's card is a stranger's text: no HTML, no links, and no image but its own plot."""
    reader = MarkdownIt("js-default").disable(["link", "autolink", "reference"])
    reader.validateLink = lambda url: url == plot
    return Markup(reader.render(markdown).replace(f'<img src="{plot}"', f'<img src="{ASSETS}/{plot}"'))
