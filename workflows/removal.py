"""Taking down and lifting bans, with the sources of cutline.toml and the releases that are touched."""

import logging
from collections.abc import Iterable
from typing import Any

from ..benchmark.tasks.captioning.erasing import forget_captions
from ..common.errors import CutlineError
from ..common.workspace import Workspace, WorkspaceLike
from ..crawler.http_cache import clear_http_cache
from ..crawler.settings import CrawlSettings
from ..crawler.sources.configuration import load_sources
from ..dataset import releases
from ..dataset.archive import Archive, bans
from ..dataset.archive.upkeep.remove import Removal, apply_removal, find_removal
from ..dataset.archive.upkeep.targets import Configured, find_bans
from ..dataset.releases.retention import thinned_manifests
from .verification import release_folders

log = logging.getLogger(__name__)


def remove(workspace: WorkspaceLike, *targets: str, **options: Any) -> Removal:
    """Take down what `plan_removal` finds."""
    removal = plan_removal(workspace, targets, **options)
    take_down(workspace, removal)
    return removal


def take_down(workspace: WorkspaceLike, removal: Removal) -> None:
    """Carry out a plan, in the archive, in the crawler's cache and in what captioning wrote."""
    workspace = Workspace(workspace)
    apply_removal(workspace, removal)
    clear_http_cache(workspace, workspace.settings("crawl", CrawlSettings))
    with Archive(workspace) as archive:  # all of them, so that this finishes a removal that was interrupted
        forget_captions(workspace, bans.banned_hashes(archive) | removal.shared)


def plan_removal(workspace: WorkspaceLike, targets: Iterable[str], **options: Any) -> Removal:
    """Find what would go, and change nothing.

    A target is a source, a photo's hash or id, its URL, the URL of its page, or a copy of its file.
    A source's photos that another source has too stay, with the other's captions, unless `everywhere` is set.
    `options` are those of `find_removal`.
    """
    workspace = Workspace(workspace)
    with Archive(workspace) as archive:
        removal = find_removal(archive, targets, configured=_configured(workspace), **options)
    for folder in release_folders(workspace) if removal.photos else ():
        try:
            if count := int(releases.Release(folder, workspace).photos["sha256"].isin(removal.photos).sum()):
                removal.releases[folder.name] = count
        except CutlineError as error:
            log.warning("Cannot tell what the release %s holds: %s", folder.name, error)
    for name, manifest in thinned_manifests(workspace).items():
        first, last = manifest.splits["train"].first_day, manifest.splits["test"].last_day
        days = (day for day, row in removal.first_rows.items() if row <= manifest.cutoff)
        is_needed = any(not first or (day and str(first) <= day <= str(last)) for day in days)
        if is_needed and not (workspace.releases / name).exists():
            removal.thinned.append(name)
    return removal


def list_bans(workspace: WorkspaceLike) -> list[bans.Ban]:
    """What was taken down, oldest first."""
    with Archive(workspace) as archive:
        return bans.bans(archive)


def lift_bans(workspace: WorkspaceLike, targets: Iterable[str], *, dry_run: bool = False) -> set[str]:
    """Let sources, publishers or photos return, and give the bans that were lifted. Nothing is restored."""
    configured = _configured(Workspace(workspace))
    with Archive(workspace) as archive:
        values = {value for target in targets for value in find_bans(archive, target.strip(), configured)}
        if not dry_run:
            bans.lift(archive, values)
    return values


def _configured(workspace: Workspace) -> Configured:
    return [(each.name, each.url) for each in load_sources(workspace)]
