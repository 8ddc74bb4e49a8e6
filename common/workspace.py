"""The folder that holds one user's settings, archive, releases, results and cache."""

import os
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from .errors import CutlineError

if TYPE_CHECKING:
    from pydantic import BaseModel

Settings = TypeVar("Settings", bound="BaseModel")
WorkspaceLike: TypeAlias = "str | os.PathLike[str]"

SECTIONS = ("crawl", "sources", "build", "bench", "export", "daily")


class Workspace:
    """Paths inside a workspace. Nothing stored refers to `root`, so the folder can be moved."""

    def __init__(self, root: WorkspaceLike) -> None:
        self.root = Path(root).expanduser().resolve()
        self.config = self.root / "cutline.toml"
        self.archive = self.root / "archive"
        self.database = self.archive / "archive.sqlite"
        self.photos = self.archive / "photos"
        self.releases = self.root / "releases"
        self.results = self.root / "results"
        self.thinned = self.root / "thinned"
        self.trained = self.root / "trained"
        self.site = self.root / "site"
        self.cache = self.root / "cache"

    def __fspath__(self) -> str:
        return str(self.root)

    def read_config(self) -> dict[str, Any]:
        """The contents of `cutline.toml`, which is optional."""
        if not self.config.exists():
            return {}
        try:
            config = tomllib.loads(self.config.read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise CutlineError(f"{self.config} is not valid UTF-8 TOML: {error}") from error
        if unknown := sorted(config.keys() - SECTIONS):
            raise CutlineError(f"{self.config}: unknown section '{unknown[0]}'; use {', '.join(SECTIONS)}")
        return config

    def settings(self, section: str, model: type[Settings], **overrides: Any) -> Settings:
        """One section of `cutline.toml`, validated, with each override that is not None laid over it."""
        values = self.read_config().get(section, {})
        if not isinstance(values, dict):
            raise CutlineError(f"{self.config}: '{section}' must be a [{section}] table")
        given = {name: value for name, value in overrides.items() if value is not None}
        return validated(model, values | given, f"{section} setting")


def validated(model: type[Settings], values: Any, what: str) -> Settings:
    """`values` as a `model`, or a one-line error that names the first bad field of `what`."""
    from pydantic import ValidationError

    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        problem = "unknown name" if first["type"] == "extra_forbidden" else first["msg"]
        named = f"{what} '{field}'" if field else what
        raise CutlineError(f"bad {named}: {problem.removeprefix('Value error, ')}") from error
