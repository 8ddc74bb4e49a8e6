"""Keeping a year of `daily` small: its own old releases shrink to their manifests and figures."""

import logging
import shutil
from datetime import UTC, datetime, timedelta

from ..benchmark.fitting.registry import BUILT_IN, choose
from ..benchmark.results.records import (
    TABLES,
    drop_rankings,
    read_result,
    read_results,
    table_path,
    thinned_results,
)
from ..benchmark.settings import BenchSettings
from ..common.errors import CutlineError, is_disk_trouble
from ..common.files import delete_folder, write_atomically
from ..common.workspace import Workspace
from ..dataset.releases import Release, regenerate, release_names
from ..dataset.releases.manifest import MANIFEST
from ..dataset.releases.retention import Claim, DailySettings, claim, claims, keep_whole
from ..dataset.releases.writing import locked

MOST_A_RUN = 3  # each is built once more first, so a backlog is spread over days
NEWEST_WITH_RANKINGS = 7  # releases

log = logging.getLogger(__name__)


def claim_for_daily(release: Release) -> None:
    """Note a release as `daily`'s own, which it may thin."""
    names = release.workspace.settings("bench", BenchSettings).models
    models = [model.name for model in choose(names, len(release.photos))]
    claim(release.workspace, release.name, release.fingerprint, models)


def thin(workspace: Workspace) -> list[str]:
    """Thin the claimed releases that are old enough, and give their names. It is safe to interrupt.

    Even where thinning is off, all but the newest lose the rankings of our own models, which change no score.
    """
    settings, claimed = workspace.settings("daily", DailySettings), claims(workspace)
    names = release_names(workspace)
    for name in claimed.keys() & names[:-NEWEST_WITH_RANKINGS]:
        drop_rankings(workspace, name, BUILT_IN.keys() & claimed[name].models)
    if not settings.thin:
        return []
    with locked(workspace):
        for name in claimed:
            if not (workspace.releases / name).exists():  # deleted by an interrupted run, or by the user
                _drop(workspace, name)
    old = datetime.now(UTC) - timedelta(days=settings.keep_days)
    months, due = set[str](), []
    for release in (Release(workspace.releases / name, workspace) for name in names[:-1]):
        month = f"{release.manifest.created:%Y-%m}"
        if release.name in claimed and release.manifest.created < old and month in months:
            due.append(release)
        months.add(month)  # so the first of each month stays
    return [release.name for release in due[:MOST_A_RUN] if _thin(release, claimed[release.name])]


def _thin(release: Release, claimed: Claim) -> bool:
    workspace, name = release.workspace, release.name
    why_not = _why_not_made_again(release)
    with locked(workspace):
        if why_not := why_not or _sign_of_use(release, claimed):
            log.info("The release %s stays whole: %s", name, why_not)
            keep_whole(workspace, name)
            return False
        write_atomically(workspace.thinned / name / MANIFEST, release.file(MANIFEST).read_bytes())
        _thin_results(workspace, name)
        _drop(workspace, name)
    return True


def _why_not_made_again(release: Release) -> str:
    """Build it from its manifest: after an upgrade or a take-down, it may not come out the same."""
    try:
        regenerate(release.workspace, release.name, release.name)
    except CutlineError as error:
        if is_disk_trouble(error):  # which says nothing of the release
            raise
        return str(error)
    return ""


def _sign_of_use(release: Release, claimed: Claim) -> str:
    if claims(release.workspace).get(release.name) != claimed or release.fingerprint != claimed.fingerprint:
        return "it is no longer the daily run's own"
    files = {path.relative_to(release.path).as_posix() for path in release.path.rglob("*") if path.is_file()}
    if added := files - {MANIFEST, *release.manifest.files}:
        return f"{min(added)} was added to its folder"
    scored = {result.model for result in read_results(release.workspace, release.name)}
    if others := scored.difference(claimed.models):
        return f"{min(others)} was scored on it"
    return ""


def _thin_results(workspace: Workspace, name: str) -> None:
    """Only our own models' tables go. Another may have changed since, so its tables cannot be had again."""
    folder = thinned_results(workspace, name)
    if (workspace.results / name).exists():
        shutil.move(workspace.results / name, folder)
    for path in sorted(folder.rglob("*.json")):
        if (result := read_result(path, with_tables=False)) and result.model in BUILT_IN:
            for table in TABLES:
                table_path(path, table).unlink(missing_ok=True)


def _drop(workspace: Workspace, name: str) -> None:
    delete_folder(workspace.releases / name)
    keep_whole(workspace, name)  # should it be made again, that is the user's doing
