"""Putting a release into releases/: whole or not at all, and never over another."""

import hashlib
import io
import itertools
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...common.errors import CutlineError
from ...common.files import PARTIAL, new_folder, write_atomically
from ...common.locks import exclusive
from ...common.workspace import Workspace, WorkspaceLike
from .manifest import MANIFEST, Manifest, check_name, read_manifest, release_manifests
from .release import Release


def locked(workspace: Workspace) -> AbstractContextManager[None]:
    """Be the only process that makes a release. A second build waits, and then finds the work cached."""
    workspace.archive.mkdir(parents=True, exist_ok=True)
    busy = "Waiting for another build in this workspace."
    return exclusive(workspace.archive / "releases.lock", busy, wait=True)


def unused_name(workspace: Workspace, stem: str) -> str:
    """`stem`, or else `stem-2`, `stem-3` and so on."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not _folder(workspace, name))


def already_written(workspace: Workspace, name: str, fingerprint: str) -> Release | None:
    """The release with this name, if there is one. It is an error if that one holds anything else."""
    if not (folder := _folder(workspace, name)):
        return None
    if read_manifest(folder).fingerprint != fingerprint:
        raise CutlineError(
            f"the release '{name}' exists with other content, and never changes; choose another name"
        )
    if folder.parent == workspace.thinned:
        return None
    release = Release(folder, workspace)
    if problems := release.verify():
        raise CutlineError(f"{problems[0]}; move the folder of '{name}' away, or choose another name")
    return release


def _folder(workspace: Workspace, name: str) -> Path | None:
    """Where the release with this name is, whole or thinned to its manifest."""
    return next(filter(Path.exists, (workspace.releases / name, workspace.thinned / name)), None)


def with_manifest(manifest: Manifest, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files of a release, and after them the manifest with their hashes."""
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    text = manifest.model_copy(update={"files": hashes}).model_dump_json(indent=2) + "\n"
    return {**files, MANIFEST: text.encode()}


def write_release(workspace: Workspace, manifest: Manifest, files: Mapping[str, bytes]) -> Release:
    """Write a new release. Call it while `locked`."""
    with new_folder(workspace.releases / manifest.name, workspace.releases / f".release{PARTIAL}") as partial:
        for name, data in with_manifest(manifest, files).items():
            write_atomically(partial / name, data)
    return Release(workspace.releases / manifest.name, workspace)


def install(release: Release, workspace: WorkspaceLike, name: str | None = None) -> Release:
    """Verify a release from any folder and copy it into `workspace`, unless it is there already.

    Parameters
    ----------
    release : Release
        It may be a stranger's.
    workspace : str or path-like
        The folder whose ``releases/`` takes the copy.
    name : str, optional
        By default the release's own.

    Returns
    -------
    Release
        The copy, with the same fingerprint.

    Examples
    --------
    >>> install(Release("download/release"), "workspace")  # doctest: +SKIP
    """
    workspace = Workspace(workspace)
    name = check_name(release.name if name is None else name)
    if problems := release.verify():
        raise CutlineError(problems[0])
    with locked(workspace):
        # It takes its place among this workspace's releases by its date of creation.
        older = (
            one for one in release_manifests(workspace).values() if one.created <= release.manifest.created
        )
        sequence = max((one.sequence for one in older), default=0)
        return already_written(workspace, name, release.fingerprint) or write_release(
            workspace,
            release.manifest.model_copy(update={"name": name, "sequence": sequence}),
            {file: release.file(file).read_bytes() for file in release.manifest.files},
        )


def parquet_bytes(table: pa.Table) -> bytes:
    buffer = io.BytesIO()
    pq.write_table(table.replace_schema_metadata(), buffer, compression="zstd")
    return buffer.getvalue()
