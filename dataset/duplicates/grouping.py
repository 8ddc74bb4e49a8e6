"""Grouping the archive's files: a group is one photo, with its resized, cropped and marked copies."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...common.cache import cached
from ...common.errors import CutlineError, Rejected
from ...common.files import file_sha256
from ...common.workspace import Workspace
from ..archive import photo_path
from .candidates import candidate_pairs
from .keypoints import SPOT, SPOTS, VERSION, signature, thumbnail
from .overlay import same_photo

STAMP_BYTES = 8  # a cached signature starts with the time at which its file was last changed

Pair = tuple[str, str, bytes, bytes]  # two hashes and their signatures


def signatures_of(workspace: Workspace, sizes: Mapping[str, int]) -> tuple[dict[str, bytes], dict[str, str]]:
    """The signature of each sound file in `sizes` (hash: bytes), and the reason why each other is unusable.

    A file is read once. After that it is read again only if its size or its time of change differs.
    """
    signatures, problems, stamps = {}, {}, {}
    # Joining 50,000 `Path`s would take longer than looking at the files.
    folders = {sha256[:2]: sha256 for sha256 in sizes}
    folders = {start: str(photo_path(workspace, sha256).parent) for start, sha256 in folders.items()}
    for sha256, size in sizes.items():
        try:
            status = os.stat(f"{folders[sha256[:2]]}/{sha256}")  # noqa: PTH116
        except FileNotFoundError:
            problems[sha256] = "missing-file"
            continue
        if status.st_size == size:
            stamps[sha256] = stamp(status)
        else:
            problems[sha256] = "damaged-photo"

    path = signature_cache(workspace)
    work, items = partial(_sign, workspace), {sha256: sha256 for sha256 in stamps}
    for sha256, value in cached(path, work, items, description="Reading photos", batch_size=128):
        if not value:  # it was damaged, and may have been restored since
            (value,) = work([sha256])
        elif not value.startswith(stamps[sha256]) and file_sha256(photo_path(workspace, sha256)) != sha256:
            value = b""
        if value:
            signatures[sha256] = value[STAMP_BYTES:]
        else:
            problems[sha256] = "damaged-photo"
    return signatures, problems


def signature_cache(workspace: Workspace) -> Path:
    """The cache of each file's `stamp` and signature."""
    return workspace.cache / f"photo-signatures-{VERSION}.sqlite"


def stamp(status: os.stat_result) -> bytes:
    return status.st_mtime_ns.to_bytes(STAMP_BYTES, "little", signed=True)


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
    from scipy.sparse import coo_array, csgraph  # here, so that the workers start without it

    graph = coo_array((np.ones(len(links)), tuple(groups[links].T)), shape=(len(groups), len(groups)))
    return csgraph.connected_components(graph, directed=False)[1][groups]


def _sign(workspace: Workspace, hashes: Sequence[str]) -> list[bytes]:
    """For each file its stamp and signature, or nothing if it is damaged."""
    values = []
    for sha256 in hashes:
        path = photo_path(workspace, sha256)
        try:
            changed, data = stamp(path.stat()), path.read_bytes()
            sound = hashlib.sha256(data).hexdigest() == sha256
            values.append(changed + signature(thumbnail(data)).tobytes() if sound else b"")
        except (Rejected, OSError):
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
