"""The `[[sources]]` of cutline.toml: reading them, and editing them without losing the user's comments."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from filelock import FileLock
from pydantic import ConfigDict, Field

from ...common.errors import CutlineError
from ...common.files import write_atomically
from ...common.workspace import Workspace, WorkspaceLike, validated
from ...dataset.archive import Archive
from ..extraction import Selectors
from .entries import SourceEntry, read_entries

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


class Source(SourceEntry):
    """A feed, a sitemap, a section, a home page or an article. The archive knows it by its URL."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    selectors: Selectors = Field(default_factory=Selectors)


def source_at(url: str, name: str = "") -> Source:
    """The source for a URL that a user typed."""
    return validated(Source, {"url": url, "name": name}, "source")


def load_sources(workspace: WorkspaceLike) -> list[Source]:
    """The configured sources."""
    return read_entries(workspace, Source)


def add_sources(workspace: WorkspaceLike, sources: Iterable[Source]) -> list[Source]:
    """Append the URL and name of each source that is not there yet, and return those."""
    import tomlkit
    from tomlkit.items import AoT

    workspace, sources = Workspace(workspace), list(sources)
    if workspace.archive.exists():
        with Archive(workspace, create=True) as archive:
            if removed := [source.url for source in sources if archive.is_removed("source", source.url)]:
                raise CutlineError(f"{removed[0]} was taken down with 'cutline remove', and cannot return")
    added = []
    with _editing(workspace) as document:
        known = {source.url for source in load_sources(workspace)}
        for source in sources:
            if source.url in known:
                continue
            entries = document.setdefault("sources", tomlkit.aot())
            entry = tomlkit.table() if isinstance(entries, AoT) else tomlkit.inline_table()
            entry.update(source.model_dump(include={"url", "name"}, exclude_defaults=True))
            entries.append(entry)
            known.add(source.url)
            added.append(source)
    return added


@contextmanager
def _editing(workspace: Workspace) -> Iterator["TOMLDocument"]:
    """cutline.toml as a document, which is saved, with its line ends and permissions, if it changes."""
    import tomlkit

    path = workspace.config.resolve()
    workspace.cache.mkdir(parents=True, exist_ok=True)
    with FileLock(workspace.cache / "config.lock"):
        workspace.read_config()  # for its errors
        before = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        text = before.replace("\r\n", "\n").removesuffix("\n") + "\n" * bool(before)
        document = tomlkit.parse(text)
        yield document
        if (after := document.as_string()) != text:
            after = after.replace("\n", "\r\n" if "\r\n" in before else "\n")
            write_atomically(path, after.encode())
