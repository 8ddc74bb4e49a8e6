"""Which releases `daily` may thin, and where the manifests of the thinned ones are."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from ...common.errors import CutlineError
from ...common.tasks import TaskName
from ...common.workspace import Workspace
from .manifest import MANIFEST, Manifest, read_manifest

log = logging.getLogger(__name__)


class DailySettings(BaseModel):
    """The `[daily]` section of cutline.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tasks: list[TaskName] = Field(
        default=["annotation"], description="The tasks on which each day's release is scored."
    )
    thin: bool = Field(
        default=False,
        description="Thin daily's old releases to their manifests and figures, if they can be made again.",
    )
    keep_days: int = Field(default=30, ge=1, le=100_000, description="Days for which each stays whole.")


class Claim(BaseModel):
    """That `daily` made a release unasked. A release without one is the user's, and is never thinned."""

    fingerprint: str
    models: list[str]  # that `daily` scores on it. A result of any other shows that someone used it


def claim(workspace: Workspace, name: str, fingerprint: str, models: Iterable[str]) -> None:
    """Let `daily` thin this release. A claim that a crash cuts short counts as none."""
    _claims(workspace).mkdir(exist_ok=True)
    record = Claim(fingerprint=fingerprint, models=list(models))
    (_claims(workspace) / name).write_bytes(record.model_dump_json().encode())


def claims(workspace: Workspace) -> dict[str, Claim]:
    """The releases that `daily` may thin, by name."""
    found = {}
    for path in _claims(workspace).glob("[!.]*"):
        with suppress(ValueError, FileNotFoundError):
            found[path.name] = Claim.model_validate_json(path.read_bytes())
    return found


def keep_whole(workspace: Workspace, name: str) -> None:
    """Never thin this release."""
    if (path := _claims(workspace) / name).exists():  # so that a read-only workspace can still be exported
        path.unlink(missing_ok=True)


def thinned_manifests(workspace: Workspace) -> dict[str, Manifest]:
    """The releases that were thinned, by name. One that was made again since is still among them."""
    found = {}
    for path in sorted(workspace.thinned.glob(f"*/{MANIFEST}")):
        try:
            found[path.parent.name] = read_manifest(path)
        except CutlineError as error:
            log.warning("The thinned release %s is skipped: %s", path.parent.name, error)
    return found


def _claims(workspace: Workspace) -> Path:
    return workspace.releases / ".daily"
