"""A release's manifest.json, and the names of releases. Quick to import: no tables are read here."""

import json
import logging
import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, NonNegativeInt

from ...common.errors import CutlineError
from ...common.formats import RELEASE as FORMAT_VERSION
from ...common.formats import NewerFormat, check_format
from ...common.workspace import Workspace, WorkspaceLike, validated

MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 20_000_000
SPLITS = ("train", "dev", "gap", "test")
HELD_OUT = ("dev", "test")
VOCABULARIES = ("entire-caption", "first-sentence", "named-entity", "places", "organisations", "keywords")
NAME = r"[A-Za-z0-9]([A-Za-z0-9._-]{0,98}[A-Za-z0-9_-])?"
SHA256 = r"[0-9a-f]{64}"

Name = Annotated[str, Field(pattern=f"^{NAME}$")]
FileName = Annotated[str, Field(pattern=f"^({NAME}/)?{NAME}$")]
Sha256 = Annotated[str, Field(pattern=f"^{SHA256}$")]
Kind = Literal["time", "random", "given"]
Split = Literal["train", "dev", "gap", "test"]

log = logging.getLogger(__name__)


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class SplitSummary(_Record):
    photos: NonNegativeInt
    first_day: date | None = None  # of its photos; None in a given split
    last_day: date | None = None
    stories: NonNegativeInt = 0  # this and the rest are 0 in format 1
    largest_story: NonNegativeInt = 0  # in photos
    publishers: NonNegativeInt = 0
    largest_publisher: NonNegativeInt = 0


class VocabularySummary(_Record):
    terms: NonNegativeInt
    min_count: NonNegativeInt
    labelled: dict[Split, NonNegativeInt]  # photos with at least one term
    queries: NonNegativeInt = 0  # terms that a test photo has
    rare_queries: NonNegativeInt = 0  # of those, the ones that under three have


class FixedTerms(_Record):
    """Terms that were given, and did not come from train."""

    terms: list[str]
    keys: list[str] | None = None  # if they are another release's


class DuplicateAudit(_Record):
    """Copies of an earlier photo. A split in time leaves them out; a given split keeps them."""

    identical: NonNegativeInt  # the same bytes
    altered: NonNegativeInt
    across_splits: NonNegativeInt  # of both kinds: those in another split than the first photo


class Manifest(_Record):
    """How a release was made and what it holds."""

    format: int = FORMAT_VERSION
    name: Name
    fingerprint: Sha256
    created: AwareDatetime
    sequence: NonNegativeInt = 0  # rises with each release of a workspace, whatever its clock says
    cutoff: Annotated[int, Field(ge=0, lt=2**63)]  # the archive's newest row at the time
    settings: dict[str, Any]
    versions: dict[str, Any]
    split: Kind
    splits: dict[Split, SplitSummary]
    vocabularies: dict[Name, VocabularySummary]
    excluded: dict[str, NonNegativeInt]  # archive rows, by reason
    duplicates: DuplicateAudit
    notes: list[str]
    fixed_terms: dict[Name, FixedTerms] = {}
    files: dict[FileName, Sha256] = {}  # every file but the manifest itself


def check_name(name: str) -> str:
    """`name`, if it is safe as the name of a folder in releases/."""
    if not re.fullmatch(NAME, name):
        raise CutlineError(
            f"{name[:110]!r} cannot name a release: use up to 100 letters, digits, '-', '_' and inner '.',"
            " starting with a letter or a digit"
        )
    return name


def read_manifest(path: Path) -> Manifest:
    """The manifest in this file, or in this release folder."""
    path = path / MANIFEST if path.is_dir() else path
    if not path.is_file():
        raise CutlineError(f"there is no release manifest at {path}")
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise CutlineError(f"{path} is larger than a manifest may be ({MAX_MANIFEST_BYTES:,} bytes)")
    try:
        values = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise CutlineError(f"{path} is not valid JSON: {error}") from error
    if isinstance(values, dict) and isinstance(values.get("format"), int):
        check_format(path, values["format"], FORMAT_VERSION)
    return validated(Manifest, values, f"manifest {path}")


def release_names(workspace: WorkspaceLike) -> list[str]:
    """The workspace's releases, oldest first. One with a damaged manifest is reported and skipped."""
    return list(release_manifests(workspace))


def release_manifests(workspace: WorkspaceLike) -> dict[str, Manifest]:
    """The manifests of `release_names`, by name and in that order."""
    found = {}
    for path in Workspace(workspace).releases.glob(f"*/{MANIFEST}"):
        if re.fullmatch(NAME, path.parent.name):
            try:
                found[path.parent.name] = read_manifest(path)
            except NewerFormat:
                raise
            except CutlineError as error:
                log.warning("The release %s is skipped: %s", path.parent.name, error)
    return dict(sorted(found.items(), key=lambda entry: (entry[1].sequence, entry[1].created, entry[0])))
