"""Taking photos and sources down, and telling which releases that touches."""

import logging
from collections.abc import Iterable

from ..common.errors import CutlineError
from ..common.workspace import Workspace, WorkspaceLike
from ..crawler.sources.configuration import load_sources
from ..dataset import releases
from ..dataset.archive import Archive
from ..dataset.archive.remove import Removal, apply_removal, find_removal
from ..dataset.releases.retention import thinned_manifests
from .verification import release_folders

log = logging.getLogger(__name__)


def remove(workspace: WorkspaceLike, *targets: str, everywhere: bool = False) -> Removal:
    """Take down what `plan_removal` finds."""
    removal = plan_removal(workspace, targets, everywhere=everywhere)
    apply_removal(workspace, removal)
    return removal


def plan_removal(
    workspace: WorkspaceLike, targets: Iterable[str], *, sources: Iterable[str] = (), everywhere: bool = False
) -> Removal:
    """Find what would go, and change nothing.

    A target is a source, a photo's hash or id, its URL, the URL of its page, or a copy of its file.
    A source's photos that another source has too stay, with the other's captions, unless `everywhere` is set.
    """
    workspace = Workspace(workspace)
    configured = [(each.name, each.url) for each in load_sources(workspace)]
    with Archive(workspace) as archive:
        removal = find_removal(archive, targets, sources, everywhere, configured)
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
