"""Checking everything that a workspace stores: the archive, and then the releases."""

from pathlib import Path

from ..common.errors import CutlineError
from ..common.progress import task
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset import releases
from ..dataset.archive.upkeep.verify import Damage, Verification, verify_archive


def verify(workspace: WorkspaceLike) -> Verification:
    """Read every photo, the database and every release. Changes nothing, and is safe during a crawl."""
    workspace = Workspace(workspace)
    found, folders = verify_archive(workspace), release_folders(workspace)
    with task("Checking releases", len(folders)) as advance:
        for folder in folders:
            try:
                problems = releases.Release(folder, workspace).verify()
            except CutlineError as error:
                problems = [str(error)]
            found.damage += (Damage("release", folder.name, problem) for problem in problems)
            advance(1)
    found.releases = len(folders)
    return found


def release_folders(workspace: Workspace) -> list[Path]:
    """The folder of every release, even of one too damaged to be listed by its manifest."""
    return sorted(folder for folder in workspace.releases.glob("[!.]*") if folder.is_dir())
