"""Grouping the archive's files: a group is one photo, with all its altered copies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from ...common.cache import cached
from ...common.cache.hashes import file_hashes
from ...common.workspace import Workspace
from ..archive import photo_path
from ..archive.staging import photo_name
from .comparing import compare
from .index import PhotoIndex, index_of, updated_index
from .keypoints import VERSION


@dataclass(frozen=True)
class Survey:
    """What the files of some photos show, by hash."""

    groups: dict[str, int]  # a number that copies share: of each sound file, and its copies in the archive
    problems: dict[str, str]  # why each other file is unusable
    graphics: set[str]  # charts, screenshots and logos


def survey(
    workspace: Workspace,
    wanted: Sequence[str],
    archived: Sequence[str],
    problems: dict[str, str] | None = None,
) -> Survey:
    """Look at the `wanted` files, and find their copies among the `archived`, which come oldest first.

    `problems` are the `file_problems` of the wanted files, if they are known already.
    """
    problems = file_problems(workspace, wanted) if problems is None else problems
    index = updated_index(workspace, archived)
    is_whole = ~index.views["is_inside"]
    files = pd.Index(hashes := index.views["sha256"][is_whole].astype(str))
    numbers = dict(zip(wanted, files.get_indexer(pd.Index(wanted)).tolist(), strict=True))
    problems = {one: "damaged-photo" for one in wanted if numbers[one] < 0} | problems
    sound = np.array([number for one, number in numbers.items() if one not in problems], int)

    # The index also has files that were taken down since, or are newer than a release that is made again.
    owners = np.cumsum(is_whole) - 1
    ends = np.unique(owners[index.pairs[:, :2]])
    is_usable = np.zeros(len(files), bool)
    is_usable[ends] = files[ends].isin(archived)
    groups = _groups(workspace, index, owners, is_usable, sound, partial(photo_path, workspace))
    reached = np.flatnonzero(np.isin(groups, groups[sound]))
    return Survey(
        dict(zip(hashes[reached].tolist(), groups[reached].tolist(), strict=True)),
        problems,
        set(hashes[sound[index.views["is_graphic"][is_whole][sound]]].tolist()),
    )


def find_copies(workspace: Workspace, files: Mapping[str, Path]) -> list[list[str]]:
    """Group any files, given by hash. One with no copy is a group alone; a damaged one is in none."""
    index = index_of(workspace, files)
    is_whole = ~index.views["is_inside"]
    hashes, owners = index.views["sha256"][is_whole].astype(str).tolist(), np.cumsum(is_whole) - 1
    numbers = _groups(
        workspace, index, owners, np.ones(len(hashes), bool), np.arange(len(hashes)), files.__getitem__
    )
    groups: dict[int, list[str]] = {}
    for sha256, number in zip(hashes, numbers.tolist(), strict=True):
        groups.setdefault(number, []).append(sha256)
    return list(groups.values())


def file_problems(workspace: Workspace, hashes: Sequence[str]) -> dict[str, str]:
    """The files that are missing or no longer match their hashes, and which of the two."""
    paths = [f"{workspace.photos}/{photo_name(one)}" for one in hashes]  # a Path costs more than a stat
    found = zip(hashes, file_hashes(workspace, paths), strict=True)
    return {one: "damaged-photo" if now else "missing-file" for one, now in found if now != one}


def _groups(
    workspace: Workspace,
    index: PhotoIndex,
    owners: np.ndarray,
    is_usable: np.ndarray,
    wanted: np.ndarray,
    path_of: Callable[[str], Path],
) -> np.ndarray:
    """Each file's group. Only pairs that lead to a `wanted` file are compared. `owners`: each view's file."""
    groups, waiting, turns = np.arange(len(is_usable)), index.pairs, 1
    waiting = waiting[is_usable[owners[waiting[:, :2]]].all(axis=1)]
    is_checked = np.isin(owners, wanted)
    while True:
        ends = groups[owners[waiting[:, :2]]]
        due = np.flatnonzero((ends[:, 0] != ends[:, 1]) & np.isin(ends, groups[wanted]).any(axis=1))
        if not len(due):
            return groups
        # A few pairs for each photo at a time, so that one sent m times costs about m comparisons, not m * m.
        later = waiting[due, 1]
        now = due[np.arange(len(due)) - np.searchsorted(later, later) < turns]
        links = ends[now[_are_copies(workspace, index.views, waiting[now], is_checked, path_of)]]
        graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(groups), len(groups)))
        groups = csgraph.connected_components(graph, directed=False)[1][groups]
        waiting, turns = np.delete(waiting, now, axis=0), min(4 * turns, len(waiting))


def _are_copies(
    workspace: Workspace,
    views: np.ndarray,
    pairs: np.ndarray,
    is_checked: np.ndarray,
    path_of: Callable[[str], Path],
) -> np.ndarray:
    """Whether each pair shows one photograph. A file that is gone or damaged is a copy of nothing."""
    hashes = views["sha256"][pairs[:, :2]].astype(str)
    unusable = file_problems(workspace, np.unique(hashes[~is_checked[pairs[:, :2]]]).tolist())
    keys, items = [], {}
    for (*ends, is_mirrored), files in zip(pairs.tolist(), hashes.tolist(), strict=True):
        pair = views[ends if files[0] < files[1] else ends[::-1]]  # whichever of them arrived first
        one, other = map(int, pair["is_inside"].tolist())
        keys.append(f"{min(files)}{max(files)}[{one} {other}]{is_mirrored}")
        if unusable.keys().isdisjoint(files):
            items[keys[-1]] = pair, bool(is_mirrored), list(map(path_of, sorted(files)))
    path = workspace.cache / f"photo-pairs-{VERSION}.sqlite"
    verdicts = dict(cached(path, compare, items, description="Comparing photos", batch_size=40))
    return np.array([bool(verdicts.get(key)) for key in keys])
