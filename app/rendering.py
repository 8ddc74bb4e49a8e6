"""The app's templates, and what its pages read from their address."""

from pathlib import Path
from typing import Any, cast
from urllib.parse import urlencode

from flask import Response, request
from jinja2 import BaseLoader, ChoiceLoader, FileSystemLoader

from ..benchmark.site.pages import STATIC, TEMPLATES, asset_address
from ..benchmark.tagging.keywords.calibration import LIKELY
from .library import library
from .photos import archived_picture

MAX_PAGE = 1_000_000
VIEW = ("q", "like", "since", "until", "credit", "source")  # what chooses a list of photos

_HERE = Path(__file__).parent
STATIC_FILES = STATIC | {path.name: path for path in (_HERE / "static").iterdir()}

_TEMPLATES = TEMPLATES.overlay(
    loader=ChoiceLoader([FileSystemLoader(_HERE / "templates"), cast(BaseLoader, TEMPLATES.loader)])
)
_TEMPLATES.globals = TEMPLATES.globals | {
    "static": lambda name: asset_address(name, STATIC_FILES[name].read_bytes()),
    "address": lambda name, view=(), **more: address(name, **dict(view, **more)),
    "archived_picture": archived_picture,
    "likely": LIKELY,
}
_TEMPLATES.filters = TEMPLATES.filters | {
    "sentence": lambda text: text[:1].upper() + text[1:] + "." * (text[-1:] not in ".?"),
    "photos": lambda count: f"{count:,} photo{'s' * (count != 1)}",
}


def render(template: str, status: int = 200, /, **values: Any) -> Response:
    """A page. Among `values`, `page` is the link to mark in the navigation."""
    html = _TEMPLATES.get_template(f"{template}.html.jinja").render(
        {"page": template, "view": current_view(), "problem": ""} | values,
        live=navigation(),
        has_results=library.has_results,
        folder=library.folder,
        release=None,
    )
    return Response(html.encode(errors="replace"), status, mimetype="text/html")  # a file's name may be bytes


def navigation() -> list[tuple[str, str]]:
    """The name and label of each of the app's pages."""
    shown = {
        "search": True,
        "keywords": library.folder,
        "duplicates": True,
        "tag": True,
        "archive": library.has_archive or not library.folder,
        "health": library.has_archive or not library.folder,
    }
    return [(name, name.title()) for name, is_shown in shown.items() if is_shown]


def address(name: str, /, **arguments: Any) -> str:
    query = urlencode({key: value for key, value in arguments.items() if value not in ("", None)}, doseq=True)
    return f"/{name}.html?{query}".removesuffix("?")


def current_view() -> dict[str, str]:
    return {name: value for name in VIEW if (value := request.args.get(name, "").strip())}


def page_number() -> int:
    return min(max(request.args.get("page", 1, type=int), 1), MAX_PAGE)
