"""The URL and name of each entry of `[[sources]]`, for commands that have no need to load the extractor."""

import re
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from ...common.errors import CutlineError
from ...common.workspace import Workspace, WorkspaceLike, validated

Model = TypeVar("Model", bound="SourceEntry")

_BARE_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]|$)")


class SourceEntry(BaseModel):
    model_config = ConfigDict(frozen=True)

    url: str
    name: str = ""
    publisher: str = ""  # the site whose shard it joins, where that is not its own

    @model_validator(mode="before")
    @classmethod
    def _from_url(cls, value: Any) -> Any:
        return {"url": value} if isinstance(value, str) else value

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


def read_entries(workspace: WorkspaceLike, model: type[Model] = SourceEntry) -> list[Model]:
    """The entries in the file's order. Of several with one URL, the first counts."""
    workspace = Workspace(workspace)
    entries = workspace.read_config().get("sources", [])
    if not isinstance(entries, list):
        raise CutlineError(f"{workspace.config}: start each source with [[sources]], in double brackets")
    sources: dict[str, Model] = {}
    for number, entry in enumerate(entries, start=1):
        source = validated(model, entry, f"source {number} in {workspace.config.name}")
        sources.setdefault(source.url, source)
    return list(sources.values())
