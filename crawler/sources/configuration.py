"""The `[[sources]]` of cutline.toml: reading them, and editing them without losing the user's comments."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ...common.errors import CutlineError
from ...common.files import write_atomically
from ...common.workspace import Workspace, WorkspaceLike, validated
from ...dataset.archive import Archive
from ..extraction import Selectors

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

_BARE_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]|$)")


class Source(BaseModel):
    """A feed, a sitemap, a section, a home page or an article. The archive knows it by its URL."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    url: str = Field(description="The address of a feed, a sitemap, a section, a home page or an article.")
    name: str = Field(default="", description="What reports call the source. Commands accept it for the URL.")
    publisher: str = Field(
        default="",
        description="The site of its articles, for shards and permission, if the feed lies elsewhere.",
    )
    permission: str = Field(
        default="", description="Who allowed you to use this site, and when. It waives the site's opt-outs."
    )
    selectors: Selectors = Field(
        default_factory=Selectors, description="CSS selectors for pages that the general rules misread."
    )

    @property
    def site(self) -> str:
        return self.publisher or self.url

    @model_validator(mode="before")
    @classmethod
    def _from_url(cls, value: Any) -> Any:
        return {"url": value} if isinstance(value, str) else value

    @field_validator("permission", mode="before")
    @classmethod
    def _in_words(cls, words: object) -> str:
        if not isinstance(words, str):
            raise ValueError("say in words, in quotes, who allowed it and when; the dataset card quotes them")
        return " ".join(words.split())

    @field_validator("publisher")
    @classmethod
    def _site(cls, site: str) -> str:
        return site and cls._web_url(site)

    @field_validator("url")
    @classmethod
    def _web_url(cls, url: str) -> str:
        url = url.strip()
        if _BARE_HOST.match(url):
            url = f"https://{url}"
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f"{url!r} is not an http or https URL")
        if not url.isprintable() or " " in parts.netloc:
            raise ValueError(f"{url!r} holds a space or a control character")
        if parts.password is not None:
            raise ValueError("it holds a password, which would be published with every release")
        return url


def source_at(url: str, name: str = "") -> Source:
    """The source for a URL that a user typed."""
    return validated(Source, {"url": url, "name": name}, "source")


def load_sources(workspace: WorkspaceLike) -> list[Source]:
    """The configured sources, in the file's order. Of several with one URL, the first counts."""
    workspace = Workspace(workspace)
    entries = workspace.read_config().get("sources", [])
    if not isinstance(entries, list):
        raise CutlineError(f"{workspace.config}: start each source with [[sources]], in double brackets")
    sources: dict[str, Source] = {}
    for number, entry in enumerate(entries, start=1):
        source = validated(Source, entry, f"source {number} in {workspace.config.name}")
        sources.setdefault(source.url, source)
    return list(sources.values())


def load_permissions(workspace: WorkspaceLike) -> dict[str, str]:
    """The words of each permission, by the URL of the site that gave it."""
    return {source.site: source.permission for source in load_sources(workspace) if source.permission}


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
        text = re.sub(r"\r\n?", "\n", before).removesuffix("\n") + "\n" * bool(before)
        document = tomlkit.parse(text)
        yield document
        if (after := document.as_string()) != text:
            after = after.replace("\n", "\r\n" if "\r\n" in before else "\n")
            write_atomically(path, after.encode())
