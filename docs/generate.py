"""MkDocs hooks that make the reference pages from the code, and the home page from the README."""

import html
import re
import shutil
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import tomlkit
import typer
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from pydantic import BaseModel

from cutline.benchmark.settings import BenchSettings
from cutline.cli.main import app
from cutline.crawler.extraction import Selectors
from cutline.crawler.settings import CrawlSettings
from cutline.crawler.sources.configuration import Source
from cutline.dataset.exporting.citation import ExportSettings
from cutline.dataset.releases import BuildSettings
from cutline.dataset.releases.retention import DailySettings

ROOT = Path(__file__).parents[1]
PACKAGES = ("crawler", "dataset", "benchmark", "models")
TABLES: dict[str, type[BaseModel]] = {
    "[crawl]": CrawlSettings,
    "[[sources]]": Source,
    "[sources.selectors]": Selectors,
    "[build]": BuildSettings,
    "[bench]": BenchSettings,
    "[export]": ExportSettings,
    "[daily]": DailySettings,
}
# These classes also have members for Cutline's own use.
MEMBERS = {
    "Archive": ["photos", "path"],
    "Release": ["photos", "articles", "vocabulary", "labels", "verify"],
    "Result": [],
}

_sources = tempfile.TemporaryDirectory()


@event_priority(100)
def on_config(config: MkDocsConfig) -> None:
    """Lay the folders out as they are installed, under `cutline`, which is where mkdocstrings looks."""
    for name in ("common", *PACKAGES):
        target = Path(_sources.name, "cutline", name)
        shutil.copytree(ROOT / name, target, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    Path(_sources.name, "cutline", "__init__.py").touch()
    config.plugins["mkdocstrings"].config["handlers"]["python"]["paths"] = [_sources.name]


def on_files(files: Files, config: MkDocsConfig) -> None:
    for page, source in (("index.md", "README.md"), ("changelog.md", "CHANGELOG.md")):
        text = (ROOT / source).read_text(encoding="utf-8")
        text = text.replace("](docs/", "](").replace("](CHANGELOG.md", "](changelog.md")
        files.append(File.generated(config, page, content=text))


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    generators = {
        "reference/commands.md": commands,
        "reference/settings.md": settings,
        "reference/python.md": python_api,
    }
    return "\n".join([markdown, *generators.get(page.file.src_uri, tuple)()])


def commands(command: Any = None, parent: Any = None) -> Iterator[str]:
    """A section for each command, with what its `--help` says."""
    command = command or typer.main.get_command(app)
    context = command.context_class(command, info_name=command.name or "cutline", parent=parent)
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    yield f"\n## `{context.command_path}`\n\n{_text(command.help or '')}\n\n```text\n{usage}\n```\n"
    if records := [record for each in command.params if (record := each.get_help_record(context))]:
        yield "| argument or option | meaning |\n|---|---|"
        yield from (f"| <code>{_cell(name)}</code> | {_cell(meaning)} |" for name, meaning in records)
    for subcommand in getattr(command, "commands", {}).values():
        yield from commands(subcommand, context)


def settings() -> Iterator[str]:
    """A section for each table of `cutline.toml`."""
    for title, model in TABLES.items():
        yield f"\n## `{title}`\n\n| setting | default | meaning |\n|---|---|---|"
        defaults = model.model_construct().model_dump(mode="json", warnings=False)
        for name, field in model.model_fields.items():
            default = "required" if field.is_required() else _toml(defaults[name])
            yield f"| `{name}` | {default} | {_cell(field.description or '')} |"


def python_api() -> Iterator[str]:
    """A section for each package, with the docstrings of its public names."""
    for name in PACKAGES:
        yield f"\n## `cutline.{name}`\n"
        for public in import_module(f"cutline.{name}").__all__:
            options = {"members": MEMBERS[public]} if public in MEMBERS else {}
            yield f"::: cutline.{name}.{public}\n    options: {options}\n"


def _toml(value: Any) -> str:
    is_unset = value in (None, "", []) or isinstance(value, dict)
    return "" if is_unset else f"`{tomlkit.item(value).as_string()}`"


def _text(plain: str) -> str:
    """Help text as Markdown. What stands in backticks is code, and the rest has no markup."""
    parts = re.split(r"(`[^`]*`)", plain.replace("\b\n", ""))
    parts[::2] = (re.sub(r"[*_\[\]|]", lambda m: f"&#{ord(m[0])};", html.escape(p)) for p in parts[::2])
    return "".join(parts)


def _cell(plain: str) -> str:
    return _text(" ".join(plain.split()))
