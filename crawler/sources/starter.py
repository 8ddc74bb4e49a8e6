"""The first `cutline.toml`: every setting at its default, with its description, and sources to start from."""

import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

import tomlkit
from pydantic import BaseModel

from ...common.errors import CutlineError
from ...common.files import write_atomically
from ...common.workspace import Workspace, WorkspaceLike

_HEADER = """\
# Cutline's settings for this workspace. Each is shown at its default: to change one, take away its '#'.
"""
_SOURCES = """
# A source is any URL: a feed, a sitemap, a section, a home page or an article. Add your own here, or with
# 'cutline sources add URL'. The starter list below is unverified until you run 'cutline sources check'.
# An open licence covers a publisher's own work, and not the agency photos that it also runs.
"""


def starter_sources() -> list[dict[str, str]]:
    """The name, URL and stated terms of each starter source."""
    return tomllib.loads(Path(__file__).with_name("starter.toml").read_text(encoding="utf-8"))["sources"]


def write_config(workspace: WorkspaceLike, sections: Mapping[str, BaseModel], *, starter: bool) -> Path:
    """Write `cutline.toml`, unless there is one. Only the fields that were set in `sections` are in force."""
    path = Workspace(workspace).config
    if path.exists() or path.is_symlink():
        raise CutlineError(
            f"{path} already exists, and is left as it is; edit it, or use 'cutline sources add'"
        )
    parts = [_HEADER]
    for section, settings in sections.items():
        parts += [f"\n[{section}]\n", *_settings(settings)]
    parts.append(_SOURCES)
    for source in starter_sources():
        terms = source.pop("terms")
        table = f"[[sources]]  # {terms}\n{tomlkit.dumps(source)}"
        parts.append("\n" + textwrap.indent(table, "" if starter else "# "))
    write_atomically(path, "".join(parts).encode())
    return path


def _settings(settings: BaseModel) -> Iterator[str]:
    values = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        about = textwrap.fill(field.description or "", 108, initial_indent="## ", subsequent_indent="## ")
        value = tomlkit.inline_table() if values[name] == {} else values[name]
        line = f"{name} = ...\n" if value is None else tomlkit.dumps({name: value})
        yield f"\n{about}\n{textwrap.indent(line, '' if name in settings.model_fields_set else '# ')}"
