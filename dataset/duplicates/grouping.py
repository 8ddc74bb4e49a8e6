"""Grouping the archive's files: a group is one photo, with its resized, cropped and marked copies."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csgraph

from ...common.cache import cached
from ...common.errors import CutlineError, Rejected
from ...common.hashes import file_hashes
from ...common.workspace import Workspace
from ..archive import photo_path
from .candidates import candidate_pairs
from .keypoints import SPOT, SPOTS, VERSION, signature, thumbnail
from .overlay import same_photo

Pair = tuple[str, str, bytes, bytes]  # two hashes and their signatures


def signatures_of(workspace: Workspace, hashes: Sequence[str]) -> tuple[dict[str, bytes], dict[str, str]]:
    """By hash, the signature of each sound file, and the reason why each other is unusable."""
    found = zip(hashes, file_hashes(workspace, [photo_path(workspace, one) for one in hashes]), strict=True)
    problems = {one: "damaged-photo" if now else "missing-file" for one, now in found if now != one}
    work, items = partial(_sign, workspace), {one: one for one in hashes if one not in problems}
    values = cached(signature_cache(workspace), work, items, description="Reading photos", batch_size=128)
    signatures = {one: value or work([one])[0] for one, value in values}  # a failure may have passed
    problems |= {one: "damaged-photo" for one, value in signatures.items() if not value}
    return {one: value for one, value in signatures.items() if value}, problems


def signature_cache(workspace: Workspace) -> Path:
    """The cache of each file's signature."""
    return workspace.cache / f"signatures-{VERSION}.sqlite"


def group_copies(workspace: Workspace, signatures: Mapping[str, bytes]) -> dict[str, int]:
    """A number for each hash, which copies of one photo share. It depends only on the set of files."""
    hashes = sorted(signatures)
    table = np.frombuffer(b"".join(map(signatures.__getitem__, hashes)), SPOT).reshape(-1, SPOTS)
    waiting = candidate_pairs(table)
    path = workspace.cache / f"photo-pairs-{VERSION}.sqlite"
    groups, turns = np.arange(len(hashes)), 1
    # A few pairs for each photo at a time, so that a photo sent m times costs about m comparisons, not m * m.
    while len(waiting):
        now = np.arange(len(waiting)) - np.searchsorted(waiting[:, 0], waiting[:, 0]) < turns
        pairs = {hashes[a] + hashes[b]: (a, b) for a, b in waiting[now].tolist()}
        items = {
            key: (hashes[a], hashes[b], table[a].tobytes(), table[b].tobytes())
            for key, (a, b) in pairs.items()
        }
        verdicts = cached(
            path, partial(_compare, workspace), items, description="Comparing photos", batch_size=40
        )
        links = np.array([pairs[key] for key, same in verdicts if same], int).reshape(-1, 2)
        groups = _joined(groups, links)
        waiting = waiting[~now & (groups[waiting[:, 0]] != groups[waiting[:, 1]])]
        turns *= 4
    return dict(zip(hashes, groups.tolist(), strict=True))


def _joined(groups: np.ndarray, links: np.ndarray) -> np.ndarray:
    """`groups`, with the two ends of each link in one group."""
    graph = coo_array((np.ones(len(links)), tuple(groups[links].T)), shape=(len(groups), len(groups)))
    return csgraph.connected_components(graph, directed=False)[1][groups]


def _sign(workspace: Workspace, hashes: Sequence[str]) -> list[bytes]:
    """Each file's signature, or nothing if it cannot be decoded."""
    values = []
    for sha256 in hashes:
        try:
            values.append(signature(thumbnail(photo_path(workspace, sha256))).tobytes())
        except Rejected:
            values.append(b"")
    return values


def _compare(workspace: Workspace, pairs: Sequence[Pair]) -> list[bytes]:
    verdicts = []
    for a, b, spots_a, spots_b in pairs:
        try:
            paths = photo_path(workspace, a), photo_path(workspace, b)
            same = same_photo(*paths, np.frombuffer(spots_a, SPOT), np.frombuffer(spots_b, SPOT))
        except Rejected as error:
            raise CutlineError(f"the photo {a} or {b} has changed ({error}); run 'cutline verify'") from error
        verdicts.append(b"same" if same else b"")
    return verdicts
