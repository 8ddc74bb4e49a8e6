"""Making a release, and making an old one again."""

import logging
import os
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...common.errors import CutlineError
from ...common.files import delete_folder
from ...common.formats import RELEASE
from ...common.workspace import Workspace, WorkspaceLike, validated
from .. import graphics
from ..archive import Archive
from ..archive.bans import ban_stamp
from ..archive.signals import signals_at
from ..archive.tallies import Tallies
from ..captions import analyser_versions
from ..duplicates import keypoints
from .assembly import Assembly, assemble
from .assembly.fixed_terms import fixed_terms
from .assembly.splits import TooLittleData, days_of
from .card import card_files
from .manifest import (
    SPLITS,
    DuplicateAudit,
    FixedTerms,
    Manifest,
    SplitSummary,
    check_name,
    read_manifest,
    release_names,
)
from .privacy import public_file_name, public_source, shareable
from .release import Release, load
from .settings import BuildSettings, build_settings
from .writing import already_written, locked, parquet_bytes, unused_name, write_release

LISTED = ["sha256", "published", "source", "image_url", "page_url", "file_name"]

log = logging.getLogger(__name__)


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
    fixed = fixed_terms(workspace, chosen.vocabulary_from)
    with Archive(workspace) as archive, locked(workspace):
        while True:
            if release := _build_unless_removed(archive, name, chosen, fixed):
                return release
            log.info("Photos were taken down meanwhile, so the release is made again.")


def _build_unless_removed(
    archive: Archive, name: str | None, settings: BuildSettings, fixed: dict[str, FixedTerms]
) -> Release | None:
    """The release, or nothing if a take-down came while it was being made."""
    workspace, bans = archive.workspace, ban_stamp(archive)
    try:
        manifest, files = _prepare(Tallies(archive, archive.cutoff()), settings, fixed, datetime.now(UTC))
    except Exception:
        if ban_stamp(archive) == bans:
            raise
        return None  # rows or files went from under it
    if ban_stamp(archive) != bans:
        return None
    names = release_names(workspace)
    newest = load(workspace, names[-1]) if names else None
    if name is None and newest and newest.fingerprint == manifest.fingerprint and not newest.verify():
        return newest
    if name and (release := already_written(workspace, name, manifest.fingerprint)):
        return release
    name = name or unused_name(workspace, manifest.created.date().isoformat())
    sequence = newest.manifest.sequence + 1 if newest else 1
    release = write_release(
        workspace, manifest.model_copy(update={"name": name, "sequence": sequence}), files
    )
    if ban_stamp(archive) != bans:
        delete_folder(release.path)
        return None
    return release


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
    if recorded.format == 1:
        values |= _as_format_1(recorded)
    settings = validated(BuildSettings, values, "recorded setting")
    with Archive(workspace) as archive, locked(workspace):
        if recorded.cutoff > archive.cutoff():
            raise CutlineError(f"'{recorded.name}' was made from rows that this archive does not have")
        tallies = Tallies(archive, recorded.cutoff)
        try:
            manifest, files = _prepare(
                tallies, settings, recorded.fixed_terms, recorded.created, recorded.format
            )
        except TooLittleData as error:
            raise _differs(recorded, str(error)) from None
        if manifest.fingerprint != recorded.fingerprint:
            raise _differs(recorded, _difference(recorded, manifest))
        return already_written(workspace, name, manifest.fingerprint) or write_release(
            workspace, manifest.model_copy(update={"name": name, "sequence": recorded.sequence}), files
        )


def _as_format_1(recorded: Manifest) -> dict[str, Any]:
    """The settings that come nearest to the rules of format 1: its own days, and no caps."""
    values = {"max_story_share": 1, "max_publisher_share": 1, "thin_floods": False, "keep_graphics": True}
    starts = [split.first_day for split in recorded.splits.values()][1:]
    if all(starts) and not recorded.settings.get("days"):
        return values | {"dates": starts, "proportions": None}
    return values


def _differs(recorded: Manifest, cause: str) -> CutlineError:
    if recorded.format == 1:
        cause = (
            f"it is in format 1, and the rules have changed. Cutline {recorded.versions.get('cutline')}"
            " can make it again, from a copy of the archive that has not been upgraded"
        )
    return CutlineError(f"'{recorded.name}' does not come out the same: {cause}")


def _prepare(
    tallies: Tallies,
    settings: BuildSettings,
    fixed: dict[str, FixedTerms],
    now: datetime,
    format: int = RELEASE,
) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest, still to be named, and the files of the release of these rows."""
    archive, workspace = tallies.archive, tallies.archive.workspace
    made = assemble(tallies, settings, fixed, now.astimezone(UTC).date())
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
        format=format,
        name="unnamed",
        fingerprint=made.content.format_1_fingerprint() if format == 1 else made.content.fingerprint(),
        created=now,
        cutoff=tallies.cutoff,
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
        fixed_terms=fixed,
    )
    files = {file: parquet_bytes(table) for file, table in tables.items()}
    return manifest, files | card_files(
        manifest, made, archive.rejection_counts(), signals_at(archive, tallies.cutoff)
    )


def _summary(made: Assembly, split: str) -> SplitSummary:
    rows = made.selection.rows.loc[made.selection.rows["split"] == split, ["published", "story", "publisher"]]
    if rows.empty:
        return SplitSummary(photos=0)
    days, stories, publishers = days_of(rows), rows["story"].value_counts(), rows["publisher"].value_counts()
    return SplitSummary(
        photos=len(rows),
        first_day=days.min().item() if made.kind == "time" else None,
        last_day=days.max().item() if made.kind == "time" else None,
        stories=len(stories),
        largest_story=stories.tolist()[0],
        publishers=len(publishers),
        largest_publisher=publishers.tolist()[0],
    )


def _versions(workspace: Workspace, settings: BuildSettings, made: Assembly) -> dict[str, str]:
    versions = {
        "cutline": version("cutline"),
        "pillow": version("pillow"),
        "duplicates": str(keypoints.VERSION),
        "graphics": str(graphics.VERSION),
    }
    if (made.selection.rows["caption"] != "").any():
        versions |= analyser_versions(settings.captions(), workspace)
    return versions


def _shareable_settings(workspace: Workspace, settings: BuildSettings) -> dict[str, Any]:
    """The settings without a path of this machine or a key in a URL."""
    values = settings.model_dump(mode="json") | {
        "sources": [public_source(name) for name in settings.sources]
    }
    if settings.vocabulary_from:
        values["vocabulary_from"] = public_file_name(settings.vocabulary_from)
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
