"""Making a release, and making an old one again."""

import os
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...common.errors import CutlineError
from ...common.workspace import Workspace, WorkspaceLike, validated
from ..archive import Archive
from ..archive.tallies import Tallies
from ..captions import analyser_versions
from ..duplicates import keypoints
from .assembly import Assembly, assemble
from .assembly.splits import days_of
from .card import card_files
from .manifest import SPLITS, DuplicateAudit, Manifest, SplitSummary, check_name, read_manifest, release_names
from .privacy import public_file_name, public_source, shareable
from .release import Release, load
from .settings import BuildSettings, build_settings
from .writing import already_written, locked, parquet_bytes, unused_name, write_release

LISTED = ["sha256", "published", "source", "image_url", "page_url", "file_name"]


def build(workspace: WorkspaceLike, name: str | None = None, **settings: Any) -> Release:
    """Make a release of the archive as it is now.

    Parameters
    ----------
    workspace : str or path-like
        The folder that holds the archive. The release is written to its ``releases/``.
    name : str, optional
        By default the day. If the newest release has the same content, that one is then returned.
    **settings
        Fields of `BuildSettings`, such as ``window=90``. They override ``[build]`` in cutline.toml.

    Returns
    -------
    Release

    Raises
    ------
    TooLittleData
        If the archive cannot fill the splits. The message says what is missing.

    Examples
    --------
    >>> release = build("workspace", "spring", proportions=(6, 1, 1, 2))  # doctest: +SKIP
    >>> release.vocabularies[0]  # doctest: +SKIP
    'entire-caption'
    """
    workspace = Workspace(workspace)
    if name is not None:
        check_name(name)
    chosen = build_settings(workspace, settings)
    with Archive(workspace) as archive, locked(workspace):
        manifest, files = _prepare(archive, chosen, archive.cutoff())
        names = release_names(workspace)
        newest = load(workspace, names[-1]) if names else None
        if name is None and newest and newest.fingerprint == manifest.fingerprint and not newest.verify():
            return newest
        if name and (release := already_written(workspace, name, manifest.fingerprint)):
            return release
        now = datetime.now(UTC)
        # Later than the newest even if the clock was set back, since this time orders the releases.
        created = max(now, newest.manifest.created + timedelta(microseconds=1)) if newest else now
        name = name or unused_name(workspace, now.date().isoformat())
        return write_release(workspace, manifest.model_copy(update={"name": name, "created": created}), files)


def regenerate(workspace: WorkspaceLike, old: str | os.PathLike[str], name: str | None = None) -> Release:
    """Make a release again from the settings and cut-off in its manifest, and check that it is the same.

    Parameters
    ----------
    workspace : str or path-like
        The folder that holds the archive from which the release was made.
    old : str or path-like
        A release's name, its folder or its manifest.json.
    name : str, optional
        By default the name that it had.

    Returns
    -------
    Release
        With the old fingerprint and date of creation. If the fingerprint differs, nothing is written.

    Examples
    --------
    >>> regenerate("workspace", "saved/manifest.json", "again")  # doctest: +SKIP
    """
    workspace = Workspace(workspace)
    places = (folder / old for folder in (workspace.releases, workspace.thinned))
    recorded = read_manifest(next(filter(Path.exists, places), Path(old)))
    name = check_name(recorded.name if name is None else name)
    values = dict(recorded.settings)
    if str(values.get("spacy_model")).startswith("folder:"):
        values["spacy_model"] = build_settings(workspace, {}).spacy_model
    settings = validated(BuildSettings, values, "recorded setting")
    with Archive(workspace) as archive, locked(workspace):
        if recorded.cutoff > archive.cutoff():
            raise CutlineError(f"'{recorded.name}' was made from rows that this archive does not have")
        manifest, files = _prepare(archive, settings, recorded.cutoff)
        if manifest.fingerprint != recorded.fingerprint:
            raise CutlineError(
                f"'{recorded.name}' does not come out the same: {_difference(recorded, manifest)}"
            )
        return already_written(workspace, name, manifest.fingerprint) or write_release(
            workspace, manifest.model_copy(update={"name": name, "created": recorded.created}), files
        )


def _prepare(archive: Archive, settings: BuildSettings, cutoff: int) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest, still to be named, and the files of the release of the archive's rows up to `cutoff`."""
    workspace = archive.workspace
    made = assemble(workspace, Tallies(archive, cutoff), settings)
    audits = {
        "excluded.parquet": made.selection.excluded_rows().loc[:, ["reason", *LISTED]],
        "duplicates.parquet": made.copies.loc[
            :, ["first_id", "first_split", "id", "split", "identical", *LISTED]
        ],
    }
    tables = made.content.files() | {
        file: pa.Table.from_pandas(shareable(frame), preserve_index=False) for file, frame in audits.items()
    }
    crossing = made.copies["split"] != made.copies["first_split"]
    manifest = Manifest(
        name="unnamed",
        fingerprint=made.content.fingerprint(),
        created=datetime.now(UTC),
        cutoff=cutoff,
        settings=_shareable_settings(workspace, settings),
        versions=_versions(workspace, settings, made),
        split=made.kind,
        splits={split: _summary(made, split) for split in SPLITS},
        vocabularies=made.vocabularies,
        excluded=dict(made.selection.excluded.most_common()),
        duplicates=DuplicateAudit(
            identical=int(made.copies["identical"].sum()),
            altered=int((~made.copies["identical"]).sum()),
            across_splits=int(crossing.sum()),
        ),
        notes=made.selection.notes,
    )
    files = {file: parquet_bytes(table) for file, table in tables.items()}
    return manifest, files | card_files(manifest, made, archive.rejection_counts())


def _summary(made: Assembly, split: str) -> SplitSummary:
    rows = made.selection.rows
    days = days_of(rows.loc[rows["split"] == split, ["published"]])
    if made.kind != "time" or not len(days):
        return SplitSummary(photos=len(days))
    return SplitSummary(photos=len(days), first_day=days.min().item(), last_day=days.max().item())


def _versions(workspace: Workspace, settings: BuildSettings, made: Assembly) -> dict[str, str]:
    versions = {
        "cutline": version("cutline"),
        "pillow": version("pillow"),
        "duplicates": str(keypoints.VERSION),
    }
    if (made.selection.rows["caption"] != "").any():
        versions |= analyser_versions(settings.captions(), workspace)
    return versions


def _shareable_settings(workspace: Workspace, settings: BuildSettings) -> dict[str, Any]:
    """The settings without a path of this machine or a key in a URL."""
    values = settings.model_dump(mode="json") | {
        "sources": [public_source(name) for name in settings.sources]
    }
    if (model := settings.spacy_model) and (workspace.root / Path(model).expanduser()).exists():
        values["spacy_model"] = f"folder:{public_file_name(str(workspace.root / model))}"
    return values


def _difference(old: Manifest, new: Manifest) -> str:
    """The likely causes of two fingerprints."""
    causes = [
        f"{part} was {was} and is {new.versions.get(part)}"
        for part, was in old.versions.items()
        if new.versions.get(part) != was
    ] + [
        f"{new.excluded.get(reason, 0):,} rows are out as {reason}, not {old.excluded.get(reason, 0):,}"
        for reason in sorted(old.excluded | new.excluded)
        if old.excluded.get(reason) != new.excluded.get(reason)
    ]
    return "; ".join(causes) or "photos were removed since, or this is not the archive that it was made from"
