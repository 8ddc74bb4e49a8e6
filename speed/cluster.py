"""Dask.

The cluster is a scheduler and two workers on this machine, so the ratio shows what Dask costs and not what
more machines give. The peak is the client's. Each side starts with an empty cache.
"""

from collections.abc import Iterator

from cutline.benchmark.results.records import read_results
from cutline.common.workspace import Workspace
from cutline.dataset import load
from speed.build import SMALL_PHOTOS, beside
from speed.harness import Given, Row, Target
from speed.local_cluster import local_cluster
from speed.synthetic import make_archive
from speed.timing import timed_cutline


def rows(given: Given) -> Iterator[Row]:
    photos = given.pick(280, SMALL_PHOTOS * 2)
    archive = make_archive(given.kept / f"archive-{photos}", given.photos, given.captions, photos)
    here, there = (beside(archive, given.scratch / name) for name in ("here", "there"))
    with local_cluster(given.scratch / "dask") as (client, _):
        address = client.scheduler.address
        for command in (("build",), ("bench", "--model", "crm")):
            local, spread = (
                timed_cutline(here, *command),
                timed_cutline(there, *command, "--scheduler", address),
            )
            target = Target(also={"the same output": _output(here) == _output(there)})
            yield Row(
                f"`cutline {command[0]} --scheduler`", f"{photos:,} photos", spread, "local", local, target
            )


def _output(workspace: Workspace) -> object:
    release = load(workspace)
    return release.fingerprint, [result.metrics for result in read_results(workspace, release.name)]
